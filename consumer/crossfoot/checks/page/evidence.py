"""The verdict's evidence: for each key field, whether it is proven and by what."""

from crossfoot.checks.frame import Subject
from crossfoot.checks.page.currency_not_on_page import currency_proof
from crossfoot.checks.page.roles import proof
from crossfoot.checks.page.total_proof import prove_total
from crossfoot.messages.finding import Evidence, Finding, KeyField
from crossfoot.messages.invoice import Invoice
from crossfoot.messages.verdict import Result

PROVING_CHECKS: dict[KeyField, str] = {
    "supplier_name": "supplier_role_mismatch",
    "invoice_number": "number_role_mismatch",
    "invoice_date": "date_role_mismatch",
    "currency": "currency_not_on_page",
    "total": "total_role_mismatch",
}
# These name a field, and do not say that its value is wrong.
_DOUBTS = frozenset({"date_ambiguous", "value_unproven", "value_ambiguous", "response_unclear"})
_RULES = frozenset({"amount_above_limit", "supplier_pinned", "required_missing", "buyer_mismatch"})


def page_proof(subject: Subject[Invoice], field: KeyField) -> Evidence | None:
    """None where the page does not print the value."""
    if field == "total":
        return subject.once(prove_total)
    return subject.once(currency_proof) if field == "currency" else proof(subject, field)


def evidence_of(subject: Subject[Invoice], results: dict[str, Result], findings: list[Finding]) -> dict[str, Evidence]:
    evidence: dict[str, Evidence] = {field: _of_field(subject, field, results, findings) for field in PROVING_CHECKS}
    for field, confidence in subject.event.notes.confidences.items():
        if field in PROVING_CHECKS:
            evidence[field] = evidence[field].model_copy(update={"confidence": f"{confidence:.3f}"})
    return evidence


def _of_field(
    subject: Subject[Invoice], field: KeyField, results: dict[str, Result], findings: list[Finding]
) -> Evidence:
    if getattr(subject.document, field) is None:
        return Evidence(level="absent")
    check, own = PROVING_CHECKS[field], [each for each in findings if each.field == field and each.check not in _RULES]
    has_crashed = any(each.detected_pattern == "check_crashed" for each in findings)
    found = None if has_crashed or subject.policy.mode_of(check) == "off" else page_proof(subject, field)
    if found and found.level == "contradicted":
        return found
    if against := next((each for each in own if each.check not in _DOUBTS), None):
        return Evidence(level="contradicted", by="check", detail=against.check, span=against.span)
    if found and found.level == "proven" and own:
        return Evidence(level="unproven", by="check", detail=own[0].check, span=found.span)
    if found is None and field == "total" and results.get("total_mismatch") == "passed":
        return Evidence(level="proven", by="arithmetic", detail="total_mismatch")
    return found or Evidence(level="unproven")
