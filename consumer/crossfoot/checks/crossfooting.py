"""What the verdict says of the document's own arithmetic."""

from decimal import Decimal

from crossfoot.checks.frame import Subject
from crossfoot.documents.finding import Finding
from crossfoot.documents.invoice import Invoice


def calculated_total(subject: Subject[Invoice]) -> Decimal | None:
    """What the parts come to."""
    invoice = subject.document
    return None if invoice.subtotal is None else invoice.subtotal + (invoice.tax or 0)


def page_contradicts_itself(subject: Subject[Invoice], findings: list[Finding]) -> bool:
    return bool(subject.document.conflict_detected)
