"""Reads committed records without joining a group, so no offset of the service's moves."""

import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, closing
from datetime import UTC, datetime

from confluent_kafka import KafkaError, Message, TopicPartition

from crossfoot.errors import CrossfootError
from crossfoot.kafka.cluster import REQUEST_SECONDS, Cluster, NoAnswer, Partition
from crossfoot.messages.verdict import Source

_SETTINGS = {"enable.partition.eof": True, "auto.offset.reset": "earliest"}
# A process has several readers, and what they fetch grows sixfold as it is decompressed.
_SMALL_PORTIONS = {"fetch.wait.max.ms": 50, "max.partition.fetch.bytes": 256 * 1024, "queued.max.messages.kbytes": 2048}


class Record:
    """A Kafka record."""

    __slots__ = ("headers", "key", "offset", "partition", "timestamp_ms", "value")

    def __init__(self, message: Message) -> None:
        self.partition = Partition(message.topic() or "", message.partition() or 0)
        self.offset = message.offset() or 0
        self.timestamp_ms = message.timestamp()[1]
        self.key = message.key()
        self.value = message.value()
        self.headers = message.headers()

    @property
    def source(self) -> Source:
        return Source(topic=self.partition.topic, partition=self.partition.number, offset=self.offset)

    @property
    def time(self) -> datetime:
        """A producer may set any timestamp or none. One that is no date counts as 1970."""
        seconds = self.timestamp_ms / 1000
        return datetime.fromtimestamp(seconds if 0 < seconds < 1e11 else 0, UTC)


class Reader(AbstractContextManager["Reader"]):
    """Iterating gives the records that were committed when the reader was made; `poll` goes on past them.

    The end is told by Kafka's end-of-partition signal, not by offsets: the last offset is often a transaction's marker.
    """

    def __init__(
        self, cluster: Cluster, starts: Mapping[Partition, int | None], ends: Mapping[Partition, int] | None = None
    ) -> None:
        """A start of None is the partition's beginning. The ends are by default those of now."""
        self._cluster = cluster
        self.ends = dict(ends or cluster.ends(starts))
        # Left to find a beginning by itself, a new consumer waits half a second for the partition's leader.
        beginnings = cluster.beginnings(each for each in starts if starts[each] is None)
        self.positions = {each: beginnings[each] if start is None else start for each, start in starts.items()}
        self._consumer = cluster.consumer("reader", _SMALL_PORTIONS, _SETTINGS)
        self._consumer.assign([TopicPartition(*each, start) for each, start in self.positions.items()])

    @classmethod
    def of(cls, cluster: Cluster, *topics: str) -> "Reader":
        """Makes a reader of whole topics."""
        return cls(cluster, {partition: None for topic in topics for partition in cluster.partitions_of(topic)})

    def __exit__(self, *exception: object) -> None:
        self._consumer.close()

    @property
    def caught_up(self) -> bool:
        return all(self.positions[partition] >= end for partition, end in self.ends.items())

    def poll(self, timeout_seconds: float, limit: int = 200) -> list[Record]:
        """The records that are at hand, after waiting for the first of them."""
        first = self._consumer.poll(timeout_seconds)
        records = []
        for message in [] if first is None else [first, *self._consumer.consume(limit - 1, 0)]:
            error = message.error()
            if error is None:
                record = Record(message)
                records.append(record)
                self.positions[record.partition] = record.offset + 1
            elif error.code() == KafkaError._PARTITION_EOF:
                self.positions[Partition(message.topic() or "", message.partition() or 0)] = message.offset() or 0
            else:
                _raise_if_lasting(error, message.topic())
        return records

    def __iter__(self) -> Iterator[Record]:
        heard = time.monotonic()
        while not self.caught_up:
            if records := self.poll(0.2):
                yield from (record for record in records if record.offset < self.ends[record.partition])
                heard = time.monotonic()
            elif time.monotonic() - heard > self._cluster.wait_seconds:
                topic = min(each.topic for each, end in self.ends.items() if self.positions[each] < end)
                raise NoAnswer(f"Kafka at {self._cluster.brokers} stopped answering before the end of {topic}")


def _raise_if_lasting(error: KafkaError, topic: str | None) -> None:
    """The client insists on a group and looks for its coordinator. We use neither, so that refusal is harmless."""
    if error.code() == KafkaError.TOPIC_AUTHORIZATION_FAILED:
        raise CrossfootError(f"cannot read from Kafka: this user lacks Read on the topic {topic}")
    if error.fatal():
        raise CrossfootError(f"cannot read from Kafka: {error.str()}")


class Fetcher:
    """Fetches single records by their offsets. Not for several threads at once."""

    def __init__(self, cluster: Cluster) -> None:
        # Reading ahead would be wasted, and a fetch that lingers at the broker would hold up the next one.
        little = {"queued.min.messages": 1, "max.partition.fetch.bytes": 1024, "fetch.wait.max.ms": 5}
        self._consumer = cluster.consumer("reader", required=_SETTINGS | little)

    def close(self) -> None:
        self._consumer.close()

    def fetch(self, partition: Partition, offset: int, timeout_seconds: float = 3) -> Record | None:
        """Returns the record, or None if retention has removed it."""
        self._consumer.assign([TopicPartition(*partition, offset)])
        try:
            deadline = time.monotonic() + timeout_seconds
            while (left := deadline - time.monotonic()) > 0:
                message = self._consumer.poll(left)
                if message is None:
                    continue
                error = message.error()
                if error is None and (message.offset() or 0) >= offset:
                    return Record(message) if message.offset() == offset else None
                if error and error.code() == KafkaError._PARTITION_EOF and (message.offset() or 0) > offset:
                    return None
                if error:
                    _raise_if_lasting(error, partition.topic)
            raise NoAnswer(f"Kafka did not give offset {offset} of {partition.topic} within {timeout_seconds:g} s")
        finally:
            self._consumer.unassign()


def record_at(cluster: Cluster, partition: Partition, offset: int) -> Record | None:
    """Fetches one record with a client of its own. None if it has expired, or the partition ends before it."""
    if offset >= cluster.ends([partition], open_transactions=True)[partition]:
        return None
    with closing(Fetcher(cluster)) as fetcher:
        return fetcher.fetch(partition, offset, max(cluster.wait_seconds, REQUEST_SECONDS))
