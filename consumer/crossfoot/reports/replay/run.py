"""Runs one replay, from its source to its report."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial

from crossfoot.books.scratch import spool
from crossfoot.messages.replay import ReplayRequest
from crossfoot.policy import Policy
from crossfoot.process.workers import Workers
from crossfoot.reports.history import Progress
from crossfoot.reports.policies import differences
from crossfoot.reports.replay.applying import Applier, request_for
from crossfoot.reports.replay.foresight import foreseen
from crossfoot.reports.replay.rejudge import Judged, rejudge_under
from crossfoot.reports.replay.report import EarlierPolicy, Example, Report, SweepPoint
from crossfoot.reports.replay.sources import History, Recorded, Source
from crossfoot.reports.replay.sweep import Sweep
from crossfoot.reports.replay.totals import Totals


class Replay(ExitStack):
    """Holds temporary files until it is closed."""

    def __init__(self, source: Source, policy: Policy, sweep: Sweep | None) -> None:
        super().__init__()
        self._source, self._policy = source, policy
        self._policies = [policy, *(sweep.policies.values() if sweep else ())]
        scope = source.scope
        self.report = Report(
            policy=policy.digest,
            source=source.name,
            since=scope.since,
            until=scope.until,
            tenants=list(scope.tenants),
            suppliers=list(scope.suppliers),
        )
        if sweep:
            points = sweep.policies.items()
            self.report.sweep = [SweepPoint(policy=each.digest, key=sweep.key, value=value) for value, each in points]
        self.changes = self.enter_context(spool(Example))
        self._requests, self._to_book = (self.enter_context(spool(ReplayRequest)) for _ in range(2))
        self._totals = Totals(self.report, self.changes, self.enter_context(spool(Example)))

    def judge(self, progress: Progress, workers: int | None) -> None:
        """Fills in `report` and `changes`. This writes nothing to Kafka."""
        earlier: Counter[str] = Counter()
        report, read_otherwise = self.report, 0
        for recorded, results in self._judged(progress, workers):
            old, (outcome, new) = recorded.before.verdict, results[0]
            earlier[old.policy] += 1
            read_otherwise += outcome != "undetermined" and new.document != old.document
            self._totals.add(recorded, results)
            self._plan(recorded, results[0])
        self._totals.finish()
        self._foresee(progress)
        report.earlier_policies = [self._earlier(digest, count) for digest, count in earlier.most_common()]
        report.left_out = {str(reason): count for reason, count in self._source.left_out.items()}
        report.notes = [*self._source.notes, *self._notes(read_otherwise)]

    def apply(self, applied_by: str, timeout_seconds: float, progress: Progress) -> None:
        assert isinstance(self._source, History)
        self.report.dry_run = False
        applier = Applier(self._source.cluster, self._policy, self.report.requests)
        signed = (request.model_copy(update={"applied_by": applied_by}) for request in self._requests)
        applier.run(signed, timeout_seconds, progress)

    def _judged(self, progress: Progress, workers: int | None) -> Iterator[tuple[Recorded, list[Judged]]]:
        """Each reading, with what each policy makes of it."""
        source, policies = self._source, self._policies
        if isinstance(source, History):
            with Workers(partial(rejudge_under, policies), workers) as pool:
                for recorded, results in pool.map((each, each.reading) for each in source.readings(progress)):
                    yield recorded, results or [recorded.before] * len(policies)
            return
        with Workers(partial(rejudge_under, [source.baseline, *policies]), workers) as pool:
            for reading, (before, *results) in pool.map((each, each) for each in source.readings(progress)):
                if source.scope.has_supplier_of(before.verdict.document):
                    yield Recorded(reading, before), results

    def _plan(self, recorded: Recorded, after: Judged) -> None:
        source, counts = self._source, self.report.requests
        if isinstance(source, History) and (request := request_for(recorded, after, source.books, self._policy)):
            (self._to_book if request.action == "book" else self._requests).add(request)
            counts.to_audit += request.action == "audit"

    def _foresee(self, progress: Progress) -> None:
        source, counts = self._source, self.report.requests
        for entry in foreseen(self._to_book, source, self._policy, progress) if isinstance(source, History) else ():
            if entry.verdict and entry.replay:
                self._requests.add(entry.replay)
                counts.to_book += entry.verdict.status == "accept"
                counts.to_review += entry.verdict.status == "review"
                counts.to_sample += entry.audit
            else:
                counts.ruled_out += 1

    def _earlier(self, digest: str, readings: int) -> EarlierPolicy:
        policy = self._source.policy_named(digest)
        return EarlierPolicy(policy=digest, readings=readings, differences=policy and differences(policy, self._policy))

    def _notes(self, read_otherwise: int) -> Iterator[str]:
        left_out, scope = self._source.left_out, self._source.scope
        if not self.report.replayed and (scope.tenants or scope.suppliers or scope.since or scope.until):
            yield "No reading matches the tenants, suppliers and times that were given."
        if not isinstance(self._source, History):
            yield "These events have no history: nothing is known of duplicates, suppliers or reviewers' decisions."
        elif read_otherwise:
            yield (
                f"Readings to which this policy gives other values: {read_otherwise:,}. "
                "Their duplicates and supplier history were looked up for the old values, or not at all if rejected."
            )
        if left_out["unreadable"]:
            yield f"Records left out because they are not events, whatever the policy: {left_out['unreadable']:,}."
        if left_out["undated"]:
            yield f"Events left out because they have no extracted_at to place them by: {left_out['undated']:,}."
        if self.report.undetermined:
            yield (
                f"Readings that need a model answer that was never recorded: {self.report.undetermined:,}. "
                "They are undetermined, and left out of the rates on both sides."
            )
