"""The books as a source of readings. This process fetches them, and workers parse and judge them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from itertools import groupby, islice

from crossfoot.books.feedback import Reading
from crossfoot.books.rows import decompressed
from crossfoot.books.scope import Scope, show_moment
from crossfoot.books.store import ReadModel
from crossfoot.kafka.catalog import POLICIES, Catalog
from crossfoot.kafka.cluster import Cluster
from crossfoot.policy import Policy
from crossfoot.process.workers import Workers
from crossfoot.reports.replay.rejudge import Judged, Replayed, compared, rejudge_stored
from crossfoot.reports.replay.reuse import PolicyChange
from crossfoot.reports.replay.sources import ReadingSource
from crossfoot.service.storage.backend import Progress
from crossfoot.service.storage.cases import CaseScanner, is_case_of

_READINGS_IN_A_TASK = 50
_Task = list[tuple[Reading, bytes | None]]


@dataclass
class RecordedReadings(ReadingSource):
    cluster: Cluster
    books: ReadModel
    full: bool
    """Every page is read, and no stored result is reused."""

    def policy_named(self, digest: str) -> Policy | None:
        return self._recorded.get(digest)

    @cached_property
    def _recorded(self) -> dict[str, Policy]:
        catalog = Catalog(self.cluster)
        found = {digest: catalog.policy(digest) for digest in catalog.read().under(POLICIES)}
        return {digest: policy for digest, policy in found.items() if policy} | {Policy().digest: Policy()}

    def _results(self, policies: Sequence[Policy], progress: Progress, workers: int | None) -> Iterator[Replayed]:
        work = _Rejudging(policies, self.scope, {} if self.full else self._recorded, self.books.keeps_cases)
        last_expired, read_otherwise = None, 0
        with Workers(work, workers, seconds_here=1) as pool:
            for result in (each for _, results in pool.map(self._tasks(progress)) for each in results):
                if isinstance(result, Replayed):
                    read_otherwise += result.is_read_otherwise
                    yield result
                elif result:
                    self._left_out["expired"] += 1
                    last_expired = max(result, last_expired or result)
        if last_expired:
            self._notes.append(
                f"Retention has removed part of the range from {self.cluster.database or self.cluster.topics.cases}, "
                f"up to {show_moment(last_expired)}. Readings left out for that: {self._left_out['expired']:,}."
            )
        if read_otherwise:
            self._notes.append(
                f"Readings to which this policy gives other values: {read_otherwise:,}. "
                "Their duplicates and supplier history were looked up for the old values, or not at all if rejected."
            )

    def _tasks(self, progress: Progress) -> Iterator[tuple[None, _Task]]:
        """Yields the readings with their cases, a few at a time. All parsing is left to the workers."""
        books, count, done = self.books, self.books.count_readings(self.scope), 0
        with CaseScanner(self.cluster) as topic:
            for partition, readings in groupby(books.readings(self.scope), lambda each: each.partition):
                while some := list(islice(readings, _READINGS_IN_A_TASK)):
                    offsets = [each.case for each in some]
                    if books.keeps_cases:
                        cases = books.compressed_cases(partition, offsets)
                    else:
                        cases = {at: one.value or b"" for at in offsets if (one := topic.record_at(partition, at))}
                    yield None, [(each, cases.get(each.case)) for each in some]
                    for _ in some:
                        progress((done := done + 1) / count)


@dataclass
class _Rejudging:
    """A worker's part of replaying history."""

    policies: Sequence[Policy]
    scope: Scope
    earlier: dict[str, Policy]
    """By digest, the policies whose results may be reused."""
    cases_are_from_books: bool
    changes: dict[tuple[str, str | None], list[PolicyChange]] = field(default_factory=dict)

    def __call__(self, task: _Task) -> list[Replayed | datetime | None]:
        return [self._replayed(reading, case) for reading, case in task]

    def _replayed(self, reading: Reading, case: bytes | None) -> Replayed | datetime | None:
        """Returns None for another supplier's reading, and its time for one whose case has expired.

        That one is left out even if its result is known, or only the unchanged would count.
        """
        entry, feedback = reading.parsed()
        if not (verdict := entry.verdict) or not self.scope.has_supplier_of(verdict.document):
            return None
        if not case or not (self.cases_are_from_books or is_case_of(entry, case)):
            return entry.received_at
        changes = self._changes_from(verdict.policy, entry.tenant)
        known = {at: result for at, change in enumerate(changes) if (result := change.result_of(entry))}
        if wanted := {at: policy for at, policy in enumerate(self.policies) if at not in known}:
            case = decompressed(case) if self.cases_are_from_books else case
            known.update(zip(wanted, rejudge_stored(entry, case, wanted.values()), strict=True))
        results = [Judged.of(verdict), *(known[at] for at in sorted(known))]
        return compared(verdict, results, entry.received_at, feedback)._replace(is_reused=not wanted, case=entry.case)

    def _changes_from(self, digest: str, tenant: str) -> list[PolicyChange]:
        """Tenants that no policy lists all share one change."""
        if (old := self.earlier.get(digest)) is None:
            return []
        key = digest, tenant if any(tenant in each.tenants for each in (old, *self.policies)) else None
        if key not in self.changes:
            self.changes[key] = [PolicyChange(old, new, tenant) for new in self.policies]
        return self.changes[key]
