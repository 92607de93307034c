"""Brings one partition's books up to the end of its journal."""

import logging
import sqlite3
import threading
import time
import zlib
from pathlib import Path

from crossfoot.books.projection import post
from crossfoot.books.sqlite import Position, Store
from crossfoot.errors import CrossfootError
from crossfoot.stream.cluster import Cluster, Partition
from crossfoot.stream.loop import BATON
from crossfoot.stream.reader import Reader, Record
from crossfoot.stream.stored import entry_of

log = logging.getLogger(__name__)


class Cancelled(Exception):
    pass


class _OtherJournal(Exception):
    """The cache was made from a journal that is not this one."""


def restore(cluster: Cluster, number: int, path: Path, cancel: threading.Event) -> Store:
    """Blocks until it is done. Call it only after the last owner's offsets are stable, or it may miss a commit."""
    journal = Partition(cluster.topics.journal, number)
    # That owner's commit can have reached the offsets and not yet the journal, so open transactions are waited out.
    end = cluster.patiently(lambda: cluster.ends([journal], open_transactions=True))[journal]
    try:
        return _catch_up(cluster, journal, end, path, cancel)
    except (_OtherJournal, sqlite3.DatabaseError) as reason:
        log.warning("rebuilding the cache: %s", reason, extra={"partition": number})
        return _catch_up(cluster, journal, end, path, cancel)


def _catch_up(cluster: Cluster, journal: Partition, end: int, path: Path, cancel: threading.Event) -> Store:
    started, store = time.monotonic(), Store(path)
    try:
        position = store.position()
        if position is None and cluster.patiently(lambda: cluster.beginnings([journal]))[journal] > 0:
            raise CrossfootError(f"records were removed from {journal.topic}/{journal.number}, so its books are lost")
        count = _post_from(position, cluster, journal, end, store, cancel) if end or position else 0
    except BaseException as failure:
        store.close(delete=isinstance(failure, _OtherJournal | sqlite3.DatabaseError))
        raise
    seconds = round(time.monotonic() - started, 3)
    log.info("books restored", extra={"partition": journal.number, "entries": count, "seconds": seconds})
    return store


def _post_from(
    position: Position | None, cluster: Cluster, journal: Partition, end: int, store: Store, cancel: threading.Event
) -> int:
    """Reading starts with the cache's own last entry, which proves that the cache belongs to this journal."""
    count, unproven = 0, position
    with Reader(cluster, {journal: position.offset if position else None}, {journal: end}) as reader:
        while not reader.caught_up:
            if cancel.is_set():
                raise Cancelled
            records = reader.poll(0.1)
            if records and unproven:
                if (records[0].offset, zlib.crc32(records[0].value or b"")) != unproven[:2]:
                    break
                records, unproven = records[1:], None
            if records:
                _post(records, store, cancel)
                count += len(records)
    if unproven:
        raise _OtherJournal("its last entry is not in the journal")
    return count


def _post(records: list[Record], store: Store, cancel: threading.Event) -> None:
    # The loop may hold the baton while it waits for this restore to end, when a poll takes the partition away.
    while not BATON.acquire(timeout=0.05):
        if cancel.is_set():
            raise Cancelled
    try:
        for record in records:
            entry = entry_of(record)
            post(entry, store)
        store.commit(Position(record.offset, zlib.crc32(record.value or b""), entry.case))
    finally:
        BATON.release()
