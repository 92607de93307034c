"""One instance on a real broker, from input topic to ledger."""

import base64
import json
import subprocess
import sys
from decimal import Decimal

from tests.support.events import decision, invoice


def by_document(verdicts):
    return {verdict.document_id: verdict for verdict in verdicts}


def test_a_document_is_reviewed_corrected_amended_and_voided(gate):
    service = gate.start(policy="[audit]\nrate = 1")
    event = invoice("a", read_as={"currency": None}, event={"metadata": {"batch": 7}})
    gate.send([event, event | {"event_id": "again"}, invoice("b")])
    gate.wait_for_entries(3)
    (review,) = gate.verdicts("review")
    assert review.source_text == event["source_text"]
    assert [(each.document_id, bool(each.source_text)) for each in gate.verdicts("audit")] == [("b", True)]

    fix = decision(review, "correct", {"currency": "EUR"})
    gate.send([fix, fix, decision(review, "discard")], to="decisions")
    gate.wait_for_entries(6)
    booked = by_document(gate.verdicts("accept"))["a"]
    assert (booked.action, booked.revision, booked.payable) == ("book", 1, Decimal("120.00"))
    assert (booked.decided_by, booked.metadata, booked.source_text) == ("reviewer", {"batch": 7}, None)
    assert [(each.result, each.refusal) for each in gate.results()] == [
        ("applied", None),
        ("repeated", None),
        ("refused", "stale"),
    ]

    gate.send([decision(booked, "correct", {"line_items[0].description": "Crane"})], to="decisions")
    gate.wait_for_entries(7)
    gate.send([decision(by_document(gate.verdicts("accept"))["a"], "void")], to="decisions")
    gate.wait_for_entries(8)
    life = [(each.action, each.revision, each.payable) for each in gate.verdicts("accept") if each.document_id == "a"]
    assert life == [("book", 1, 120), ("amend", 2, 120), ("void", 3, 0)]
    assert gate.ledger() == gate.ledger("the-same-records-again") == {"documents": 1, "balances": {"EUR": "120.00"}}

    gate.wait(lambda: service.metric("crossfoot_late_corrections_total") == 2)
    assert service.metric("crossfoot_cases_total", kind="reading", result="repeated") == 1
    assert service.metric("crossfoot_daily_verdict_ratio", verdict="review") == 0.5
    assert service.metric("crossfoot_reviews_decided") == 1
    assert service.metric("crossfoot_unnecessary_review_ratio") == 0
    assert service.metric("crossfoot_queue_size", kind="audit") == 1
    assert service.get("/healthz")[0] == 200
    assert service.stop() == 0
    assert "Crane hire" not in service.log_path.read_text()
    assert service.log()[-1]["message"] == "stopped"


def test_a_record_that_is_no_event_is_rejected_and_the_partition_moves_on(gate):
    gate.create_topics(partitions=1)
    broken = [None, b"", b"\xff\xfe\x00", b'{"event_id": "cut', b"[" * 100_000, b"\xc3\x01short", b" " * 5_000_000]
    gate.send([*broken, invoice("after")])
    gate.start("--format", "json")
    gate.wait_for_entries(len(broken) + 1)

    rejects = sorted(gate.verdicts("reject"), key=lambda verdict: verdict.source.offset)
    assert [each.verdict_id for each in rejects] == [f"{gate.topics.extractions}/0/{at}" for at in range(len(broken))]
    for record, reject in zip(broken[1:], rejects[1:], strict=True):
        kept = base64.b64decode(reject.raw.base64)
        assert record.startswith(kept)
        assert (reject.raw.size, reject.raw.truncated) == (len(record), len(kept) < len(record))
    assert [each.document_id for each in gate.verdicts("accept")] == ["after"]


def test_a_broken_envelope_keeps_its_type_or_must_be_given_one(gate):
    credit = invoice("a", event={"document_type": "credit_note", "extracted_at": "soon", "source_text": None})
    gate.send([credit, credit | {"document_id": "b", "document_type": "credit-note"}])
    gate.send([b'{"event_id": "c", "format_version": 1e99999999}'])
    request = {"document_id": "a", "replaces": "x", "policy": "x", "action": "audit"}
    evidence = {"span": {"start": 2**70, "end": 1}}, {"delta": Decimal("1e99999999")}
    gate.send([request | {"findings": [{"message": "", **each}]} for each in evidence], to="replays")
    gate.start()
    assert [entry.refusal for entry in gate.wait_for_entries(5) if entry.kind == "replay"] == ["malformed"] * 2
    rejects = by_document(gate.verdicts("reject"))
    gate.send([decision(rejects[name], "confirm") for name in "ab"], to="decisions")
    gate.wait_for_entries(7)
    refusals = {each.document_id: each.refusal for each in gate.results()}
    assert refusals == {"a": "override_needed", "b": "invalid_correction"}
    gate.send([decision(rejects["a"], "confirm", override="seen on paper")], to="decisions")
    gate.wait_for_entries(8)
    assert [each.payable for each in gate.verdicts("accept")] == [-120]


def test_tail_waits_for_the_topics_and_the_ledger_shows_what_is_left_to_pay(gate):
    command = [sys.executable, "-m", "crossfoot", "tail", *gate.options, "--follow", "--limit", "1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as tail:
        assert "waiting up to" in tail.stderr.readline()
        gate.start()
        event = invoice("a", prepaid="20.00", amount_due="100.00")
        gate.send([event | {"source_text": event["source_text"] + "Deposit paid   20.00\nAmount due   100.00\n"}])
        assert json.loads(tail.stdout.readline())["currency"] == "EUR"
    assert gate.ledger() == {"documents": 1, "balances": {"EUR": "120.00"}, "amount_due": {"EUR": "100.00"}}
