"""Writes records to an input topic, and knows at the end which of them arrived."""

from contextlib import AbstractContextManager
from functools import partial

from confluent_kafka import KafkaError, KafkaException, Message

from crossfoot.kafka.cluster import Cluster


class Sender(AbstractContextManager["Sender"]):
    """Leaving the block waits for every record. Then `delivered` and `failures` are complete."""

    def __init__(self, cluster: Cluster, topic: str) -> None:
        cluster.partitions_of(topic)  # or a mistyped name would make a topic, or wait for one in silence
        self._topic = topic
        timeout_ms = int(max(cluster.wait_seconds, 10) * 1000)
        self._producer = cluster.producer({"message.timeout.ms": timeout_ms, "queue.buffering.max.kbytes": 32 * 1024})
        self.delivered = 0
        self.failures: list[str] = []

    def __exit__(self, *exception: object) -> None:
        if exception[0] is None:
            self.flush()
        else:
            self._producer.purge()

    def send(self, key: str | None, value: bytes, name: str) -> None:
        """`name` stands for the record among the failures."""
        while True:
            try:
                self._producer.produce(self._topic, value, key, on_delivery=partial(self._report, name))
                break
            except BufferError:
                self._producer.poll(0.1)
            except KafkaException as failure:
                self._report(name, failure.args[0], None)
                break
        self._producer.poll(0)

    def flush(self) -> None:
        while self._producer.flush(0.2):  # in steps, so that Ctrl-C is heard
            pass

    def _report(self, name: str, error: KafkaError | None, message: Message | None) -> None:
        if error:
            self.failures.append(f"{name} was not sent: {error.str()}")
        else:
            self.delivered += 1
