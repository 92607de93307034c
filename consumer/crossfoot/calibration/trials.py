"""Judges each example, and works out which findings its error is to thank for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from crossfoot.api import examine
from crossfoot.calibration.differences import differing_fields
from crossfoot.calibration.labels import Example
from crossfoot.judge import judge_fields
from crossfoot.messages.answer import Answer
from crossfoot.messages.finding import Finding
from crossfoot.messages.verdict import Result, Verdict
from crossfoot.policy import Policy

_Page = tuple[str, str, str]


@dataclass(frozen=True)
class Trial:
    event_id: str
    error_class: str | None
    weight: float
    checks: dict[str, Result]
    findings: list[Finding]
    """For an error, less those that the true extraction gets too: they would have come anyway."""
    stopped: bool
    """It was not accepted as it was extracted."""
    stopped_by_first_pass: bool
    revised: bool
    """The second pass changed it and accepted it."""
    revised_to_truth: bool
    answers: Sequence[Answer]

    @property
    def caught(self) -> bool:
        """A revision that the label does not bear out has booked a wrong document all the same."""
        return self.revised_to_truth if self.revised else self.stopped

    @property
    def stopped_by(self) -> set[str]:
        return {finding.check for finding in self.findings if not finding.shadow}


def run_trials(examples: Sequence[Example], policy: Policy) -> Iterator[Trial]:
    truths = {_page_of(each): each.truth for each in examples if each.error_class is None and each.event.source_text}
    for example, examined in zip(examples, examine((each.item for each in examples), policy), strict=True):
        first, final = examined.draft, examined.verdict
        truth = example.truth or truths.get(_page_of(example))
        revised = final.decided_by == "revision" and final.status == "accept"
        # A revised verdict no longer holds the findings that set the revision off.
        findings = first.findings if revised else final.findings
        yield Trial(
            event_id=example.event.event_id,
            error_class=example.error_class,
            weight=example.weight,
            checks=first.checks if revised else final.checks,
            findings=_owed_to_the_error(findings, example, truth, final, policy),
            stopped=revised or final.status != "accept",
            stopped_by_first_pass=first.status != "accept",
            revised=revised,
            revised_to_truth=revised and truth is not None and not differing_fields(final.document, truth),
            answers=examined.answers,
        )


def _page_of(example: Example) -> _Page:
    return example.event.tenant, example.event.document_type, example.event.source_text or ""


def _owed_to_the_error(
    findings: list[Finding], example: Example, truth: dict[str, Any] | None, verdict: Verdict, policy: Policy
) -> list[Finding]:
    # Where an error is extracted faithfully, it is the page that is wrong, and every finding is deserved.
    if not (findings and example.error_class and truth) or truth == verdict.document:
        return findings
    anyway = judge_fields(example.event, truth, policy, verdict.decided_at).findings
    known = {_identity(finding) for finding in anyway}
    return [finding for finding in findings if _identity(finding) not in known]


def _identity(finding: Finding) -> tuple[str | None, ...]:
    return finding.check, finding.field, finding.found, finding.expected
