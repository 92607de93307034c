"""The register stage: decides each case, and writes the verdict and its journal entry in one transaction.

The books are committed after Kafka, so a crash in between leaves them behind the journal and never ahead of it.
"""

import logging
import threading
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import dropwhile

from confluent_kafka import KafkaError, Message

from crossfoot.books.position import Position, StoredEntry
from crossfoot.books.sql import DatabaseDown, Fenced, StoreDamaged, StoreError
from crossfoot.books.store import WriteModel
from crossfoot.errors import CrossfootError
from crossfoot.kafka.cluster import NoAnswer, Partition
from crossfoot.kafka.reader import Record
from crossfoot.kafka.stage import Checkpoint, Output, Stage, StartOver
from crossfoot.process import computing
from crossfoot.register.journal import Entry
from crossfoot.service.notes import erasure_key_in
from crossfoot.service.stages import StageContext
from crossfoot.service.stages.deciding import Decider
from crossfoot.service.storage.backend import Backend
from crossfoot.service.storage.cases import refuse_misplaced_cases
from crossfoot.service.storage.journal import JournalBroken, last_entry

log = logging.getLogger(__name__)

_OPENED_AT_ONCE = 4


@dataclass
class _PartitionState:
    """One partition's books, and what the transaction in hand has added to them."""

    store: WriteModel
    position: Position
    pending: list[StoredEntry] = field(default_factory=list)
    pending_offsets: list[int] = field(default_factory=list)
    is_behind: bool = False
    """The database has failed, or has an erasure to carry out. It catches up from the journal, off the loop."""

    @property
    def entries(self) -> int:
        return self.position.sequence + len(self.pending)

    def delivered(self, error: KafkaError | None, message: Message) -> None:
        self.pending_offsets.append(message.offset() or 0)

    def forget_pending(self) -> None:
        self.pending, self.pending_offsets = [], []


class RegisterStage(Stage):
    name = "register"

    def __init__(self, shared: StageContext, backend: Backend) -> None:
        self.topics = [shared.cluster.topics.cases]
        self._shared, self._backend, self._decider = shared, backend, Decider(shared)
        self._states: dict[Partition, _PartitionState] = {}
        self._admitted: dict[Partition, deque[Record]] = {}
        """The records that are not yet committed, for reading ahead. After an abort they are all offered again."""
        self._unsaved_since: dict[Partition, float] = {}
        self._opening: dict[Partition, tuple[Future[_PartitionState], threading.Event]] = {}
        self._openers = ThreadPoolExecutor(_OPENED_AT_ONCE, "books")
        shared.metrics.database_lag.set_function(self._lag_seconds)
        partitions = shared.metrics.register_partitions
        partitions.labels("restoring").set_function(lambda: len(self._restoring()))
        partitions.labels("ready").set_function(lambda: len(self._states.keys() - self._restoring()))

    def stores(self) -> list[WriteModel]:
        """For any thread."""
        return [state.store for state in list(self._states.values())]

    def ready(self, partition: Partition, checkpoint: Checkpoint | None) -> bool:
        self._start_opening(partition, checkpoint)
        if not self._opening[partition][0].done():
            return False
        with self._using_books(partition):
            self._states[partition] = self._opening.pop(partition)[0].result()
        self._backend.reached(self._states[partition].position)
        return True

    def resume_from(self, partition: Partition, checkpoint: Checkpoint | None) -> Checkpoint:
        """Where the group's offsets expired or were reset, the journal knows better."""
        position = self._states[partition].position
        if checkpoint and checkpoint.entries == position.sequence:
            return checkpoint
        return Checkpoint(position.case + 1, position.case + 1)

    def entries_in(self, partition: Partition) -> int:
        return self._states[partition].entries

    def admit(self, record: Record) -> None:
        self._admitted.setdefault(record.partition, deque()).append(record)

    def process(self, record: Record) -> list[Output] | None:
        partition, state = record.partition, self._states[record.partition]
        if state.is_behind and (state.pending or not self.ready(partition, None)):
            return None
        state = self._states[partition]
        following = dropwhile(lambda each: each.offset <= record.offset, self._admitted.get(partition, ()))
        self._unsaved_since.setdefault(partition, record.timestamp_ms / 1000)
        with self._using_books(partition):
            stored, outputs = self._decider.decide(record, state.entries + 1, state.store, following)
            state.pending.append(stored)
            state.is_behind = stored.entry.erases
            journal = self._shared.cluster.topics.journal
            return [*outputs, Output(journal, stored.entry.tenant, stored.body, stored.partition, state.delivered)]
        return None

    def confirm(self) -> None:
        for state in self._states.values():
            try:
                if state.pending:
                    state.store.confirm()
            except DatabaseDown as trouble:
                state.is_behind = True
                raise NoAnswer(str(trouble)) from None

    def committed(self) -> None:
        for partition, state in list(self._states.items()):
            if not state.pending:
                continue
            entries, offsets = [each.entry for each in state.pending], state.pending_offsets
            went_back = offsets[0] <= state.position.offset
            state.position = state.pending[-1]._replace(offset=offsets[-1]).position
            state.forget_pending()
            while (admitted := self._admitted.get(partition)) and admitted[0].offset <= state.position.case:
                admitted.popleft()
            self._backend.reached(state.position)
            self._shared.metrics.count_committed(entries)
            _log_refusals(entries)
            with self._using_books(partition), computing():
                if not state.is_behind:
                    state.store.commit(state.position)
                    self._unsaved_since.pop(partition, None)
            if went_back:
                raise JournalBroken(
                    f"{self._shared.cluster.topics.journal}/{partition.number} has lost its last entries"
                )
            if state.is_behind:
                self._start_opening(partition, None)

    def aborted(self) -> None:
        for state in self._states.values():
            state.forget_pending()
            if not state.is_behind:
                state.store.rollback()

    def revoked(self, partition: Partition) -> None:
        self._admitted.pop(partition, None)
        self._backend.released(partition.number)
        if state := self._states.pop(partition, None):
            state.store.close_cleanly()
        if partition in self._opening:
            future, cancel = self._opening.pop(partition)
            cancel.set()
            if not future.cancel():
                with suppress(Exception):  # whatever stopped it will stop the next owner too, and be reported there
                    future.result().store.close_cleanly()
        self._unsaved_since.pop(partition, None)

    def close(self) -> None:
        self._openers.shutdown()
        self._decider.close()

    def _start_opening(self, partition: Partition, checkpoint: Checkpoint | None) -> None:
        if partition not in self._opening:
            cancel, before = threading.Event(), self._states.get(partition)
            self._unsaved_since.setdefault(partition, time.time())
            self._opening[partition] = self._openers.submit(self._open, partition, checkpoint, before, cancel), cancel

    def _open(
        self,
        partition: Partition,
        checkpoint: Checkpoint | None,
        before: _PartitionState | None,
        cancel: threading.Event,
    ) -> _PartitionState:
        cluster, catalog, number = self._shared.cluster, self._shared.catalog, partition.number
        store = self._backend.open(catalog, number, cancel, before.store.epoch if before else None)
        try:
            store.erasure_key = erasure_key_in(catalog.read())
            position = store.position(number) or Position(number, sequence=0, offset=-1, checksum=0, case=-1)
            if before and position != before.position:
                raise Fenced(f"partition {number} of the books is not where this replica left it")
            if checkpoint:
                _refuse_journal_behind(checkpoint, position, partition, self._backend)
            if not before and position.sequence and (last := last_entry(cluster, number)):
                refuse_misplaced_cases(cluster, number, last)
        except BaseException:
            store.close()
            raise
        self._unsaved_since.pop(partition, None)
        return _PartitionState(store, position)

    @contextmanager
    def _using_books(self, partition: Partition) -> Iterator[None]:
        try:
            yield
        except Fenced as reason:
            raise StartOver(str(reason)) from None
        except DatabaseDown as trouble:
            log.warning("waiting: %s", trouble, extra={"stage": self.name})
            self._states[partition].is_behind = True
        except StoreError as error:
            if state := self._states.pop(partition, None):
                state.store.close()
            if not (state and isinstance(error, StoreDamaged) and self._backend.will_rebuild(partition.number)):
                raise
            raise StartOver(f"the cache of partition {partition.number} failed, and is rebuilt: {error}") from None

    def _restoring(self) -> set[Partition]:
        return {
            each for each, (future, _) in list(self._opening.items()) if each not in self._states or not future.done()
        }

    def _lag_seconds(self) -> float:
        """How long an entry has waited to be saved. That matters only where the journal will not keep it."""
        now = time.time()
        return now - min([now, *list(self._unsaved_since.values())]) if self._shared.cluster.books_expire else 0


def _refuse_journal_behind(checkpoint: Checkpoint, position: Position, cases: Partition, backend: Backend) -> None:
    if checkpoint.entries is None and checkpoint.offset > position.case + 1:
        raise CrossfootError(
            f"the group has read {cases} up to offset {checkpoint.offset}, but the journal ends at "
            f"{position.case + 1}. If the group's offsets were moved, reset them to the earliest; "
            "if the journal was lost, restore it"
        )
    if (checkpoint.entries or 0) > position.sequence:
        raise backend.lacking_entries(cases.number, f"{position.sequence} entries of {checkpoint.entries}")


def _log_refusals(entries: list[Entry]) -> None:
    for entry in entries:
        if entry.result == "refused":
            # Field names only: the journal's message quotes the sender's values.
            fields = [finding.field for finding in entry.findings if finding.field]
            details = {"refusal": entry.refusal, "fields": fields, "source": str(entry.source)}
            log.info("%s refused", entry.kind, extra=details)
