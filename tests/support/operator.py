"""What operators do to topics, by design or by mistake."""

from confluent_kafka import KafkaError, TopicPartition
from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource, NewTopic

from crossfoot.kafka.reader import Reader
from crossfoot.kafka.topics import settings_of
from tests.support.waiting import wait_for


def delete(gate, *roles):
    names = [gate.topics.of(role) for role in roles]
    gate.forget(*roles)
    _carry_out(gate, lambda: gate.cluster.admin.delete_topics(names), KafkaError.UNKNOWN_TOPIC_OR_PART)
    wait_for(lambda: not set(names) & gate.cluster.partition_counts().keys(), "the topics to go")


def make_again(gate, *roles):
    counts = gate.cluster.partition_counts()
    topics = [NewTopic(gate.topics.of(role), counts[gate.topics.of(role)], config=settings_of(role)) for role in roles]
    delete(gate, *roles)
    _carry_out(gate, lambda: gate.cluster.admin.create_topics(topics), KafkaError.TOPIC_ALREADY_EXISTS)
    wait_for(lambda: {each.topic for each in topics} <= gate.cluster.partition_counts().keys(), "the new topics")


def _carry_out(gate, request, done_already):
    """Asks again over a connection that broke, on which the request may or may not have arrived."""

    def ask():
        for outcome in request().values():
            if (failure := outcome.exception()) and failure.args[0].code() != done_already:
                raise failure

    gate.cluster.retry(ask)


def expire(gate, role, before_offset=-1):
    """What retention does to partition 0; by default to all of it."""
    (outcome,) = gate.cluster.admin.delete_records([TopicPartition(gate.topics.of(role), 0, before_offset)]).values()
    outcome.result()


def copy_topics(gate, other, *roles):
    """As a mirror does: committed records alone, so the offsets of markers close up."""
    other.create_topics(len(gate.cluster.partitions_of(gate.topics.cases)))
    producer = other.cluster.producer()
    for role in roles:
        with Reader.of(gate.cluster, gate.topics.of(role)) as reader:
            for record in reader:
                producer.produce(other.topics.of(role), record.value, record.key, record.partition.number)
    assert producer.flush(60) == 0


def configure(gate, role, name, value):
    entry = ConfigEntry(name, value, incremental_operation=AlterConfigOpType.SET)
    resource = ConfigResource("topic", gate.topics.of(role), incremental_configs=[entry])
    gate.cluster.admin.incremental_alter_configs([resource])[resource].result()
    wait_for(lambda: gate.cluster.admin.describe_configs([resource])[resource].result()[name].value == value)


def move_offsets(gate, stage, role, offset):
    consumer = gate.cluster.consumer(stage)
    positions = [TopicPartition(*partition, offset) for partition in gate.cluster.partitions_of(gate.topics.of(role))]
    consumer.commit(offsets=positions, asynchronous=False)
    consumer.close()
