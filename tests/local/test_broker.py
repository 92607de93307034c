import socket
import time

import pytest
from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic

from crossfoot.errors import CrossfootError
from crossfoot.local.broker import HOST, Broker

pytestmark = pytest.mark.usefixtures("kafka_classpath")


def create_topic(address, topic):
    admin = AdminClient({"bootstrap.servers": address})
    admin.create_topics([NewTopic(topic, 1)])[topic].result(60)


def write(address, topic, value, *, commit=True):
    producer = Producer({"bootstrap.servers": address, "transactional.id": topic})
    producer.init_transactions(60)
    producer.begin_transaction()
    producer.produce(topic, value)
    producer.flush(60)
    if commit:
        producer.commit_transaction(60)
    else:
        producer.abort_transaction(60)


def committed_values(address, topic):
    with Consumer({"bootstrap.servers": address, "group.id": topic, "enable.partition.eof": True}) as consumer:
        consumer.assign([TopicPartition(topic, 0, OFFSET_BEGINNING)])
        values = []
        while not (message := consumer.poll(60)).error():
            values.append(message.value())
        assert message.error().code() == KafkaError._PARTITION_EOF
        return values


def wait_for_values(address, topic, expected):
    """A commit returns a moment before its marker lets readers past the transaction."""
    deadline = time.monotonic() + 60
    while (found := committed_values(address, topic)) != expected:
        assert time.monotonic() < deadline, found


def test_committed_records_survive_a_crash_and_aborted_ones_stay_hidden(tmp_path):
    broker = Broker(tmp_path / "zoë's data")
    try:
        broker.start()
        create_topic(broker.address, "t")
        write(broker.address, "t", b"aborted", commit=False)
        write(broker.address, "t", b"committed")
        with pytest.raises(CrossfootError, match="Another broker is using"):
            Broker(broker.data_dir).start()
        broker.kill()
        broker.start()
        wait_for_values(broker.address, "t", [b"committed"])
    finally:
        broker.kill()


def test_a_port_in_use_is_named(tmp_path):
    with socket.create_server((HOST, 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(CrossfootError, match=f"{port}: Address already in use"):
            Broker(tmp_path, port=port).start()


def test_a_file_in_place_of_the_data_folder_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(CrossfootError, match="it is not a folder"):
        Broker(tmp_path / "file").start()


def test_kafkas_own_complaint_is_passed_on(tmp_path):
    with pytest.raises(CrossfootError, match=r"Invalid value many for configuration num\.io\.threads"):
        Broker(tmp_path, properties={"num.io.threads": "many"}).start()
