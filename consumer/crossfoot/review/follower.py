"""Keeps the index up with the journal, on a thread of its own."""

import logging
import sqlite3
import threading
import time
import zlib
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TypeVar

from confluent_kafka import Consumer, KafkaException, TopicPartition

from crossfoot.errors import CrossfootError
from crossfoot.review.index import Index, Position, delete, writing
from crossfoot.stream.cluster import Cluster, Partition
from crossfoot.stream.reader import Reader, Record
from crossfoot.stream.stored import entry_of

T = TypeVar("T")
log = logging.getLogger(__name__)

_SILENCE_SECONDS = 10
_ANSWER_SECONDS = 3


class _Distrusted(Exception):
    """The index does not belong to this journal, or is damaged."""


class _Stopped(Exception):
    pass


class Follower(threading.Thread):
    """The thread ends when it is stopped, or with a `failure`."""

    def __init__(self, cluster: Cluster, state_dir: Path) -> None:
        super().__init__(name="follower", daemon=True)
        self.path = state_dir / f"review-{cluster.topics.journal}.sqlite"
        self.ready = threading.Event()
        """The index has reached what was the journal's end when it was opened."""
        self.in_touch = True
        self.failure: CrossfootError | None = None
        self._cluster = cluster
        self._stopping, self._damaged = threading.Event(), threading.Event()
        self._news = threading.Condition()

    def stop(self) -> None:
        self._stopping.set()

    def report_damage(self) -> None:
        self._damaged.set()

    def wait_for(self, look: Callable[[], T], timeout_seconds: float) -> T:
        """Look again after each change to the index, until something is found or the time is up."""
        with self._news:
            return self._news.wait_for(look, timeout_seconds)

    def run(self) -> None:
        try:
            partitions = self._partitions()
            while True:
                self._follow_until_distrusted(partitions)
        except _Stopped:
            pass
        except CrossfootError as error:
            self.failure = error
        except (OSError, sqlite3.Error) as error:
            self.failure = CrossfootError(f"cannot keep the index in {self.path.parent}: {error}")
        except Exception:
            log.exception("following the journal failed")
            self.failure = CrossfootError("following the journal failed; the log says where")
        finally:
            self.ready.clear()

    def _partitions(self) -> list[Partition]:
        """The service may be making the topics at this moment."""
        cluster, deadline = self._cluster, time.monotonic() + self._cluster.wait_seconds
        needed = [cluster.topics.cases, cluster.topics.decisions, cluster.topics.catalog, cluster.topics.journal]
        while not cluster.partition_counts(self._pause).keys() >= set(needed) and time.monotonic() < deadline:
            self._pause(0.2)
        return [cluster.partitions_of(topic) for topic in needed][-1]

    def _pause(self, seconds: float) -> None:
        if self._stopping.wait(seconds):
            raise _Stopped

    def _follow_until_distrusted(self, partitions: list[Partition]) -> None:
        try:
            with writing(self.path) as index:
                self._follow(index, partitions)
        except sqlite3.OperationalError:
            raise  # such as a full disk, which starting over does not mend
        except (_Distrusted, sqlite3.DatabaseError) as reason:
            log.warning("rebuilding the index: %s", reason)
            self.ready.clear()
            self._damaged.clear()
            delete(self.path)

    def _follow(self, index: Index, partitions: list[Partition]) -> None:
        """Reading starts with the index's own last entries, which proves that it belongs to this journal."""
        unproven = index.positions()
        starts = {each: unproven[each.number].offset if each.number in unproven else None for each in partitions}
        self._refuse_lost_records([each for each, start in starts.items() if start is None])
        with Reader(self._cluster, starts) as reader, closing(self._cluster.consumer("reader")) as sentry:
            if any(reader.ends[each] <= start for each, start in starts.items() if start is not None):
                raise _Distrusted("the journal ends before it does")
            last_offsets: dict[int, int] = {}
            heard = time.monotonic()
            while not self._damaged.is_set():
                self._pause(0)
                if records := reader.poll(0.2):
                    positions = [_next_position(record, unproven, last_offsets) for record in records]
                    index.take(zip(positions, map(entry_of, records), strict=True))
                    with self._news:
                        self._news.notify_all()
                if reader.caught_up and not self.ready.is_set():
                    if unproven:
                        raise _Distrusted("its last entry is not in the journal")
                    self.ready.set()
                if records or time.monotonic() - heard > _SILENCE_SECONDS:
                    self.in_touch, heard = bool(records) or _answers(sentry, partitions[0]), time.monotonic()
        raise _Distrusted("it is damaged")

    def _refuse_lost_records(self, partitions: list[Partition]) -> None:
        for partition, offset in self._cluster.patiently(lambda: self._cluster.beginnings(partitions)).items():
            if offset > 0:
                raise CrossfootError(f"records were removed from {partition.topic}/{partition.number}")


def _answers(sentry: Consumer, partition: Partition) -> bool:
    """A reader hears nothing from a quiet journal, and nothing from a cluster that is down."""
    try:
        return sentry.get_watermark_offsets(TopicPartition(*partition), timeout=_ANSWER_SECONDS) is not None
    except KafkaException:
        return False


def _next_position(record: Record, unproven: dict[int, Position], last_offsets: dict[int, int]) -> Position:
    position = Position(record.partition.number, record.offset, zlib.crc32(record.value or b""))
    if unproven.pop(position.partition, position) != position:
        raise _Distrusted("its last entry is not in the journal")
    if position.offset <= last_offsets.get(position.partition, -1):
        raise _Distrusted("the journal was made anew")
    last_offsets[position.partition] = position.offset
    return position
