"""What the service refuses to start on, and what it recovers from."""

import json
import random
import threading

import pytest
from confluent_kafka.admin import NewPartitions

from crossfoot.errors import CrossfootError
from crossfoot.kafka.catalog import Catalog
from crossfoot.kafka.cluster import Cluster
from crossfoot.kafka.layout import inspect_layout
from crossfoot.local.broker import free_port
from crossfoot.policy import Policy
from crossfoot.service.storage import backend_of
from crossfoot.service.storage.journal import Cancelled
from tests.support.events import invoice
from tests.support.operator import configure, move_offsets
from tests.support.waiting import wait_for


def test_an_unreachable_broker_is_named_with_the_cause(gate):
    gate.brokers = f"127.0.0.1:{free_port()}"
    for command in (["tail"], ["send", "-"], ["run", "--state-dir", gate.folder]):
        result = gate.run(*command, "--wait-seconds", 1, input="")
        assert result.returncode == 1
        assert f"cannot reach Kafka at {gate.brokers}" in result.stderr
        assert "Connection refused" in result.stderr
        assert "Traceback" not in result.stderr


def test_missing_topics_are_named_and_waited_for(gate):
    assert f"may not see them: {gate.topics.accept}" in gate.run("tail", "accept", "--wait-seconds", 1).stderr
    service = gate.start(create=False, wait=False)
    gate.wait(lambda: gate.topics.journal in service.log_path.read_text(), "the complaint")
    assert (service.get("/healthz")[0], service.get("/readyz")[0]) == (200, 503)
    gate.create_topics()
    service.wait_until_ready()
    assert (
        "another Crossfoot is using" in gate.run("run", "--state-dir", service.state_dir, "--instance-id", "a").stderr
    )


@pytest.mark.parametrize(
    ("role", "name", "value"),
    [
        ("journal", "retention.ms", "31536000000"),
        ("journal", "retention.bytes", "1000000000"),
        ("journal", "cleanup.policy", "compact"),
        ("cases", "retention.ms", "60000"),
        ("second-pass", "max.message.bytes", "1048588"),
        ("catalog", "cleanup.policy", "delete"),
    ],
)
def test_topic_settings_that_would_lose_state_are_refused(gate, role, name, value):
    gate.create_topics(partitions=1)
    configure(gate, role, name, value)
    with pytest.raises(CrossfootError, match=f"{gate.topics.of(role)}: {name} must be"):
        inspect_layout(gate.cluster, Catalog(gate.cluster))


def test_a_change_of_the_partition_count_is_refused(gate):
    gate.create_topics(partitions=2)
    inspect_layout(gate.cluster, Catalog(gate.cluster))
    names = gate.topics.cases, gate.topics.journal
    for outcome in gate.cluster.admin.create_partitions([NewPartitions(name, 3) for name in names]).values():
        outcome.result()
    wait_for(lambda: gate.cluster.partition_counts()[gate.topics.cases] == 3)
    with pytest.raises(CrossfootError, match="has 3 partitions and must have 2"):
        inspect_layout(gate.cluster, Catalog(gate.cluster))


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"isolation.level": "read_uncommitted"}, "cannot be changed"),
        ({"consumer.enable.auto.commit": "true"}, "cannot be changed"),
        ({"no.such.thing": "1"}, "no.such.thing"),
    ],
)
def test_kafka_settings_that_are_unknown_or_unsafe_are_refused(brokers, settings, words):
    with pytest.raises(CrossfootError, match=words):
        Cluster(brokers, settings=settings).consumer("any")


def test_reset_offsets_and_a_damaged_cache_book_nothing_again(gate):
    gate.create_topics(partitions=1)
    events = [invoice(f"d{number}") for number in range(40)]
    gate.send(events)
    service = gate.start()
    gate.wait_for_entries(40)
    assert service.stop() == 0

    move_offsets(gate, "check", "extractions", 0)
    move_offsets(gate, "register", "cases", 0)
    (cache,) = service.state_dir.rglob("0.sqlite")
    # Within the rows, where SQLite's own check does not look.
    cache.write_bytes(cache.read_bytes().replace(b"Crane hire", random.Random(1).randbytes(10)))
    service.launch()
    entries = gate.wait_for_entries(80)
    assert [entry.result for entry in entries] == ["applied"] * 40 + ["repeated"] * 40
    assert len(gate.verdicts()) == 40
    assert "is rebuilt" in service.log_path.read_text()


def test_offsets_that_were_moved_past_undecided_cases_are_refused(gate):
    gate.create_topics(partitions=1)
    gate.send([invoice("a")])
    service = gate.start()
    gate.wait_for_entries(1)
    assert service.stop() == 0
    move_offsets(gate, "register", "cases", 2)
    service.launch()
    assert "reset them to the earliest" in service.last_words()


def test_a_verdict_too_large_for_its_topic_is_shortened(gate):
    gate.create_topics(partitions=1)
    for role in ("accept", "review"):
        configure(gate, role, "max.message.bytes", "50000")
    noise = random.Random(2).randbytes(60_000).hex()
    long_page = invoice("a", read_as={"currency": None})
    long_page["source_text"] += noise
    gate.send([long_page, invoice("b", event={"metadata": noise}), invoice("c")])
    gate.start()
    gate.wait_for_entries(3)
    verdicts = {verdict.document_id: verdict for verdict in gate.verdicts()}
    assert (verdicts["a"].shortened, verdicts["a"].findings[0].check) == (["source_text"], "required_missing")
    assert (verdicts["b"].shortened, verdicts["b"].payable) == (["metadata"], 120)
    assert verdicts["b"].document["line_items"] == verdicts["c"].document["line_items"]


def test_send_and_tail_carry_a_file_through_and_orders_go_before_their_invoices(gate):
    gate.create_topics()
    lines = [json.dumps(invoice("a", purchase_order="PO-1")), "{oops", "", json.dumps(invoice("b"))]
    sent = gate.run("send", input="\ufeff" + "\r\n".join(lines))
    assert (json.loads(sent.stdout)["sent"], sent.stderr.split(" is ")[0]) == (3, "line 2")
    gate.run("send", "--to", "purchase-orders", input='{"order_number": "PO-1", "total": "50.00"}', check=True)
    gate.run("send", "--to", "decisions", input='{"decision_id": "x", "outcome": "maybe"}', check=True)
    gate.start()
    gate.wait_for_entries(5)
    gate.verdicts()

    statuses = [json.loads(line)["status"] for line in gate.run("tail").stdout.splitlines()]
    assert sorted(statuses) == ["accept", "reject", "review"]
    review = json.loads(gate.run("tail", "review", "--follow", "--limit", 1).stdout)
    assert review["findings"][0]["detected_pattern"] == "order_exceeded"
    assert [(each.decision_id, each.refusal) for each in gate.results()] == [("x", "malformed")]
    assert json.loads(gate.run("tail", "decision-results").stdout)["result"] == "refused"


def test_the_end_of_a_partition_is_told_with_and_without_its_open_transaction(gate):
    gate.create_topics(partitions=1)
    (partition,) = gate.cluster.partitions_of(gate.topics.accept)
    producer = gate.cluster.producer(required={"transactional.id": gate.prefix})
    producer.init_transactions()
    producer.begin_transaction()
    producer.produce(partition.topic, b"pending")
    producer.flush()
    assert gate.cluster.ends([partition]) == gate.cluster.beginnings([partition]) == {partition: 0}
    assert gate.cluster.ends([partition], open_transactions=True) == {partition: 1}
    producer.abort_transaction()


def test_a_rebuild_can_be_cancelled(gate):
    gate.create_topics(partitions=1)
    gate.send([invoice("a")])
    gate.start()
    gate.wait_for_entries(1)

    cancel = threading.Event()
    cancel.set()
    backend = backend_of(gate.cluster)
    with backend.serving(gate.folder / "state", Policy()), pytest.raises(Cancelled):
        backend.open(Catalog(gate.cluster), 0, cancel, None)
