from datetime import date

from crossfoot.checks.contracts.periods import ROLES
from crossfoot.checks.contracts.places import clauses_around, is_of_kind, periods_at, places_of, shown
from crossfoot.checks.frame import Findings, Subject, check
from crossfoot.messages.contract import CLAUSE_KINDS, Amendment, Clause, Contract, Term
from crossfoot.messages.finding import Finding, quote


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
    own = {clause.amendment_id for clause in around}
    others = [amendment for amendment in latest_first if amendment.amendment_id not in own]
    restatements = _restatements(subject, name)
    for amendment in others:
        if old := next((clause for clause in around if clause.clause_id in amendment.supersedes), None):
            return _finding(name, term, old, amendment, restatements.get(amendment.amendment_id), "superseded")
    since = max((each.effective_date for each in latest_first if each.amendment_id in own), default=date.min)
    for amendment in others if around else ():
        new = restatements.get(amendment.amendment_id)
        if new and amendment.effective_date > since and _contradicts(subject, new, name, term):
            return _finding(name, term, around[0], amendment, new, "restated")
    return None


def _restatements(subject: Subject[Contract], name: str) -> dict[str | None, Clause]:
    return {clause.amendment_id: clause for clause in subject.event.clauses if is_of_kind(clause, CLAUSE_KINDS[name])}


def _contradicts(subject: Subject[Contract], clause: Clause, name: str, term: Term) -> bool:
    periods = [period for period in periods_at(subject, clause.span) if period.role in (None, ROLES.get(name))]
    return bool(periods) and not any(period.states(term) for period in periods)


def _finding(name: str, term: Term, old: Clause, amendment: Amendment, new: Clause | None, fate: str) -> Finding:
    return Finding(
        field=name,
        message=(
            f"{name} was read from clause {quote(old.clause_id)}, which is {fate} by amendment "
            f"{quote(amendment.amendment_id)} from {amendment.effective_date}"
        ),
        found=shown(term),
        span=new.span if new else old.span,
        detected_pattern=fate,
    )
