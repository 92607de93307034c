"""Writes a backup to empty topics. It publishes nothing, and a run that was cut short can be repeated.

Each partition is written by one producer outside transactions, so the nth entry and its case both get offset n.
"""

import threading
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import chain
from typing import Any

import msgspec

from crossfoot.books.backup import Backup, SavedEntry, SavedValue
from crossfoot.errors import CrossfootError
from crossfoot.kafka.catalog import DATABASE, LAYOUT, RESTORE, Catalog, Key, RecordedLayout, RecordedRestore
from crossfoot.kafka.cluster import Cluster, Partition
from crossfoot.kafka.codec import Codec, Unavailable
from crossfoot.kafka.layout import check_topics, create_topics, partition_of
from crossfoot.kafka.reader import Reader
from crossfoot.kafka.sender import Sender
from crossfoot.kafka.topics import INPUTS
from crossfoot.messages.verdict import Verdict
from crossfoot.register.cases import CaseKind
from crossfoot.register.journal import Entry
from crossfoot.service import high_water, incidents
from crossfoot.service.storage import installation
from crossfoot.service.storage.database import move_in
from crossfoot.text import jsontext
from crossfoot.text.jsontext import Undecodable

# More than two replicas' clocks differ. Within it, verdicts are told apart by their ids.
_CLOCK_SKEW = timedelta(minutes=1)
_KINDS: dict[str, CaseKind] = {"reviewer": "decision", "replay": "replay"}


@dataclass
class Restored:
    taken_at: datetime
    entries: int
    later_bookings: int = 0
    """Bookings and discards that the outgoing topics hold and the backup lacked. They are in the books again."""


class _Source(msgspec.Struct):
    topic: str


class _VerdictId(msgspec.Struct):
    verdict_id: str


class _Erasure(msgspec.Struct):
    of: str | None = None


class _Heading(msgspec.Struct):
    """As much of an entry as it takes to put it in its place."""

    tenant: str
    source: _Source
    decided_at: datetime
    verdict: _VerdictId | None = None
    erasure: _Erasure | None = None


def restore_books(
    cluster: Cluster, backup: Backup, progress: Callable[[float], None], create: tuple[int, int] | None
) -> Restored:
    """`create` gives the partitions and the replication factor of any topic that is missing."""
    cluster.refuse_running_service()
    if create:
        create_topics(cluster, *create)
    catalog = Catalog(cluster)
    partitions = check_topics(cluster).partitions
    journal_id = cluster.retry(lambda: cluster.topic_ids([cluster.topics.journal]))[cluster.topics.journal]
    if cluster.database:
        move_in(cluster, catalog, journal_id, time.sleep)
    written = _begin(cluster, catalog, backup)
    restored, values = Restored(backup.header.taken_at, backup.trailer.entries), {}
    writer, ledger = _Writer(cluster, partitions, written), _Ledger(backup, cluster)
    for record in backup.records(progress):
        if isinstance(record, SavedValue):
            values[Key(record.key, object)] = jsontext.parse_trusted(record.value)
        else:
            ledger.note(writer.write(record))
    for entry in ledger.entries_lacking(cluster):
        writer.write(SavedEntry.of(entry.to_json(), None))
        restored.later_bookings += 1
    writer.finish()
    # What the catalog knows of the books that these replace.
    counts = high_water.REACHED / "entries"
    former: list[Key[Any]] = [counts / name for name in catalog.read().under(counts)]
    catalog.put_all(values | dict.fromkeys(former if cluster.database else [*former, DATABASE]))
    catalog.put(LAYOUT, RecordedLayout(partitions=partitions))
    if cluster.database:
        from crossfoot.service.storage.loading import open_database

        for number in range(partitions):
            open_database(cluster, catalog, number, threading.Event(), None)
    installation.record(cluster, catalog)
    incidents.clear_incidents(catalog, incidents.open_incidents(catalog.read()))
    catalog.put(RESTORE, RecordedRestore(sha256=backup.trailer.sha256, journal_id=journal_id))
    return restored


def _begin(cluster: Cluster, catalog: Catalog, backup: Backup) -> dict[Partition, int]:
    """Keep the service off the topics. Gives how many records an earlier run left in each partition."""
    partitions = cluster.partitions_of(cluster.topics.journal) + cluster.partitions_of(cluster.topics.cases)
    ends = cluster.retry(lambda: cluster.ends(partitions, open_transactions=True))
    mark, before = RecordedRestore(sha256=backup.trailer.sha256, journal_id=None), catalog.read().get(RESTORE)
    if before != mark and (used := sorted({partition.topic for partition, end in ends.items() if end})):
        raise CrossfootError(
            f"there are records in {' and '.join(used)}, and a restore never overwrites books. "
            "Restore under another --topic-prefix, or see docs/books.md"
        )
    catalog.put(RESTORE, mark)
    try:
        cluster.refuse_running_service()  # one that joins after this reads the mark first
    except CrossfootError:
        catalog.put(RESTORE, before)
        raise
    return ends


class _Writer:
    """Appends entries and their cases, and stops at the first that does not land on its offset."""

    def __init__(self, cluster: Cluster, partitions: int, written: dict[Partition, int]) -> None:
        self._topics, self._partitions, self._written = cluster.topics, partitions, written
        self._counts: Counter[int] = Counter()
        self._books_expire = bool(cluster.database)
        # Without gaps, so that what arrived is always a beginning that the next run can build on.
        self._senders = {
            name: Sender(cluster, name, gapless=True) for name in (self._topics.cases, self._topics.journal)
        }

    def write(self, saved: SavedEntry) -> _Heading:
        heading = msgspec.json.decode(saved.entry, type=_Heading)
        number = partition_of(heading.tenant, self._partitions)
        offset = self._counts[number]
        self._counts[number] += 1
        self._append(Partition(self._topics.cases, number), offset, saved.stored_case, heading)
        self._append(Partition(self._topics.journal, number), offset, saved.entry_at(offset), heading)
        return heading

    def finish(self) -> None:
        for sender in self._senders.values():
            sender.flush()
        self._stop_at_a_failure()

    def _append(self, partition: Partition, offset: int, value: bytes | None, heading: _Heading) -> None:
        if offset < self._written[partition]:
            return
        # Replay finds a period by the journal's timestamps, and retention goes by those of the cases.
        # Where both expire, old ones would be gone before the database has them.
        timestamp = int((time.time() if self._books_expire else heading.decided_at.timestamp()) * 1000)
        name = f"a record for {partition}"
        self._senders[partition.topic].send(heading.tenant, value, name, partition.number, timestamp, offset)
        self._stop_at_a_failure()

    def _stop_at_a_failure(self) -> None:
        for sender in self._senders.values():
            for failure in sender.failures:
                for each in self._senders.values():
                    each.__exit__(CrossfootError)
                raise CrossfootError(
                    f"{failure}. Running the restore again goes on from here; if another process wrote, "
                    "delete the journal and the cases first"
                )


class _Ledger:
    """Finds what the ledger was told after the backup, so that no twin of it is booked and no revision is reused."""

    def __init__(self, backup: Backup, cluster: Cluster) -> None:
        self._partitions, self._inputs = (
            backup.header.partitions,
            {*backup.header.inputs, *map(cluster.topics.of, INPUTS)},
        )
        self._latest: dict[int, deque[tuple[datetime, str]]] = defaultdict(deque)
        """For each partition that was backed up, the times and ids of its last verdicts."""
        self._erased_at: dict[str, datetime] = {}
        """What a tenant had before its last erasure, the backup either has or must not get back."""

    def note(self, heading: _Heading) -> None:
        self._inputs.add(heading.source.topic)
        if heading.erasure and heading.erasure.of:
            self._erased_at[heading.tenant] = heading.decided_at
        if heading.verdict:
            latest = self._latest[partition_of(heading.tenant, self._partitions)]
            latest.append((heading.decided_at, heading.verdict.verdict_id))
            while latest[0][0] < heading.decided_at - 2 * _CLOCK_SKEW:
                latest.popleft()

    def entries_lacking(self, cluster: Cluster) -> Iterator[Entry]:
        cuts = {number: latest[-1][0] - _CLOCK_SKEW for number, latest in self._latest.items()}
        known = {verdict_id for latest in self._latest.values() for _, verdict_id in latest}
        since = min(cuts.values()) if len(cuts) == self._partitions else None
        # What a person threw out must not be booked when it is sent again.
        discards = (each for each in _published(cluster, cluster.topics.reject, since) if each.review)
        for verdict in chain(_published(cluster, cluster.topics.accept, since), discards):
            cut = cuts.get(partition_of(verdict.tenant, self._partitions))
            is_ours = verdict.source is not None and verdict.source.topic in self._inputs
            was_erased = verdict.tenant in self._erased_at and verdict.decided_at <= self._erased_at[verdict.tenant]
            if (
                is_ours
                and not was_erased
                and verdict.verdict_id not in known
                and (cut is None or verdict.decided_at > cut)
            ):
                yield _entry_of(verdict)


def _published(cluster: Cluster, topic: str, since: datetime | None) -> Iterator[Verdict]:
    """One partition after another, so that each run gives the same order."""
    partitions, codec = cluster.partitions_of(topic), Codec(registry=cluster.registry)
    starts = cluster.retry(lambda: cluster.offsets_at(partitions, since or datetime.fromtimestamp(0, UTC)))
    for partition in partitions:
        if starts[partition] is not None:
            with Reader(cluster, {partition: starts[partition]}) as reader:
                for record in reader:
                    try:
                        yield codec.read_published(Verdict, record.value, record.headers)
                    except (Undecodable, Unavailable) as error:
                        raise CrossfootError(f"cannot tell what {record.source} decided: it is {error}") from None


def _entry_of(verdict: Verdict) -> Entry:
    assert verdict.source is not None
    if verdict.document is None and verdict.action not in (None, "void"):  # it was shortened to fit its topic
        verdict = verdict.model_copy(update={"document": {"total": str(verdict.payable or 0)}})
    return Entry(
        tenant=verdict.tenant,
        source=verdict.source,
        received_at=verdict.decided_at,
        kind=_KINDS.get(verdict.decided_by, "reading"),
        result="applied",
        case=0,
        decided_at=verdict.decided_at,
        document_id=verdict.document_id,
        event_id=verdict.event_id,
        # A reading that is sent again is then a repeat, even one that was booked from review.
        fingerprints=[each for each in (verdict.verdict_id, verdict.replaces) if each],
        verdict=verdict,
        message="taken from the outgoing topics by a restore",
    )
