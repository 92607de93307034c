"""An unforeseen error ends its record. A fault of the environment, or a foreign record, stops the stage."""

import sqlite3
import tracemalloc
from unittest.mock import patch

import pytest
from confluent_kafka import KafkaException

from crossfoot.errors import CrossfootError
from crossfoot.kafka.cluster import NoAnswer, Unavailable
from crossfoot.register.identity import supplier_named
from crossfoot.service.storage.journal import entry_of
from crossfoot.text import jsontext
from tests.support.events import decision, invoice
from tests.support.pipeline import MIB, Pipeline, record_of, rows_of

STAGES = "crossfoot.service.stages"
READING_FAULTS = {
    f"{STAGES}.intake.judge_for_register": "check",
    "crossfoot.service.storage.cases.read_case": "register",
    f"{STAGES}.deciding.decide": "register",
    f"{STAGES}.publishing.shortened_versions": "register",
    "crossfoot.books.projection.listings_of": "register",  # before the last of several writes
}
DECISION_FAULTS = {f"{STAGES}.intake.case_from": "forward"} | dict(list(READING_FAULTS.items())[1:])
ENVIRONMENT = [MemoryError, OSError, ImportError, sqlite3.OperationalError, KafkaException]
ENVIRONMENT += [CrossfootError, NoAnswer, Unavailable]


def failing_once(target, error=AttributeError):
    def strike(*_, **__):
        patcher.stop()
        raise error("planted, with text from the page")

    patcher = patch(target, strike)
    patcher.start()


@pytest.fixture(autouse=True)
def no_fault_is_left_planted():
    yield
    patch.stopall()


@pytest.mark.parametrize(("place", "stage"), READING_FAULTS.items())
def test_a_reading_is_rejected_and_can_be_sent_again(pipeline, place, stage):
    event = invoice("a", iban="IE29AIBK93115212345678")
    failing_once(place)
    pipeline.send(event)
    (reject,) = pipeline.topics["reject"]
    assert (reject.document_id, reject.event_id) == ("a", event["event_id"])
    assert reject.findings[0].message.endswith("Crossfoot failed on it with AttributeError")
    assert (pipeline.failures(), pipeline.topics["accept"]) == ({stage: 1}, [])
    assert supplier_named("default", pipeline.store, "Harbour Cranes") is None
    assert pipeline.send(event).verdict.action == "book"
    assert supplier_named("default", pipeline.store, "Harbour Cranes").bookings == 1


@pytest.mark.parametrize(("place", "stage"), DECISION_FAULTS.items())
def test_a_decision_is_refused_and_can_be_sent_again(pipeline, place, stage):
    void = decision(pipeline.send(invoice("a")).verdict, "void")
    booked = pipeline.document("a")
    failing_once(place)
    pipeline.send(void, "decisions")
    (result,) = pipeline.topics["decision-results"]
    assert (result.result, result.decision_id, result.document_id) == ("refused", void["decision_id"], "a")
    assert (pipeline.failures(), pipeline.document("a")) == ({stage: 1}, booked)
    assert pipeline.send(void, "decisions").verdict.action == "void"


def test_an_order_and_a_replay_request_are_refused(pipeline):
    booking = pipeline.send(invoice("a"))
    failing_once("crossfoot.books.projection.order_link")
    assert pipeline.send({"order_number": "PO-1"}, "purchase-orders").result == "refused"
    failing_once(f"{STAGES}.publishing.shortened_versions")
    refused = pipeline.replay(booking, {}, "audit")
    assert (refused.result, refused.replay.replaces) == ("refused", booking.verdict.verdict_id)
    assert pipeline.failures() == {"register": 2}


def test_a_decision_whose_entry_could_not_be_read_back_is_refused(pipeline):
    booking = pipeline.send(invoice("a"))
    failing_once("crossfoot.register.journal.Entry.from_json", ValueError)
    assert pipeline.answer(booking, "void").result == "refused"
    assert pipeline.document("a").booking


def test_the_entry_of_a_readable_document_is_what_the_journal_gives_back(pipeline):
    odd = b'[1e400, 5e0, -0.0, 0.10, %s, "\\u0000", {"": null}]' % (b"9" * 4000)
    for name in ("booked", "copy"):
        event = invoice(name, number="HC-1", read_as={"odd": "ODD"}, event={"metadata": {"odd": "ODD"}})
        entry = pipeline.send(jsontext.render(event).replace(b'"ODD"', odd))
        journalled = entry_of(pipeline.topics["journal"][-1])
        assert (journalled.verdict, journalled.facts) == (entry.verdict, entry.facts)
        assert len(entry.verdict.document["odd"]) == 7
    assert entry.facts.twins


def case_for(pipeline, event):
    return pipeline.process("extractions", record_of("extractions", 0, jsontext.render(event))).value


@pytest.mark.parametrize(
    ("place", "status"),
    [
        ("crossfoot.service.storage.cases.read_case", "reject"),
        (f"{STAGES}.second_pass.waiting.read_event", "reject"),
        (f"{STAGES}.second_pass.waiting.conclude", "review"),
    ],
)
def test_the_second_pass_lets_no_failed_reading_through(pipeline, place, status):
    case = case_for(pipeline, invoice("a"))
    failing_once(place)
    verdict = pipeline.send(case, "second-pass").verdict
    assert (verdict.document_id, verdict.status, pipeline.failures()) == ("a", status, {"second-pass": 1})


@pytest.mark.parametrize("error", ENVIRONMENT)
def test_a_fault_of_the_environment_is_raised_and_rejects_nothing(pipeline, error):
    void = decision(pipeline.send(invoice("a")).verdict, "void")
    case, books = case_for(pipeline, invoice("b")), rows_of(pipeline.store)
    sendings = [(place, invoice("b"), "extractions") for place in READING_FAULTS]
    sendings += [(f"{STAGES}.intake.case_from", void, "decisions")]
    sendings += [(f"{STAGES}.second_pass.waiting.{name}", case, "second-pass") for name in ("read_event", "conclude")]
    for place, message, topic in sendings:
        failing_once(place, error)
        with pytest.raises(error):
            pipeline.send(message, topic)
    assert (pipeline.failures(), rows_of(pipeline.store)) == ({}, books)


@pytest.mark.parametrize("error", [MemoryError, FileNotFoundError])
def test_a_check_that_lacks_memory_or_its_files_does_not_send_documents_to_review(pipeline, error):
    failing_once("crossfoot.checks.Page", error)
    with pytest.raises(error):
        pipeline.send(invoice("a"))


@pytest.mark.parametrize("topic", ["cases", "second-pass"])
def test_a_later_format_or_a_foreign_record_stops_the_stage(pipeline, topic):
    case = jsontext.parse(case_for(pipeline, invoice("a")))
    pipeline.send(invoice("b"))
    later = [case | {"format_version": 2}, case | {"draft": case["draft"] | {"format_version": 2}}]
    foreign = [b"", b"\xff", b"[]", b"[" * 10_000, invoice("a"), case | {"kind": "payment"}]
    for value in [*later, *foreign, pipeline.topics["journal"][0].value]:
        with pytest.raises(CrossfootError, match="is not a case that this version of Crossfoot can read"):
            pipeline.send(value, topic)
    assert (len(pipeline.topics["journal"]), pipeline.failures()) == (1, {})


def test_a_later_or_foreign_journal_entry_is_never_skipped(pipeline):
    entry = jsontext.parse(pipeline.send(invoice("a")).to_json())
    for value in (entry | {"format_version": 2}, entry | {"verdict": 1}, invoice("a")):
        with pytest.raises(CrossfootError, match="is not a journal entry"):
            entry_of(record_of("journal", 0, jsontext.render(value)))


def test_a_long_key_over_many_values_is_compared_in_little_memory(pipeline):
    event = invoice("a", read_as={"k" * 20_000: [0] * 60_000})
    pipeline.send(event)
    tracemalloc.start()
    again = pipeline.send(event | {"source_text": event["source_text"] + "Thank you\n"})
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert again.result == "repeated"
    assert peak < 50 * MIB


def test_a_correction_to_a_reject_with_many_unknown_fields_fits_the_journal(tmp_path):
    pipeline = Pipeline(tmp_path / "books.sqlite")
    lines = [dict.fromkeys("abcdefghijklmnopqrstuvwxyzABCDEFG", 0)] * 17_000
    reject = pipeline.send(invoice("a", read_as={"total": "abc", "line_items": lines}))
    booked = pipeline.insist(reject, "correct", {"total": "120.00"}, override="the lines are noise").verdict
    assert (booked.action, booked.shortened, len(booked.document["line_items"])) == ("book", ["unchecked"], 17_000)
    assert (pipeline.topics["accept"][0].payable, pipeline.failures()) == (120, {})


def test_an_entry_that_cannot_be_made_to_fit_is_a_refusal(pipeline):
    review = pipeline.send(invoice("a", read_as={"currency": None}))
    with patch(f"{STAGES}.deciding.journal_text", lambda entry, room: None if entry.verdict else entry.to_json()):
        refused = pipeline.answer(review, "correct", {"currency": "EUR"})
    assert (refused.result, pipeline.document("a").booking) == ("refused", None)
    assert "would be longer than" in refused.message
