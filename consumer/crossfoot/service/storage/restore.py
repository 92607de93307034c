"""Writes a backup to empty topics. It publishes nothing, and a run that was cut short can be repeated.

Each partition is written by one producer outside transactions, so the nth entry and its case both get offset n.
"""

import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from crossfoot.books.backup import Backup, SavedEntry
from crossfoot.errors import CrossfootError
from crossfoot.kafka.catalog import (
    DATABASE,
    LAYOUT,
    RESTORE,
    Catalog,
    Key,
    Recorded,
    RecordedLayout,
    RecordedRestore,
)
from crossfoot.kafka.cluster import Cluster, Partition
from crossfoot.kafka.layout import check_topics, create_topics, partition_of
from crossfoot.kafka.sender import Sender
from crossfoot.service import integrity
from crossfoot.service.notes import ENTRIES_REACHED, ERASURE_KEY, erasure_key_in
from crossfoot.service.storage import backend_of, installation
from crossfoot.service.storage.backup import recorded_in
from crossfoot.service.storage.since_backup import Heading, SinceBackup, heading_of


@dataclass
class Restored:
    taken_at: datetime
    entries: int
    later_bookings: int
    """Bookings and discards that the outgoing topics hold and the backup lacked. They are in the books again."""
    later_records: int
    """The same of suppliers, orders and paid invoices on the input topics."""
    later_erasures: int
    """Erasures since the backup, which were carried out again."""


def restore_books(
    cluster: Cluster, backup: Backup, progress: Callable[[float], None], create: tuple[int, int] | None
) -> Restored:
    """`create` gives the partitions and the replication factor of any topic that is missing."""
    backend, catalog, recorded = backend_of(cluster), Catalog(cluster), recorded_in(cluster)
    mark = RecordedRestore(sha256=backup.trailer.sha256, journal_id=None)
    cluster.refuse_running_service()
    written = _written(cluster, is_resumed=recorded.get(RESTORE) == mark)
    backend.refuse_restore(recorded, _journal_id(cluster))
    if create:
        create_topics(cluster, *create)
    partitions, journal_id = check_topics(cluster).partitions, _journal_id(cluster)
    assert journal_id is not None
    backend.claim(recorded, journal_id)
    _keep_the_service_out(cluster, catalog, mark, recorded)

    writer, since = _Writer(cluster, partitions, written), SinceBackup(cluster, backup, recorded)
    for saved in since.entries(progress):
        writer.write(saved)
    writer.finish()
    # Another erasure key than the restored one would not find the restored tombstones.
    outdated: list[Key[Any]] = [ENTRIES_REACHED, *([ERASURE_KEY] if erasure_key_in(since.recorded) else [])]
    changes: dict[Key[Any], Any] = {family / name: None for family in outdated for name in recorded.under(family)}
    changes |= {Key(name, object): value for name, value in since.recorded.stored.items()}
    catalog.put_all(changes | {LAYOUT: RecordedLayout(partitions=partitions), DATABASE: backend.database_id})
    backend.load(catalog, partitions)
    installation.record(cluster, catalog)
    integrity.clear_incidents(catalog, integrity.open_incidents(catalog.read()))
    catalog.put(RESTORE, RecordedRestore(sha256=backup.trailer.sha256, journal_id=journal_id))
    return Restored(backup.header.taken_at, backup.trailer.entries, since.verdicts, since.records, len(since.erasures))


def _journal_id(cluster: Cluster) -> str | None:
    name = cluster.topics.journal
    return cluster.retry(lambda: cluster.topic_ids([name]))[name] if name in cluster.partition_counts() else None


def _written(cluster: Cluster, *, is_resumed: bool) -> dict[Partition, int]:
    """Returns how many records an earlier run of this restore left in each partition. Raises for any others."""
    counts, names = cluster.partition_counts(), (cluster.topics.journal, cluster.topics.cases)
    partitions = [Partition(name, number) for name in names for number in range(counts.get(name, 0))]
    ends = cluster.retry(lambda: cluster.ends(partitions, open_transactions=True))
    if not is_resumed and (used := sorted({partition.topic for partition, end in ends.items() if end})):
        raise CrossfootError(
            f"there are records in {' and '.join(used)}, and a restore never overwrites books. "
            "Restore under another --topic-prefix, or see docs/books.md"
        )
    return ends


def _keep_the_service_out(cluster: Cluster, catalog: Catalog, mark: RecordedRestore, recorded: Recorded) -> None:
    catalog.put(RESTORE, mark)
    try:
        cluster.refuse_running_service()  # one that joins after this reads the mark first
    except CrossfootError:
        catalog.put(RESTORE, recorded.get(RESTORE))
        raise


class _Writer:
    """Appends entries and their cases, and stops at the first that does not land on its offset."""

    def __init__(self, cluster: Cluster, partitions: int, written: dict[Partition, int]) -> None:
        self._topics, self._partitions, self._written = cluster.topics, partitions, written
        self._counts: Counter[int] = Counter()
        self._books_expire = cluster.books_expire
        # Without gaps, so that what arrived is always a beginning that the next run can build on.
        self._senders = {
            name: Sender(cluster, name, gapless=True) for name in (self._topics.cases, self._topics.journal)
        }

    def write(self, saved: SavedEntry) -> None:
        heading = heading_of(saved)
        number = partition_of(heading.tenant, self._partitions)
        offset = self._counts[number]
        self._counts[number] += 1
        self._append(Partition(self._topics.cases, number), offset, saved.stored_case, heading)
        self._append(Partition(self._topics.journal, number), offset, saved.entry_at(offset), heading)

    def finish(self) -> None:
        for sender in self._senders.values():
            sender.flush()
        self._stop_at_a_failure()

    def _append(self, partition: Partition, offset: int, value: bytes | None, heading: Heading) -> None:
        if offset < self._written.get(partition, 0):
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
