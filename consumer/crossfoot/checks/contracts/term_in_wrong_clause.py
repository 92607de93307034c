from crossfoot.checks import Finding, Findings, Subject, check, flag, quote
from crossfoot.checks.contracts import clauses_around, is_of_kind, places_of
from crossfoot.messages.contract import CLAUSE_KINDS, Clause, Contract
from crossfoot.messages.finding import Span


@check(document_types={"contract"})
def term_in_wrong_clause(subject: Subject[Contract]) -> Findings:
    """A term was read from outside a clause of its kind, such as the notice period from the termination clause.

    `notice_period` and `renewal_term` belong in an `auto_renewal` clause, `termination_notice` in `termination`
    and `payment_period` in `payment`. Where clauses of these kinds nest, the innermost counts.

    Cannot see: a clause that is labelled wrongly.
    """
    placed = {name: places for name, term in subject.document.terms() if (places := places_of(subject, term))}
    if not placed or not subject.event.clauses:
        return None
    findings = []
    for name, places in placed.items():
        around = [_deciding_clauses(clauses_around(subject, place)) for place in places]
        if not any(is_of_kind(clause, CLAUSE_KINDS[name]) for clauses in around for clause in clauses):
            findings.append(_misplaced(name, places[0], around[0]))
    return findings


def _deciding_clauses(clauses: list[Clause]) -> list[Clause]:
    """The innermost of a known kind, with any other label that the same stretch carries."""
    known = [clause for clause in clauses if any(is_of_kind(clause, kind) for kind in CLAUSE_KINDS.values())]
    return [clause for clause in known if clause.span == known[0].span] or clauses


def _misplaced(name: str, place: Span, around: list[Clause]) -> Finding:
    kind = CLAUSE_KINDS[name]
    where = f"clause {quote(around[0].clause_id)} ({quote(around[0].kind)})" if around else "outside every clause"
    message = f"{name} was read from {where}, not from a clause of the kind {kind}"
    found, pattern = (around[0].kind, "other_clause") if around else (None, "no_clause")
    return flag(name, pattern, message, expected=kind, found=found, span=place)
