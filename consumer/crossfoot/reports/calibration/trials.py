"""Judges each labelled event, attributes each finding to the error that caused it, and adds the trials up."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import fsum
from operator import attrgetter

from crossfoot.api import Examined, examine, first_pass
from crossfoot.checks import Pages
from crossfoot.checks.catalog import all_checks
from crossfoot.judge import judge_fields
from crossfoot.messages.answer import Answer, Task, TokenCounts
from crossfoot.messages.finding import Finding
from crossfoot.messages.verdict import Result, Verdict
from crossfoot.policy import Policy
from crossfoot.process.workers import Workers
from crossfoot.reports.calibration.labels import LabelledEvent, differing_fields
from crossfoot.reports.calibration.report import (
    CalibrationReport,
    CheckRow,
    ErrorClass,
    Pattern,
    SecondPassResults,
    Share,
    TaskUsage,
    share,
)

_identity = attrgetter("check", "field", "found", "expected")
_page_key = attrgetter("event.tenant", "event.document_type", "event.source_text")


@dataclass(frozen=True)
class Trial:
    """The result of judging one labelled event."""

    event_id: str
    error_class: str | None
    weight: float
    checks: dict[str, Result]
    findings: list[Finding]
    """For a wrong event, without the findings that its true extraction gets too."""
    stopped: bool
    """It was not accepted as it was extracted."""
    failed_first: frozenset[str]
    """The checks that stopped it before any model was asked."""
    currency: str | None
    revised: bool
    """The second pass changed it and accepted it."""
    revised_to_truth: bool
    answers: Sequence[Answer]

    @property
    def caught(self) -> bool:
        """Whether the error was kept out of the books. A revision counts only if it matches the label."""
        return self.revised_to_truth if self.revised else self.stopped

    @property
    def stopped_by_first_pass(self) -> bool:
        return bool(self.failed_first)

    @property
    def stopped_by(self) -> set[str]:
        return {finding.check for finding in self.findings if not finding.shadow}


Trials = Sequence[Trial]


def run_trials(examples: Sequence[LabelledEvent], policy: Policy, workers: int | None = 1) -> Iterator[Trial]:
    truths = {_page_key(each): each.truth for each in examples if each.error_class is None and each.event.source_text}
    whole = [replace(each, truth=each.truth or truths.get(_page_key(each))) for each in examples]
    if policy.models:
        for example, examined in zip(whole, examine((each.item for each in whole), policy), strict=True):
            yield _trial(example, examined, policy, [])
    else:
        with Workers(partial(_without_a_model, policy), workers) as pool:
            yield from (trial for _, trial in pool.map(enumerate(whole)))


def _without_a_model(policy: Policy, example: LabelledEvent) -> Trial:
    pages: Pages = []
    _, verdict = first_pass(example.item, policy, pages)
    return _trial(example, Examined(example.item, verdict, verdict), policy, pages)


def _trial(example: LabelledEvent, examined: Examined, policy: Policy, pages: Pages) -> Trial:
    first, final, truth = examined.provisional, examined.verdict, example.truth
    revised = final.decided_by == "revision" and final.status == "accept"
    # A revised verdict no longer holds the findings that set the revision off.
    findings = first.findings if revised else final.findings
    return Trial(
        event_id=example.event.event_id,
        error_class=example.error_class,
        weight=example.weight,
        checks=first.checks if revised else final.checks,
        findings=_caused_by_error(findings, example, final, policy, pages),
        stopped=revised or final.status != "accept",
        failed_first=frozenset(finding.check for finding in first.deciding_findings),
        currency=first.header.currency,
        revised=revised,
        revised_to_truth=revised and truth is not None and not differing_fields(final.document, truth),
        answers=examined.answers,
    )


def _caused_by_error(
    findings: list[Finding], example: LabelledEvent, verdict: Verdict, policy: Policy, pages: Pages
) -> list[Finding]:
    truth = example.truth
    # Where an error is extracted faithfully, it is the page that is wrong, and every finding is deserved.
    if not (findings and example.error_class and truth) or truth == verdict.document:
        return findings
    on_truth = judge_fields(example.event, truth, policy, verdict.decided_at, pages).findings
    known = {_identity(finding) for finding in on_truth}
    return [finding for finding in findings if _identity(finding) not in known]


class Aggregator:
    def __init__(self, trials: Trials, policy: Policy) -> None:
        self._trials, self._policy = trials, policy
        self._correct = [trial for trial in trials if trial.error_class is None]
        self._wrong = [trial for trial in trials if trial.error_class is not None]
        # How much weight is worth one independent trial (Kish's effective sample size). It is taken from the whole
        # file: among errors that were all found in review, no weight shows how thinly the accepted documents were
        # sampled, and their interval would be far too narrow.
        self._trial_weight = fsum(trial.weight**2 for trial in trials) / fsum(trial.weight for trial in trials)

    def report(self) -> CalibrationReport:
        by_class: dict[str, list[Trial]] = defaultdict(list)
        for trial in self._wrong:
            by_class[str(trial.error_class)].append(trial)
        classes = [self._error_class(name, trials) for name, trials in sorted(by_class.items())]
        ran = {name for trial in self._trials for name, result in trial.checks.items() if result != "skipped"}
        checks = [self._check(name) for name in all_checks() if name in ran]
        return CalibrationReport(
            policy=self._policy.digest,
            documents=len(self._trials),
            weighted=any(trial.weight != 1 for trial in self._trials),
            false_alarms=self._share([trial for trial in self._correct if trial.stopped], self._correct),
            coverage=self._share([trial for trial in self._wrong if trial.caught], self._wrong),
            uncovered=self._share([trial for trial in self._wrong if not trial.caught], self._trials),
            stopped=self._share([each for each in self._trials if each.stopped and not each.revised], self._trials),
            checks=sorted(checks, key=lambda row: (-(row.false_alarms.rate or 0), -row.errors_caught)),
            classes=sorted(classes, key=lambda row: (row.caught.rate, -row.caught.of)),
            second_pass=self._second_pass() if any(trial.answers for trial in self._trials) else None,
        )

    def _share(self, part: Trials, whole: Trials) -> Share:
        return share([trial.weight for trial in part], [trial.weight for trial in whole], self._trial_weight)

    def _check(self, name: str) -> CheckRow:
        ran = [trial for trial in self._correct if trial.checks.get(name, "skipped") != "skipped"]
        alarms = [trial for trial in ran if trial.checks[name] == "failed"]
        catches = [trial for trial in self._wrong if any(finding.check == name for finding in trial.findings)]
        return CheckRow(
            check=name,
            shadow=self._policy.mode_of(name) == "shadow",
            false_alarms=self._share(alarms, ran),
            patterns=self._patterns(name, alarms, ran),
            errors_caught=len(catches),
            errors_caught_alone=sum(trial.stopped_by <= {name} for trial in catches),
        )

    def _patterns(self, check: str, alarms: Trials, ran: Trials) -> list[Pattern]:
        groups: dict[str | None, list[Trial]] = defaultdict(list)
        messages: dict[str | None, str] = {}
        for trial in alarms:
            first_messages = {
                each.detected_pattern: each.message for each in reversed(trial.findings) if each.check == check
            }
            messages = first_messages | messages
            for pattern in first_messages:
                groups[pattern].append(trial)
        return [
            Pattern(
                pattern=pattern,
                false_alarms=self._share(trials, ran),
                event_ids=[trial.event_id for trial in trials],
                message=messages[pattern],
            )
            for pattern, trials in sorted(groups.items(), key=lambda group: -len(group[1]))
        ]

    def _error_class(self, name: str, trials: Trials) -> ErrorClass:
        caught = [trial for trial in trials if trial.caught]
        missed = [trial for trial in trials if not trial.caught]
        return ErrorClass(
            error_class=name,
            share_of_errors=self._share(trials, self._wrong),
            share_of_documents=self._share(trials, self._trials),
            caught=self._share(caught, trials),
            caught_by=dict(Counter(check for trial in caught for check in sorted(trial.stopped_by)).most_common()),
            caught_by_chance=sum(not trial.stopped_by for trial in caught),
            uncovered=self._share(missed, self._trials),
            uncovered_event_ids=[trial.event_id for trial in missed],
        )

    def _second_pass(self) -> SecondPassResults:
        asked = [trial for trial in self._trials if trial.answers]
        added = [trial for trial in asked if trial.stopped and not trial.stopped_by_first_pass]
        return SecondPassResults(
            documents=self._share(asked, self._trials),
            coverage_without=self._stopped_by_first_pass(self._wrong),
            false_alarms_without=self._stopped_by_first_pass(self._correct),
            errors_added=sum(trial.error_class is not None and trial.caught for trial in added),
            false_alarms_added=sum(trial.error_class is None for trial in added),
            revised_rightly=sum(trial.revised_to_truth for trial in asked),
            revised_wrongly=sum(trial.revised and not trial.revised_to_truth for trial in asked),
            unanswered=sum(any(answer.ending == "unavailable" for answer in trial.answers) for trial in asked),
            usage=_usage([answer for trial in asked for answer in trial.answers]),
        )

    def _stopped_by_first_pass(self, trials: Trials) -> Share:
        return self._share([trial for trial in trials if trial.stopped_by_first_pass], trials)


def _usage(answers: Sequence[Answer]) -> list[TaskUsage]:
    groups: dict[tuple[Task, str], list[Answer]] = defaultdict(list)
    for answer in answers:
        groups[answer.task, answer.model].append(answer)
    return [
        TaskUsage(
            task=task,
            model=model,
            calls=len(group),
            endings=Counter(answer.ending for answer in group),
            tokens=TokenCounts(
                **{kind: sum(getattr(each.tokens, kind) for each in group) for kind in TokenCounts.model_fields}
            ),
        )
        for (task, model), group in groups.items()
    ]
