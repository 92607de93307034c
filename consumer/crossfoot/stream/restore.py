"""Brings a partition's cache up to the end of its journal. A cache is deleted only once it has been rebuilt."""

import logging
import shutil
import sqlite3
import threading
import time
from pathlib import Path

from crossfoot.books.projection import post
from crossfoot.books.sqlite import Store, last_position, move
from crossfoot.stream.cluster import Cluster
from crossfoot.stream.journal import JournalReader
from crossfoot.stream.loop import BATON

log = logging.getLogger(__name__)


class Cancelled(Exception):
    pass


def restore(cluster: Cluster, number: int, path: Path, cancel: threading.Event, *, damaged: bool = False) -> Store:
    """Blocks until it is done. Call it only after the last owner's offsets are stable, or it may miss a commit."""
    aside = path.parent / f"rebuilding-{number}"
    try:
        if damaged:
            raise sqlite3.DatabaseError("it failed while in use")
        store = _catch_up(cluster, number, path, cancel)
    except sqlite3.DatabaseError as reason:
        log.warning("rebuilding the cache: %s", reason, extra={"partition": number})
        with JournalReader(cluster, {number: last_position(path, number)}) as reader:
            next(iter(reader), None)
        move(path, aside)
        store = _catch_up(cluster, number, path, cancel)
    shutil.rmtree(aside, ignore_errors=True)
    return store


def _catch_up(cluster: Cluster, number: int, path: Path, cancel: threading.Event) -> Store:
    started, store, count = time.monotonic(), Store(path), 0
    try:
        # The last owner's commit can have reached the offsets and not yet the journal, so it is waited out.
        with JournalReader(cluster, {number: store.position(number)}, open_transactions=True) as reader:
            while not reader.caught_up:
                if cancel.is_set():
                    raise Cancelled
                if entries := reader.poll(0.1):
                    # The loop may hold the lock while it waits for this to end, when a poll takes the partition away.
                    while not BATON.acquire(timeout=0.05):
                        if cancel.is_set():
                            raise Cancelled
                    try:
                        for entry in entries:
                            post(entry, store)
                        store.commit(reader.positions[number])
                    finally:
                        BATON.release()
                    count += len(entries)
    except BaseException:
        store.close()
        raise
    seconds = round(time.monotonic() - started, 3)
    log.info("books restored", extra={"partition": number, "entries": count, "seconds": seconds})
    return store
