from crossfoot.checks.frame import Findings, Subject, check
from crossfoot.checks.page.evidence import PROVING_CHECKS, page_proof
from crossfoot.checks.page.findings import shown
from crossfoot.checks.page.roles import standing
from crossfoot.messages.evidence import Evidence, KeyField
from crossfoot.messages.finding import Finding, quote
from crossfoot.messages.invoice import Invoice


@check(asks_for_a_look=True)
def value_unproven(subject: Subject[Invoice]) -> Findings:
    """A value that must be proven is printed, but no label, sum or clear lead in score shows its role.
    By default that is asked of the total; `[evidence]` in the policy asks it of more fields, also above an amount.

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
    found = None if field == "currency" else standing(subject, field)
    if found and found.better and subject.page:
        doubt, pattern = f"the page could as well mean {shown(subject.page, found.better.places[-1])}", "rival_value"
    else:
        doubt, pattern = "nothing on the page shows that it is this", "role_unknown"
    message = f'{field} "{value}" is not proven: {doubt}'
    return Finding(field=field, message=message, found=value, span=evidence.span, detected_pattern=pattern)
