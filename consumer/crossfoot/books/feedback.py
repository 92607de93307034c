"""Attributes each decision to the readings that it shows to be right or wrong."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from crossfoot.books.tallies import is_confirmation
from crossfoot.register.books import Document
from crossfoot.register.journal import Entry

FeedbackKind = Literal["confirmed", "corrected", "superseded", "discarded", "voided"]
"""Superseded: the booking was amended to the values of a later reading."""


class Feedback(NamedTuple):
    """What a reviewer last said of a reading."""

    said: FeedbackKind
    entry: Entry
    """The decision's entry."""


def feedback_in(entry: Entry, before: Document) -> Iterator[tuple[int, FeedbackKind]]:
    """Yields the case of each reading that an applied entry bears on, with what it says of that reading."""
    if entry.decision is None:
        return
    waiting, booking = before.open, before.booking
    # Discarding a review that a replay has just booked voids the booking.
    outcome = "void" if entry.verdict and entry.verdict.action == "void" else entry.decision.outcome
    if waiting and outcome != "void":
        yield waiting.case, "discarded" if outcome == "discard" else _confirmed_if(is_confirmation(entry))
    if booking and outcome == "void":
        yield booking.case, "voided"
    elif booking and outcome != "discard":
        yield booking.case, "superseded" if waiting and entry.verdict else _confirmed_if(entry.verdict is None)


def _confirmed_if(right: bool) -> FeedbackKind:
    return "confirmed" if right else "corrected"
