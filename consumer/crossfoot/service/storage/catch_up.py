"""The one loop from the journal to the books, for the register, the review page, the commands and a restore."""

import logging
import time
from collections.abc import Callable, Iterable
from itertools import groupby, islice

from crossfoot.books.position import StoredEntry
from crossfoot.books.projection import post
from crossfoot.books.store import WriteModel
from crossfoot.kafka.computing import computing

log = logging.getLogger(__name__)

_ENTRIES_AT_ONCE = 200


def catch_up(
    entries: Iterable[StoredEntry],
    store: WriteModel,
    *,
    lookups: bool = True,
    is_wanted: Callable[[StoredEntry], bool] = bool,
    erase: Callable[[StoredEntry], None] | None = None,
) -> int:
    """Posts and commits, a batch at a time, the entries that the store does not have yet. Returns their number.

    `is_wanted` is asked just before an entry is posted. Without `erase`, an erasure is only recorded.
    """
    count, rest = 0, (each for each in entries if each.sequence > _held(store, each.partition))
    while batch := list(islice(rest, _ENTRIES_AT_ONCE)):
        count += len(batch)
        for erases, group in groupby(batch, lambda stored: stored.entry.erases):
            run = list(group)
            if erases and erase:
                for stored in run:
                    erase(stored)
                continue
            store.read_ahead(((each.entry.tenant, each.entry.document_id or "") for each in run), ())
            with computing():
                for stored in filter(is_wanted, run):
                    post(stored, store, lookups=lookups)
            store.commit(*(last.position for last in {each.partition: each for each in run}.values()))
    return count


def log_restored(partition: int, entries: int, started: float) -> None:
    seconds = round(time.monotonic() - started, 3)
    log.info("books restored", extra={"partition": partition, "entries": entries, "seconds": seconds})


def _held(store: WriteModel, partition: int) -> int:
    position = store.position(partition)
    return position.sequence if position else 0
