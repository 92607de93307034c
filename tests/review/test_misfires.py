"""Slips of the hand and interrupted work, in Chromium. The page runs in this process, without Kafka."""

import threading

import pytest
from playwright.sync_api import expect
from werkzeug.serving import make_server

from tests.support.bills import IBAN, OTHER_IBAN
from tests.support.browser import keys
from tests.support.events import invoice

DOUBT = {"conflict_detected": True}


@pytest.fixture
def visit(browser, office):
    server, faults = make_server("127.0.0.1", 0, office.app, threaded=True), []
    threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    with browser.new_context() as context:
        context.set_default_timeout(120_000)
        tab = context.new_page()
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))

        def open_page(document_id=None):
            tab.goto(f"http://127.0.0.1:{server.port}/" + (f"document?id={document_id}" if document_id else ""))
            return tab

        yield open_page
    server.shutdown()
    assert faults == []


def field(tab, label):
    return tab.get_by_label(label, exact=True)


def stop_the_clock(tab):
    tab.clock.install()
    tab.clock.pause_at(tab.evaluate("Date.now() / 1000 + 60"))


def test_running_text_decides_nothing(visit, office):
    office.read(invoice("a", read_as=DOUBT), invoice("b", total="240.00", read_as=DOUBT))
    tab = visit("a")
    stop_the_clock(tab)
    tab.keyboard.type("orounding diff of 5p\n")
    expect(field(tab, "Reason to override")).to_have_value("rounding diff of 5p")
    for text in ("rounding diff of 5p\n", "paid\n", "d is wrong\n", "duplicate\n"):
        keys(tab, "Escape", "Escape")
        tab.keyboard.type(text)
        expect(tab.locator("#typing")).to_be_visible()
    visit("b").keyboard.type("d\n")  # the end of a text whose first letter led here
    expect(tab.locator("#typing")).to_be_visible()
    assert office.last.kind == "reading"
    keys(tab, "Escape", "d", "Enter", then="reading discarded")
    keys(visit("b"), "o")
    expect(tab.get_by_text("Reopen it to decide")).to_be_focused()
    tab.get_by_role("button", name="Reopen").click()
    keys(tab, then="HC-B: reopened")


def test_a_double_click_does_not_pass_a_duplicate_that_has_just_appeared(visit, office):
    office.read(invoice("a", number="7", read_as={"tax": "1.00"}))
    tab = visit("a")
    stop_the_clock(tab)
    tab.keyboard.type("orounding")
    office.desk.answer(office.read(invoice("b", number="7")), "confirm")
    button = tab.get_by_role("button", name="Override and book")
    button.click()
    keys(tab, then="b, which is booked")
    button.click()
    keys(tab, then="nothing was sent")
    tab.clock.run_for(4000)
    button.click()
    expect(tab.get_by_label("I have read the findings")).to_be_focused()
    assert office.last.refusal == "override_needed"


def test_a_second_press_does_not_book_the_next_document(visit, office):
    office.read(invoice("a", read_as=DOUBT), invoice("b", total="240.00", read_as=DOUBT))
    tab = visit("a")
    stop_the_clock(tab)
    keys(tab, "Control+Enter", then="HC-A: booked")
    for _ in range(4):
        tab.clock.run_for(1000)
        keys(tab, "Control+Enter", then="nothing was sent")
    assert office.last.document_id == "a"
    tab.clock.run_for(4000)
    keys(tab, "Control+Enter", then="HC-B: booked")


def test_every_part_of_the_screen_follows_the_draft_and_every_path_restores_it(visit, office):
    office.read(invoice("known", number="7", iban=IBAN))
    entry = office.read(invoice("a", number="7", iban=OTHER_IBAN, read_as={"total": "12.00"}))
    tab = visit("a")
    field(tab, "Total").fill("120")
    field(tab, "Number").fill("8")
    field(tab, "Payment method").select_option("card")
    tab.get_by_role("button", name="Add a line").click()
    tab.keyboard.type("Freight")
    field(tab, "Remove line 1").check()
    tab.get_by_label("I have checked").check()
    field(tab, "Reason to override").fill("Phoned")

    def expect_the_draft():
        expect(tab.locator("h1")).to_have_text("Harbour Cranes Ltd 8")
        expect(tab.locator(".payment")).to_have_text("Nothing to pay: the supplier charges a card.")
        expect(tab.locator(".differs th")).to_contain_text(["Number ≠"])
        expect(tab.locator(".differs th", has_text="Total")).to_have_count(0)
        expect(field(tab, "Line 2 description")).to_have_value("Freight")
        expect(field(tab, "Remove line 1")).to_be_checked()
        expect(tab.get_by_label("I have checked")).to_be_checked()
        expect(field(tab, "Reason to override")).to_have_value("Phoned")

    expect_the_draft()
    office.down = True
    keys(tab, "Escape", "d", "Enter", then="Try again to discard")
    office.down = False
    visit("a")
    expect_the_draft()
    keys(tab, "Control+Enter", then="checks still fail")
    expect(tab.get_by_label("I have checked")).to_be_checked()

    office.desk.answer(entry, "confirm", override="agreed", reviewer="ben")
    office.catch_up()
    visit("a").get_by_role("button", name="Enter them again").click()
    expect(field(tab, "Line 2 description")).to_have_value("Freight")


def test_a_suggestion_keeps_its_meaning_through_a_skip_and_a_german_clerks_thousand_is_a_thousand(visit, office):
    line = {"description": "Diesel", "quantity": "1000", "unit_price": "1,659", "amount": "1.659,00"}
    read = {"quantity": "1000", "unit_price": "1.695", "amount": "1659.00"}
    event = invoice("a", total="1990.80", line_items=[line], read_as={"line_items": [line | read]})
    page = (
        event["source_text"].replace("1659.00", "1.659,00").replace("331.80", "331,80").replace("1990.80", "1.990,80")
    )
    office.read(event | {"source_text": page})
    visit("a").get_by_role("button", name="Use 1.659").click()
    keys(visit("a"), "Control+Enter", then="booked, revision 1")
    assert office.last.decision.corrections == {"line_items[0].unit_price": "1.659"}

    event = invoice("b", total="1234.00", read_as={"total": "234.00"})
    page = (
        event["source_text"].replace("1028.33", "1.028,33").replace("205.67", "205,67").replace("1234.00", "1.234,00")
    )
    office.read(event | {"source_text": page})
    tab = visit("b")
    keys(tab, then="contradicted")
    field(tab, "Total").fill("1,234")
    keys(tab, "Control+Enter", then="has more decimals than the 2 of EUR")
    field(tab, "Total").fill("1.234")
    expect(tab.locator("output")).to_have_text("= 1234")
    keys(tab, "Control+Enter", then="booked, revision 1")
    assert office.last.verdict.payable == 1234


def test_nothing_is_cut_off_and_a_narrow_list_is_sorted(visit, office):
    office.read(invoice("a", total="1248000.00", read_as={"total": "124800.00"}), invoice("b", read_as=DOUBT))
    is_cut = "all => all.some(each => each.scrollWidth > each.clientWidth + 1)"
    for document_id, parts in ((None, "td.why, html"), ("a", ".field > span")):
        keys(tab := visit(document_id), *(["1"] if document_id else []))
        for width in (1024, 1280):
            tab.set_viewport_size({"width": width, "height": 700})
            assert not tab.locator(parts).evaluate_all(is_cut), width
    tab.set_viewport_size({"width": 600, "height": 700})
    visit().get_by_label("Order", exact=True).select_option("smallest")
    tab.get_by_role("button", name="Filter").click()
    expect(tab.locator("td.total")).to_contain_text(["120.00", "124,800.00"])


def test_two_tabs_cannot_both_win_and_a_span_is_counted_as_the_checks_count_it(visit, office):
    text = "\n🙂 <b>Terms</b>\r\nIt renews unless either party gives sixty (60) days notice.\r\n"
    term = {"value": 6, "span": {"start": 1, "end": 5}}
    contract = {
        "event_id": "c",
        "document_type": "contract",
        "source_text": text,
        "extraction": {"notice_period": term},
    }
    office.read(contract)
    first = visit("c")
    second = first.context.new_page()
    second.goto(first.url)
    assert first.locator("#page").text_content() == text

    second.locator("#page").select_text()
    second.get_by_role("button", name="Use selection").first.click()
    expect(second.get_by_label("Notice period span")).to_have_value(f"0-{len(text)}")

    keys(first, "e")
    first.keyboard.type("60\n\nsixty 60 days")
    keys(first, "Control+Enter", then="recorded, revision 1")
    keys(second, "Control+Enter", then="the document changed first")

    (verdict,) = [entry.verdict for entry in office.desk.journal[1:] if entry.verdict]
    span = verdict.document["notice_period"]["span"]
    assert text[span["start"] : span["end"]] == "sixty (60) days"
