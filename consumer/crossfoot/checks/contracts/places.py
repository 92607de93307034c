"""What stands at the place from which a term was read."""

from crossfoot.checks.contracts.periods import Period, holds, periods_in
from crossfoot.checks.frame import Subject
from crossfoot.documents.contract import Clause, Contract, Term
from crossfoot.documents.finding import Span
from crossfoot.documents.names import identifier_key


def all_periods(subject: Subject[Contract]) -> list[Period]:
    return periods_in(subject.text or "")


def periods_at(subject: Subject[Contract], span: Span | None) -> list[Period]:
    return [period for period in subject.once(all_periods) if span and period.is_read_at(span)]


def places_of(subject: Subject[Contract], term: Term) -> list[Span]:
    """Where the value stands within the term's span, which may run over a clause's edge; failing that, the span."""
    if term.span is None:
        return []
    stated = [period for period in periods_at(subject, term.span) if period.states(term)]
    return [period.numerals[-1] for period in stated] or [term.span]


def clauses_around(subject: Subject[Contract], place: Span) -> list[Clause]:
    """Innermost first."""
    around = [clause for clause in subject.event.clauses if holds(clause.span, place)]
    return sorted(around, key=lambda clause: clause.span.end - clause.span.start)


def is_of_kind(clause: Clause, kind: str) -> bool:
    """`Auto-renewal` is `auto_renewal`."""
    return identifier_key(clause.kind) == identifier_key(kind)


def shown(term: Term) -> str:
    return f"{term.value} {term.unit}"
