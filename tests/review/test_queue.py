from datetime import timedelta
from decimal import Decimal

import pytest

from crossfoot.review import queue
from tests.support.events import invoice
from tests.support.office import Office


def doubted(name, total="120.00", **fields):
    return invoice(name, total=total, supplier_name=name, read_as={"conflict_detected": True}, **fields)


def arrive(office, *events):
    for event in events:
        office.desk.now += timedelta(minutes=1)
        office.read(event)


def test_each_kind_of_waiting_document_has_its_list(tmp_path):
    office = Office(tmp_path, {"audit": {"rate": 1}})
    arrive(
        office,
        doubted("Doubted"),
        invoice("a", supplier_name="Audited"),
        invoice("b", supplier_name="Broken", read_as={"total": "lots"}),
        invoice("c", supplier_name="Reread"),
        invoice("c", supplier_name="Reread", total="240.00"),
    )
    lists = {view: office.get(view=view).rows for view in queue.VIEWS}
    assert lists == {
        "waiting": ["Doubted", "Audited", "Broken", "Reread"],
        "review": ["Doubted"],
        "amendment": ["Reread"],
        "approval": [],
        "audit": ["Audited"],
        "reject": ["Broken"],
        "booked": ["Reread", "Audited"],
        "all": ["Reread", "Broken", "Audited", "Doubted"],
    }
    assert "Waiting 4 Reviews 1 Amendments 1 Audits 1 Rejects 1" in office.get().text


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ({}, "Ash Birch Cedar"),
        ({"sort": "newest"}, "Cedar Birch Ash"),
        ({"sort": "largest"}, "Birch Cedar Ash"),
        ({"sort": "smallest"}, "Ash Cedar Birch"),
        ({"currency": "USD"}, "Birch"),
        ({"of_tenant": "north"}, "Cedar"),
        ({"check": "required_missing"}, "Ash"),
        ({"q": "hc/BIRCH"}, "Birch"),
        ({"q": "12,000.00"}, "Birch"),
        ({"q": "cedar & 2026"}, "Cedar"),
        ({"q": "' OR 1=1 --"}, ""),
        ({"q": "%"}, ""),
        ({"view": "x", "sort": "x", "page": "x"}, "Ash Birch Cedar"),
    ],
)
def test_order_filters_and_search(office, query, names):
    credit_note = {"tenant": "north", "document_type": "credit_note"}
    arrive(
        office,
        doubted("Ash", "96.00", invoice_date=None),
        doubted("Birch", "12000.00", currency="USD"),
        doubted("Cedar", "600.00", event=credit_note),
    )
    assert office.get(**query).rows == names.split()


def test_paging_reaches_every_document_once(office, monkeypatch):
    monkeypatch.setattr(queue, "PAGE_ROWS", 2)
    office.read(*(doubted(name) for name in "ABCDE"))
    assert [office.get(page=page).rows for page in (0, 2, 3, 10**30)] == [["A", "B"], ["C", "D"], ["E"], ["E"]]


def test_another_reading_keeps_its_place_and_a_broken_one_changes_nothing(office):
    arrive(office, doubted("Ash"), doubted("Birch"), doubted("Ash", "240.00"), invoice("Ash", read_as={"total": "?"}))
    assert office.get().rows == ["Ash", "Birch"]
    assert office.open("Ash").form["total"] == "240.00"


def test_deciding_moves_on_within_the_selection_and_ends_at_the_list(office):
    arrive(office, doubted("Ash", "96.00"), doubted("Birch", "600.00"), doubted("Cedar", "1200.00"))
    arrive(office, doubted("Dollar", currency="USD"))
    screen, seen = office.open("Birch", sort="largest", currency="EUR"), []
    while screen.action:
        seen.append(screen.form["supplier_name"])
        screen = office.press(screen)
    assert seen == ["Birch", "Ash", "Cedar"]
    assert "Cedar HC-CEDAR: booked, revision 1, 1,200.00 EUR." in screen.text


@pytest.mark.parametrize(
    ("search", "names"),
    [
        *((text, ["Smith & Sons Ltd"]) for text in ("1,234.50", "1.234,5", "1 234,50 €", "Smith and Sons Limited")),
        *((text, ["Łódź Müller"]) for text in ("120.00 EUR", "120.00", "€120", "Lodz", "mueller", "17.03.2026")),
        ("17 March 2026", ["Łódź Müller"]),
        ("12,000", ["Large"]),
        ("12.000,00 GBP", []),
        ("£120.00", []),
        ("2026.041", ["Large"]),
    ],
)
def test_a_search_finds_a_value_however_it_is_written(office, search, names):
    later = {"invoice_date": "2026-04-01"}
    office.read(
        invoice("a", supplier_name="Smith & Sons Ltd", read_as={"total": Decimal("1234.5")}, **later),
        invoice("b", supplier_name="Łódź Müller"),
        invoice("c", supplier_name="Large", total="12000.00", number="2026.041", **later),
    )
    assert office.get(view="all", q=search).rows == names


@pytest.mark.parametrize(
    ("search", "names"),
    [
        ("Lindner 301 450.00", ["Lindner Limited"]),
        ("Lindner Ltd 301", ["Lindner Limited"]),
        ("Lindner Ltd. No.301", ["Lindner Limited"]),
        ("No. 301", ["Lindner Limited", "Later"]),
        ("0301", ["Lindner Limited"]),
        *((text, ["Müller & Söhne"]) for text in ("INV-42", "inv 42", "INV-000042", "US$1,248.00", "Müller und Söhne")),
        ("INV-43", []),
    ],
)
def test_a_search_is_read_as_a_clerk_means_it_and_the_very_number_comes_first(office, search, names):
    arrive(
        office,
        invoice("301", supplier_name="Lindner Limited", number="301", total="450.00"),
        invoice("b", supplier_name="Müller & Söhne", number="INV-0042", total="1248.00", currency="USD"),
        invoice("c", supplier_name="Later", number="73015"),
    )
    assert office.get(view="all", q=search).rows == names


def test_a_hit_in_another_list_is_offered(office):
    office.read(doubted("Ash"), invoice("b", supplier_name="Ashdown Mills"))
    screen = office.get(q="ash")
    assert (screen.rows, "1 match in other lists" in screen.text) == (["Ash"], True)


def test_a_booking_is_listed_and_found_as_it_is_booked_while_an_amendment_waits(office):
    office.read(invoice("a", number="B-17"), invoice("a", number="B-17", total="240.00"))
    booked, proposed = office.get(view="booked").text, office.get().text
    assert ("120.00" in booked, "240.00" in booked, "240.00" in proposed) == (True, False, True)
    assert [len(office.get(view=view, q="120.00").rows) for view in ("booked", "all")] == [1, 1]
    assert office.get(view="booked", q="240.00").rows == []


def test_going_back_keeps_the_lists_page(office, monkeypatch):
    monkeypatch.setattr(queue, "PAGE_ROWS", 1)
    office.read(*(doubted(name) for name in "AB"))
    second = office.get(page=2)
    assert [each["rel"] for each in second.having("rel")].count("prev") == 2
    (row,) = [each for each in second.having("href") if each.get("class") == "row"]
    (back,) = [each for each in office.get(row["href"]).having("href") if each.get("data-key") == "q"]
    assert office.get(back["href"]).rows == ["B"]
