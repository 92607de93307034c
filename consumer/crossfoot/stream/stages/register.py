"""The register stage: decides each case, and writes the verdict and its journal entry in one transaction.

The books are committed after Kafka, so a crash in between leaves them behind the journal and never ahead of it.
"""

import logging
import sqlite3
import threading
import zlib
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from confluent_kafka import KafkaError, Message

from crossfoot.books.position import Position
from crossfoot.books.sqlite import Store
from crossfoot.errors import CrossfootError
from crossfoot.register.journal import Entry
from crossfoot.stream.cluster import Partition
from crossfoot.stream.reader import Record
from crossfoot.stream.restore import restore
from crossfoot.stream.stage import Output, Stage, StartOver
from crossfoot.stream.stages.deciding import Decider
from crossfoot.stream.stages.site import Site

log = logging.getLogger(__name__)

_RESTORES_AT_ONCE = 4


@dataclass
class _Desk:
    """One partition's books, and what the transaction in hand has added to them."""

    store: Store
    last_case: int
    sequence: int
    entries: list[Entry] = field(default_factory=list)
    last_entry: bytes = b""
    last_offset: int = 0

    def delivered(self, error: KafkaError | None, message: Message) -> None:
        self.last_offset = message.offset() or 0


class RegisterStage(Stage):
    name = "register"
    reads_own_topic = True

    def __init__(self, site: Site, folder: Path) -> None:
        self.topics = [site.cluster.topics.cases]
        self._site, self._folder = site, folder
        self._decider = Decider(site)
        self._damaged: set[Partition] = set()
        self._desks: dict[Partition, _Desk] = {}
        self._restoring: dict[Partition, tuple[Future[_Desk], threading.Event]] = {}
        self._restorers = ThreadPoolExecutor(_RESTORES_AT_ONCE, "restore")
        site.metrics.register_partitions.labels("restoring").set_function(lambda: len(self._restoring))
        site.metrics.register_partitions.labels("ready").set_function(lambda: len(self._desks))

    def stores(self) -> list[Store]:
        """For any thread."""
        return [desk.store for desk in list(self._desks.values())]

    def ready(self, partition: Partition, committed: int | None) -> bool:
        if partition not in self._restoring:
            cancel = threading.Event()
            self._restoring[partition] = self._restorers.submit(self._restore, partition, committed, cancel), cancel
        if not self._restoring[partition][0].done():
            return False
        try:
            self._desks[partition] = self._restoring.pop(partition)[0].result()
        except (OSError, sqlite3.DatabaseError) as error:
            raise CrossfootError(f"cannot keep the books in {self._folder}: {error}") from None
        return True

    def process(self, record: Record) -> list[Output]:
        desk, site = self._desks[record.partition], self._site
        if record.offset <= desk.last_case:
            return []  # the group's offsets expired or were reset, and the journal knows better
        with self._distrusting(record.partition):
            stored, outputs = self._decider.decide(record, desk.sequence + len(desk.entries) + 1, desk.store)
        entry = stored.entry
        desk.entries.append(entry)
        desk.last_entry = stored.body
        journal, number = site.cluster.topics.journal, record.partition.number
        return [*outputs, Output(journal, entry.tenant, desk.last_entry, number, on_delivery=desk.delivered)]

    def committed(self) -> None:
        for partition, desk in list(self._desks.items()):
            if entries := desk.entries:
                desk.entries, desk.last_case = [], entries[-1].case
                desk.sequence += len(entries)
                self._site.metrics.count_committed(entries)
                _log_refusals(entries)
                with self._distrusting(partition):
                    desk.store.commit(
                        Position(
                            partition.number,
                            desk.sequence,
                            desk.last_offset,
                            zlib.crc32(desk.last_entry),
                            desk.last_case,
                        )
                    )

    def aborted(self) -> None:
        for desk in self._desks.values():
            desk.entries = []
            desk.store.rollback()

    def revoked(self, partition: Partition) -> None:
        if desk := self._desks.pop(partition, None):
            desk.store.close()
        if partition in self._restoring:
            future, cancel = self._restoring.pop(partition)
            cancel.set()
            if not future.cancel():
                with suppress(Exception):  # whatever stopped it will stop the next owner too, and be reported there
                    future.result().store.close()

    def close(self) -> None:
        self._restorers.shutdown()
        self._decider.close()

    def _restore(self, partition: Partition, committed: int | None, cancel: threading.Event) -> _Desk:
        cluster = self._site.cluster
        store = restore(
            cluster,
            partition.number,
            self._folder / f"{partition.number}.sqlite",
            cancel,
            damaged=partition in self._damaged,
        )
        self._damaged.discard(partition)
        position = store.position(partition.number)
        next_case = position.case + 1 if position else 0
        end = cluster.patiently(lambda: cluster.ends([partition], open_transactions=True))[partition]
        where = f"{partition.topic}/{partition.number}"
        if end < next_case:
            fault = f"the journal goes up to offset {next_case} of {where}, which ends at {end}: was it made anew?"
        elif (committed or 0) > next_case:
            fault = (
                f"the group has read {where} up to offset {committed}, but the journal ends at {next_case}. "
                "If the group's offsets were moved, reset them to the earliest; if the journal was lost, restore it"
            )
        else:
            return _Desk(store, next_case - 1, position.sequence if position else 0)
        store.close()
        raise CrossfootError(fault)

    @contextmanager
    def _distrusting(self, partition: Partition) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            self._desks.pop(partition).store.close()
            self._damaged.add(partition)
            raise StartOver(f"the cache of partition {partition.number} failed, and is rebuilt: {error}") from None


def _log_refusals(entries: list[Entry]) -> None:
    for entry in entries:
        if entry.result == "refused":
            # Field names only: the journal's message quotes the sender's values.
            fields = [finding.field for finding in entry.findings if finding.field]
            details = {"refusal": entry.refusal, "fields": fields, "source": str(entry.source)}
            log.info("%s refused", entry.kind, extra=details)
