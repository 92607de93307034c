"""Where the page gets its books. A thread of its own keeps them usable, and ends when stopped or with a `failure`."""

import logging
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TypeVar

from confluent_kafka import KafkaException

from crossfoot.books.store import ReadModel
from crossfoot.errors import CrossfootError
from crossfoot.kafka.cluster import Cluster, Partition

T = TypeVar("T")
log = logging.getLogger(__name__)

_ANSWER_SECONDS = 3
_LOOK_SECONDS = 5.0


class _Stopped(Exception):
    pass


class BooksSource(threading.Thread, ABC):
    def __init__(self, cluster: Cluster) -> None:
        super().__init__(name="books", daemon=True)
        self.ready = threading.Event()
        """The books have reached what was the journal's end when they were opened."""
        self.connected = True
        self.failure: CrossfootError | None = None
        self._cluster, self._stopping = cluster, threading.Event()

    @abstractmethod
    def books(self) -> AbstractContextManager[ReadModel]:
        """Yields a snapshot, for any thread."""

    @abstractmethod
    def _await_change(self, timeout_seconds: float) -> None:
        """May return early."""

    @abstractmethod
    def _keep_up(self) -> None: ...

    def stop(self) -> None:
        self._stopping.set()

    def wait_for(self, query: Callable[[ReadModel], T], timeout_seconds: float) -> T:
        """Runs the query until it finds something or the time is up."""
        deadline = time.monotonic() + timeout_seconds
        while True:
            with self.books() as books:
                found = query(books)
            if found or (left := deadline - time.monotonic()) <= 0:
                return found
            self._await_change(left)

    def run(self) -> None:
        try:
            self._keep_up()
        except _Stopped:
            pass
        except CrossfootError as error:
            self.failure = error
        except Exception:
            log.exception("following the books failed")
            self.failure = CrossfootError("following the books failed; the log says where")
        finally:
            self.ready.clear()

    def _partitions(self) -> list[Partition]:
        """Waits for the topics, which the service may be making at this moment, and returns the journal's."""
        cluster, deadline = self._cluster, time.monotonic() + self._cluster.wait_seconds
        needed = [cluster.topics.cases, cluster.topics.decisions, cluster.topics.catalog, cluster.topics.journal]
        while not cluster.partition_counts(self._pause).keys() >= set(needed) and time.monotonic() < deadline:
            self._pause(0.2)
        return [cluster.partitions_of(topic) for topic in needed][-1]

    def _pause(self, seconds: float) -> None:
        if self._stopping.wait(seconds):
            raise _Stopped

    def _kafka_answers(self, partition: Partition) -> bool:
        """Tells a quiet journal from a cluster that is down."""
        try:
            return bool(self._cluster.ends([partition], timeout_seconds=_ANSWER_SECONDS))
        except KafkaException:
            return False


class SharedBooks(BooksSource):
    """The books in a database. They are the register's own, so there is nothing to follow."""

    def __init__(self, cluster: Cluster) -> None:
        # These need the `postgres` extra.
        from crossfoot.books.postgres.store import snapshot
        from crossfoot.service.storage.postgres import PostgresBackend

        assert cluster.database is not None
        super().__init__(cluster)
        self._backend, self._snapshot = PostgresBackend(cluster, cluster.database), snapshot

    def books(self) -> AbstractContextManager[ReadModel]:
        return self._snapshot(self._backend.database)

    def _await_change(self, timeout_seconds: float) -> None:
        time.sleep(min(timeout_seconds, 0.03))

    def _keep_up(self) -> None:
        partition = self._partitions()[0]
        deadline = time.monotonic() + self._cluster.wait_seconds
        while not self.ready.is_set():
            try:
                self._backend.refuse_other_database()
                self.ready.set()
            except CrossfootError:  # the service may be moving in at this moment
                if time.monotonic() > deadline:
                    raise
                self._pause(0.5)
        while True:
            self._pause(_LOOK_SECONDS)
            self.connected = self._kafka_answers(partition)
