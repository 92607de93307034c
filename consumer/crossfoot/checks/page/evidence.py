"""The verdict's evidence: how each key field stands on the page, whether it is proven, and by what."""

from crossfoot.checks import Finding, Invoice, Subject
from crossfoot.checks.page import shown
from crossfoot.checks.page.currency_not_on_page import weigh_currency
from crossfoot.checks.page.total_role_mismatch import prove_total
from crossfoot.messages.finding import Evidence, KeyField
from crossfoot.messages.verdict import Result
from crossfoot.page.roles import Standing, score, weights_for
from crossfoot.policy.evidence import ScoredField

PROVING_CHECKS: dict[KeyField, str] = {
    "supplier_name": "supplier_role_mismatch",
    "invoice_number": "number_role_mismatch",
    "invoice_date": "date_role_mismatch",
    "currency": "currency_not_on_page",
    "total": "total_role_mismatch",
}
# These name a field, and do not say that its value is wrong.
_INCONCLUSIVE = frozenset({"date_ambiguous", "value_unproven", "value_ambiguous", "response_unclear"})
_RULES = frozenset({"amount_above_limit", "supplier_pinned", "required_missing", "buyer_mismatch"})
_MOST_REASONS = 3


def page_proof(subject: Subject[Invoice], field: KeyField) -> Evidence | None:
    """None where the page does not print the value."""
    if field == "total":
        return subject.once(prove_total)
    if field == "currency":
        outcome = subject.once(weigh_currency)
        return outcome if isinstance(outcome, Evidence) else None
    return subject.once(_role_proof, field)


def is_proven(subject: Subject[Invoice], field: KeyField) -> bool:
    evidence = page_proof(subject, field)
    return evidence is not None and evidence.level == "proven"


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
    if against := next((each for each in own if each.check not in _INCONCLUSIVE), None):
        return Evidence(level="contradicted", by="check", detail=against.check, span=against.span)
    if found and found.level == "proven" and own:
        return Evidence(level="unproven", by="check", detail=own[0].check, span=found.span)
    if found is None and field == "total" and results.get("total_mismatch") == "passed":
        return Evidence(level="proven", by="arithmetic", detail="total_mismatch")
    return found or Evidence(level="unproven")


def standing(subject: Subject[Invoice], field: ScoredField) -> Standing | None:
    """How a value stands on the page. None if there is no page, no such value, or the page does not print it."""
    page, invoice = subject.page, subject.document
    if page is None:
        return None
    if field == "invoice_date":
        return page.date_roles.of_issue(invoice.invoice_date) if invoice.invoice_date else None
    if field == "invoice_number":
        return page.number_roles.of_document(invoice.invoice_number) if invoice.invoice_number else None
    name, own_names = invoice.supplier_name, subject.policy.tenant(subject.event.tenant).names
    return page.parties.of_supplier(name, invoice.customer_name, own_names) if name else None


def _role_proof(subject: Subject[Invoice], field: ScoredField) -> Evidence | None:
    page, found = subject.page, subject.once(standing, field)
    if page is None or found is None:
        return None
    if found.proof:
        return Evidence(
            level="proven", by="label", detail=shown(page, found.proof.label), span=page.span(found.proof.place)
        )
    if found.fault:
        return None  # the check's finding says why
    weights = weights_for(field, subject.policy.evidence.weights)
    lead = round(score(found.signs, weights.features), 2)
    weighed = sorted((-weights.features.get(sign, 0) * (1 if lead >= 0 else -1), sign) for sign in found.signs)
    return Evidence(
        level="proven" if lead >= weights.proven_from else "unproven",
        by="score",
        detail=", ".join(sign for weight, sign in weighed[:_MOST_REASONS] if weight < 0) or None,
        lead=f"{lead:.2f}",
        span=page.span(found.places[0]),
    )
