"""Takes a backup: each journal entry with its case, and the recorded policies.

One tenant's entries are in one partition, so any cut between two entries leaves its books whole.
"""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Raw

from crossfoot.books.backup import Preamble, SavedEntry, SavedValue, write_backup
from crossfoot.books.position import Outline, Position
from crossfoot.books.sqlite import caches_in, stored_entries
from crossfoot.books.store import StoreDamaged
from crossfoot.errors import CrossfootError
from crossfoot.kafka.catalog import LAYOUT, Catalog
from crossfoot.kafka.cluster import Cluster, Partition
from crossfoot.kafka.reader import Reader, Record
from crossfoot.kafka.topics import INPUTS
from crossfoot.register.journal import Entry
from crossfoot.service import integrity
from crossfoot.service.storage import installation
from crossfoot.service.storage.cases import is_case_of
from crossfoot.service.storage.journal import JournalBroken, JournalReader, last_entry
from crossfoot.text import jsontext
from crossfoot.version import VERSION

Progress = Callable[[float], None]

_OF_THESE_TOPICS = {"layout", "names", "topic", "restore", "incident", "batch", "tokens", "database", "reached"}
"""The families of the catalog's keys that mean nothing on other topics."""


@dataclass
class Saved:
    path: str
    taken_at: datetime
    entries: int = 0
    without_case: int = 0
    """Entries whose case, with its page, has expired or is lost."""
    sha256: str = ""


def save(cluster: Cluster, partitions: int, entries: Iterable[tuple[SavedEntry, bool]], saved: Saved) -> Saved:
    """Writes the file. Each entry comes with whether it has lost its page."""

    def records() -> Iterator[SavedEntry | SavedValue]:
        for entry, is_without_case in entries:
            saved.without_case += is_without_case
            yield entry
        # Last, so that it has every policy that those entries name.
        for key, value in Catalog(cluster).read_if_any().stored.items():
            if key.partition("/")[0] not in _OF_THESE_TOPICS:
                yield SavedValue(key, Raw(jsontext.render(value)))

    inputs, catalog = [cluster.topics.of(role) for role in INPUTS], cluster.topics.catalog
    header = Preamble(version=VERSION, taken_at=saved.taken_at, partitions=partitions, inputs=inputs, catalog=catalog)
    trailer = write_backup(Path(saved.path), header, records())
    saved.entries, saved.sha256 = trailer.entries, trailer.sha256
    return saved


def back_up_journal(cluster: Cluster, path: Path, progress: Progress) -> Saved:
    saved = Saved(str(path), datetime.now(UTC))
    now = integrity.Snapshot.take(cluster, Catalog(cluster)).require(integrity.missing_database)
    count = len(cluster.partitions_of(cluster.topics.journal))
    now.require(integrity.unfinished_restore)
    fault = None if integrity.copied_catalog(now) else integrity.replaced_books(now)
    if isinstance(fault, JournalBroken) and not any(last_entry(cluster, number) for number in range(count)):
        raise fault  # the backup of an empty journal that has replaced ours would restore as a fresh start
    partitions = {number: _journalled(cluster, number) for number in range(count)}
    return save(cluster, count, _to_save(cluster, partitions, progress), saved)


def back_up_state(cluster: Cluster, path: Path, progress: Progress, state_dirs: list[Path]) -> Saved:
    """Takes the entries from the caches in the state folders, for a journal that is lost."""
    saved = Saved(str(path), datetime.now(UTC))
    now = integrity.Snapshot.take(cluster, Catalog(cluster)).require(integrity.missing_database)
    caches = _fullest_caches(state_dirs, cluster.topics.journal)
    count = layout["partitions"] if (layout := now.recorded.get(LAYOUT)) else max(caches) + 1
    others = [each for each in cluster.partitions_if_any(cluster.topics.cases)[:count] if each.number not in caches]
    for partition in installation.partitions_read_by("register", others, cluster):
        raise CrossfootError(f"no cache of partition {partition.number} was found: give every replica's state folder")
    partitions = {number: _cached(*cache) for number, cache in sorted(caches.items())}
    return save(cluster, count, _to_save(cluster, partitions, progress), saved)


def _to_save(
    cluster: Cluster, partitions: dict[int, Iterator["Read"]], progress: Progress
) -> Iterator[tuple[SavedEntry, bool]]:
    with_cases = len(cluster.partitions_if_any(cluster.topics.cases))
    for done, (number, found) in enumerate(partitions.items()):
        for (body, _, share), case in _with_cases(found, _cases(cluster, number) if number < with_cases else iter(())):
            progress((done + share) / len(partitions))
            yield SavedEntry.of(body, case), case is None


Read = tuple[bytes, Entry | Outline, float]
"""An entry as it is stored and as it is read, and the share of its partition that has been read."""


def _with_cases(entries: Iterable[Read], cases: Iterator[Record]) -> Iterator[tuple[Read, bytes | None]]:
    """Pairs each entry with its case. Both are in one order, even in a copy that gave them other offsets."""
    case: Record | None = None
    in_place = False
    for read in entries:
        entry = read[1]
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
        for record, outline in reader.outlines():
            yield record.value or b"", outline, reader.share_read


def _fullest_caches(state_dirs: list[Path], journal: str) -> dict[int, tuple[Path, Position]]:
    found: dict[Path, Position] = {}
    for folder in state_dirs:
        found |= caches_in(folder / journal, "*/")
    if not found:
        raise CrossfootError(f"no cache of {journal} is in {', '.join(map(str, state_dirs))}; check --topic-prefix")
    ranked = sorted(found.items(), key=lambda cache: cache[1].sequence)
    return {position.partition: (path, position) for path, position in ranked}


def _cached(path: Path, last: Position) -> Iterator[Read]:
    if not last.sequence:
        raise CrossfootError(f"{path} was written by version 1.0, which kept no entries in it")
    sequence = 0
    try:
        for sequence, body in enumerate(stored_entries(path, last.partition), 1):
            yield body, Entry.from_json(body), min(sequence / last.sequence, 1)
    except (sqlite3.DatabaseError, StoreDamaged, ValueError):
        sequence = 0
    if sequence < last.sequence:
        raise CrossfootError(f"{path} is damaged")
