"""The second pass in the running service: a real broker, the real SDK, and a scripted server."""

import time
from collections import Counter
from decimal import Decimal
from functools import partial
from unittest.mock import Mock

import pytest

from crossfoot.kafka.catalog import Catalog
from crossfoot.kafka.cluster import NoAnswer
from crossfoot.kafka.reader import Reader
from crossfoot.kafka.transactions import Unanswered
from crossfoot.policy import Policy
from crossfoot.service.stages.second_pass.batch import BATCHES
from crossfoot.service.stages.second_pass.waiting import LiveStage
from crossfoot.service.storage.cases import case_of
from tests.second_pass.scripted import invoice_4471
from tests.support.desk import Desk
from tests.support.events import invoice
from tests.support.model_server import Failure, Says

LARGE_ONLY = """
[second_pass]
mode = "risky"
risky = { above = { EUR = "1000" }, unchecked_role = false, sample = 0 }
"""
BATCHED = """
[second_pass]
mode = "all"
batch = { tenants = ["patient"], size = 4, gather_seconds = 1 }
"""


def large(name, **fields):
    return invoice(name, total="2400.00", **fields)


def patient(name):
    return invoice(name, event={"tenant": "patient"})


def statuses(gate):
    verdicts = gate.verdicts()
    assert len({each.document_id for each in verdicts}) == len(verdicts)
    return {each.document_id: each.status for each in verdicts}


def stored_batches(gate):
    return [receipt.batch_id for receipt in Catalog(gate.cluster).read().under(BATCHES).values()]


def test_a_slow_reply_holds_up_no_other_document_causes_no_rebalance_and_outlasts_an_abort(gate, model):
    model.script = lambda call: {"invoice_date": "2026-03-18"} if "HC-DISPUTED" in call.page else None
    model.hold()
    abort_once = {"module": "tests.support.faulty", "env": {"PLANTED_FAULT": "second-pass:commit_transaction:abort"}}
    service = gate.start("-X", "max.poll.interval.ms=3000", policy=LARGE_ONLY, **abort_once)
    gate.send([large("slow"), large("disputed"), invoice("small")])
    gate.wait(lambda: model.in_flight == 2 and gate.journal())
    assert statuses(gate) == {"small": "accept"}
    held_since = time.monotonic()
    gate.wait(lambda: time.monotonic() > held_since + 4, "a reply that is slower than max.poll.interval.ms")
    assert service.metric("crossfoot_second_pass_waiting", lane="live") == 2
    assert service.metric("crossfoot_second_pass_oldest_seconds", lane="live") > 3

    model.release()
    gate.wait_for_entries(3)
    assert statuses(gate) == {"small": "accept", "slow": "accept", "disputed": "review"}
    assert Counter(call.task for call in model.calls) == {"reading": 2, "arbitration": 1}
    moves = [line["message"] for line in service.log() if line.get("stage") == "second-pass"]
    assert moves == ["partitions assigned", "transaction aborted: planted"]

    with Reader.of(gate.cluster, gate.topics.cases) as reader:
        (case,) = [case for case in map(case_of, reader) if case.provisional.document_id == "disputed"]
    assert ([answer.task for answer in case.answers], case.provisional.source_text) == (
        ["reading", "arbitration"],
        None,
    )
    assert gate.verdicts("review")[0].source_text == case.message["source_text"]
    gate.wait(lambda: service.metric("crossfoot_field_disagreements_total", field="invoice_date") == 1)
    gate.wait(lambda: service.metric("crossfoot_disagreement_ratio") == 0.5)
    assert service.metric("crossfoot_model_calls_total", ending="answered") == 3
    assert service.metric("crossfoot_model_tokens_total", lane="live") == 3 * 1150
    assert "Harbour" not in service.log_path.read_text()


def test_a_kill_with_calls_and_batches_in_flight_leaves_one_verdict_each_and_sends_no_batch_again(gate, model):
    def script(call):
        if "HC-P0" in call.page and call.batched:
            return Failure(529)
        return {"total": "121.00"} if "HC-P1" in call.page else None

    model.script, model.batches_end = script, False
    model.hold()
    service = gate.start(policy=BATCHED)
    gate.send([*(invoice(f"l{n + 20}") for n in range(12)), *(patient(f"p{n}") for n in range(10))])
    gate.wait(lambda: model.in_flight == 8 and sum(map(len, model.batches.values())) == 10)
    gate.wait(lambda: set(stored_batches(gate)) == set(model.batches), "the batches' ids in the catalog")
    sent = set(model.batches)
    service.kill()

    model.batches_end = True
    model.release()
    service.launch()
    assert len(gate.wait_for_entries(22)) == 22
    assert Counter(statuses(gate).values()) == {"accept": 21, "review": 1}
    assert set(model.batches) == sent
    after_the_batch = [call.task for call in model.calls if "HC-P" in call.page and not call.batched]
    assert sorted(after_the_batch) == ["arbitration", "reading"]
    assert service.metric("crossfoot_model_tokens_total", lane="batch", kind="output") == 9 * 50
    gate.wait(lambda: not stored_batches(gate), "the ids to be forgotten")


def test_documents_wait_out_an_outage_until_their_deadline(gate, model):
    gate.create_topics(partitions=1)
    policy = BATCHED.replace("gather_seconds = 1", "gather_seconds = 0, deadline_seconds = 3") + "deadline_seconds = 4"
    model.script = lambda call: Says("", "refusal") if "HC-REFUSED" in call.page else None
    model.batches_end = False
    service = gate.start(policy=policy)
    gate.send([invoice("refused"), patient("batched")])
    gate.wait_for_entries(2)
    assert model.cancelled == list(model.batches)

    model.failure = Failure(429, headers={"retry-after": 1})
    gate.send([invoice("waited")])
    gate.wait(lambda: service.metric("crossfoot_model_failures_total", cause="rate_limit"))
    model.failure = None
    gate.wait_for_entries(3)

    model.stop()
    gate.send([invoice("late")])
    gate.wait_for_entries(4)
    assert statuses(gate) == {"refused": "review", "batched": "review", "waited": "accept", "late": "review"}
    assert {each.document_id: each.findings[0].message for each in gate.verdicts("review")} == {
        "refused": "there is no second reading: the model refused",
        "batched": "there is no second reading: its batch did not end in time",
        "late": "there is no second reading: the API cannot be reached",
    }
    assert service.metric("crossfoot_model_available") == 0
    gate.wait(lambda: service.metric("crossfoot_second_passes_completed") == 1)
    assert service.metric("crossfoot_disagreement_ratio") == 0


def test_the_days_tokens_outlast_a_restart_and_the_backlog_drains_once_the_policy_is_off(gate, model):
    gate.create_topics(partitions=1)
    policy = BATCHED + "daily_tokens = 1000"
    service = gate.start(policy=policy)
    gate.send([invoice("first")])
    gate.wait_for_entries(1)
    assert service.stop() == 0

    service = gate.start(policy=policy)
    assert service.metric("crossfoot_model_tokens_left") == 0
    gate.send([invoice("live"), patient("batched")])
    gate.wait(lambda: service.metric("crossfoot_second_pass_waiting") == 2)

    without = gate.start(name="b", env={"ANTHROPIC_API_KEY": "", "PYTHONPROFILEIMPORTTIME": "1"})
    looked = partial(without.metric, "crossfoot_lag_timestamp_seconds", stage="second-pass")
    first_look = looked()
    gate.wait(lambda: looked() > first_look, "the new replica to look at the backlog")
    assert (len(gate.journal()), service.metric("crossfoot_second_pass_waiting")) == (1, 2)
    assert service.stop() == 0
    gate.wait_for_entries(3)
    assert statuses(gate) == {"first": "accept", "live": "review", "batched": "review"}
    assert all("turned off" in each.findings[0].message for each in gate.verdicts("review"))
    assert len(model.calls) == 1
    imported = {line.rpartition("|")[2].strip() for line in without.log_path.read_text().splitlines()}
    assert ("confluent_kafka" in imported, "anthropic" in imported) == (True, False)


def test_invoice_4471_is_booked_as_revised_and_a_page_that_is_4_00_off_is_not(gate, model):
    model.script = lambda call: {"total": "12,480.00"}
    gate.create_topics(partitions=1)
    service = gate.start(policy='[second_pass.revision]\nmode = "accept"\naccept_up_to = { GBP = "20000" }')
    off = invoice_4471("12,484.00", read_as="12484.00") | {"event_id": "off", "tenant": "other"}
    gate.send([invoice_4471(), off])
    gate.wait_for_entries(2)
    (booked,), (review,) = gate.verdicts("accept"), gate.verdicts("review")
    assert (booked.payable, booked.decided_by, booked.changes[0].old) == (Decimal("12480.00"), "revision", "1248.00")
    assert (review.document["total"], review.conflict_detected, len(model.calls)) == ("12484.00", True, 1)
    gate.wait(lambda: service.metric("crossfoot_revisions_total", result="accepted") == 1)


def test_a_wrong_key_stops_the_service_at_once(gate, model):
    service = gate.start(policy=LARGE_ONLY, env={"ANTHROPIC_API_KEY": "not-the-key"}, wait=False, create=False)
    assert service.process.wait(120) == 1
    assert service.log()[-1]["message"] == "the API refuses the key in ANTHROPIC_API_KEY (401)"


def test_a_catalog_that_is_silent_about_an_earlier_policy_is_waited_out_like_any_outage(tmp_path):
    desk, site = Desk(tmp_path / "books.sqlite"), Mock(policy=Policy())
    desk.read(invoice("a"))
    site.catalog.policy.side_effect = NoAnswer("Kafka timed out")
    with pytest.raises(Unanswered, match="Kafka timed out"):
        LiveStage(site, None, Mock()).admit(Mock(value=desk.cases[0].to_json()))


def test_nothing_is_paid_for_again_after_the_groups_offsets_have_expired(gate, model):
    gate.create_topics(partitions=1)
    service = gate.start(policy=LARGE_ONLY)
    gate.send([large("a"), large("b")])
    gate.wait_for_entries(2)
    assert service.stop() == 0
    group = f"{gate.prefix}.second-pass"
    gate.cluster.retry(lambda: gate.cluster.admin.delete_consumer_groups([group])[group].result())
    service.launch()
    gate.send([large("a", invoice_date="2026-03-18"), large("b", invoice_date="2026-03-18")])
    assert (len(gate.wait_for_entries(4)), len(model.calls)) == (4, 4)
