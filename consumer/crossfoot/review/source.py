"""Where the page gets its books. A thread of its own keeps them usable, and ends when stopped or with a `failure`."""

import fcntl
import logging
import os
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from confluent_kafka import KafkaException

from crossfoot.books.position import StoredEntry
from crossfoot.books.sql import Fenced
from crossfoot.books.sqlite import SqliteStore, delete, last_position, snapshot, store_errors
from crossfoot.books.store import ReadModel, StoreDamaged
from crossfoot.errors import CrossfootError
from crossfoot.kafka.cluster import Cluster, Partition
from crossfoot.service.integrity import require_readable_books
from crossfoot.service.storage.journal import JournalReader, NotInJournal, catch_up

T = TypeVar("T")
log = logging.getLogger(__name__)

_ANSWER_SECONDS = 3
_PROBE_SECONDS = 5.0
_LOOK_AGAIN_SECONDS = 0.03
_SILENCE_SECONDS = 10


class _Stopped(Exception):
    pass


class BooksSource(threading.Thread, ABC):
    def __init__(self, cluster: Cluster) -> None:
        super().__init__(name="books", daemon=True)
        self.ready = threading.Event()
        """The books have reached what was the journal's end when they were opened."""
        self.connected = True
        self.failure: CrossfootError | None = None
        self._cluster, self._stopping, self._posted = cluster, threading.Event(), threading.Condition()

    @abstractmethod
    def books(self) -> AbstractContextManager[ReadModel]:
        """Yields a snapshot, for any thread."""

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
            with self._posted:  # nothing announces a change in a database, or one that came just before
                self._posted.wait(min(left, _LOOK_AGAIN_SECONDS))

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
            self._pause(_PROBE_SECONDS)
            self.connected = self._kafka_answers(partition)


class Follower(BooksSource):
    """Keeps the page's own copy of the books up with the journal. Several pages may follow into one file."""

    def __init__(self, cluster: Cluster, state_dir: Path) -> None:
        super().__init__(cluster)
        self.path = state_dir / f"review-{cluster.topics.journal}.sqlite"
        self._inode: int | None = None
        self._damaged = threading.Event()

    @contextmanager
    def books(self) -> Iterator[ReadModel]:
        """Yields a snapshot, for any thread. Damage that it meets starts a rebuild."""
        try:
            with snapshot(self.path) as books:
                yield books
        except StoreDamaged:
            self._damaged.set()
            raise

    def _keep_up(self) -> None:
        partitions = self._partitions()
        require_readable_books(self._cluster)
        try:
            while True:
                self._follow_or_rebuild(partitions)
        except NotInJournal as error:
            raise CrossfootError(
                f"{error}, so the journal was made anew or cut short. {self.path} is kept, since it may be the last "
                "copy of the books. Once the journal is the right one, move that file away and start again"
            ) from None

    def _follow_or_rebuild(self, partitions: list[Partition]) -> None:
        try:
            with store_errors(self.path.parent):
                with _locked(self.path.parent):
                    self._inode = _inode_of(self.path)
                    store = SqliteStore(self.path, is_shared=True)
                    store.keeps_duplicate_keys = False
                    self._inode = _inode_of(self.path)
                with closing(store):
                    self._follow(store, partitions)
        except StoreDamaged as reason:
            log.warning("rebuilding the books: %s", reason)
            self.ready.clear()
            with store_errors(self.path.parent), _locked(self.path.parent):
                if _inode_of(self.path) == self._inode:  # or another page has replaced it
                    self._delete_if_in_journal(partitions)
        self.ready.clear()
        self._damaged.clear()

    def _follow(self, store: SqliteStore, partitions: list[Partition]) -> None:
        """Returns if the file is replaced."""
        with JournalReader(self._cluster, {each.number: store.position(each.number) for each in partitions}) as journal:
            heard = time.monotonic()
            while _inode_of(self.path) == self._inode:
                self._pause(0)
                if self._damaged.is_set():
                    raise StoreDamaged("a request could not read them")
                if entries := journal.poll(0.2):
                    _post_new(entries, store)
                    with self._posted:
                        self._posted.notify_all()
                if any(each.entry.erases for each in entries):  # this copy would keep what was erased
                    require_readable_books(self._cluster)
                if journal.caught_up:
                    self.ready.set()
                if entries or time.monotonic() - heard > _SILENCE_SECONDS:
                    self.connected, heard = bool(entries) or self._kafka_answers(partitions[0]), time.monotonic()

    def _delete_if_in_journal(self, partitions: list[Partition]) -> None:
        """Raises `NotInJournal` instead if the file's last entries are not the journal's."""
        positions = {each.number: last_position(self.path, each.number) for each in partitions}
        # No entry holds this byte, so none is parsed or given.
        with JournalReader(self._cluster, positions, start="end", containing=b"\0") as journal:
            list(journal)
        delete(self.path)


def _post_new(entries: list[StoredEntry], store: SqliteStore) -> None:
    """Posts the entries that no other page has posted yet."""
    while True:
        store.reload()
        with suppress(Fenced):  # another page was quicker with some of them
            catch_up(entries, store)
            return


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Keeps two pages from making or deleting the file at the same time."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with open(folder / "review.lock", "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _inode_of(path: Path) -> int | None:
    try:
        return path.stat().st_ino
    except FileNotFoundError:
        return None
