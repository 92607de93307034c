"""The default backend: the journal holds the books for ever, and a replica keeps a SQLite cache of each partition.

A cache may be the last copy of the books. So one is deleted only after the journal has rebuilt it, and one that holds
what the journal lacks stops the service.
"""

import fcntl
import logging
import shutil
import threading
import time
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from itertools import takewhile
from pathlib import Path

from crossfoot.books.journal_copy import JournalCopy, journal_copy
from crossfoot.books.position import Outline, Position, StoredEntry
from crossfoot.books.scope import Scope
from crossfoot.books.sqlite import SqliteStore, caches_in, last_position, move, scratch_books, store_errors
from crossfoot.books.store import ReadModel, StoreDamaged, WriteModel
from crossfoot.errors import CrossfootError
from crossfoot.kafka.catalog import Catalog
from crossfoot.kafka.cluster import Cluster, Partition
from crossfoot.kafka.reader import Record, record_at
from crossfoot.messages.finding import quote
from crossfoot.policy import Policy
from crossfoot.service.integrity import require_readable_books
from crossfoot.service.notes import erasure_key_in
from crossfoot.service.storage.backend import Backend, Progress
from crossfoot.service.storage.backup import Saved, back_up_journal
from crossfoot.service.storage.journal import (
    JournalBroken,
    JournalReader,
    NotInJournal,
    catch_up,
    from_the_start,
    log_restored,
)
from crossfoot.text import jsontext

log = logging.getLogger(__name__)

# A scope is by the producer's clock and the journal's timestamps are by ours, which may be behind it.
_CLOCK_SKEW = timedelta(days=1)


class EmbeddedBackend(Backend):
    def __init__(self, cluster: Cluster) -> None:
        super().__init__(cluster)
        self._damaged: set[int] = set()

    def instance_suffix(self, state_dir: Path, metrics_port: int | None) -> str:
        return jsontext.digest(str(state_dir.resolve()))[:6]

    @contextmanager
    def serving(self, folder: Path, policy: Policy) -> Iterator[None]:
        """Makes the state folder, for its owner's eyes alone, and keeps other processes out of it."""
        if policy.drops_pages:
            raise CrossfootError("the policy's retention.page_days needs --database: a journal cannot be edited")
        self._folder = folder
        try:
            folder.mkdir(parents=True, exist_ok=True)
            (folder / "lock").touch()
            for path in (folder, *folder.rglob("*")):  # also what an earlier version left open to all
                path.chmod(0o700 if path.is_dir() else 0o600)
            lock = (folder / "lock").open("w")
        except OSError as error:
            raise CrossfootError(f"cannot keep state in {folder}: {error.strerror}") from None
        with lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise CrossfootError(f"another Crossfoot is using {folder}: give each its own --instance-id") from None
            yield

    def inspect_caches(self, journal_id: str, restored: bool) -> None:
        """Caches from before a restore are set aside."""
        folder, note = self._folder, self._folder / "journal-id"
        with store_errors(folder):
            if restored and not (note.exists() and note.read_bytes() == journal_id.encode()):
                aside = folder / f"before-restore-{datetime.now(UTC):%Y%m%dT%H%M%S}"
                for path in caches_in(folder):
                    move(path, aside / path.parent.relative_to(folder))
                    log.warning("a cache from before the restore is kept in %s", aside, extra={"cache": path.name})
            for path, position in caches_in(folder).items():
                self._refuse_unless_in_journal(path, position)
            note.touch(mode=0o600)
            if note.read_bytes() != journal_id.encode():
                note.write_bytes(journal_id.encode())

    def open(self, catalog: Catalog, number: int, cancel: threading.Event, epoch: int | None) -> WriteModel:
        path, aside = self._folder / f"{number}.sqlite", self._folder / f"rebuilding-{number}"
        try:
            if number in self._damaged:
                raise StoreDamaged("it failed while in use")
            store = self._caught_up(path, number, cancel)
        except StoreDamaged as reason:
            log.warning("rebuilding the cache: %s", reason, extra={"partition": number})
            with store_errors(self._folder):
                if position := last_position(path, number):
                    self._refuse_unless_in_journal(path, position)
                move(path, aside)
            self._damaged.discard(number)
            store = self._caught_up(path, number, cancel)
        shutil.rmtree(aside, ignore_errors=True)
        return store

    def will_rebuild(self, number: int) -> bool:
        self._damaged.add(number)
        return True

    def lacking_entries(self, number: int, held: str) -> CrossfootError:
        return JournalBroken(f"{self.cluster.topics.journal}/{number} holds {held}")

    @contextmanager
    def books(self, scope: Scope, progress: Progress) -> Iterator[ReadModel]:
        with journal_copy(is_whole=scope.since is None) as copy:
            copy.add(_to_copy(self._journalled(scope, progress)), scope)
            yield copy

    @contextmanager
    def books_about(self, document_id: str, tenants: list[str], progress: Progress) -> Iterator[ReadModel]:
        require_readable_books(self.cluster)
        with scratch_books() as books:
            catch_up(_entries_about(self.cluster, document_id, tenants, progress), books, lookups=False)
            yield books

    @contextmanager
    def trial_books(
        self, tenants: Collection[str], scope: Scope, loaded: ReadModel, progress: Progress
    ) -> Iterator[WriteModel]:
        assert isinstance(loaded, JournalCopy)
        for number in from_the_start(self.cluster, tenants) if scope.since else ():
            loaded.add(_to_copy(self._before(number, loaded.first_offset(number), progress)), scope)
        with scratch_books(erasure_key_in(Catalog(self.cluster).read())) as books:
            books.keeps_lists = False
            catch_up(loaded.entries_of(tenants, progress), books)
            yield books

    def entries(self, scope: Scope, progress: Progress) -> Iterator[bytes]:
        return (record.value or b"" for record, _ in self._journalled(scope, progress))

    def back_up(self, path: Path, progress: Progress) -> Saved:
        return back_up_journal(self.cluster, path, progress)

    def _journalled(self, scope: Scope, progress: Progress) -> Iterator[tuple[Record, Outline]]:
        require_readable_books(self.cluster)
        start = scope.since - _CLOCK_SKEW if scope.since and scope.seconds[0] > _CLOCK_SKEW.total_seconds() else None
        positions, tenants = from_the_start(self.cluster, scope.tenants), set()
        with JournalReader(self.cluster, positions, start=start or "beginning", progress=progress) as journal:
            for record, outline in journal.outlines():
                tenants.add(outline.tenant)
                if scope.has_tenant(outline.tenant):
                    yield record, outline
        self._refuse_unknown_tenants(scope, tenants)

    def _before(self, number: int, offset: int, progress: Progress) -> Iterator[tuple[Record, Outline]]:
        with JournalReader(self.cluster, {number: None}, progress=progress) as journal:
            yield from takewhile(lambda each: each[0].offset < offset, journal.outlines())

    def _caught_up(self, path: Path, number: int, cancel: threading.Event) -> SqliteStore:
        store, started = SqliteStore(path), time.monotonic()
        store.keeps_lists = False  # the review page has a copy of its own
        try:
            # The last owner's commit can have reached the offsets and not yet the journal, so it is waited out.
            with JournalReader(self.cluster, {number: store.position(number)}, open_transactions=True) as reader:
                log_restored(number, catch_up(reader.until_caught_up(cancel), store), started)
        except BaseException as failure:
            store.close()
            if isinstance(failure, NotInJournal):
                raise self._last_copy(path) from None
            raise
        return store

    def _refuse_unless_in_journal(self, path: Path, position: Position) -> None:
        cluster, partition = self.cluster, Partition(self.cluster.topics.journal, position.partition)
        exists = partition in cluster.partitions_of(partition.topic)
        record = record_at(cluster, partition, position.offset) if exists else None
        if record is None or zlib.crc32(record.value or b"") != position.checksum:
            raise self._last_copy(path)

    def _last_copy(self, path: Path) -> CrossfootError:
        return CrossfootError(
            f"{path} holds entries that {self.cluster.topics.journal} lacks, and may be the last copy of the books. "
            "`crossfoot backup --from-state` and `crossfoot restore` bring them back: see docs/books.md. "
            "If it belongs to another installation, give this one another --state-dir"
        )


def _entries_about(cluster: Cluster, document_id: str, tenants: list[str], progress: Progress) -> Iterator[StoredEntry]:
    found, hint = False, "It may still be waiting to be judged"
    # Looking for the id's bytes is far cheaper than parsing each entry.
    with JournalReader(cluster, from_the_start(cluster, tenants), containing=jsontext.render(document_id)) as journal:
        for stored in journal:
            progress(journal.share_read)
            entry = stored.entry
            if tenants and entry.tenant not in tenants:
                continue
            if entry.document_id == document_id:
                found = True
                yield stored
            elif entry.event_id == document_id:
                hint = f'That is the event_id of a reading of the document "{entry.document_id}"'
    if not found:
        whose = f" of tenant {' or '.join(tenants)}" if tenants else ""
        raise CrossfootError(f'{cluster.topics.journal} has no document "{quote(document_id)}"{whose}. {hint}')


def _to_copy(entries: Iterator[tuple[Record, Outline]]) -> Iterator[tuple[int, int, Outline, bytes]]:
    return ((record.partition.number, record.offset, outline, record.value or b"") for record, outline in entries)
