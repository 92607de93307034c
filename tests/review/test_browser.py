"""The page in Chromium, by keyboard, in front of the real service on a real Kafka."""

from decimal import Decimal

import pytest
from playwright.sync_api import expect

from crossfoot.local.demo import sample_events
from crossfoot.review.server import review_page
from tests.support.browser import keys
from tests.support.events import invoice


@pytest.fixture
def visit(browser, gate, tmp_path):
    """Sends events through the service, and gives a way to open tabs. No tab may complain or load from elsewhere."""
    context, faults = browser.new_context(), []
    context.set_default_timeout(120_000)
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))

    def start(events):
        gate.create_topics(partitions=1)
        gate.start(wait=False)
        gate.send(events)
        gate.wait_for_entries(len(events))
        url = gate.enter_context(review_page(gate.cluster, tmp_path))
        context.on("request", lambda request: request.url.startswith(url) or faults.append(request.url))

        def open_tab(path=""):
            tab = context.new_page()
            tab.goto(url + path)
            return tab

        return open_tab

    yield start
    context.close()
    assert faults == []


def test_from_the_queue_to_the_ledger(visit, gate):
    samples = {event["event_id"]: event for event in sample_events()}
    booked, copy = (invoice(name, number="HC-7") for name in ("booked", "copy"))
    tab = visit([booked, copy, *(samples[name] for name in ("halden-4471", "quill-9156", "lindner-301"))])()

    keys(tab, "j", "Enter", then="Halden Machine Works Ltd 4471")
    assert tab.locator("mark").all_inner_texts() == ["12,480.00"]
    keys(tab, "1", "e", "Enter")  # Enter alone moves to the next field, and decides nothing
    expect(tab.get_by_label("Prepaid")).to_be_focused()
    keys(tab, "Control+Enter", then="4471: booked, revision 1, 12,480.00 GBP")

    keys(tab, "+")
    tab.keyboard.type("Label printer tape\n10\n14.80\n148.00")
    keys(tab, "Control+Enter", then="booked, revision 1, 669.60 GBP")

    keys(tab, "j", "Control+Enter", then="checks still fail")
    keys(tab, "o")
    tab.keyboard.type("The supplier rounds each line")
    keys(tab, "Control+Enter", then="booked, revision 1, 1,002.48 EUR")

    keys(tab, "t", then="revision 1 is booked")
    tab.go_back()
    keys(tab, "d", "Enter", then="Nothing is waiting")

    keys(tab, "f", then="5 documents")
    tab.keyboard.type("booked")
    keys(tab, "Enter", then="1 document")
    keys(tab, "Enter", then="revision 1 is booked")
    tab.get_by_label("Line 1 description").fill("Crane")
    keys(tab, "Control+Enter", then="amended, revision 2")
    keys(tab, "v", "Enter", then="no other copy of this bill is left")
    keys(tab, "v", "Enter", then="voided, revision 3")

    actions = [(verdict.document_id, verdict.action) for verdict in gate.verdicts("accept")]
    assert actions == [
        *((name, "book") for name in ("booked", "halden-4471", "quill-9156", "lindner-301")),
        ("booked", "amend"),
        ("booked", "void"),
    ]
    balances = gate.ledger()["balances"]
    assert {name: Decimal(sum) for name, sum in balances.items()} == {
        "EUR": Decimal("1002.48"),
        "GBP": Decimal("13149.60"),
    }


def test_two_tabs_cannot_both_win_and_a_span_is_counted_as_the_checks_count_it(visit, gate):
    text = "\n🙂 <b>Terms</b>\r\nIt renews unless either party gives sixty (60) days notice.\r\n"
    term = {"value": 6, "span": {"start": 1, "end": 5}}
    contract = {
        "event_id": "c",
        "document_type": "contract",
        "source_text": text,
        "extraction": {"notice_period": term},
    }
    open_tab = visit([contract])
    first, second = open_tab("document?id=c"), open_tab("document?id=c")
    assert first.locator("#page").text_content() == text

    second.locator("#page").select_text()
    second.get_by_role("button", name="Use selection").first.click()
    expect(second.get_by_label("Notice period span")).to_have_value(f"0-{len(text)}")

    keys(first, "e")
    first.keyboard.type("60\n\nsixty 60 days")
    keys(first, "Control+Enter", then="recorded, revision 1")
    keys(second, "Control+Enter", then="the document changed first")

    (verdict,) = gate.verdicts("accept")
    span = verdict.document["notice_period"]["span"]
    assert text[span["start"] : span["end"]] == "sixty (60) days"
