"""Writes a backup to empty topics. It publishes nothing, and a run that was cut short can be repeated.

Each partition is written by one producer outside transactions, so the nth entry and its case both get offset n.
"""

import time
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from crossfoot.books.backup import Backup, SavedEntry
from crossfoot.books.position import outline_of
from crossfoot.errors import CrossfootError
from crossfoot.kafka.catalog import DATABASE, LAYOUT, RESTORE, Catalog, Key, Recorded, RecordedLayout, RecordedRestore
from crossfoot.kafka.cluster import Cluster, Partition
from crossfoot.kafka.layout import check_topics, create_topics, partition_of
from crossfoot.kafka.sender import Sender
from crossfoot.service import integrity
from crossfoot.service.notes import ENTRIES_REACHED, ERASURE_KEY, erasure_key_in
from crossfoot.service.storage import backend_of, installation
from crossfoot.service.storage.since_backup import SinceBackup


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
    backend, catalog = backend_of(cluster), Catalog(cluster)
    recorded, journal = catalog.read_if_any(), cluster.topics.journal
    mark = RecordedRestore(sha256=backup.trailer.sha256, journal_id=None)
    integrity.refuse_running_service(cluster)
    written = _written(cluster, is_resumed=recorded.get(RESTORE) == mark)
    backend.refuse_restore(recorded, cluster.topic_id(journal) if cluster.partitions_if_any(journal) else None)
    if create:
        create_topics(cluster, *create)
    partitions, journal_id = check_topics(cluster).partitions, cluster.topic_id(journal)
    backend.claim(recorded, journal_id)
    _keep_the_service_out(cluster, catalog, mark, recorded)

    since = SinceBackup(cluster, backup, recorded)
    _write(cluster, since.entries(progress), partitions, written)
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


def _written(cluster: Cluster, *, is_resumed: bool) -> dict[Partition, int]:
    """Returns how many records an earlier run of this restore left in each partition. Raises for any others."""
    partitions = cluster.partitions_if_any(cluster.topics.journal) + cluster.partitions_if_any(cluster.topics.cases)
    ends = cluster.ends(partitions, open_transactions=True)
    if not is_resumed and (used := sorted({partition.topic for partition, end in ends.items() if end})):
        raise CrossfootError(
            f"there are records in {' and '.join(used)}, and a restore never overwrites books. "
            "Restore under another --topic-prefix, or see docs/books.md"
        )
    return ends


def _keep_the_service_out(cluster: Cluster, catalog: Catalog, mark: RecordedRestore, recorded: Recorded) -> None:
    catalog.put(RESTORE, mark)
    try:
        integrity.refuse_running_service(cluster)  # one that joins after this reads the mark first
    except CrossfootError:
        catalog.put(RESTORE, recorded.get(RESTORE))
        raise


def _write(cluster: Cluster, entries: Iterable[SavedEntry], partitions: int, written: dict[Partition, int]) -> None:
    """Appends entries and their cases, and stops at the first that does not land on its offset."""
    topics, counts = cluster.topics, Counter[int]()
    # Without gaps, so that what arrived is always a beginning that the next run can build on.
    with Sender(cluster, topics.cases, gapless=True) as cases, Sender(cluster, topics.journal, gapless=True) as journal:
        for saved in entries:
            outline = outline_of(saved.entry)
            number = partition_of(outline.tenant, partitions)
            offset = counts[number]
            counts[number] += 1
            # Replay finds a period by the journal's timestamps, and retention goes by those of the cases.
            # Where both expire, old ones would be gone before the database has them.
            timestamp = int((time.time() if cluster.books_expire else outline.decided_at.timestamp()) * 1000)
            for sender, value in ((cases, saved.stored_case), (journal, saved.entry_at(offset))):
                if offset >= written.get(partition := Partition(sender.topic, number), 0):
                    sender.send(outline.tenant, value, f"a record for {partition}", number, timestamp, offset)
                    _stop_at(cases.failures + journal.failures)
    _stop_at(cases.failures + journal.failures)


def _stop_at(failures: list[str]) -> None:
    if failures:
        raise CrossfootError(
            f"{failures[0]}. Running the restore again goes on from here; if another process wrote, "
            "delete the journal and the cases first"
        )
