"""Replay beside the real service."""

import json
import subprocess
import sys
from collections import Counter
from decimal import Decimal

from confluent_kafka import ConsumerGroupTopicPartitions

from crossfoot.reports.replay.applying import IN_FLIGHT
from tests.support.archive import crossfoot
from tests.support.events import decision, invoice
from tests.support.model_server import ModelServer

STRICT = '[review]\nabove = { EUR = "500" }'
LENIENT = "[review]\nabove = {}"


def policy_file(gate, text):
    path = gate.folder / "new.toml"
    path.write_text(text)
    return path


def apply(gate, text, *arguments):
    return crossfoot("replay", *gate.options, "--policy", policy_file(gate, text), "--apply", *arguments)


def latest(gate):
    return {entry.document_id: entry.verdict for entry in gate.journal() if entry.verdict}


def kafka_state(gate):
    """The end of every topic, and the offsets of every group."""
    cluster = gate.cluster
    ends = cluster.ends([each for topic in gate.topics.all().values() for each in cluster.partitions_of(topic)])
    offsets = {}
    for group in ("check", "forward", "register", "reader"):
        asked = ConsumerGroupTopicPartitions(f"{gate.prefix}.{group}")
        (answer,) = cluster.admin.list_consumer_group_offsets([asked]).values()
        offsets[group] = {(each.topic, each.partition): each.offset for each in answer.result().topic_partitions}
    return ends, offsets


def test_under_the_policy_in_force_nothing_changes_and_no_model_is_called(gate, monkeypatch):
    policy = f'{STRICT}\nsuppliers = ["Pinned Oy"]\n[second_pass]\nmode = "all"\n[supplier_history]\ntroubled = 1'
    with ModelServer(lambda call: {"total": "1.00"} if "HC-DISPUTED" in call.page else None) as model:
        service = gate.start(policy=policy, env=model.env)
        events = [invoice("a"), invoice("disputed"), invoice("large", total="600.00"), invoice("void", total="24.00")]
        events += [invoice("pinned", supplier_name="Pinned Oy"), invoice("north", event={"tenant": "north"})]
        gate.send([*events, invoice("broken", read_as={"total": "abc"}), b"not JSON"])
        gate.wait_for_entries(8)
        now = latest(gate)
        answers = [decision(now["disputed"], "confirm", override="read it"), decision(now["large"], "discard")]
        gate.send([*answers, decision(now["void"], "void")], to="decisions")
        gate.wait_for_entries(11)
        gate.send([invoice("twin", number="HC-A"), invoice("a", total="240.00"), invoice("unreliable"), events[4]])
        journal = gate.wait_for_entries(15)
        failed = {finding.check for entry in journal if entry.verdict for finding in entry.verdict.findings}
        assert failed >= {"duplicate", "already_booked", "second_pass_disagreement"}
        assert failed >= {"supplier_pinned", "supplier_unreliable"}
        assert service.stop() == 0
        gate.verdicts()

        for name, value in model.env.items():
            monkeypatch.setenv(name, value)
        calls, state = len(model.calls), kafka_state(gate)
        assert state[1]["register"]
        report = apply(gate, policy).json
        assert (report["replayed"], report["changed"], report["undetermined"], report["applied"]) == (11, 0, 0, 0)
        assert crossfoot("replay", *gate.options).json["changed"] > 0
        assert (len(model.calls), kafka_state(gate)) == (calls, state)

    words = crossfoot("explain", *gate.options, "disputed", terminal=True).words
    assert "model's reading" in words
    assert "total = 1.00" in words


def test_applying_books_open_reviews_and_audits_bookings_once(gate):
    service = gate.start(policy=STRICT)
    gate.send([invoice(name, total="600.00") for name in ("open", "discarded", "first")] + [invoice("small")])
    gate.wait_for_entries(4)
    gate.send([invoice("second", number="HC-FIRST", total="600.00")])
    gate.wait_for_entries(5)
    now = latest(gate)
    gate.send([decision(now["discarded"], "discard"), decision(now["second"], "confirm")], to="decisions")
    gate.wait_for_entries(7)

    report = apply(gate, LENIENT).json
    assert (report["changed"], report["applied"], report["requests"]["ruled_out"]) == (3, 1, 1)
    booked = latest(gate)["open"]
    assert (booked.action, booked.decided_by, booked.policy) == ("book", "replay", report["policy"])
    assert booked.replaces == now["open"].verdict_id
    gate.wait(lambda: service.metric("crossfoot_queue_size", kind="review") == 1)
    assert apply(gate, LENIENT).json["applied"] == 0

    stricter = '[review]\nabove = { EUR = "100" }'
    assert [apply(gate, stricter).json["requests"]["audited"] for _ in range(2)] == [2, 0]
    audits = {each.document_id: each.findings[0].check for each in gate.verdicts("audit")}
    assert audits == {"open": "amount_above_limit", "small": "amount_above_limit"}
    assert sorted(each.document_id for each in gate.verdicts("accept")) == ["open", "second", "small"]


def test_applying_among_traffic_decisions_and_kills_books_each_document_once(gate):
    count = IN_FLIGHT + 60
    service = gate.start(policy=STRICT)
    gate.send(invoice(f"old-{n}", total="600.00", event={"tenant": f"t{n % 3}"}) for n in range(count))
    reviews = [entry.verdict for entry in gate.wait_for_entries(count)]

    command = [
        sys.executable,
        "-m",
        "crossfoot",
        "replay",
        *gate.options,
        "--policy",
        policy_file(gate, LENIENT),
        "--apply",
    ]
    service.freeze()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as first:
        try:
            replays = gate.cluster.partitions_of(gate.topics.replays)
            gate.wait(lambda: sum(gate.cluster.ends(replays).values()) == IN_FLIGHT, "the first requests")
            answers = [decision(each, ("confirm", "discard")[n % 2]) for n, each in enumerate(reviews[::4])]
            gate.send(answers, to="decisions")
            gate.send(invoice(f"live-{n}", event={"tenant": f"t{n % 3}"}) for n in range(30))
            service.thaw()
            gate.wait(lambda: any(entry.kind == "replay" for entry in gate.journal()), "the first answers")
        finally:
            first.kill()
    service.kill()
    service.launch()

    assert apply(gate, LENIENT).json["requests"]["unanswered"] == 0
    gate.wait(
        lambda: Counter(each.kind for each in gate.journal()) >= Counter(reading=count + 30, decision=len(answers))
    )
    assert apply(gate, LENIENT).json["requests"]["sent"] == 0

    assert {each.result for each in gate.results()} == {"applied"}
    discarded = {each["document_id"] for each in answers if each["outcome"] == "discard"}
    accepts = gate.verdicts("accept")
    booked = Counter(each.document_id for each in accepts if each.action == "book")
    voided = {each.document_id for each in accepts if each.action == "void"}
    assert {each.decided_by for each in accepts} == {"checks", "reviewer", "replay"}
    assert set(booked.values()) == {1}
    assert booked.keys() & discarded == voided
    ledger = gate.ledger()
    assert ledger["documents"] == count + 30 - len(discarded)
    assert Decimal(ledger["balances"]["EUR"]) == 600 * (count - len(discarded)) + 120 * 30


def test_without_the_service_it_says_so_and_a_decision_made_meanwhile_wins(gate):
    service = gate.start(policy=STRICT)
    gate.send([invoice(name, total="600.00") for name in "ab"])
    gate.wait_for_entries(2)
    service.stop()
    gate.send([decision(latest(gate)["a"], "discard")], to="decisions")

    ran = apply(gate, LENIENT, "--apply-seconds", 1)
    report = json.loads(ran.out)
    assert (ran.code, report["applied"], report["requests"]["left_to_people"]) == (1, 0, 1)
    assert "the service is not running" in ran.err

    service.launch()
    gate.wait_for_entries(4)
    assert [each.document_id for each in gate.verdicts("accept")] == ["b"]


def test_applying_a_mapping_judges_again_the_rejects_that_it_makes_readable(gate):
    gate.start()
    totals = {"right": "120.00", "misread": "1.20", "unreadable": "abc"}
    gate.send(invoice(name, read_as={"total": None, "gross": total}) for name, total in totals.items())
    assert {entry.verdict.status for entry in gate.wait_for_entries(3)} == {"reject"}

    mapping = '[fields]\ntotal = "gross"'
    dry_run = crossfoot("replay", *gate.options, "--policy", policy_file(gate, mapping), terminal=True)
    assert "book 1 open document and send 1 reject to review." in dry_run.words
    report = apply(gate, mapping).json
    assert (report["applied"], report["requests"]["booked"], report["requests"]["sent_to_review"]) == (2, 1, 1)
    assert [(each.document_id, each.payable) for each in gate.verdicts("accept")] == [("right", Decimal(120))]
    assert ["Crane hire" in each.source_text for each in gate.verdicts("review")] == [True]
    assert apply(gate, mapping).json["requests"]["sent"] == 0
    assert crossfoot("explain", *gate.options, "misread").json["standing"] == "in_review"
