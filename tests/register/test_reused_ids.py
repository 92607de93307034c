"""Another bill under a known id is a document of its own, and a second reading stays a second reading."""

import pytest

from crossfoot.register.bills import MAX_NUMBERED
from tests.support.events import invoice

EARLY, LATE = {"extracted_at": "2026-04-01T09:00:00Z"}, {"extracted_at": "2026-04-01T10:00:00Z"}
NO_CURRENCY = {"currency": None}
OTHER_SUPPLIER = {"supplier_name": "Birch Stationery Ltd"}


def first(**options):
    return invoice("4471", **{"number": "4471", "total": "12480.00"} | options)


def second(**options):
    return invoice("4471", **{"number": "4471", "total": "50.00"} | OTHER_SUPPLIER | options)


def failed(entry):
    return {finding.check for finding in entry.verdict.deciding_findings}


STATES = {
    "booked": lambda p: p.send(first(event=LATE)),
    "in review": lambda p: p.send(first(event=LATE, read_as=NO_CURRENCY)),
    "rejected": lambda p: p.send(first(event=LATE, read_as={"invoice_date": "2026-13-45"})),
    "discarded": lambda p: p.answer(STATES["in review"](p), "discard"),
    "voided": lambda p: p.answer(STATES["booked"](p), "void"),
}


@pytest.mark.parametrize("time", [EARLY, LATE, {}], ids=["earlier", "same time", "no time"])
@pytest.mark.parametrize("state", STATES)
def test_it_goes_to_review_and_is_booked_beside_the_first(pipeline, state, time):
    STATES[state](pipeline)
    before = pipeline.document("4471")
    review = pipeline.send(second(event=time))
    assert (review.document_id, review.verdict.replaces, failed(review)) == ("4471~2", None, {"document_id_reused"})
    assert "Birch" in pipeline.topics["review"][-1].source_text
    assert pipeline.send(second(event=time)).result == "repeated"

    booked = pipeline.answer(review, "confirm").verdict
    assert (booked.document_id, booked.action, booked.revision, booked.payable) == ("4471~2", "book", 1, 50)
    assert booked.checks["total_not_on_page"] == "passed"
    assert pipeline.send(second(event=time)).result == "repeated"
    assert pipeline.document("4471") == before


def test_it_can_be_discarded(pipeline):
    review = STATES["in review"](pipeline)
    assert pipeline.answer(pipeline.send(second()), "discard").verdict.document_id == "4471~2"
    assert pipeline.send(second()).result == "repeated"
    assert pipeline.answer(review, "correct", {"currency": "EUR"}).verdict.payable == 12480


def test_each_of_the_two_gets_its_own_second_reading(pipeline):
    reviews = [pipeline.send(bill(read_as=NO_CURRENCY)) for bill in (first, second)]
    again = [pipeline.send(bill()).verdict for bill in (second, first)]
    assert [each.replaces for each in again] == [each.verdict.verdict_id for each in reversed(reviews)]
    assert [each.status for each in again] == ["review", "accept"]


@pytest.mark.parametrize(
    "other",
    [
        first(**OTHER_SUPPLIER),
        first(number="4472", total="50.00"),
        first(number="4472", invoice_date="2026-04-17"),
        first(total="50.00", invoice_date="2025-03-17"),
        first(total="50.00", event={"document_type": "credit_note"}),
        first(total="50.00", invoice_date="2026-03-18", invoice_number=None),
        second(supplier_name="Harbour Crates Ltd", invoice_date="2026-03-18"),
        second(supplier_name="Harbour"),
        second(supplier_name="Quay Road"),
        second(
            read_as={"total": None, "supplier_name": None, "invoice_number": None},
            number="77",
            total="61.20",
            invoice_date="2025-11-28",
        ),
        second(event={"source_text": None}),
        second(read_as={"invoice_date": "2026-13-45"}),
        second(read_as={"total": "abc"}),
        {"event_id": "4471", "source_text": "Taxi fare paid by card 31.20", "extraction": {"total": "31.20"}},
        {"event_id": "4471", "document_type": "contract", "source_text": "Either party gives thirty days notice."}
        | {"extraction": {"notice_period": {"value": 30}}},
    ],
)
def test_these_are_other_bills(pipeline, other):
    pipeline.send(first(event=LATE))
    entry = pipeline.send(other | EARLY)
    assert (entry.result, entry.document_id) == ("applied", "4471~2")
    assert entry.verdict.status != "accept"


def in_markdown(event):
    return event | {"source_text": "# " + event["source_text"].replace("   ", " | ")}


@pytest.mark.parametrize("rendered", [dict, in_markdown])
@pytest.mark.parametrize(
    "misread",
    [
        {"total": "1248.00"},
        {"total": "1248.00", "invoice_date": "2025-03-17"},
        {"total": "1248.00", "invoice_number": "4417"},
        {"total": "1248.00", "supplier_name": "Northern Buyers plc"},
        {"invoice_number": "PO-77", "supplier_name": "Quay Road"},
        {"total": "1.00", "invoice_number": "9", "supplier_name": "Nobody", "invoice_date": "2020-01-01"},
    ],
)
def test_a_reading_that_corrects_the_first_replaces_it(pipeline, misread, rendered):
    review = pipeline.send(first(read_as=misread))
    verdict = pipeline.send(rendered(first())).verdict
    assert (verdict.document_id, verdict.replaces) == ("4471", review.verdict.verdict_id)


@pytest.mark.parametrize(
    "scanned_as",
    [
        {"total": "1248.00", "invoice_date": "2026-03-11"},
        {"total": "1248.00", "number": "447l"},
        {"total": "1248.00", "supplier_name": "Harb0ur Cranes Ltd"},
        {"number": "4477"},
    ],
)
def test_a_better_scan_is_a_proposed_amendment(pipeline, scanned_as):
    pipeline.send(first(**scanned_as))
    amended = pipeline.answer(pipeline.send(first()), "confirm").verdict
    assert (amended.document_id, amended.action, amended.payable) == ("4471", "amend", 12480)


def test_a_name_that_ocr_had_garbled_is_mended_and_not_booked_again(pipeline):
    pipeline.send(first(supplier_name="Mviller GmbH"))
    assert pipeline.answer(pipeline.send(first(supplier_name="Müller GmbH")), "confirm").verdict.action == "amend"


@pytest.mark.parametrize("scanned_as", [{"number": "4477", "invoice_date": "2026-03-11"}, OTHER_SUPPLIER])
def test_what_may_be_a_new_scan_is_not_booked_beside_the_first_by_a_plain_confirm(pipeline, scanned_as):
    pipeline.send(first(**scanned_as))
    review = pipeline.send(first())
    assert failed(review) == {"document_id_reused", "duplicate"}
    assert pipeline.answer(review, "confirm").refusal == "override_needed"


def test_a_plain_confirm_does_not_end_a_drift_from_one_bill_to_another(pipeline):
    pipeline.send(first())
    pipeline.send(first(total="50.00"))
    proposal = pipeline.send(first(total="50.00", number="4472"))
    before = pipeline.document("4471")
    for outcome, corrections in (("confirm", None), ("correct", {"customer_name": "Quay Road"})):
        refused = pipeline.answer(proposal, outcome, corrections)
        assert (refused.refusal, refused.findings[0].check) == ("override_needed", "document_id_reused")
    assert pipeline.document("4471") == before
    assert pipeline.answer(proposal, "confirm", override="reissued by the supplier").verdict.action == "amend"


def test_a_plain_confirm_does_not_swap_two_bills_of_one_page(pipeline):
    booked = first()
    pipeline.send(booked)
    proposal = pipeline.send(second(number="B-9") | {"source_text": booked["source_text"]})
    assert "replaces_another_bill" in [each.detected_pattern for each in pipeline.answer(proposal, "confirm").findings]


def test_a_replay_leaves_it_to_a_person(pipeline):
    pipeline.send(first())
    refused = pipeline.replay(pipeline.send(second()), {"audit": {"rate": 1}})
    assert [finding.check for finding in refused.findings] == ["document_id_reused"]


def test_a_twin_under_a_reused_id_is_still_a_duplicate(pipeline):
    pipeline.send(first())
    pipeline.send(second(event={"document_id": "own"}))
    assert pipeline.answer(pipeline.send(second()), "confirm").findings[0].check == "duplicate"


@pytest.mark.parametrize("sent_id", ["1", "x" * 512])
def test_a_producer_that_always_sends_one_id_loses_no_bill(pipeline, sent_id):
    bills = [invoice("a", number=f"N-{n}", total=f"{n}2.00", event={"document_id": sent_id}) for n in range(20, 34)]
    assert len(bills) > MAX_NUMBERED + 2
    _, *reviews = [pipeline.send(bill) for bill in bills]
    assert {pipeline.answer(review, "confirm").verdict.action for review in reviews} == {"book"}
    assert {pipeline.send(bill).result for bill in bills} == {"repeated"}
    assert len({verdict.document_id for verdict in pipeline.topics["accept"]}) == len(bills)
