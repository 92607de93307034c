from crossfoot.checks import Findings, Subject, check, flag
from crossfoot.checks.contracts import periods_at, term_text
from crossfoot.checks.contracts.periods import ROLE_OF_TERM, PeriodRole
from crossfoot.messages.contract import Contract

_IN_WORDS: dict[PeriodRole, str] = {
    "notice": "a notice period",
    "renewal": "a renewal term",
    "initial": "the initial term",
}


@check(document_types={"contract"})
def term_in_wrong_role(subject: Subject[Contract]) -> Findings:
    """The words next to a period give it another role: a renewal term was read as the notice period, or the reverse.

    One clause usually holds the initial term, the renewal term and the notice, so the right clause is not enough.

    Cannot see: a period whose neighbouring words do not tell its role, or which of two notice periods is meant.
    """
    findings, confirmed = [], False
    for name, term in subject.document.terms():
        stated = [period for period in periods_at(subject, term.span) if period.states(term)]
        roles = [period.role for period in stated if period.role]
        if name not in ROLE_OF_TERM or not roles:
            continue
        if ROLE_OF_TERM[name] in roles:
            confirmed = True
        elif len(roles) == len(stated):
            found, pattern = term_text(term), f"{roles[0]}_as_{ROLE_OF_TERM[name]}"
            message = f"{name} is {found}, but the contract gives that as {_IN_WORDS[roles[0]]}"
            findings.append(flag(name, pattern, message, found=found, span=stated[0].span))
    return findings if findings or confirmed else None
