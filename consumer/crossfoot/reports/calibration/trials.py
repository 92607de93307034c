"""Judges each labelled event, and attributes each finding to the labelled error that caused it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from crossfoot.api import Examined, examine, first_pass
from crossfoot.checks.frame import Pages
from crossfoot.judge import judge_fields
from crossfoot.messages.answer import Answer
from crossfoot.messages.finding import Finding
from crossfoot.messages.verdict import Result, Verdict
from crossfoot.policy import Policy
from crossfoot.process.workers import Workers
from crossfoot.reports.calibration.labels import LabelledEvent, differing_fields

_PageKey = tuple[str, str, str]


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


def _page_key(example: LabelledEvent) -> _PageKey:
    return example.event.tenant, example.event.document_type, example.event.source_text or ""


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


def _identity(finding: Finding) -> tuple[str | None, ...]:
    return finding.check, finding.field, finding.found, finding.expected
