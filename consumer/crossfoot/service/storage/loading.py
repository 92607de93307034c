"""Brings a partition's books in the database up to the journal's end: on moving in, a hand-over or an outage."""

import logging
import threading
import time
from collections.abc import Iterator
from itertools import groupby

from crossfoot.books.position import StoredEntry
from crossfoot.books.postgres.erasing import erase
from crossfoot.books.postgres.store import Store, take_over
from crossfoot.books.projection import post
from crossfoot.books.store import DatabaseDown
from crossfoot.errors import CrossfootError
from crossfoot.kafka.catalog import Catalog
from crossfoot.kafka.cluster import Cluster, NoAnswer, Partition
from crossfoot.kafka.computing import Cancelled, computing
from crossfoot.service.high_water import reached
from crossfoot.service.storage.cases import CaseScanner
from crossfoot.service.storage.database import entries_name, erasure_key_in, refuse_out_of_reach
from crossfoot.service.storage.journal import JournalReader, NotInJournal

log = logging.getLogger(__name__)

_RETRY_SECONDS = 1.0
_PROGRESS_SECONDS = 10.0


def open_database(cluster: Cluster, catalog: Catalog, number: int, cancel: threading.Event, epoch: int | None) -> Store:
    """Blocks until it is up to date, through any outage. Call it only once the last owner's offsets are stable.

    An owner that opens its books again gives its `epoch`, so that one which has lost the partition cannot take it back.
    """
    assert cluster.database is not None
    while True:
        try:
            epoch = epoch or take_over(cluster.database, number)
            store = Store(cluster.database, number, epoch)
            _catch_up(cluster, catalog, store, cancel)
            return store
        except (DatabaseDown, NoAnswer) as trouble:
            log.warning("waiting: %s", trouble, extra={"stage": "register", "partition": number})
        except NotInJournal as error:
            raise CrossfootError(
                f"{cluster.database} holds entries that the journal lacks: {error}. "
                "`crossfoot backup --database` and `crossfoot restore` bring them back: see docs/books.md"
            ) from None
        if cancel.wait(_RETRY_SECONDS):
            raise Cancelled


def _catch_up(cluster: Cluster, catalog: Catalog, store: Store, cancel: threading.Event) -> None:
    number, started, count = store.partition, time.monotonic(), 0
    position, said_at = store.position(number), started
    refuse_out_of_reach(
        cluster, Partition(cluster.topics.journal, number), position, reached(catalog, entries_name(number))
    )

    def go_on() -> None:
        if cancel.is_set():
            raise Cancelled

    # The last owner's commit can have reached the offsets and not yet the journal, so it is waited out.
    with JournalReader(cluster, {number: position}, open_transactions=True) as reader, CaseScanner(cluster) as cases:
        while not reader.caught_up:
            go_on()
            for erases, entries in _in_runs(reader.poll(0.1)):
                if erases:
                    store.erasure_key = erasure_key_in(catalog.read())
                    for stored in entries:
                        erase(stored, store, go_on)
                else:
                    _post(entries, cases, store, cancel)
                count += len(entries)
            if time.monotonic() > said_at + _PROGRESS_SECONDS:
                said_at, details = time.monotonic(), {"partition": number, "entries": count}
                log.info("loading the books: %.0f%%", 100 * reader.share_read, extra=details)
    store.erasure_key = erasure_key_in(catalog.read())
    log.info(
        "books restored", extra={"partition": number, "entries": count, "seconds": round(time.monotonic() - started, 3)}
    )


def _in_runs(entries: list[StoredEntry]) -> Iterator[tuple[bool, list[StoredEntry]]]:
    return ((erases, list(run)) for erases, run in groupby(entries, lambda stored: stored.entry.erases))


def _post(entries: list[StoredEntry], cases: CaseScanner, store: Store, cancel: threading.Event) -> None:
    whole = [
        each._replace(case=cases.stored(each.partition, each.entry)) if each.entry.kind == "reading" else each
        for each in entries
    ]
    store.read_ahead(((each.entry.tenant, each.entry.document_id or "") for each in entries), ())
    with computing():
        for stored in whole:
            post(stored, store)
    store.commit(entries[-1].position)
