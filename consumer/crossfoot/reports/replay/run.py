"""Runs one replay, from its source to its report."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack

from crossfoot.books.sqlite import spool
from crossfoot.books.store import ReadModel
from crossfoot.messages.decision import ReplayRequest
from crossfoot.policy import Policy
from crossfoot.reports.history import Progress
from crossfoot.reports.policies import describe_change, differences, policy_in_force
from crossfoot.reports.replay.applying import Applier, request_for
from crossfoot.reports.replay.foresight import foreseen
from crossfoot.reports.replay.rejudge import Judged
from crossfoot.reports.replay.report import EarlierPolicy, Example, PlannedAudit, Report, SweepPoint
from crossfoot.reports.replay.sources import History, Recorded, Source
from crossfoot.reports.replay.sweep import Sweep
from crossfoot.reports.replay.totals import Totals

_MAX_AUDITS_NAMED = 50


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
        for recorded, results in self._source.results(self._policies, progress, workers):
            old, new = recorded.verdict, results[0]
            earlier[old.policy] += 1
            read_otherwise += new.outcome != "undetermined" and new.document != old.document
            self._totals.add(recorded, results)
            self._plan(recorded, results[0])
        self._totals.finish()
        self._foresee(progress)
        report.reused = self._source.reused
        report.earlier_policies = [self._earlier(digest, count) for digest, count in earlier.most_common()]
        report.left_out = {str(reason): count for reason, count in self._source.left_out.items()}
        report.notes = [*self._source.notes, *self._notes(read_otherwise), *self._bookings_of_other_policies()]

    def apply(self, applied_by: str, timeout_seconds: float, progress: Progress) -> None:
        assert isinstance(self._source, History)
        self.report.dry_run = False
        applier = Applier(self._source.cluster, self._policy, self.report.requests)
        signed = (request.model_copy(update={"applied_by": applied_by}) for request in self._requests)
        applier.run(signed, timeout_seconds, progress)

    def _plan(self, recorded: Recorded, after: Judged) -> None:
        source = self._source
        if isinstance(source, History) and (request := request_for(recorded, after, source.books, self._policy)):
            (self._to_book if request.action == "book" else self._requests).add(request)
            if request.action == "audit":
                self._name_audit(request, source.books)

    def _name_audit(self, request: ReplayRequest, books: ReadModel) -> None:
        counts, key = self.report.requests, (request.tenant, request.document_id)
        booked, document = books.verdict_entry(*key, request.replaces), books.document(*key)
        policy = booked.verdict.policy if booked and booked.verdict else "unknown"
        counts.to_audit += 1
        counts.behind_a_review += bool(document and document.open)
        counts.booked_under[policy] = counts.booked_under.get(policy, 0) + 1
        if len(counts.audits) < _MAX_AUDITS_NAMED:
            findings = request.findings
            counts.audits.append(PlannedAudit(tenant=key[0], document_id=key[1], policy=policy, findings=findings))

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

    def _bookings_of_other_policies(self) -> Iterator[str]:
        """Such a booking may be audited for what the policy in force lacks, and not for the change that is tried."""
        source, booked_under = self._source, self.report.requests.booked_under
        if not isinstance(source, History) or not booked_under:
            return
        live = policy_in_force(source.cluster)
        for digest, count in booked_under.items():
            if digest != live.digest:
                other = source.policy_named(digest)
                changes = "; ".join(map(describe_change, differences(other, live))) if other else "in unknown ways"
                yield (
                    f"Bookings to audit that were made under policy {digest}, which is not in force: {count:,}. "
                    f"The one in force differs ({changes}), and they may fail for that alone. If they should stand, "
                    "give the service those settings, or add them to this replay."
                )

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
