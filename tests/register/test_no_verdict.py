"""Only a true repeat, or a reading that is truly older, goes without a verdict."""

from datetime import UTC, datetime, timedelta

import pytest

from crossfoot.text import jsontext
from tests.support.events import invoice
from tests.support.pipeline import record_of

SENT = 1_780_000_000_000
NO_CURRENCY = {"currency": None}
MAPPED = {"fields": {"total": "gross"}}


def unmapped(document_id="a", **read_as):
    return invoice(document_id, read_as={"total": None, "gross": "120.00"} | read_as)


@pytest.mark.parametrize("ahead", [timedelta(days=182), timedelta(hours=9), timedelta(minutes=2)])
def test_a_time_in_the_future_does_not_swallow_the_next_reading(pipeline, ahead):
    pipeline.send(invoice("a", read_as=NO_CURRENCY, event={"extracted_at": datetime.now(UTC) + ahead}))
    assert pipeline.send(invoice("a", event={"extracted_at": datetime.now(UTC)})).verdict.action == "book"


def test_a_time_that_was_in_the_future_when_it_was_sent_does_not_count_after_a_backlog(pipeline):
    sent = datetime.now(UTC) - timedelta(hours=3)
    stamped = {"timestamp_ms": int(sent.timestamp() * 1000)}
    pipeline.send(invoice("a", read_as=NO_CURRENCY, event={"extracted_at": sent + timedelta(hours=2)}), **stamped)
    assert pipeline.send(invoice("a", event={"extracted_at": sent}), **stamped).verdict.action == "book"


def test_a_clock_that_is_slightly_fast_still_makes_an_older_reading_late(pipeline):
    now = datetime.now(UTC)
    pipeline.send(invoice("a", read_as=NO_CURRENCY, event={"extracted_at": now + timedelta(seconds=30)}))
    assert pipeline.send(invoice("a", event={"extracted_at": now - timedelta(hours=1)})).result == "late"


@pytest.mark.parametrize("timestamp_ms", [-1, SENT])
def test_a_lower_offset_of_a_topic_that_was_made_again_is_not_late(pipeline, timestamp_ms):
    pipeline.send(invoice("a", read_as=NO_CURRENCY), offset=9, timestamp_ms=timestamp_ms)
    assert pipeline.send(invoice("a"), offset=0, timestamp_ms=timestamp_ms).verdict.action == "book"


def test_an_overtaken_record_stays_late_when_offsets_are_reset(pipeline):
    overtaken = jsontext.render(invoice("a"))
    held_up = pipeline.process("extractions", record_of("extractions", 8, overtaken, SENT))
    pipeline.send(invoice("a", read_as=NO_CURRENCY), offset=9, timestamp_ms=SENT + 1000)
    assert pipeline.send(held_up.value, "cases").result == "late"
    assert pipeline.send(overtaken, offset=8, timestamp_ms=SENT).result == "late"
    assert pipeline.send(overtaken, offset=10, timestamp_ms=SENT + 2000).verdict.action == "book"


@pytest.mark.parametrize(
    "records",
    [
        [(b"{", 1000), (b"[", 1000), (b"{", 2000), (None, 2000)],
        [(b'{"document_id": "a", "tenant": "default"}', 1000), (b'{"document_id": "a"}', 1000)],
    ],
    ids=["no id", "one id"],
)
def test_each_broken_record_at_one_position_gets_its_own_reject(pipeline, records):
    def send_all():
        return [pipeline.send(value, offset=0, timestamp_ms=time) for value, time in records]

    rejects = [entry.verdict for entry in send_all()]
    assert rejects[0].verdict_id == "test.extractions/0/0"
    assert rejects[0].document_id in ("a", "test.extractions/0/0")
    assert len({each.verdict_id for each in rejects}) == len(records)
    assert {entry.result for entry in send_all()} == {"repeated"}
    for reject in {each.document_id: each for each in rejects}.values():
        assert pipeline.document(reject.document_id).open.verdict_id == reject.verdict_id
    assert len({each.document_id for each in rejects}) == (1 if rejects[0].document_id == "a" else len(records))


@pytest.mark.parametrize(
    ("before", "after", "event"), [({}, MAPPED, unmapped()), ({"fields": {"total": "currency"}}, {}, invoice("a"))]
)
def test_a_reject_is_judged_again_when_it_is_resent_under_a_policy_that_reads_it(pipeline, before, after, event):
    pipeline.restart(before)
    reject = pipeline.send(event).verdict
    assert (reject.status, pipeline.send(event).result) == ("reject", "repeated")
    pipeline.restart(after)
    booked = pipeline.send(event).verdict
    assert (booked.action, booked.payable, booked.replaces) == ("book", 120, reject.verdict_id)
    assert booked.verdict_id != reject.verdict_id
    for policy in (after, before):
        pipeline.restart(policy)
        assert pipeline.send(event).result == "repeated"


def test_a_replay_books_a_reject_that_its_policy_reads(pipeline):
    reject = pipeline.send(unmapped())
    assert pipeline.replay(reject, {}).refusal == "not_allowed"
    assert pipeline.replay(reject, MAPPED).verdict.action == "book"
    assert pipeline.replay(reject, MAPPED).result == "repeated"
    booked = pipeline.document("a")
    assert pipeline.send(invoice("a", read_as={"total": "abc"})).verdict.status == "reject"
    pipeline.restart(MAPPED)
    assert pipeline.send(unmapped()).result == "repeated"
    assert pipeline.document("a") == booked


def test_a_replay_sends_a_reject_with_findings_to_review(pipeline):
    pipeline.send(invoice("twin", number="HC-A"))
    review = pipeline.replay(pipeline.send(unmapped()), MAPPED | {"audit": {"rate": 1}})
    (published,) = pipeline.topics["review"]
    assert (published.findings[0].check, published.decided_by) == ("duplicate", "replay")
    assert published.source_text == invoice("a")["source_text"]
    assert (pipeline.store.queue().keys(), pipeline.topics["audit"]) == ({"review"}, [])
    assert pipeline.answer(review, "confirm", override="no twin").verdict.checks["total_not_on_page"] == "passed"


def test_a_replay_does_not_revive_a_discarded_reject(pipeline):
    reject = pipeline.send(unmapped())
    pipeline.answer(reject, "discard")
    assert pipeline.replay(reject, MAPPED).refusal == "stale"
