"""Exactly once on a real broker, through kills, freezes and aborts."""

import random
import shutil
from collections import Counter, defaultdict
from datetime import UTC, datetime
from decimal import Decimal

import pytest

from tests.chaos.checker import violations
from tests.support.events import decision, invoice

JSON = ("--format", "json")
FAULTY = "tests.support.faulty"


def invoices(numbers):
    return [invoice(f"d{number}", event={"tenant": f"t{number % 7}"}) for number in numbers]


def similar_bills_of(events):
    return [event | {"document_id": f"copy-of-{event['document_id']}"} for event in events]


def struck(instance):
    return "fault struck" in instance.log_path.read_text()


def daily_counts(instances):
    statuses = ("accept", "review", "reject")
    return {
        name: sum(each.metric("crossfoot_daily_verdicts", verdict=name) or 0 for each in instances) for name in statuses
    }


def owns_partitions(instance, stage):
    return any(line["message"] == "partitions assigned" and line["stage"] == stage for line in instance.log())


def test_kills_leave_one_verdict_for_each_record_and_the_counts_outlive_the_state_folder(gate):
    gate.create_topics(partitions=4)
    # A zone in which it is now about noon, so that the day does not turn during the test.
    zone = f"Etc/GMT{datetime.now(UTC).hour - 12:+d}"
    instances = [gate.start(*JSON, "--time-zone", zone, name=name) for name in "ab"]
    sent = 0

    def send(count):
        nonlocal sent
        gate.send(invoices(range(sent, sent + count)))
        sent += count

    for victim in instances * 2:
        # A trickle until it has partitions again, then enough to keep it busy.
        gate.wait(lambda victim=victim: send(4) or victim.metric("crossfoot_committed_transactions_total"), "a rejoin")
        send(200)
        victim.kill()
        victim.launch()
    gate.wait_for_entries(sent, timeout_seconds=300)

    verdicts = gate.verdicts()
    assert Counter(verdict.document_id for verdict in verdicts) == Counter(f"d{number}" for number in range(sent))
    assert violations(gate.brokers, gate.prefix) == []

    for instance in instances:
        instance.kill()
        shutil.rmtree(instance.state_dir)
        instance.launch()
    gate.wait(lambda: daily_counts(instances) == {"accept": sent, "review": 0, "reject": 0}, "the daily counts")


@pytest.mark.parametrize("stage", ["check", "register"])
@pytest.mark.parametrize("call", ["send_offsets_to_transaction", "commit_transaction"])
def test_an_instance_frozen_until_its_partitions_move_doubles_nothing(gate, stage, call):
    first = invoices(range(40))
    gate.send(first)
    # A transaction that outlasts the test, where the offsets are sent: only the thaw can then settle it.
    patience = ("-X", "transaction.timeout.ms=300000") if call == "commit_transaction" else ()
    zombie = gate.start(
        *JSON, *patience, name="a", module=FAULTY, env={"PLANTED_FAULT": f"{stage}:{call}:freeze"}, wait=False
    )
    gate.wait(lambda: struck(zombie), "the freeze")
    heir = gate.start(*JSON, name="b")
    gate.send(similar_bills_of(first))
    gate.wait(lambda: owns_partitions(heir, stage), "the partitions to move")
    zombie.thaw()
    gate.wait_for_entries(80)
    assert zombie.stop() == 0

    assert Counter(verdict.status for verdict in gate.verdicts()) == {"accept": 40, "review": 40}
    assert violations(gate.brokers, gate.prefix) == []


def test_a_zombie_that_sleeps_past_its_transaction_s_timeout_is_fenced_and_rejoins(gate):
    gate.send(invoices(range(40)))
    fault = {"PLANTED_FAULT": "register:commit_transaction:freeze"}
    zombie = gate.start(*JSON, "-X", "transaction.timeout.ms=4000", name="a", module=FAULTY, env=fault, wait=False)
    gate.wait(lambda: struck(zombie), "the freeze")
    heir = gate.start(*JSON, name="b")
    gate.wait_for_entries(40)
    zombie.thaw()
    assert heir.stop() == 0
    gate.send(similar_bills_of(invoices(range(40))))
    gate.wait_for_entries(80)

    assert Counter(verdict.status for verdict in gate.verdicts()) == {"accept": 40, "review": 40}
    assert violations(gate.brokers, gate.prefix) == []


@pytest.mark.parametrize(
    "fault", ["commit_transaction:abort", "commit_transaction:kill_after", "send_offsets_to_transaction:hang"]
)
def test_the_books_follow_kafka_whichever_way_a_commit_ends(gate, fault):
    first = invoices(range(40))
    gate.send(first)
    service = gate.start(*JSON, module=FAULTY, env={"PLANTED_FAULT": f"register:{fault}"}, wait=False)
    gate.wait(lambda: struck(service), "the fault")
    if "kill" in fault:
        service.process.wait()
        service = gate.start(*JSON)
    gate.send(similar_bills_of(first))
    gate.wait_for_entries(80)

    assert Counter(verdict.status for verdict in gate.verdicts()) == {"accept": 40, "review": 40}
    assert violations(gate.brokers, gate.prefix) == []
    if "abort" in fault:
        gate.wait(lambda: service.metric("crossfoot_verdicts_total") == 80, "the counters")
        assert service.metric("crossfoot_aborted_transactions_total", stage="register") == 1


def test_the_checker_notices_when_transactions_are_switched_off(gate):
    gate.send(invoices(range(40)))
    env = {"WITHOUT_TRANSACTIONS": "1"}
    victim = gate.start(*JSON, module=FAULTY, env=env | {"PLANTED_FAULT": "check:commit_transaction:kill"}, wait=False)
    victim.process.wait(120)
    gate.start(*JSON, module=FAULTY, env=env)
    gate.wait_for_entries(41)
    assert any("is in the journal 2 times" in each for each in violations(gate.brokers, gate.prefix))


def test_invoices_and_decisions_sent_twice_reach_the_ledger_once(gate):
    gate.create_topics(partitions=4)
    instances, rng = [gate.start(name=name) for name in "ab"], random.Random(5)
    events, owed = [], defaultdict(Decimal)
    for number in range(150):
        total, currency = f"{rng.randrange(1, 9000) * 6}.00", rng.choice(["EUR", "GBP", "USD"])
        owed[currency] += Decimal(total)
        envelope = {"tenant": f"t{number % 7}"} | ({"source_text": None} if number % 10 == 0 else {})
        event = invoice(f"d{number}", total=total, currency=currency, event=envelope)
        events += [event, event if number % 2 else similar_bills_of([event])[0]]
    for victim, half in zip(instances, (events[:150], events[150:]), strict=True):
        gate.send(half)
        victim.kill()
        victim.launch()
    gate.wait_for_entries(300)

    confirmations = [decision(verdict, "confirm") for verdict in gate.verdicts("review")]
    gate.send(confirmations * 2, to="decisions")
    gate.wait_for_entries(301)
    instances[0].kill()
    instances[0].launch()
    gate.wait_for_entries(300 + 2 * len(confirmations))

    assert len(gate.verdicts("accept")) == 150
    assert gate.ledger() == {"documents": 150, "balances": {name: str(total) for name, total in owed.items()}}
