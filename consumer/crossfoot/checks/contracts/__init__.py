"""Checks of a period that was read from a contract, and how they find the periods and clauses at its span."""

from bisect import bisect_left, bisect_right
from functools import lru_cache

from crossfoot.checks import Subject
from crossfoot.checks.contracts.periods import Period, contains, periods_in
from crossfoot.messages.contract import Clause, Contract, Term
from crossfoot.messages.finding import Span
from crossfoot.text.names import identifier_key

_MOST_PLACES = 20
_kind_key = lru_cache(maxsize=1024)(identifier_key)


def all_periods(subject: Subject[Contract]) -> list[Period]:
    return periods_in(subject.text or "")


def periods_at(subject: Subject[Contract], span: Span | None) -> list[Period]:
    if span is None:
        return []
    periods = subject.once(all_periods)
    first = bisect_left(periods, span.start, key=lambda period: period.span.end)
    last = bisect_right(periods, span.end, key=lambda period: period.span.start)
    return [period for period in periods[first:last] if period.is_read_at(span)]


def places_of(subject: Subject[Contract], term: Term) -> list[Span]:
    """Where the value stands within the term's span, which may run over a clause's edge; failing that, the span."""
    if term.span is None:
        return []
    stated = [period for period in periods_at(subject, term.span) if period.states(term)]
    return [period.numerals[-1] for period in stated[:_MOST_PLACES]] or [term.span]


def clauses_around(subject: Subject[Contract], place: Span) -> list[Clause]:
    """Innermost first."""
    around = [clause for clause in subject.event.clauses if contains(clause.span, place)]
    return sorted(around, key=lambda clause: clause.span.end - clause.span.start)


def is_of_kind(clause: Clause, kind: str) -> bool:
    """`Auto-renewal` is `auto_renewal`."""
    return _kind_key(clause.kind) == _kind_key(kind)


def term_text(term: Term) -> str:
    return f"{term.value} {term.unit}"
