"""The one reader of the journal, which gives every entry or says what is missing, and the one loop to the books."""

import logging
import threading
import time
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, suppress
from datetime import datetime
from itertools import groupby, islice
from typing import Literal, TypeVar

from confluent_kafka import KafkaException

from crossfoot.books.position import Outline, Position, StoredEntry, outline_of
from crossfoot.books.projection import post
from crossfoot.books.store import WriteModel
from crossfoot.errors import CrossfootError
from crossfoot.kafka.cluster import Cluster, Partition
from crossfoot.kafka.layout import partition_of
from crossfoot.kafka.reader import Reader, Record
from crossfoot.process import computing
from crossfoot.register.journal import Entry
from crossfoot.service.storage.cases import foreign

T = TypeVar("T")
log = logging.getLogger(__name__)

Start = Literal["beginning", "end"] | datetime

_IDENTITY_EVERY_SECONDS, _PROGRESS_SECONDS = 2.0, 10.0
_ENTRIES_AT_ONCE = 200


class JournalBroken(CrossfootError):
    """Entries are missing, so books that were built from this journal would forget bookings."""

    def __init__(self, fault: str) -> None:
        super().__init__(
            f"{fault}. Bookings would be forgotten and could be made again. Keep every --state-dir, and bring "
            "the books back with `crossfoot restore`: see docs/books.md"
        )


class NotInJournal(CrossfootError):
    """The books hold an entry that this journal lacks."""

    def __init__(self, topic: str, position: Position) -> None:
        super().__init__(f"offset {position.offset} of {topic}/{position.partition} is not the entry that it was")


class Cancelled(Exception):
    """The thread that opens a partition's books was told to stop."""


class JournalReader(AbstractContextManager["JournalReader"]):
    """Iterating gives the entries that were written when the reader was made; `poll` goes on past them."""

    def __init__(
        self,
        cluster: Cluster,
        positions: Mapping[int, Position | None],
        *,
        start: Start = "beginning",
        containing: bytes = b"",
        open_transactions: bool = False,
        progress: Callable[[float], None] = lambda share: None,
    ) -> None:
        """Reads each of these partitions after its position, or from `start` where it has none.

        Records that lack the bytes in `containing` are counted and not parsed. With `open_transactions`, the end
        lies behind the transactions that are open now. While iterating, `progress` hears of every record.
        """
        self._cluster, self._topic, self._containing = cluster, cluster.topics.journal, containing
        self.positions = {number: position for number, position in positions.items() if position}
        """Of the last entry that was given, by partition."""
        self._progress = progress
        self._unparsed: dict[int, Record] = {}
        self._unproven = dict(self.positions)
        self._counts = {number: position.sequence if position else 0 for number, position in positions.items()}
        self._last_offsets = dict.fromkeys(positions, -1)
        self._uncounted = set() if start == "beginning" else positions.keys() - self.positions.keys()
        self._topic_id, self._identified_at = cluster.topic_id(self._topic), time.monotonic()

        partitions = [Partition(self._topic, number) for number in positions]
        ends = cluster.ends(partitions, open_transactions=open_transactions)
        beginnings = cluster.beginnings(partitions)
        # Where entries may expire, their sequence shows a gap.
        if not cluster.books_expire and (fault := removed_entries(beginnings)):
            raise fault
        self._starts = dict.fromkeys(ends, 0) if start == "beginning" else dict(ends)
        if isinstance(start, datetime):
            found = cluster.offsets_at(ends, start)
            self._starts |= {each: min(offset, ends[each]) for each, offset in found.items() if offset is not None}
        for position in self.positions.values():
            partition = Partition(self._topic, position.partition)
            if position.offset >= ends[partition]:
                raise NotInJournal(self._topic, position)
            # Reading starts with the books' own last entry, which proves that they belong to this journal.
            self._starts[partition] = max(position.offset, beginnings[partition])
            if position.offset < beginnings[partition]:
                del self._unproven[position.partition]
        self._reader = Reader(cluster, self._starts, ends)

    def __exit__(self, *exception: object) -> None:
        self._reader.__exit__()

    @property
    def caught_up(self) -> bool:
        return self._reader.caught_up

    @property
    def share_read(self) -> float:
        """From 0 to 1."""
        ends, reached = self._reader.ends, self._reader.positions
        whole = sum(end - self._starts[each] for each, end in ends.items())
        return sum(min(reached[each], end) - self._starts[each] for each, end in ends.items()) / whole if whole else 1.0

    def poll(self, timeout_seconds: float) -> list[StoredEntry]:
        """The entries that are at hand, after waiting for the first of them."""
        entries = [entry for record in self._reader.poll(timeout_seconds) if (entry := self._take(record))]
        if self.caught_up:
            self._refuse_unproven()
        if time.monotonic() - self._identified_at > _IDENTITY_EVERY_SECONDS:
            with suppress(KafkaException):  # asked again shortly
                self._refuse_another_topic(self._cluster.topic_ids([self._topic], _IDENTITY_EVERY_SECONDS)[self._topic])
            self._identified_at = time.monotonic()
        return entries

    def until_caught_up(self, cancel: threading.Event) -> Iterator[StoredEntry]:
        """Yields the entries for the register. It waits out any silence, until `cancel` is set."""
        said_at = time.monotonic()
        while not self.caught_up:
            if cancel.is_set():
                raise Cancelled
            yield from self.poll(0.1)
            if time.monotonic() > said_at + _PROGRESS_SECONDS:
                said_at = time.monotonic()
                log.info("loading the books: %.0f%%", 100 * self.share_read, extra={"partition": min(self._counts)})

    def __iter__(self) -> Iterator[StoredEntry]:
        return filter(None, map(self._take, self._records()))

    def outlines(self) -> Iterator[tuple[Record, Outline]]:
        """As iterating, with each entry left unparsed. `positions` does not follow."""
        for record in filter(self._is_new, self._records()):
            outline = _read(record, outline_of)
            self._sequence_of(record, outline.sequence)
            yield record, outline

    def _records(self) -> Iterator[Record]:
        share = 0.0
        for count, record in enumerate(self._reader):
            share = self.share_read if count % 100 == 0 else share
            self._progress(share)
            yield record
        for record in list(self._unparsed.values()):  # or a gap behind the last entry that was given would not show
            self._parse(record)
        self._refuse_unproven()
        self._refuse_another_topic(self._cluster.topic_id(self._topic))

    def _take(self, record: Record) -> StoredEntry | None:
        if not self._is_new(record):
            return None
        if self._containing not in (record.value or b""):
            self._unparsed[record.partition.number] = record
            return None
        return self._parse(record)

    def _is_new(self, record: Record) -> bool:
        """Counts the record, unless it is the books' own last entry."""
        number = record.partition.number
        if record.offset <= self._last_offsets[number]:
            raise JournalBroken(f"{self._topic}/{number} went back to offset {record.offset}")
        self._last_offsets[number] = record.offset
        if last := self._unproven.pop(number, None):
            if (record.offset, zlib.crc32(record.value or b"")) != (last.offset, last.checksum):
                raise NotInJournal(self._topic, last)
            return False
        self._counts[number] += 1
        return True

    def _parse(self, record: Record) -> StoredEntry:
        number, body, entry = record.partition.number, record.value or b"", entry_of(record)
        self._unparsed.pop(number, None)
        stored = StoredEntry(number, self._sequence_of(record, entry.sequence), entry, body, record.offset)
        self.positions[number] = stored.position
        return stored

    def _sequence_of(self, record: Record, stated: int | None) -> int:
        number = record.partition.number
        if stated is not None and number in self._uncounted:
            self._uncounted.remove(number)
            self._counts[number] = stated
        if stated not in (None, due := self._counts[number]):
            raise JournalBroken(f"{self._topic}/{number} has entry {stated} where entry {due} is due")
        return due

    def _refuse_unproven(self) -> None:
        for position in self._unproven.values():
            raise NotInJournal(self._topic, position)

    def _refuse_another_topic(self, topic_id: str) -> None:
        if topic_id != self._topic_id:
            raise JournalBroken(f"{self._topic} was deleted and made again")


def from_the_start(cluster: Cluster, tenants: Iterable[str] = ()) -> dict[int, None]:
    """Returns empty positions for the journal partitions of these tenants, or without any, for all."""
    count = len(cluster.partitions_of(cluster.topics.journal))
    return dict.fromkeys(sorted({partition_of(tenant, count) for tenant in tenants}) or range(count))


def removed_entries(beginnings: Mapping[Partition, int]) -> JournalBroken | None:
    for partition, offset in beginnings.items():
        if offset > 0:
            return JournalBroken(f"records were removed from {partition}, which now begins at offset {offset}")
    return None


def last_entry(cluster: Cluster, number: int, wanted: Callable[[Entry], bool] = bool) -> Entry | None:
    """Returns the last committed entry. Markers and aborted records may follow it, so the search widens."""
    partition = Partition(cluster.topics.journal, number)
    start = end = cluster.ends([partition])[partition]
    while start > 0:
        start = max(0, end - 8 * (end - start + 1))
        with Reader(cluster, {partition: start}, {partition: end}) as reader:
            for entry in deque(filter(wanted, map(entry_of, reader)), maxlen=1):
                return entry
    return None


def entry_of(record: Record) -> Entry:
    return _read(record, Entry.from_json)


def _read(record: Record, parse: Callable[[bytes], T]) -> T:
    try:
        return parse(record.value or b"")
    except (ValueError, ArithmeticError, RecursionError):
        raise foreign(record, "a journal entry") from None


def catch_up(
    entries: Iterable[StoredEntry],
    store: WriteModel,
    *,
    lookups: bool = True,
    erase: Callable[[StoredEntry], None] | None = None,
) -> int:
    """Posts and commits, a batch at a time, the entries that the store does not have yet. Returns their number.

    Without `erase`, an erasure is only recorded.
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
            store.read_ahead((each.entry.tenant, each.entry.document_id or "") for each in run)
            store.read_suppliers_ahead(each.entry for each in run)
            with computing():
                for stored in run:
                    post(stored, store, lookups=lookups)
            store.commit(*(last.position for last in {each.partition: each for each in run}.values()))
    return count


def log_restored(partition: int, entries: int, started: float) -> None:
    seconds = round(time.monotonic() - started, 3)
    log.info("books restored", extra={"partition": partition, "entries": entries, "seconds": seconds})


def _held(store: WriteModel, partition: int) -> int:
    position = store.position(partition)
    return position.sequence if position else 0
