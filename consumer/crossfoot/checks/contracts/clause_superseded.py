from bisect import bisect_left
from collections.abc import Iterable
from datetime import date
from itertools import accumulate

from crossfoot.checks import Finding, Findings, Subject, check, flag, quote
from crossfoot.checks.contracts import all_periods, clauses_around, is_of_kind, places_of, term_text
from crossfoot.checks.contracts.periods import ROLE_OF_TERM, Period
from crossfoot.messages.contract import CLAUSE_KINDS, Amendment, Clause, Contract, Term
from crossfoot.messages.finding import Span


class PeriodIndex:
    """Tells in logarithmic time whether a span holds any of some periods, however many it covers."""

    def __init__(self, periods: Iterable[Period]) -> None:
        numerals = sorted((numeral.start, numeral.end) for period in periods for numeral in period.numerals)
        self._starts = [start for start, _ in numerals]
        self._earliest_end_from = list(accumulate((end for _, end in reversed(numerals)), min))[::-1]

    def has_one_at(self, span: Span) -> bool:
        first = bisect_left(self._starts, span.start)
        return first < len(self._starts) and self._earliest_end_from[first] <= span.end


@check(document_types={"contract"})
def clause_superseded(subject: Subject[Contract]) -> Findings:
    """A term was read from a clause that an amendment supersedes, or that a later one restates with other periods.

    An amendment that is not yet in force counts too, since the term is being recorded for the future.

    Cannot see: an amendment that is not in the event, or one that changes the term from a clause of another kind.
    """
    placed = [(name, term, places) for name, term in subject.document.terms() if (places := places_of(subject, term))]
    if not placed or not subject.event.clauses:
        return None
    findings = []
    for name, term, places in placed:
        faults = [_outdated(subject, name, term, clauses_around(subject, place)) for place in places]
        if all(faults):
            findings += [fault for fault in faults[:1] if fault]
    return findings


def _outdated(subject: Subject[Contract], name: str, term: Term, around: list[Clause]) -> Finding | None:
    latest_first = sorted(subject.event.amendments, key=lambda amendment: amendment.effective_date, reverse=True)
    restatements, conflicting = subject.once(_restatements, name)
    own = {clause.amendment_id for clause in around}
    others = [amendment for amendment in latest_first if amendment.amendment_id not in own]
    depth = {clause.clause_id: index for index, clause in enumerate(around)}
    for amendment in others:
        if superseded := [depth[clause_id] for clause_id in amendment.supersedes if clause_id in depth]:
            new = restatements.get(amendment.amendment_id)
            return _finding(name, term, around[min(superseded)], amendment, new, "superseded")
    since = max((each.effective_date for each in latest_first if each.amendment_id in own), default=date.min)
    for amendment in others if around else ():
        if amendment.amendment_id in conflicting and amendment.effective_date > since:
            return _finding(name, term, around[0], amendment, restatements[amendment.amendment_id], "restated")
    return None


def _restatements(subject: Subject[Contract], name: str) -> tuple[dict[str | None, Clause], set[str | None]]:
    """Each amendment's clause of the term's kind, and those that give periods in its role, none of which is it."""
    term = dict(subject.document.terms())[name]
    clauses = {each.amendment_id: each for each in subject.event.clauses if is_of_kind(each, CLAUSE_KINDS[name])}
    in_role = [period for period in subject.once(all_periods) if period.role in (None, ROLE_OF_TERM.get(name))]
    any_period, same_period = PeriodIndex(in_role), PeriodIndex(each for each in in_role if each.states(term))
    with_periods = {amendment_id for amendment_id, clause in clauses.items() if any_period.has_one_at(clause.span)}
    return clauses, {each for each in with_periods if not same_period.has_one_at(clauses[each].span)}


def _finding(name: str, term: Term, old: Clause, amendment: Amendment, new: Clause | None, pattern: str) -> Finding:
    message = f"{name} was read from clause {quote(old.clause_id)}, which is {pattern} by amendment "
    message += f"{quote(amendment.amendment_id)} from {amendment.effective_date}"
    return flag(name, pattern, message, found=term_text(term), span=(new or old).span)
