"""Events that Crossfoot has never judged, and what a user can get wrong."""

import json
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossfoot.books.scope import read_moment
from crossfoot.errors import CrossfootError
from crossfoot.policy import Policy
from crossfoot.reports.replay.settings import read_sweep
from tests.support.archive import crossfoot
from tests.support.events import invoice
from tests.support.operator import expire

EVENTS = [
    invoice("a", total="120.00", event={"extracted_at": "2026-04-01T00:00:00Z"}),
    invoice("b", total="600.00", event={"extracted_at": "2026-05-01T00:00:00Z"}),
    invoice("c", total="720.00"),
]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "events.jsonl").write_text("".join(json.dumps(event) + "\n" for event in EVENTS) + "not JSON\n")
    (tmp_path / "strict.toml").write_text('[review]\nabove = { EUR = "500" }')
    return tmp_path


def test_a_file_needs_no_broker_and_is_compared_with_a_baseline(folder):
    report = crossfoot("replay", "--file", "events.jsonl", "--policy", "strict.toml").json
    assert (report["replayed"], report["changed"], report["left_out"]) == (3, 2, {"unreadable": 1})
    assert report["money"][0]["payable"] == "1320.00"
    assert "at line 4: not valid JSON" in report["notes"][0]

    report = crossfoot("replay", "--file", "events.jsonl", "--baseline", "strict.toml", "--since", "2026-04-15").json
    assert (report["replayed"], report["reviews_saved"], report["left_out"]["undated"]) == (1, 1, 1)


def test_a_name_in_a_variable_keeps_its_spaces(folder, monkeypatch):
    monkeypatch.setenv("CROSSFOOT_SUPPLIER", "Harbour Cranes Ltd\nOther Oy")
    assert crossfoot("replay", "--file", "events.jsonl").json["replayed"] == 3
    assert crossfoot("replay", "--file", "events.jsonl", "--supplier", "Other Oy").json["replayed"] == 0


def test_a_document_that_was_read_twice_moves_its_money_once(folder):
    (folder / "twice.jsonl").write_text(
        "".join(json.dumps(invoice("a", total=total)) + "\n" for total in ("600.00", "660.00"))
    )
    report = crossfoot("replay", "--file", "twice.jsonl", "--policy", "strict.toml").json
    assert (report["changed"], report["money"][0]["count"], report["money"][0]["payable"]) == (2, 1, "660.00")


def test_a_raw_topic_is_read_to_the_marker_that_ends_it(gate, folder):
    gate.create_topics(partitions=1)
    topic = gate.topics.extractions
    producer = gate.cluster.producer(required={"transactional.id": gate.prefix})
    producer.init_transactions()
    for events, end in ((EVENTS, producer.commit_transaction), (EVENTS[1:], producer.abort_transaction)):
        producer.begin_transaction()
        for event in events:
            producer.produce(topic, json.dumps(event).encode())
        producer.flush()
        end()
    gate.wait(lambda: set(gate.cluster.ends(gate.cluster.partitions_of(topic)).values()) == {7})
    arguments = ["replay", *gate.options, "--extractions", topic, "--policy", "strict.toml", "--since", "1h"]
    report = crossfoot(*arguments).json
    assert (report["replayed"], report["changed"]) == (3, 2)

    expire(gate, "extractions", 2)
    report = crossfoot(*arguments).json
    assert report["replayed"] == 1
    assert report["notes"][0].startswith("Retention has removed what came before")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "give --brokers"),
        ("--apply", "--apply needs --policy"),
        ("--file events.jsonl --policy strict.toml --apply", "cannot go with"),
        ("--file missing.jsonl", "cannot read missing.jsonl"),
        ("--file events.jsonl --since 03/04/2026", "is not a date"),
        ("--file events.jsonl --since 1d --until 2d", "--since must be earlier"),
        ("--file events.jsonl --sweep tolerance.EUR", "KEY=V1,V2"),
        ("--file events.jsonl --sweep tolerance.EUR=0,05", "a number with a comma"),
        ("--file events.jsonl --sweep tolerence.EUR=1", 'did you mean "tolerance"'),
        ("--file events.jsonl --sweep checks.duplicate=off", "always enforced"),
        ("--file events.jsonl --changes events.jsonl", "would be overwritten"),
        ("--file events.jsonl --html nowhere/report.html", "cannot write"),
    ],
)
def test_a_mistake_is_named(folder, arguments, message):
    ran = crossfoot("replay", *arguments.split())
    assert (ran.code, ran.out) == (1, "")
    assert message in ran.err


KEYS = ["tolerance.EUR", "tolerance.EUR.allow", "checks", "checks.source_missing", "audit.rate", "review", "."]


@given(st.sampled_from(KEYS) | st.text(), st.text('019.,-e"[]{}= \ntrueofna') | st.text())
def test_any_sweep_is_read_or_refused(key, values):
    try:
        sweep = read_sweep(f"{key}={values}", Policy.model_validate({"tolerance": {"EUR": "1"}}))
    except CrossfootError:
        return
    assert all(len(policy.digest) == 16 for policy in sweep.values())


@given(st.datetimes(timezones=st.timezones()).filter(lambda moment: 1950 < moment.year < 9999))
def test_a_time_is_read_as_it_was_written(moment):
    assert read_moment(moment.isoformat(), datetime.now(UTC)) == moment.astimezone(UTC)
