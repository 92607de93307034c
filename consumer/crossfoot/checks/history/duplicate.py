from crossfoot.checks.frame import Findings, check
from crossfoot.checks.history.facts import History, Twin
from crossfoot.messages.event import PAYABLE_TYPES
from crossfoot.messages.finding import Finding


@check(document_types=PAYABLE_TYPES, always_enforced=True)
def duplicate(history: History) -> Findings:
    """Another document that is booked, or came first and is in review, has the same supplier and number.
    Where either has no number, it has the same supplier, date and amount.

    Numbers are compared without case, punctuation or leading zeros, and suppliers by name or by tax id.
    A number that comes again in another year for another amount is no duplicate, and credit notes are
    a series of their own. Of two bills under one id, the second fails too if it could be a new scan of the first.

    Cannot see: a copy whose number was read differently, or whose supplier has another name and no tax id in common.
    """
    suspect_other_numbers = history.policy.duplicates.same_date_and_amount
    twins = [twin for twin in history.facts.twins if suspect_other_numbers or twin.likeness != "other_number"]
    return [_naming(twin, history) for twin in twins]


def _naming(twin: Twin, history: History) -> Finding:
    field, shared = ("invoice_number", "number") if twin.likeness == "same_number" else ("total", "date and amount")
    state = "booked" if twin.booked else "in review"
    likeness = (
        "came under the same id and is much like it"
        if twin.likeness == "same_id"
        else f"has the same supplier and {shared}"
    )
    return Finding(
        field=field,
        message=f"document {twin.document_id}, which is {state}, {likeness}",
        expected=twin.document_id,
        found=history.header.written(field),
        detected_pattern=twin.likeness,
    )
