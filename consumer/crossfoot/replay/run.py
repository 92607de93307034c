"""One replay, from its source to its report."""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from crossfoot.inquiry.hindsight import Hindsight
from crossfoot.inquiry.past import Progress
from crossfoot.inquiry.policies import differences
from crossfoot.policy import Policy
from crossfoot.replay.applying import Application, requests_for
from crossfoot.replay.rejudge import Judged, Reading, rejudge
from crossfoot.replay.report import EarlierPolicy, Example, Report, SweepPoint
from crossfoot.replay.sources import Journal, Source
from crossfoot.replay.summing import example_of, sum_up
from crossfoot.replay.sweep import Sweep
from crossfoot.replay.worksheet import Worksheet, row_of

_BATCH = 32
"""Reading, judging and storing take turns by the batch, which keeps each one's code in the processor's cache."""


class Replay:
    def __init__(self, source: Source, policy: Policy, sweep: Sweep | None, database: sqlite3.Connection) -> None:
        self._source, self._policy = source, policy
        self._on_trial = [policy, *(sweep.policies.values() if sweep else ())]
        self._worksheet, self._hindsight = Worksheet(database), Hindsight(database)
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

    def judge(self, progress: Progress) -> None:
        """Fill in the report. This writes nothing to Kafka."""
        earlier: Counter[str] = Counter()
        read_otherwise = 0
        readings = self._source.readings(self._hindsight, progress)
        while batch := list(islice(readings, _BATCH)):
            earlier.update(before.verdict.policy for _, before in batch)
            trials = [self._tried(reading, before) for reading, before in batch]
            for (reading, before), tried in zip(batch, trials, strict=True):
                row = row_of(reading, before, tried)
                self._worksheet.add(row)
                read_otherwise += row.trials[0].values is not None and row.after != "undetermined"
        report = self.report
        sum_up(report, self._worksheet, self._hindsight)
        report.earlier_policies = [self._earlier(digest, count) for digest, count in earlier.most_common()]
        report.left_out = {str(reason): count for reason, count in self._source.left_out.items()}
        report.notes = [*self._source.gaps, *self._notes(read_otherwise)]
        actions = Counter(each.action for each in requests_for(self._worksheet.rows(), self._hindsight, self._policy))
        report.requests.to_book, report.requests.to_audit = actions["book"], actions["audit"]

    def apply(self, patience_seconds: float, progress: Progress) -> None:
        assert isinstance(self._source, Journal)
        self.report.dry_run = False
        requests = requests_for(self._worksheet.rows(), self._hindsight, self._policy)
        Application(self._source.cluster, self._policy, self.report.requests).run(requests, patience_seconds, progress)

    def changes(self) -> Iterator[Example]:
        return (example_of(row, self._hindsight) for row in self._worksheet.changes())

    def _tried(self, reading: Reading, before: Judged) -> list[Judged]:
        distinct = {policy.digest: policy for policy in self._on_trial}
        after = {digest: rejudge(reading, policy) if reading.event else before for digest, policy in distinct.items()}
        return [after[policy.digest] for policy in self._on_trial]

    def _earlier(self, digest: str, readings: int) -> EarlierPolicy:
        policy = self._source.policy_named(digest)
        return EarlierPolicy(policy=digest, readings=readings, differences=policy and differences(policy, self._policy))

    def _notes(self, read_otherwise: int) -> Iterator[str]:
        left_out = self._source.left_out
        if not isinstance(self._source, Journal):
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
