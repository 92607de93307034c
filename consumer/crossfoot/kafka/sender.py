"""Writes records outside a transaction, and tells which of them arrived."""

from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import AbstractContextManager, suppress
from functools import partial
from typing import Any, Self

from confluent_kafka import KafkaError, KafkaException, Message, Producer

from crossfoot.errors import CrossfootError
from crossfoot.kafka.cluster import Cluster

ANY_PARTITION = -1
"""Lets the key choose the partition."""


class Sender(AbstractContextManager["Sender"]):
    """`deliver` waits for its records, and is for any thread.

    `send` is for many records from one thread, within a `with` block. Leaving the block waits for all of them, and
    then `delivered` and `failures` are complete.
    """

    def __init__(self, cluster: Cluster, topic: str, timeout_seconds: float | None = None, *, gapless: bool = False):
        """If it is `gapless`, no record arrives after one that failed."""
        self._cluster, self.topic = cluster, topic
        timeout_ms = int((timeout_seconds or max(cluster.wait_seconds, 10)) * 1000)
        preferred = {"message.timeout.ms": timeout_ms, "queue.buffering.max.kbytes": 32 * 1024}
        # A partition that has just been made may refuse a producer's first batch, and then take its second.
        required = {"enable.gapless.guarantee": True, "max.in.flight": 1} if gapless else {}
        self._new_producer = partial(cluster.producer, preferred, required)
        self._producer = self._new_producer()
        self._introduced: Producer | None = None
        self.delivered = 0
        self.failures: list[str] = []

    def __enter__(self) -> Self:
        self._cluster.partitions_of(self.topic)  # or a mistyped name would be waited for in silence
        return self

    def __exit__(self, *exception: object) -> None:
        if exception[0] is None:
            self.flush()
        else:
            self._producer.purge()

    def send(
        self,
        key: str | None,
        value: bytes | None,
        name: str,
        partition: int = ANY_PARTITION,
        timestamp_ms: int = 0,
        offset: int | None = None,
    ) -> None:
        """`name` stands for the record among the failures. Landing elsewhere than at `offset` is a failure too."""
        report = partial(self._report, name, offset)
        self._produce(self._producer, report, key=key, value=value, partition=partition, timestamp=timestamp_ms)

    def flush(self) -> None:
        while self._producer.flush(0.2):  # in steps, so that Ctrl-C is heard
            pass

    def deliver(self, records: Mapping[str, bytes | None], partition: int = ANY_PARTITION) -> None:
        """Writes each value under its key, in order. Raises `CrossfootError` unless all of them arrive."""
        producer, outcomes = self._producer, [Future[KafkaError | None]() for _ in records]
        for (key, value), outcome in zip(records.items(), outcomes, strict=True):
            self._produce(producer, partial(_settle, outcome), key=key, value=value, partition=partition)
        for outcome in outcomes:
            while not outcome.done():  # any thread's poll may be the one that brings it
                producer.poll(0.05)
            if error := outcome.result():
                producer.purge()
                self._producer = self._new_producer()  # some errors leave an idempotent producer unusable
                raise CrossfootError(f"cannot write to {self.topic}: {error.str()}")

    def _produce(self, producer: Producer, report: Any, **record: Any) -> None:
        if producer is not self._introduced:
            self._introduced = producer
            # The client asks for its producer id on the first metadata from a broker that it already knows, and else
            # only after half a second.
            with suppress(KafkaException):
                for _ in range(2):
                    producer.list_topics(self.topic, timeout=0.25)
        while True:
            try:
                producer.produce(self.topic, on_delivery=report, **record)
                break
            except BufferError:
                producer.poll(0.1)
            except KafkaException as failure:
                report(failure.args[0], None)
                break
        producer.poll(0)

    def _report(self, name: str, offset: int | None, error: KafkaError | None, message: Message) -> None:
        if error:
            self.failures.append(f"{name} was not sent: {error.str()}")
        elif offset is not None and message.offset() != offset:
            self.failures.append(f"{name} is not at offset {offset}: another process writes to {self.topic}")
        else:
            self.delivered += 1


def _settle(outcome: Future[KafkaError | None], error: KafkaError | None, message: Message | None) -> None:
    outcome.set_result(error)
