"""What an entry adds to the counts behind the ratios."""

from collections.abc import Iterator
from typing import Literal

from crossfoot.books.lifecycle import DISAGREEMENT_CHECK
from crossfoot.checks.catalog import CONTROLS
from crossfoot.register.books import Document
from crossfoot.register.journal import Entry

Measure = Literal["verdicts", "second_passes", "reviews", "doubts", "audits"]

Tally = tuple[Measure, str, bool]
"""What is counted, under which label, and whether it also counts above the line of its ratio."""


def tallies_of(entry: Entry, before: Document) -> Iterator[Tally]:
    verdict, decision = entry.verdict, entry.decision
    if entry.kind == "reading" and verdict:
        yield "verdicts", verdict.status, True
        if (result := verdict.checks.get(DISAGREEMENT_CHECK, "skipped")) != "skipped":
            yield "second_passes", "", result == "failed"
    if decision is None:
        return
    if before.open and before.open.status == "review":
        unnecessary = is_confirmation(entry)
        for check in ("", *before.open.checks):
            yield "reviews", check, unnecessary
        if CONTROLS.isdisjoint(before.open.checks):
            yield "doubts", "", unnecessary
    if before.audit and before.audit.sampled and decision.outcome != "discard":
        yield "audits", "", verdict is not None


def is_confirmation(entry: Entry) -> bool:
    """The reviewer of an open review took the document as it was read."""
    outcome = entry.decision.outcome if entry.decision else None
    verdict = entry.verdict
    corrected_nothing = verdict is not None and verdict.revision is not None and not verdict.changes
    return outcome == "confirm" or (outcome == "correct" and corrected_nothing)
