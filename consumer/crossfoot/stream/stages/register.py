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

from crossfoot.books.position import Position, StoredEntry
from crossfoot.books.sqlite import Store
from crossfoot.errors import CrossfootError
from crossfoot.register.journal import Entry
from crossfoot.stream.cache import cannot_write, is_disk_fault, open_cache
from crossfoot.stream.cases import refuse_misplaced_cases
from crossfoot.stream.checkpoint import Checkpoint
from crossfoot.stream.cluster import Partition
from crossfoot.stream.journal import JournalBroken, last_entry
from crossfoot.stream.reader import Record
from crossfoot.stream.stage import Output, Stage, StartOver
from crossfoot.stream.stages.context import StageContext
from crossfoot.stream.stages.deciding import Decider

log = logging.getLogger(__name__)

_OPENED_AT_ONCE = 4


@dataclass
class _PartitionState:
    """One partition's books, and what the transaction in hand has added to them."""

    store: Store
    position: Position
    pending: list[StoredEntry] = field(default_factory=list)
    pending_offsets: list[int] = field(default_factory=list)

    @property
    def entries(self) -> int:
        return self.position.sequence + len(self.pending)

    def delivered(self, error: KafkaError | None, message: Message) -> None:
        self.pending_offsets.append(message.offset() or 0)

    def forget_pending(self) -> None:
        self.pending, self.pending_offsets = [], []


class RegisterStage(Stage):
    name = "register"

    def __init__(self, shared: StageContext, folder: Path) -> None:
        self.topics = [shared.cluster.topics.cases]
        self._shared, self._folder, self._decider = shared, folder, Decider(shared)
        self._states: dict[Partition, _PartitionState] = {}
        self._damaged: set[Partition] = set()
        self._opening: dict[Partition, tuple[Future[_PartitionState], threading.Event]] = {}
        self._openers = ThreadPoolExecutor(_OPENED_AT_ONCE, "books")
        shared.metrics.register_partitions.labels("restoring").set_function(lambda: len(self._opening))
        shared.metrics.register_partitions.labels("ready").set_function(lambda: len(self._states))

    def stores(self) -> list[Store]:
        """For any thread."""
        return [state.store for state in list(self._states.values())]

    def ready(self, partition: Partition, checkpoint: Checkpoint | None) -> bool:
        if partition not in self._opening:
            cancel = threading.Event()
            self._opening[partition] = self._openers.submit(self._open, partition, checkpoint, cancel), cancel
        if not self._opening[partition][0].done():
            return False
        try:
            self._states[partition] = self._opening.pop(partition)[0].result()
        except (OSError, sqlite3.DatabaseError) as error:
            raise cannot_write(self._folder, error) from None
        self._damaged.discard(partition)
        return True

    def resume_from(self, partition: Partition, checkpoint: Checkpoint | None) -> Checkpoint:
        """Where the group's offsets expired or were reset, the journal knows better."""
        position = self._states[partition].position
        if checkpoint and checkpoint.entries == position.sequence:
            return checkpoint
        return Checkpoint(position.case + 1, position.case + 1)

    def entries_in(self, partition: Partition) -> int:
        return self._states[partition].entries

    def process(self, record: Record) -> list[Output]:
        state = self._states[record.partition]
        with self._using_cache(record.partition):
            stored, outputs = self._decider.decide(record, state.entries + 1, state.store)
        state.pending.append(stored)
        journal = self._shared.cluster.topics.journal
        return [*outputs, Output(journal, stored.entry.tenant, stored.body, stored.partition, state.delivered)]

    def committed(self) -> None:
        for partition, state in list(self._states.items()):
            if not state.pending:
                continue
            entries, last, offsets = [each.entry for each in state.pending], state.pending[-1], state.pending_offsets
            went_back = offsets[0] <= state.position.offset
            state.position = Position(
                last.partition, last.sequence, offsets[-1], zlib.crc32(last.body), last.entry.case
            )
            state.forget_pending()
            self._shared.metrics.count_committed(entries)
            _log_refusals(entries)
            with self._using_cache(partition):
                state.store.commit(state.position)
            if went_back:
                raise JournalBroken(
                    f"{self._shared.cluster.topics.journal}/{partition.number} has lost its last entries"
                )

    def aborted(self) -> None:
        for state in self._states.values():
            state.forget_pending()
            state.store.rollback()

    def revoked(self, partition: Partition) -> None:
        if state := self._states.pop(partition, None):
            state.store.close()
        if partition in self._opening:
            future, cancel = self._opening.pop(partition)
            cancel.set()
            if not future.cancel():
                with suppress(Exception):  # whatever stopped it will stop the next owner too, and be reported there
                    future.result().store.close()

    def close(self) -> None:
        self._openers.shutdown()
        self._decider.close()

    def _open(self, partition: Partition, checkpoint: Checkpoint | None, cancel: threading.Event) -> _PartitionState:
        cluster, number = self._shared.cluster, partition.number
        store = open_cache(cluster, self._folder, number, cancel, damaged=partition in self._damaged)
        try:
            position = store.position(number) or Position(number, sequence=0, offset=-1, checksum=0, case=-1)
            if checkpoint:
                _refuse_journal_behind(checkpoint, position, partition, cluster.topics.journal)
            if position.sequence and (last := last_entry(cluster, number)):
                refuse_misplaced_cases(cluster, number, last)
        except BaseException:
            store.close()
            raise
        return _PartitionState(store, position)

    @contextmanager
    def _using_cache(self, partition: Partition) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            self._states.pop(partition).store.close()
            if is_disk_fault(error):
                raise cannot_write(self._folder, error) from None
            self._damaged.add(partition)
            raise StartOver(f"the cache of partition {partition.number} failed, and is rebuilt: {error}") from None


def _refuse_journal_behind(checkpoint: Checkpoint, position: Position, cases: Partition, journal: str) -> None:
    if checkpoint.entries is None and checkpoint.offset > position.case + 1:
        raise CrossfootError(
            f"the group has read {cases} up to offset {checkpoint.offset}, but the journal ends at "
            f"{position.case + 1}. If the group's offsets were moved, reset them to the earliest; "
            "if the journal was lost, restore it"
        )
    if (checkpoint.entries or 0) > position.sequence:
        raise JournalBroken(f"{journal}/{cases.number} holds {position.sequence} entries of {checkpoint.entries}")


def _log_refusals(entries: list[Entry]) -> None:
    for entry in entries:
        if entry.result == "refused":
            # Field names only: the journal's message quotes the sender's values.
            fields = [finding.field for finding in entry.findings if finding.field]
            details = {"refusal": entry.refusal, "fields": fields, "source": str(entry.source)}
            log.info("%s refused", entry.kind, extra=details)
