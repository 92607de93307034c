"""Reads the journal and the cases side by side, as they stood when the question was asked."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

from crossfoot.inquiry.scope import Scope, show_moment
from crossfoot.register.cases import ReadingCase
from crossfoot.register.journal import Entry
from crossfoot.stream.cluster import Cluster, Partition
from crossfoot.stream.layout import partition_of
from crossfoot.stream.reader import Reader, Record
from crossfoot.stream.stored import case_of, entry_of

Progress = Callable[[float | None], None]
"""Hears of each record, with the share of the work that is done if that is known."""

# The range is by the producer's clock and the journal's timestamps are by ours, which may be behind it.
_CLOCK_SKEW = timedelta(days=1)
_EPOCH = datetime.fromtimestamp(0, UTC)


class Stretch:
    """The records of some partitions from a time up to now. It reads the same ones each time."""

    def __init__(self, cluster: Cluster, partitions: list[Partition], since: datetime | None) -> None:
        self._cluster = cluster
        self._ends = cluster.patiently(lambda: cluster.ends(partitions))
        beginnings = cluster.patiently(lambda: cluster.beginnings(partitions))
        self._starts = cluster.patiently(lambda: self._offsets_at(since)) if since and since > _EPOCH else beginnings
        self._cut_short = [each for each in partitions if self._starts[each] <= beginnings[each] > 0]
        self._first_times: dict[Partition, datetime] = {}

    def read(self, progress: Progress) -> Iterator[Record]:
        """One partition after another."""
        lengths = {each: end - self._starts[each] for each, end in self._ends.items() if end > self._starts[each]}
        done, whole = 0, sum(lengths.values())
        for partition, length in lengths.items():
            start = self._starts[partition]
            with Reader(self._cluster, {partition: start}, {partition: self._ends[partition]}) as reader:
                for record in reader:
                    if partition not in self._first_times:
                        self._first_times[partition] = record.time
                    progress((done + record.offset - start) / whole)
                    yield record
            done += length

    def gaps(self) -> Iterator[str]:
        """Once it has been read: where retention may have removed the start of the stretch, in words."""
        for partition in self._cut_short:
            first = self._first_times.get(partition)
            lost = f"what came before {show_moment(first)}" if first else "everything"
            yield f"Retention has removed {lost} from partition {partition.number} of {partition.topic}."

    def _offsets_at(self, moment: datetime) -> dict[Partition, int]:
        found = self._cluster.offsets_at(list(self._ends), moment)
        return {each: self._ends[each] if offset is None else offset for each, offset in found.items()}


class Past(ExitStack):
    """The journal of the scope's tenants. It is read to its end, since people decide long after a reading."""

    def __init__(self, cluster: Cluster, scope: Scope) -> None:
        super().__init__()
        self._cluster, self._scope = cluster, scope
        partitions = journal_partitions(cluster, scope.tenants)
        self.journal = Stretch(cluster, partitions, scope.since and max(scope.since, _EPOCH) - _CLOCK_SKEW)
        self._partition = 0
        self._cases: Iterator[Record] | None = None
        self._case: Record | None = None

    def entries(self, progress: Progress) -> Iterator[Entry]:
        self._leave_cases()
        for record in self.journal.read(progress):
            if record.partition.number != self._partition:
                self._leave_cases()
                self._partition = record.partition.number
            entry = entry_of(record)
            if self._scope.has_tenant(entry.tenant):
                yield entry

    def is_reading_in_scope(self, entry: Entry) -> bool:
        """Whether the entry is of a reading that got a verdict, and that was asked about."""
        if entry.kind != "reading" or not entry.verdict:
            return False
        return self._scope.has_time(entry.received_at) and self._scope.has_supplier_of(entry.verdict.document)

    def reading_of(self, entry: Entry) -> ReadingCase | None:
        """The case of the entry in hand, or None if retention has removed it."""
        if self._cases is None:
            partition = Partition(self._cluster.topics.cases, self._partition)
            self._cases = iter(self.enter_context(Reader(self._cluster, {partition: entry.case})))
        if self._case is None or self._case.offset < entry.case:
            self._case = next((record for record in self._cases if record.offset >= entry.case), None)
        case = case_of(self._case) if self._case and self._case.offset == entry.case else None
        return case if isinstance(case, ReadingCase) else None

    def _leave_cases(self) -> None:
        self.close()
        self._cases = self._case = None


def journal_partitions(cluster: Cluster, tenants: Iterable[str]) -> list[Partition]:
    """Of these tenants, or without any, all."""
    partitions = cluster.partitions_of(cluster.topics.journal)
    return sorted({partitions[partition_of(tenant, len(partitions))] for tenant in tenants}) or partitions
