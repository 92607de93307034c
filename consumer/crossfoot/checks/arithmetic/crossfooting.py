"""Computes a verdict's `calculated_total` and `conflict_detected`."""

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


def page_contradicts_itself(subject: Subject[Invoice], findings: list[Finding]) -> bool:
    """The extractor says so, or a sum fails although each of its figures is printed as it was read."""
    return bool(subject.document.conflict_detected) or any(each.detected_pattern == PAGE_CONFLICT for each in findings)
