"""Keeps the page's copy of the books up with the journal, on a thread of its own."""

import fcntl
import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypeVar

from confluent_kafka import KafkaException

from crossfoot.books.position import StoredEntry
from crossfoot.books.projection import post
from crossfoot.books.sqlite import Store, delete, last_position, snapshot, store_errors
from crossfoot.books.store import ReadModel, StoreDamaged, WriteModel
from crossfoot.errors import CrossfootError
from crossfoot.stream.cluster import Cluster, Partition
from crossfoot.stream.installation import refuse_other_books
from crossfoot.stream.journal import JournalReader, NotInJournal

T = TypeVar("T")
log = logging.getLogger(__name__)

_SILENCE_SECONDS = 10
_ANSWER_SECONDS = 3


class _Stopped(Exception):
    pass


class Follower(threading.Thread):
    """The thread ends when it is stopped, or with a `failure`. Several pages may follow into one file."""

    def __init__(self, cluster: Cluster, state_dir: Path) -> None:
        super().__init__(name="follower", daemon=True)
        self.path = state_dir / f"review-{cluster.topics.journal}.sqlite"
        self.ready = threading.Event()
        """The books have reached what was the journal's end when they were opened."""
        self.connected = True
        self.failure: CrossfootError | None = None
        self._cluster = cluster
        self._inode: int | None = None
        self._stopping, self._damaged = threading.Event(), threading.Event()
        self._posted = threading.Condition()

    def stop(self) -> None:
        self._stopping.set()

    @contextmanager
    def books(self) -> Iterator[ReadModel]:
        """Yields a snapshot, for any thread. Damage that it meets starts a rebuild."""
        try:
            with snapshot(self.path) as books:
                yield books
        except StoreDamaged:
            self._damaged.set()
            raise

    def wait_for(self, query: Callable[[ReadModel], T], timeout_seconds: float) -> T:
        """Runs the query after each change to the books, until it finds something or the time is up."""

        def run() -> T:
            with self.books() as books:
                return query(books)

        with self._posted:
            return self._posted.wait_for(run, timeout_seconds)

    def run(self) -> None:
        try:
            partitions = self._partitions()
            refuse_other_books(self._cluster)
            while True:
                self._follow_or_rebuild(partitions)
        except _Stopped:
            pass
        except NotInJournal as error:
            self.failure = CrossfootError(
                f"{error}, so the journal was made anew or cut short. {self.path} is kept, since it may be the last "
                "copy of the books. Once the journal is the right one, move that file away and start again"
            )
        except CrossfootError as error:
            self.failure = error
        except Exception:
            log.exception("following the journal failed")
            self.failure = CrossfootError("following the journal failed; the log says where")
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

    def _follow_or_rebuild(self, partitions: list[Partition]) -> None:
        try:
            with store_errors(self.path):
                with _locked(self.path.parent):
                    self._inode = _inode_of(self.path)
                    store = Store(self.path, scan=False)
                    self._inode = _inode_of(self.path)
                with closing(store):
                    self._follow(store, partitions)
        except StoreDamaged as reason:
            log.warning("rebuilding the books: %s", reason)
            self.ready.clear()
            with store_errors(self.path), _locked(self.path.parent):
                if _inode_of(self.path) == self._inode:  # or another page has replaced it
                    self._delete_if_in_journal(partitions)
        self.ready.clear()
        self._damaged.clear()

    def _follow(self, store: WriteModel, partitions: list[Partition]) -> None:
        """Returns if the file is replaced."""
        with JournalReader(self._cluster, {each.number: store.position(each.number) for each in partitions}) as journal:
            heard = time.monotonic()
            while _inode_of(self.path) == self._inode:
                self._pause(0)
                if self._damaged.is_set():
                    raise StoreDamaged("a request could not read them")
                if entries := journal.poll(0.2):
                    _post_new(entries, journal, store)
                    with self._posted:
                        self._posted.notify_all()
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

    def _kafka_answers(self, partition: Partition) -> bool:
        """Tells a quiet journal from a cluster that is down."""
        try:
            return bool(self._cluster.ends([partition], timeout_seconds=_ANSWER_SECONDS))
        except KafkaException:
            return False


def _post_new(entries: list[StoredEntry], journal: JournalReader, store: WriteModel) -> None:
    """Posts, in one transaction, the entries that no other page has posted yet."""
    store.begin()
    posted = {number: last.sequence if (last := store.position(number)) else 0 for number in journal.positions}
    for stored in entries:
        if stored.sequence > posted[stored.partition]:
            post(stored, store, lookups=False)
    store.commit(*(each for each in journal.positions.values() if each.sequence > posted[each.partition]))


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
