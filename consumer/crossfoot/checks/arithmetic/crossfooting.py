"""Computes a verdict's `calculated_total` and `conflict_detected`, and what its total has already lost."""

from decimal import Decimal

from crossfoot.checks.arithmetic.causes import PAGE_CONFLICT
from crossfoot.checks.arithmetic.diagnosis import as_money
from crossfoot.checks.arithmetic.proofs import prove_sums
from crossfoot.checks.frame import Subject
from crossfoot.messages.finding import Finding
from crossfoot.messages.invoice import Invoice


def calculated_total(subject: Subject[Invoice]) -> Decimal | None:
    """What the parts come to, by the route that the document takes. None where it has no parts."""
    try:
        figures, _, total = subject.once(prove_sums)
    except Exception:
        return None  # the arithmetic checks have failed for it, and a verdict must still be given
    return as_money(figures, total[0].value) if total else None


def taken_off_before_the_total(subject: Subject[Invoice]) -> list[str]:
    """Of `prepaid` and `withheld`, those that the total is struck after, and that must not be deducted again."""
    invoice, page = subject.document, subject.page
    if not (invoice.prepaid or invoice.withheld):
        return []
    try:
        taken, statement = subject.once(prove_sums)[0].taken, page and page.statement
    except Exception:
        return []  # as above
    is_the_pages = statement and statement.total and statement.total.value == abs(invoice.total)
    printed = {each.value for each in statement.taken_before} if statement and is_the_pages else set()
    branches = {"prepaid": "total_after_prepayment", "withheld": "total_after_withholding"}
    return [name for name, each in branches.items() if each in taken or abs(getattr(invoice, name) or 0) in printed]


def page_contradicts_itself(subject: Subject[Invoice], findings: list[Finding]) -> bool:
    """The extractor says so, or a sum fails although each of its figures is printed as it was read."""
    return bool(subject.document.conflict_detected) or any(each.detected_pattern == PAGE_CONFLICT for each in findings)
