"""Keeps the page's copy of the books up with the journal, on a thread of its own."""

import fcntl
import logging
import os
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from crossfoot.books.position import StoredEntry
from crossfoot.books.sql import Fenced
from crossfoot.books.sqlite import Store, delete, last_position, snapshot, store_errors
from crossfoot.books.store import ReadModel, StoreDamaged
from crossfoot.errors import CrossfootError
from crossfoot.kafka.cluster import Cluster, Partition
from crossfoot.review.source import BooksSource
from crossfoot.service.integrity import require_readable_books
from crossfoot.service.storage.journal import JournalReader, NotInJournal, catch_up

log = logging.getLogger(__name__)

_SILENCE_SECONDS = 10


class Follower(BooksSource):
    """Several pages may follow into one file."""

    def __init__(self, cluster: Cluster, state_dir: Path) -> None:
        super().__init__(cluster)
        self.path = state_dir / f"review-{cluster.topics.journal}.sqlite"
        self._inode: int | None = None
        self._damaged, self._posted = threading.Event(), threading.Condition()

    @contextmanager
    def books(self) -> Iterator[ReadModel]:
        """Yields a snapshot, for any thread. Damage that it meets starts a rebuild."""
        try:
            with snapshot(self.path) as books:
                yield books
        except StoreDamaged:
            self._damaged.set()
            raise

    def _await_change(self, timeout_seconds: float) -> None:
        with self._posted:
            self._posted.wait(min(timeout_seconds, 0.1))  # the change may have come just before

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
                    store = Store(self.path, is_shared=True)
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

    def _follow(self, store: Store, partitions: list[Partition]) -> None:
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


def _post_new(entries: list[StoredEntry], store: Store) -> None:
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
