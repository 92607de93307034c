from datetime import date

from crossfoot.checks import Finding, Findings, Subject, check, quote
from crossfoot.checks.contracts import PeriodIndex, all_periods, clauses_around, is_of_kind, places_of, term_text
from crossfoot.checks.contracts.periods import ROLE_OF_TERM
from crossfoot.messages.contract import CLAUSE_KINDS, Amendment, Clause, Contract, Term


@check(document_types={"contract"})
def clause_superseded(subject: Subject[Contract]) -> Findings:
    """A term was read from a clause that an amendment supersedes, or that a later one restates with other periods.

    An amendment that is not yet in force counts too, since the term is being recorded for the future.

    Cannot see: an amendment that is not in the event, or one that changes the term from a clause of another kind.
    """
    placed = [(name, term, places) for name, term in subject.document.terms() if (places := places_of(subject, term))]
    if not placed or not subject.event.clauses:
        return None
    latest_first = sorted(subject.event.amendments, key=lambda amendment: amendment.effective_date, reverse=True)
    findings = []
    for name, term, places in placed:
        restatements = _restatements(subject, name)
        conflicting = _conflicting(subject, restatements, name, term)
        faults = [
            _outdated(name, term, clauses_around(subject, place), latest_first, restatements, conflicting)
            for place in places
        ]
        if all(faults):
            findings += [fault for fault in faults[:1] if fault]
    return findings


def _outdated(
    name: str,
    term: Term,
    around: list[Clause],
    latest_first: list[Amendment],
    restatements: dict[str | None, Clause],
    conflicting: set[str | None],
) -> Finding | None:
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


def _restatements(subject: Subject[Contract], name: str) -> dict[str | None, Clause]:
    """Each amendment's clause of the term's kind."""
    return {clause.amendment_id: clause for clause in subject.event.clauses if is_of_kind(clause, CLAUSE_KINDS[name])}


def _conflicting(
    subject: Subject[Contract], restatements: dict[str | None, Clause], name: str, term: Term
) -> set[str | None]:
    """The amendments whose clause gives periods in the term's role, none of which is the term."""
    in_role = [period for period in subject.once(all_periods) if period.role in (None, ROLE_OF_TERM.get(name))]
    any_period, same_period = PeriodIndex(in_role), PeriodIndex(each for each in in_role if each.states(term))
    return {
        amendment_id
        for amendment_id, clause in restatements.items()
        if any_period.has_one_at(clause.span) and not same_period.has_one_at(clause.span)
    }


def _finding(name: str, term: Term, old: Clause, amendment: Amendment, new: Clause | None, pattern: str) -> Finding:
    return Finding(
        field=name,
        message=(
            f"{name} was read from clause {quote(old.clause_id)}, which is {pattern} by amendment "
            f"{quote(amendment.amendment_id)} from {amendment.effective_date}"
        ),
        found=term_text(term),
        span=new.span if new else old.span,
        detected_pattern=pattern,
    )
