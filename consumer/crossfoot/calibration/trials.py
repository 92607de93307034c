"""Judges each labelled event, and attributes each finding to the labelled error that caused it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from crossfoot.api import examine
from crossfoot.calibration.differences import differing_fields
from crossfoot.calibration.labels import LabelledEvent
from crossfoot.judge import judge_fields
from crossfoot.messages.answer import Answer
from crossfoot.messages.finding import Finding
from crossfoot.messages.verdict import Result, Verdict
from crossfoot.policy import Policy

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


def run_trials(examples: Sequence[LabelledEvent], policy: Policy) -> Iterator[Trial]:
    truths = {_page_key(each): each.truth for each in examples if each.error_class is None and each.event.source_text}
    for example, examined in zip(examples, examine((each.item for each in examples), policy), strict=True):
        first, final = examined.provisional, examined.verdict
        truth = example.truth or truths.get(_page_key(example))
        revised = final.decided_by == "revision" and final.status == "accept"
        # A revised verdict no longer holds the findings that set the revision off.
        findings = first.findings if revised else final.findings
        yield Trial(
            event_id=example.event.event_id,
            error_class=example.error_class,
            weight=example.weight,
            checks=first.checks if revised else final.checks,
            findings=_caused_by_error(findings, example, truth, final, policy),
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
    findings: list[Finding], example: LabelledEvent, truth: dict[str, Any] | None, verdict: Verdict, policy: Policy
) -> list[Finding]:
    # Where an error is extracted faithfully, it is the page that is wrong, and every finding is deserved.
    if not (findings and example.error_class and truth) or truth == verdict.document:
        return findings
    on_truth = judge_fields(example.event, truth, policy, verdict.decided_at).findings
    known = {_identity(finding) for finding in on_truth}
    return [finding for finding in findings if _identity(finding) not in known]


def _identity(finding: Finding) -> tuple[str | None, ...]:
    return finding.check, finding.field, finding.found, finding.expected
