"""What an entry says about the checks: which readings were right or wrong, and the counts behind the ratios."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from crossfoot.books.lifecycle import DISAGREEMENT_CHECK
from crossfoot.books.position import parsed_entry
from crossfoot.checks.catalog import CONTROLS
from crossfoot.register.books import Document
from crossfoot.register.journal import Entry

FeedbackKind = Literal["confirmed", "corrected", "superseded", "discarded", "voided"]
"""Superseded: the booking was amended to the values of a later reading."""
Measure = Literal["verdicts", "second_passes", "reviews", "doubts", "audits"]

Tally = tuple[Measure, str, bool]
"""What is counted, under which label, and whether it also counts above the line of its ratio."""


class Feedback(NamedTuple):
    """What a reviewer last said of a reading."""

    said: FeedbackKind
    entry: Entry
    """The decision's entry."""


class Reading(NamedTuple):
    """A reading that got a verdict, as it is stored. Whoever needs it parses it, which may be a worker."""

    partition: int
    case: int
    body: bytes
    said: FeedbackKind | None = None
    decision: bytes = b""

    def parsed(self) -> tuple[Entry, Feedback | None]:
        return parsed_entry(self.body), Feedback(self.said, parsed_entry(self.decision)) if self.said else None


def feedback_in(entry: Entry, before: Document) -> Iterator[tuple[int, FeedbackKind]]:
    """Yields the case of each reading that an applied entry bears on, with what it says of that reading."""
    if entry.decision is None:
        return
    waiting, booking = before.open, before.booking
    # Discarding a review that a replay has just booked voids the booking.
    outcome = "void" if entry.verdict and entry.verdict.action == "void" else entry.decision.outcome
    if waiting and outcome != "void":
        yield waiting.case, "discarded" if outcome == "discard" else _confirmed_if(_is_confirmation(entry))
    if booking and outcome == "void":
        yield booking.case, "voided"
    elif booking and outcome != "discard":
        yield booking.case, "superseded" if waiting and entry.verdict else _confirmed_if(entry.verdict is None)


def _confirmed_if(right: bool) -> FeedbackKind:
    return "confirmed" if right else "corrected"


def tallies_of(entry: Entry, before: Document) -> Iterator[Tally]:
    verdict, decision = entry.verdict, entry.decision
    if entry.kind == "reading" and verdict:
        yield "verdicts", verdict.status, True
        if (result := verdict.checks.get(DISAGREEMENT_CHECK, "skipped")) != "skipped":
            yield "second_passes", "", result == "failed"
    if decision is None:
        return
    if before.open and before.open.status == "review":
        unnecessary = _is_confirmation(entry)
        for check in ("", *before.open.checks):
            yield "reviews", check, unnecessary
        if CONTROLS.isdisjoint(before.open.checks):
            yield "doubts", "", unnecessary
    if before.audit and before.audit.sampled and decision.outcome != "discard":
        yield "audits", "", verdict is not None


def _is_confirmation(entry: Entry) -> bool:
    """The reviewer of an open review took the document as it was read."""
    outcome = entry.decision.outcome if entry.decision else None
    verdict = entry.verdict
    corrected_nothing = verdict is not None and verdict.revision is not None and not verdict.changes
    return outcome == "confirm" or (outcome == "correct" and corrected_nothing)
