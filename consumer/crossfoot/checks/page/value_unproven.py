from crossfoot.checks import Finding, Findings, Invoice, Subject, check, flag, quote
from crossfoot.checks.page import shown
from crossfoot.checks.page.evidence import PROVING_CHECKS, page_proof
from crossfoot.messages.finding import Evidence, KeyField

_MOST_SHOWN = 3


@check(asks_for_a_look=True)
def value_unproven(subject: Subject[Invoice]) -> Findings:
    """A value that must be proven is printed, but the page leaves its role open.
    A total is open where two figures could be the bill's own sum, and the finding then shows both. By default proof
    is asked of the total; `[evidence]` in the policy asks it of more fields, also above an amount.

    A field whose own check is not enforced is left alone, and a document without a page is `source_missing`'s.

    Cannot see: a wrong value that the page does label as the right one.
    """
    invoice, policy = subject.document, subject.policy
    wanted = policy.evidence.to_prove(invoice.currency, invoice.total)
    proofs = [
        (field, page_proof(subject, field)) for field in wanted if policy.mode_of(PROVING_CHECKS[field]) == "enforce"
    ]
    if not any(evidence for _, evidence in proofs):
        return None
    return [_finding(subject, field, each) for field, each in proofs if each and each.level == "unproven"]


def _finding(subject: Subject[Invoice], field: KeyField, evidence: Evidence) -> Finding:
    value = quote(str(getattr(subject.document, field)))
    page, own = subject.page, abs(subject.document.total)
    statement = page.statement if page and field == "total" else None
    rivals = [shown(page, each) for each in statement.rivals if each.value != own] if page and statement else []
    if rivals:
        reason, pattern = f"the page could as well mean {' or '.join(rivals[-_MOST_SHOWN:])}", "rival_value"
    elif statement and statement.due and statement.due.value == own:
        reason, pattern = "it may hold what is owed from earlier bills", "rival_value"
    else:
        reason, pattern = "nothing on the page shows that it is this", "role_unknown"
    message = f'{field} "{value}" is not proven: {reason}'
    return flag(field, pattern, message, found=value, span=evidence.span)
