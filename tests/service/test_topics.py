"""Topics that are made again, cut short, copied or shared: nothing is lost, or everything stops and says why."""

import json
import shutil
import sqlite3
import stat
from contextlib import closing

import pytest
from confluent_kafka import TopicPartition
from confluent_kafka.admin import NewPartitions

from crossfoot.errors import CrossfootError
from crossfoot.kafka.catalog import NAMES, TOPICS, Catalog
from crossfoot.kafka.cluster import Partition
from crossfoot.kafka.sender import Sender
from crossfoot.kafka.stage import Checkpoint
from crossfoot.service.storage import installation
from crossfoot.service.storage.journal import JournalBroken, JournalReader
from crossfoot.service.watch import Watch
from tests.support.events import invoice
from tests.support.operator import configure, copy_topics, delete, expire, make_again, move_offsets


def invoices(start, stop):
    return [invoice(f"d{number}") for number in range(start, stop)]


def running(gate, count, *options):
    """The service, after it has booked that many invoices in several transactions."""
    gate.create_topics(partitions=1)
    service = gate.start(*options)
    for number in range(0, count, 5):
        gate.send(invoices(number, number + 5))
        gate.wait_for_entries(number + 5)
    return service


def incidents(gate, *options):
    return [json.loads(line) for line in gate.run("incidents", *options, check=True).stdout.splitlines()]


def ends(gate, role):
    return gate.cluster.ends(gate.cluster.partitions_of(gate.topics.of(role)), open_transactions=True)


def checkpoint(gate, stage, role):
    name = gate.topics.of(role)
    with closing(gate.cluster.consumer(stage)) as consumer:
        (committed,) = consumer.committed([TopicPartition(name, 0)], 30)
    return Checkpoint.of(committed, gate.cluster.topic_ids([name])[name])


def as_the_first_release_left_it(gate):
    catalog = Catalog(gate.cluster)
    catalog.put_all({family / name: None for family in (NAMES, TOPICS) for name in catalog.read().under(family)})


def test_input_and_output_topics_that_are_made_again_under_the_service_lose_nothing_new(gate):
    service = running(gate, 20)
    service.freeze()  # so that the new topic has grown past the old offset before the service can look
    make_again(gate, "extractions", "accept")
    gate.send(invoices(20, 50))
    service.thaw()
    entries = gate.wait_for_entries(50)
    assert sorted(entry.document_id for entry in entries) == sorted(f"d{number}" for number in range(50))
    assert len(gate.verdicts("accept")) == 30
    gate.wait(lambda: service.metric("crossfoot_incidents", kind="topic_replaced") == 2, "the incidents")
    assert [each["stops"] for each in incidents(gate, "--clear")] == [False, False]
    gate.wait(lambda: service.metric("crossfoot_incidents") == 0, "the alert to end")


def test_a_partition_that_is_added_to_the_input_is_read_at_once(gate):
    running(gate, 5)
    gate.cluster.admin.create_partitions([NewPartitions(gate.topics.extractions, 2)])[gate.topics.extractions].result()
    gate.wait(lambda: len(gate.cluster.partitions_of(gate.topics.extractions)) == 2, "the new partition")
    Sender(gate.cluster, gate.topics.extractions).deliver({"late": json.dumps(invoice("late")).encode()}, 1)
    assert gate.wait_for_entries(6)[-1].document_id == "late"  # the client's own five minutes would time this out


def test_an_offset_that_was_committed_for_an_earlier_topic_does_not_count():
    committed = Checkpoint(20, 21, "earlier").for_kafka(Partition("t", 0))
    assert Checkpoint.of(committed, "earlier") == (20, 21, "earlier", None)
    assert Checkpoint.of(committed, "later") is None
    assert Checkpoint.of(TopicPartition("t", 0, 7, "set by an operator"), "later") == (7, 7, None, None)


@pytest.mark.parametrize("role", ["cases", "journal"])
def test_books_that_are_made_again_under_the_service_stop_it_before_it_reads_on(gate, role):
    service = running(gate, 5)
    service.freeze()  # or it may look between the deletion and the new topic, and rightly say something else
    make_again(gate, role)
    gate.send([event | {"document_id": f"twin-of-{event['document_id']}"} for event in invoices(0, 5)])
    service.thaw()
    assert f"{gate.topics.of(role)} was deleted and made again" in service.last_words()

    shutil.rmtree(service.state_dir)
    service.launch()
    assert "docs/books.md" in service.last_words()
    assert "is not the case" in gate.run("adopt").stderr if role == "cases" else "is empty" in gate.run("adopt").stderr
    assert checkpoint(gate, "check", "extractions").offset == 5
    assert len(gate.verdicts()) == 5


def test_deleted_books_are_not_made_again_and_their_cache_is_kept(gate):
    service = running(gate, 5, "--create-topics")
    assert service.stop() == 0
    delete(gate, "journal", "cases")
    service.launch()
    assert f"{gate.topics.journal} was deleted" in service.last_words()
    assert gate.topics.journal not in gate.cluster.partition_counts()

    delete(gate, "catalog")
    service.launch()
    assert "may be the last copy of the books" in service.last_words()
    files = list(service.state_dir.rglob("*.sqlite*"))
    assert {stat.S_IMODE(path.stat().st_mode) for path in files} == {0o600}

    assert "has read input" in gate.start(name="without-state", wait=False).last_words()


def test_a_truncated_journal_is_noticed_while_the_cache_is_warm(gate):
    service = running(gate, 5)
    expire(gate, "journal", 2)
    assert f"records were removed from {gate.topics.journal}/0" in service.last_words()
    service.launch()
    assert f"records were removed from {gate.topics.journal}/0" in service.last_words()
    assert list(service.state_dir.rglob("0.sqlite"))


def test_an_entry_that_is_missing_from_the_middle_of_the_journal_is_noticed(gate, other_gate):
    running(gate, 5)
    other_gate.create_topics(partitions=1)
    other_gate.send([entry.to_json() for entry in gate.journal() if entry.sequence != 3], to="journal")
    for wanted in (b"", b'"d0"'):
        with (
            JournalReader(other_gate.cluster, {0: None}, containing=wanted) as reader,
            pytest.raises(JournalBroken, match=r"has entry [45] where entry [34] is due"),
        ):
            list(reader)


def test_cases_that_expire_unread_stop_every_stage_until_someone_has_seen_to_it(gate):
    service = running(gate, 5)
    gate.wait(lambda: [checkpoint(gate, "register", "cases").read_to] == [*ends(gate, "cases").values()], "the marker")
    assert service.stop() == 0
    intake = gate.start("--stage", "check", name="intake")
    gate.send(invoices(5, 8))
    gate.wait(lambda: checkpoint(gate, "check", "extractions").offset == 8, "the cases")
    gate.wait(lambda: gate.cluster.ends(ends(gate, "cases")) == ends(gate, "cases"), "their marker")
    expire(gate, "cases")

    service.launch()
    assert f"of {gate.topics.cases}/0 expired unread" in service.last_words()
    assert "crossfoot incidents --clear" in intake.last_words()
    service.launch()
    assert "expired unread" in service.last_words()

    assert [each["kind"] for each in incidents(gate, "--clear")] == ["records_lost"]
    gate.instances.remove(intake)
    service.launch()
    gate.send(invoices(0, 8))
    assert [entry.result for entry in gate.wait_for_entries(13)[5:]] == ["repeated"] * 5 + ["applied"] * 3
    assert incidents(gate) == []


def test_only_input_that_expired_unread_is_reported(gate):
    gate.create_topics(partitions=1)
    gate.send(invoices(100, 103))
    expire(gate, "extractions")  # before Crossfoot came
    service = running(gate, 5)
    gate.wait(lambda: [checkpoint(gate, "register", "cases").read_to] == [*ends(gate, "cases").values()], "the marker")
    assert service.stop() == 0
    expire(gate, "cases")  # all read, with their markers
    gate.send(invoices(5, 10))
    expire(gate, "extractions", 11)

    service.launch()
    assert [entry.document_id for entry in gate.wait_for_entries(7)[5:]] == ["d8", "d9"]
    gate.wait(lambda: service.metric("crossfoot_incidents", kind="records_lost") == 1, "the incident")
    (incident,) = incidents(gate)
    assert incident["message"].startswith(f"offsets 8 to 10 of {gate.topics.extractions}/0 expired unread")


def test_input_that_expires_ahead_of_a_running_stage_is_reported(gate):
    service = running(gate, 5)
    service.freeze()
    for number in range(5, 10):  # one by one, since a fetch that was under way still brings the first
        gate.send(invoices(number, number + 1))
    expire(gate, "extractions", 9)
    service.thaw()
    gate.wait(lambda: gate.journal()[-1].document_id == "d9", "what is left")
    (incident,) = incidents(gate)
    assert f" to 8 of {gate.topics.extractions}/0 expired unread" in incident["message"]


@pytest.mark.parametrize("catalog", ["as it is", "of the first release"])
def test_a_copy_with_other_offsets_is_refused_before_anything_is_read(gate, other_gate, catalog):
    assert running(gate, 15).stop() == 0
    if catalog == "of the first release":
        as_the_first_release_left_it(gate)
    copy_topics(gate, other_gate, "extractions", "cases", "journal", "catalog")
    before = ends(other_gate, "cases")
    assert "`crossfoot backup` and `crossfoot restore`" in other_gate.start(wait=False).last_words()
    assert ends(other_gate, "cases") == before
    assert "is not the case that the journal decided last" in other_gate.run("adopt").stderr


def test_a_second_deployment_with_another_ledger_is_refused_until_the_rename_is_adopted(gate, other_gate):
    service = running(gate, 5)
    other_gate.create_topics(partitions=1)
    renamed = ("--topic", f"accept={other_gate.topics.accept}")
    second = gate.start(*renamed, name="b", wait=False)
    assert f"these books have {gate.topics.accept} as their accept" in second.last_words()
    assert "stop it first" in gate.run("adopt", *renamed).stderr

    assert service.stop() == 0
    assert json.loads(gate.run("adopt", *renamed).stdout) == {"adopted": [other_gate.topics.accept]}
    second.launch()
    gate.send(invoices(5, 6))
    gate.wait_for_entries(6)
    assert [verdict.document_id for verdict in other_gate.verdicts("accept")] == ["d5"]


def test_a_first_release_s_offsets_and_cache_open_without_an_incident(gate):
    service = running(gate, 5)
    assert service.stop() == 0
    last = gate.journal()[-1]
    as_the_first_release_left_it(gate)
    move_offsets(gate, "check", "extractions", 5)
    move_offsets(gate, "register", "cases", last.case + 1)
    expire(gate, "cases")
    with JournalReader(gate.cluster, {0: None}) as reader:
        list(reader)
    (cache,) = service.state_dir.rglob("0.sqlite")
    cache.unlink()
    with closing(sqlite3.connect(cache)) as db, db:
        db.executescript("PRAGMA user_version = 1; CREATE TABLE position (journal_offset, checksum, case_offset)")
        db.execute("INSERT INTO position VALUES (?, ?, ?)", reader.positions[0][2:])

    service.launch()
    gate.send([invoice("twin", number="HC-D0")])
    assert gate.wait_for_entries(6)[-1].verdict.findings[0].check == "duplicate"
    assert incidents(gate) == []


def test_the_watch_tells_of_settings_that_were_made_unsafe_and_of_a_deleted_topic(gate):
    gate.create_topics(partitions=1)
    watch = Watch(gate.cluster, installation.establish(gate.cluster, Catalog(gate.cluster), lambda *_: None))
    configure(gate, "journal", "cleanup.policy", "compact")
    watch.look_at_settings()
    watch.look()
    assert watch.open_incidents == {"unsafe_settings": 1}
    delete(gate, "journal")
    with pytest.raises(CrossfootError, match="does not exist"):
        watch.confirm([])
    assert watch.is_topic_missing
