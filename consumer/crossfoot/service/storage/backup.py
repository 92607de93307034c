"""Takes a backup: each journal entry with its case, and the recorded policies.

One tenant's entries are in one partition, so any cut between two entries leaves its books whole.
"""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain, groupby, islice
from pathlib import Path

from msgspec import Raw

from crossfoot.books.backup import Preamble, SavedEntry, SavedValue, write_backup
from crossfoot.books.position import Position, StoredEntry
from crossfoot.books.scope import Scope
from crossfoot.books.sqlite import stored_entries
from crossfoot.books.store import StoreDamaged
from crossfoot.errors import CrossfootError
from crossfoot.kafka.catalog import LAYOUT, Catalog
from crossfoot.kafka.cluster import Cluster, Partition
from crossfoot.kafka.reader import Reader, Record
from crossfoot.kafka.topics import INPUTS
from crossfoot.messages.erasure import Erasure
from crossfoot.messages.verdict import Source
from crossfoot.register.journal import Entry
from crossfoot.service import integrity
from crossfoot.service.storage import installation
from crossfoot.service.storage.cache import caches_in
from crossfoot.service.storage.cases import is_case_of
from crossfoot.service.storage.database import shared_books
from crossfoot.service.storage.journal import JournalBroken, JournalReader, last_entry
from crossfoot.text import jsontext
from crossfoot.version import VERSION

Progress = Callable[[float], None]

_OF_THESE_TOPICS = (
    "layout",
    "names/",
    "topic/",
    "restore",
    "incident/",
    "batch/",
    "tokens/",
    "database",
    "reached/",
)
_REMAINS_IN_AN_ENTRY = 5000


@dataclass
class Saved:
    path: str
    taken_at: datetime
    entries: int = 0
    without_case: int = 0
    """Entries whose case, with its page, has expired or is lost."""
    sha256: str = ""


def back_up(cluster: Cluster, path: Path, progress: Progress, state_dirs: list[Path]) -> Saved:
    """With `state_dirs`, the entries come from the caches in them, for a journal that is lost."""
    taken_at, now = datetime.now(UTC), integrity.Snapshot.take(cluster, Catalog(cluster))
    catalog = Catalog(cluster) if cluster.topics.catalog in now.ids else None
    if cluster.database and not state_dirs:
        return _back_up_database(cluster, path, progress, catalog)
    now.require(integrity.missing_database)
    if state_dirs:
        caches = _fullest_caches(state_dirs, cluster.topics.journal)
        count = layout["partitions"] if (layout := now.recorded.get(LAYOUT)) else max(caches) + 1
        _refuse_partitions_without_cache(cluster, caches, count)
        partitions = {number: _cached(*cache) for number, cache in sorted(caches.items())}
    else:
        count = len(cluster.partitions_of(cluster.topics.journal))
        _refuse_lost_journal(cluster, now, count)
        partitions = {number: _journalled(cluster, number) for number in range(count)}
    saved = Saved(str(path), taken_at)

    def entries() -> Iterator[SavedEntry]:
        existing = cluster.partition_counts()
        for done, (number, found) in enumerate(partitions.items()):
            cases = _cases(cluster, number) if number < existing.get(cluster.topics.cases, 0) else iter(())
            for (stored, share), case in _with_cases(found, cases):
                saved.without_case += case is None
                progress((done + share) / len(partitions))
                yield SavedEntry.of(stored.body, case)

    return _write(cluster, catalog, count, entries(), saved)


def _back_up_database(cluster: Cluster, path: Path, progress: Progress, catalog: Catalog | None) -> Saved:
    """The journal is not needed, and may be lost."""
    saved, existing = Saved(str(path), datetime.now(UTC)), cluster.partition_counts()
    with shared_books(cluster, checks_the_journal=cluster.topics.journal in existing) as books:
        if books.erasure_key is None and any(books.remains()):
            raise CrossfootError("the catalog has lost the key of the erased bookings, so a backup could not find them")
        total = sum(books.entry_counts().values())

        def entries() -> Iterator[SavedEntry]:
            for done, stored in enumerate(books.entries(Scope())):
                entry, body = stored.entry, stored.body
                progress(done / total)
                if entry.erasure and entry.erasure.remains:  # they follow with the others
                    continue
                if entry.erasure:
                    entry.erasure.is_carried_out = True
                    body = entry.to_json()
                case = books.case(stored.partition, entry.case)
                saved.without_case += case is None and entry.kind == "reading" and entry.verdict is not None
                yield SavedEntry.of(body, case)

        count = existing.get(cluster.topics.journal) or max(books.entry_counts(), default=0) + 1
        return _write(cluster, catalog, count, chain(entries(), _remains(books.remains(), saved.taken_at)), saved)


def _remains(rows: Iterator[tuple[str, bytes, int]], now: datetime) -> Iterator[SavedEntry]:
    source = Source(topic="crossfoot backup", partition=0, offset=0)
    for tenant, of_tenant in groupby(rows, lambda row: row[0]):
        while remains := {keyed.hex(): revision for _, keyed, revision in islice(of_tenant, _REMAINS_IN_AN_ENTRY)}:
            erasure = Erasure(erasure_id=min(remains), is_carried_out=True, remains=remains)
            entry = Entry(
                tenant=tenant,
                source=source,
                received_at=now,
                decided_at=now,
                kind="erasure",
                result="applied",
                case=0,
                erasure=erasure,
            )
            yield SavedEntry.of(entry.to_json(), None)


def _write(
    cluster: Cluster, catalog: Catalog | None, partitions: int, entries: Iterator[SavedEntry], saved: Saved
) -> Saved:
    def records() -> Iterator[SavedEntry | SavedValue]:
        yield from entries
        # Last, so that it has every policy that those entries name.
        for key, value in (catalog.read().stored if catalog else {}).items():
            if not key.startswith(_OF_THESE_TOPICS):
                yield SavedValue(key, Raw(jsontext.render(value)))

    inputs = [cluster.topics.of(role) for role in INPUTS]
    header = Preamble(version=VERSION, taken_at=saved.taken_at, partitions=partitions, inputs=inputs)
    trailer = write_backup(Path(saved.path), header, records())
    saved.entries, saved.sha256 = trailer.entries, trailer.sha256
    return saved


Read = tuple[StoredEntry, float]
"""An entry, and the share of its partition that has been read."""


def _with_cases(entries: Iterable[Read], cases: Iterator[Record]) -> Iterator[tuple[Read, bytes | None]]:
    """Cases are decided in their order, so they pair up even in a copy that gave them other offsets."""
    case: Record | None = None
    in_place = False
    for read in entries:
        entry = read[0].entry
        case = case or next(cases, None)
        # A placeholder, or a case that got no entry, must not hold up the rest.
        while case and case.offset < entry.case and (in_place or case.value is None):
            if case.value and is_case_of(entry, case.value):
                break
            case = next(cases, None)
        if case and case.value and is_case_of(entry, case.value):
            yield read, case.value
            in_place, case = case.offset == entry.case, None
        else:
            yield read, None


def _cases(cluster: Cluster, number: int) -> Iterator[Record]:
    with Reader(cluster, {Partition(cluster.topics.cases, number): None}) as reader:
        yield from reader


def _journalled(cluster: Cluster, number: int) -> Iterator[Read]:
    with JournalReader(cluster, {number: None}) as reader:
        for stored in reader:
            yield stored, reader.share_read


def _refuse_lost_journal(cluster: Cluster, now: integrity.Snapshot, partitions: int) -> None:
    """A copy of the journal is worth a backup. An empty one in its place would restore as a fresh start."""
    fault = (
        None if integrity.copied_catalog(now.require(integrity.unfinished_restore)) else integrity.replaced_books(now)
    )
    if isinstance(fault, JournalBroken) and not any(last_entry(cluster, number) for number in range(partitions)):
        raise fault


def _fullest_caches(state_dirs: list[Path], journal: str) -> dict[int, tuple[Path, Position]]:
    found: dict[Path, Position] = {}
    for folder in state_dirs:
        found |= caches_in(folder / journal, "*/*.sqlite") | caches_in(folder / journal, "*/rebuilding-*/*.sqlite")
    if not found:
        raise CrossfootError(f"no cache of {journal} is in {', '.join(map(str, state_dirs))}; check --topic-prefix")
    ranked = sorted(found.items(), key=lambda cache: cache[1].sequence)
    return {position.partition: (path, position) for path, position in ranked}


def _refuse_partitions_without_cache(cluster: Cluster, caches: dict[int, tuple[Path, Position]], count: int) -> None:
    if cluster.topics.cases not in cluster.partition_counts():
        return
    others = [Partition(cluster.topics.cases, number) for number in range(count) if number not in caches]
    for partition in installation.partitions_read_by("register", others, cluster):
        raise CrossfootError(f"no cache of partition {partition.number} was found: give every replica's state folder")


def _cached(path: Path, last: Position) -> Iterator[Read]:
    if not last.sequence:
        raise CrossfootError(f"{path} was written by version 1.0, which kept no entries in it")
    sequence = 0
    try:
        for sequence, body in enumerate(stored_entries(path, last.partition), 1):
            yield StoredEntry(last.partition, sequence, Entry.from_json(body), body), min(sequence / last.sequence, 1)
    except (sqlite3.DatabaseError, StoreDamaged, ValueError):
        sequence = 0
    if sequence < last.sequence:
        raise CrossfootError(f"{path} is damaged")
