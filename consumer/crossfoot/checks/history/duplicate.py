from crossfoot.checks import PAYABLE_TYPES, Finding, Findings, check, flag, quote
from crossfoot.checks.history import History, Likeness, SimilarBill

_LIKENESS: dict[Likeness, tuple[str, str]] = {
    "same_page": ("total", "has the same page"),
    "same_number": ("invoice_number", "has the same supplier and number"),
    "similar_number": ("invoice_number", "has the same supplier and amount, and nearly the same number"),
    "cites_it": ("invoice_number", "is the bill that this one replaces or settles"),
    "cited_by_it": ("invoice_number", "replaces or settles this bill"),
    "no_number": ("total", "has the same supplier and date and amount"),
    "other_number": ("total", "has the same supplier and date and amount"),
    "misread_number": ("invoice_number", "has the same page but for one character of the number"),
    "same_shipment": ("total", "bills the same shipment or delivery with the same amount"),
    "same_period": ("total", "bills the same things for the same period"),
    "same_account": ("total", "has the same supplier and account and date"),
    "same_id": ("total", "came under the same id and is much like it"),
}


@check(document_types=PAYABLE_TYPES, always_enforced=True)
def duplicate(history: History) -> Findings:
    """Another document that is booked, was paid before, or came first and is in review, is the same bill.

    It has the same page. Or it has the same supplier and: the same number; nearly the same number, the same amount and
    a near date; no number, and the same date and the same amount or account; a number that this one replaces or
    settles; or the same amount for the same shipment, or for the same things in the same period. Numbers that differ
    in a digit are different bills, unless nothing else on their pages differs.

    Cannot see: a copy on another page whose supplier has an unlike name, and no tax id or account in common.
    """
    suspect_other_numbers = history.policy.duplicates.same_date_and_amount
    others = [other for other in history.facts.twins if suspect_other_numbers or other.likeness != "other_number"]
    return [finding_on_similar_bill(other, history) for other in others if not other.closed_by]


def finding_on_similar_bill(other: SimilarBill, history: History) -> Finding:
    field, likeness = _LIKENESS[other.likeness]
    closed = {"void": "a reviewer voided", "discard": "a reviewer discarded", None: None}[other.closed_by]
    state = closed or ("was paid before" if other.is_past else "is booked" if other.booked else "is in review")
    differences = [
        f"{each.field} {quote(each.old or 'none')}, not {quote(each.new or 'none')}" for each in other.differences
    ]
    message = f"document {other.document_id}, which {state}, {likeness}"
    message += f"; it has {'; '.join(differences)}" if differences else ""
    expected = None if other.is_past else other.document_id
    return flag(field, other.likeness, message, expected=expected, found=history.header.written(field))


def similar_bill_named_by(finding: Finding) -> str | None:
    """The id of the other document."""
    return finding.expected if finding.check in ("duplicate", "previously_closed") else None


def with_state(finding: Finding, state: str | None) -> str:
    """Words the finding anew, with the other document's present state or none: the recorded one may have passed."""
    likeness = next((words for name, (_, words) in _LIKENESS.items() if name == finding.detected_pattern), None)
    if not (likeness and similar_bill_named_by(finding)):
        return finding.message
    return f"document {finding.expected}{f', which is {state},' if state else ''} {likeness}"
