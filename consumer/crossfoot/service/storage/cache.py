"""The register's state folder: one cache of the books for each partition.

A cache may be the last copy of the books. So one is deleted only after the journal has rebuilt it, and one that holds
what the journal lacks stops the service.
"""

import fcntl
import logging
import shutil
import sqlite3
import threading
import time
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from crossfoot.books.position import Position
from crossfoot.books.projection import post
from crossfoot.books.sqlite import Store, last_position, move
from crossfoot.books.store import StoreDamaged
from crossfoot.errors import CrossfootError
from crossfoot.kafka.cluster import REQUEST_SECONDS, Cluster, Partition
from crossfoot.kafka.computing import Cancelled, computing
from crossfoot.kafka.reader import Fetcher
from crossfoot.service.storage.journal import JournalReader, NotInJournal

log = logging.getLogger(__name__)

_DISK_FAULTS = {
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR_WRITE,
    sqlite3.SQLITE_IOERR_FSYNC,
    sqlite3.SQLITE_IOERR_SHMSIZE,
    sqlite3.SQLITE_IOERR_TRUNCATE,
}


@contextmanager
def own_folder(folder: Path) -> Iterator[Path]:
    """Make the folder, for its owner's eyes alone, and keep other processes out of it."""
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
        yield folder


def caches_in(folder: Path, pattern: str = "*.sqlite") -> dict[Path, Position]:
    """Each cache that has entries, with the last of them."""
    paths = (path for path in sorted(folder.glob(pattern)) if path.stem.isdecimal())
    return {path: position for path in paths if (position := last_position(path, int(path.stem)))}


def inspect_caches(cluster: Cluster, folder: Path, journal_id: str, restored: bool) -> None:
    """Raises if a cache holds what the journal lacks. Caches from before a restore are set aside."""
    note = folder / "journal-id"
    try:
        if restored and not (note.exists() and note.read_bytes() == journal_id.encode()):
            aside = folder / f"before-restore-{datetime.now(UTC):%Y%m%dT%H%M%S}"
            for path in caches_in(folder) | caches_in(folder, "rebuilding-*/*.sqlite"):
                move(path, aside / path.parent.relative_to(folder))
                log.warning("a cache from before the restore is kept in %s", aside, extra={"cache": path.name})
        for path, position in (caches_in(folder) | caches_in(folder, "rebuilding-*/*.sqlite")).items():
            _refuse_unless_in_journal(cluster, path, position)
        note.touch(mode=0o600)
        if note.read_bytes() != journal_id.encode():
            note.write_bytes(journal_id.encode())
    except OSError as error:
        raise cannot_write(folder, error) from None


def open_cache(cluster: Cluster, folder: Path, number: int, cancel: threading.Event, *, damaged: bool) -> Store:
    """Blocks until it has reached the journal's end. Call it only once the last owner's offsets are stable."""
    path, aside = folder / f"{number}.sqlite", folder / f"rebuilding-{number}"
    try:
        if damaged:
            raise sqlite3.DatabaseError("it failed while in use")
        store = _catch_up(cluster, path, number, cancel)
    except (sqlite3.DatabaseError, StoreDamaged) as reason:
        if is_disk_fault(reason):
            raise
        log.warning("rebuilding the cache: %s", reason, extra={"partition": number})
        if position := last_position(path, number):
            _refuse_unless_in_journal(cluster, path, position)
        move(path, aside)
        store = _catch_up(cluster, path, number, cancel)
    shutil.rmtree(aside, ignore_errors=True)
    return store


def is_disk_fault(error: Exception) -> bool:
    """The disk is full or failing, which a rebuild does not mend."""
    return getattr(error, "sqlite_errorcode", None) in _DISK_FAULTS


def cannot_write(folder: Path, error: Exception) -> CrossfootError:
    return CrossfootError(f"cannot keep the books in {folder}: {error}. Nothing is lost; make room, and start again")


def _refuse_unless_in_journal(cluster: Cluster, path: Path, position: Position) -> None:
    partition = Partition(cluster.topics.journal, position.partition)
    if partition not in cluster.partitions_of(partition.topic):
        raise _last_copy(cluster, path)
    if position.offset >= cluster.retry(lambda: cluster.ends([partition], open_transactions=True))[partition]:
        raise _last_copy(cluster, path)
    with closing(Fetcher(cluster)) as fetcher:
        record = fetcher.fetch(partition, position.offset, max(cluster.wait_seconds, REQUEST_SECONDS))
    if record is None or zlib.crc32(record.value or b"") != position.checksum:
        raise _last_copy(cluster, path)


def _last_copy(cluster: Cluster, path: Path) -> CrossfootError:
    return CrossfootError(
        f"{path} holds entries that {cluster.topics.journal} lacks, and may be the last copy of the books. "
        "`crossfoot backup --from-state` and `crossfoot restore` bring them back: see docs/books.md. "
        "If it belongs to another installation, give this one another --state-dir"
    )


def _catch_up(cluster: Cluster, path: Path, number: int, cancel: threading.Event) -> Store:
    started, store = time.monotonic(), Store(path)
    try:
        # The last owner's commit can have reached the offsets and not yet the journal, so it is waited out.
        with JournalReader(cluster, {number: store.position(number)}, open_transactions=True) as reader:
            count = _post_all(reader, store, number, cancel)
    except BaseException as failure:
        store.close()
        if isinstance(failure, NotInJournal):
            raise _last_copy(cluster, path) from None
        raise
    seconds = round(time.monotonic() - started, 3)
    log.info("books restored", extra={"partition": number, "entries": count, "seconds": seconds})
    return store


def _post_all(reader: JournalReader, store: Store, number: int, cancel: threading.Event) -> int:
    count = 0
    while not reader.caught_up:
        if cancel.is_set():
            raise Cancelled
        if entries := reader.poll(0.1):
            with computing():
                for entry in entries:
                    post(entry, store)
                store.commit(reader.positions[number])
            count += len(entries)
    return count
