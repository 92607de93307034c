"""How each extracted date, number and name stands on the page, and the evidence that follows."""

from functools import partial

from crossfoot.checks.frame import Subject
from crossfoot.checks.page.findings import shown
from crossfoot.messages.finding import Evidence
from crossfoot.messages.invoice import Invoice
from crossfoot.page.roles import Standing, score, weights_for
from crossfoot.policy.evidence import SCORED_FIELDS, ScoredField

_MOST_REASONS = 3


def standing(subject: Subject[Invoice], field: ScoredField) -> Standing | None:
    """None if there is no page, no such value, or the page does not print it."""
    return subject.once(_STANDINGS[field])


def proof(subject: Subject[Invoice], field: ScoredField) -> Evidence | None:
    """What the page says of a value's role. None where `standing` is."""
    return subject.once(_PROOFS[field])


def is_proven(subject: Subject[Invoice], field: ScoredField) -> bool:
    evidence = proof(subject, field)
    return evidence is not None and evidence.level == "proven"


def _standing(field: ScoredField, subject: Subject[Invoice]) -> Standing | None:
    page, invoice = subject.page, subject.document
    if page is None:
        return None
    if field == "invoice_date":
        return page.date_roles.of_issue(invoice.invoice_date) if invoice.invoice_date else None
    if field == "invoice_number":
        return page.number_roles.of_document(invoice.invoice_number) if invoice.invoice_number else None
    name, own_names = invoice.supplier_name, subject.policy.tenant(subject.event.tenant).names
    return page.parties.of_supplier(name, invoice.customer_name, own_names) if name else None


def _proof(field: ScoredField, subject: Subject[Invoice]) -> Evidence | None:
    page, found = subject.page, standing(subject, field)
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


_STANDINGS = {field: partial(_standing, field) for field in SCORED_FIELDS}
_PROOFS = {field: partial(_proof, field) for field in SCORED_FIELDS}
