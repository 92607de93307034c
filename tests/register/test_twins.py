"""One bill is booked once, however it comes again; and two bills are two."""

import pytest

from tests.support.bills import IBAN, OTHER_IBAN, bill, book, failed, later
from tests.support.pipeline import Pipeline, rows_of

TRADE_NAME = "Deepcast is a trading name of Marlin Castings Ltd"


@pytest.fixture
def pipeline(tmp_path):
    return Pipeline(tmp_path / "books")


def second_of(pipeline, first, second):
    book(pipeline, bill(**first))
    return pipeline.send(bill(**second))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Marlin Castings Ltd", "Marlin Castlngs Ltd"),
        ("Marlin Castings Ltd", "Narlin Castings"),
        ("Marlin Castings Ltd", "MARLIN"),
        ("Marlin Castings Ltd", "Castings, Marlin"),
        ("Marlin Castings Ltd", "Marlin Castings Group plc"),
        ("Marlin Castings Ltd", "Marlin Cstgs"),
        ("Marlin Castings Ltd", "Marlin Castings Ltd t/a Deepcast"),
        ("Deepcast", "Marlin Castings Ltd t/a Deepcast"),
        ("North Sea Marine Services", "NSMS"),
        ("Jäger Söhne GmbH", "Jaeger & Soehne"),
        ("ООО Ромашка", "Romashka"),
        ("Orr Bros. Mfg.", "Orr Brothers Manufacturing Inc."),
    ],
)
@pytest.mark.parametrize("step", [1, -1])
def test_a_name_as_people_vary_it(pipeline, one, other, step):
    first, second = ({"supplier_name": name} for name in (one, other)[::step])
    assert ("duplicate", "same_number") in failed(second_of(pipeline, first, second))


@pytest.mark.parametrize(
    ("first", "second", "likeness"),
    [
        ({"iban": IBAN}, {"iban": IBAN, "supplier_name": "Deepcast"}, "same_number"),
        (
            {"supplier_tax_id": "DE136695976"},
            {"supplier_tax_id": "136 695 976", "supplier_name": "Kiln"},
            "same_number",
        ),
        ({"more": TRADE_NAME}, {"more": TRADE_NAME, "read_as": {"supplier_name": "Deepcast"}}, "same_page"),
        ({}, {"read_as": {"total": "58213", "invoice_number": "690"}}, "same_page"),
        *(
            ({}, {"invoice_number": number, "invoice_date": "2026-03-02"}, "similar_number")
            for number in ("INV-58213", "58213A", "58213-R", "58213/1", "2026-58213", "S8213", "582l3")
        ),
        ({"invoice_number": "INV-58213"}, {"invoice_number": "RE58213"}, "similar_number"),
        ({"invoice_number": "58213/1"}, {}, "similar_number"),
        ({"invoice_number": "RE-2026-0412"}, {"invoice_number": "2026-412"}, "similar_number"),
        ({"invoice_number": "SGT/25-26/0042"}, {"invoice_number": "0042"}, "similar_number"),
        ({"invoice_date": "2025-12-29"}, {"invoice_date": "2026-01-05", "total": "670.00"}, "same_number"),
        ({"invoice_number": "INV-42"}, {"total": "670.00", "more": "Replaces invoices 40 and 42"}, "cites_it"),
        ({"invoice_number": "77", "more": "Replaces invoice 58213"}, {"invoice_number": "A58213"}, "cited_by_it"),
        ({}, {"invoice_number": "58990", "total": "700.00", "more": "This replaces invoice 58213"}, "cites_it"),
        ({}, {"invoice_number": "58213-R1", "total": "700.00"}, "cites_it"),
        ({}, {"invoice_number": "58213A", "total": "700.00", "more": "Corrected invoice"}, "cites_it"),
        ({}, {"invoice_number": "58990", "total": "700.00", "more": "Originally billed on invoice 58213"}, "cites_it"),
        ({}, {"invoice_number": "58990", "more": "Annule et remplace la facture n° 58213"}, "cites_it"),
        ({}, {"kind": "receipt", "invoice_number": "R-17", "more": "Payment of invoice 58213"}, "cites_it"),
        ({"kind": "receipt", "invoice_number": "R-17", "more": "Your ref: 58213"}, {}, "cited_by_it"),
    ],
)
def test_one_bill(pipeline, first, second, likeness):
    assert ("duplicate", likeness) in failed(second_of(pipeline, first, second))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({}, {"invoice_number": "58214"}),
        ({}, {"invoice_number": "158213"}),
        ({"invoice_number": "58213-1"}, {"invoice_number": "58213-2"}),
        ({"invoice_number": "RENT-FEB-2026"}, {"invoice_number": "RENT-MAR-2026", "invoice_date": "2026-03-17"}),
        ({"invoice_number": "2025-117", "invoice_date": "2025-02-17"}, {"invoice_number": "2026-117"}),
        ({"invoice_number": "2", "invoice_date": "2025-02-17"}, {"invoice_number": "2"}),
        ({}, {"invoice_number": "58213A", "total": "45.00"}),
        ({}, {"invoice_number": "58213A", "total": "45.00", "more": "Replacement filter"}),
        ({}, {"supplier_name": "Marlin Transport Ltd"}),
        ({}, {"supplier_name": "Marlin", "total": "45.00"}),
        ({"supplier_name": "Harbour Fund 1 LP"}, {"supplier_name": "Harbour Fund 2 LP"}),
        ({"iban": IBAN}, {"iban": IBAN, "supplier_name": "Kiln Foods", "total": "45.00"}),
        ({}, {"invoice_number": "58990", "more": "Your previous invoice 58213 is settled"}),
        ({}, {"invoice_number": "58990", "more": "Replacement valve 58213   690.00"}),
        ({}, {"invoice_number": "58990", "more": "Replacement hinge for door supplied on invoice 58213   690.00"}),
        ({}, {"kind": "credit_note", "invoice_number": "C-17", "more": "Corrects invoice 58213"}),
    ],
)
def test_two_bills(pipeline, first, second):
    assert failed(second_of(pipeline, first, second)) == []


def test_the_finding_says_what_differs(pipeline):
    entry = second_of(pipeline, {}, {"supplier_name": "Marlin Castlngs", "invoice_number": "58213A"})
    assert entry.verdict.findings[0].message.endswith(
        "it has supplier_name Marlin Castings Ltd, not Marlin Castlngs; invoice_number 58213, not 58213A"
    )


@pytest.mark.parametrize("again", [{}, {"invoice_number": "58213A"}])
def test_a_voided_bill_does_not_come_back_under_a_new_id(pipeline, again):
    pipeline.answer(book(pipeline, bill()), "void")
    entry = pipeline.send(bill(**again))
    assert [check for check, _ in failed(entry)] == ["previously_closed"]
    assert pipeline.answer(entry, "confirm").verdict.action == "book"


def test_a_supplier_keeps_its_id_and_a_namesake_has_its_own(pipeline, tmp_path):
    events = [
        bill(supplier_name="Bauer Intl. GmbH", supplier_tax_id="DE136695976", iban=IBAN),
        later(1, supplier_name="BAUER INTERNATIONAL"),
        later(2, supplier_name="Bauer", iban=IBAN),
        later(3, supplier_name="Deepcast", supplier_tax_id="DE136695976"),
        later(4, supplier_name="Baur International AG", supplier_tax_id="DE811569869", iban=OTHER_IBAN),
    ]
    *ids, namesakes = (book(pipeline, event).verdict.supplier_id for event in events)
    assert len(set(ids)) == 1
    assert namesakes not in (None, *ids)
    assert rows_of(pipeline.rebuilt(tmp_path / "again")) == rows_of(pipeline.store)


def test_look_ups_do_not_grow_with_the_suppliers(pipeline):
    def steps_for(event):
        steps = []
        pipeline.store.connection.db.set_progress_handler(lambda: steps.append(1), 10)
        pipeline.send(event)
        return len(steps)

    def load(numbers):
        for number in numbers:
            past = {"supplier_name": f"Marlin {number} Ltd", "invoice_number": "58213", "total": "690.00"}
            pipeline.send(past, "past-bookings")

    load(range(20))
    few = steps_for(bill(supplier_name="Marlin 5000 Ltd"))
    load(range(20, 400))
    assert steps_for(bill(supplier_name="Marlin 6000 Ltd")) < 1.3 * few
