import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic

from crossfoot.errors import CrossfootError
from crossfoot.local.broker import HOST, Broker, free_port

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


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@contextmanager
def broker_command(data_dir):
    command = [sys.executable, "-m", "crossfoot", "broker", "--port", str(free_port()), "--data-dir", data_dir]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.kill()


def is_listening(address):
    with socket.socket() as probe:
        return probe.connect_ex((HOST, int(address.rpartition(":")[2]))) == 0


def test_the_command_keeps_what_was_committed_through_a_crash_and_leaves_no_kafka_behind(tmp_path):
    data_dir = tmp_path / "zoë's data"
    with broker_command(data_dir) as (process, address):
        create_topic(address, "t")
        write(address, "t", b"aborted", commit=False)
        write(address, "t", b"committed")
        with pytest.raises(CrossfootError, match="another broker is using"):
            Broker(data_dir).start()
        process.kill()
        wait_until(lambda: not is_listening(address))

    with broker_command(data_dir) as (process, address):
        wait_until(lambda: committed_values(address, "t") == [b"committed"])
        process.terminate()
        assert process.wait() == 0
        assert not is_listening(address)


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
