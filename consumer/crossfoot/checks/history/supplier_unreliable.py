from crossfoot.checks import PAYABLE_TYPES, Findings, check, flag
from crossfoot.checks.history import History


@check(document_types=PAYABLE_TYPES, asks_for_a_look=True)
def supplier_unreliable(history: History) -> Findings:
    """Too many of the supplier's latest booked documents were corrected by a reviewer or disputed by the second pass:
    by default 5 of the last 20.

    Each document that is confirmed as it stands pushes an older one out, so the supplier is released
    once the trouble stops.

    Cannot see: mistakes that nobody corrected.
    """
    if not history.facts.supplier:
        return None
    limits = history.policy.supplier_history
    troubled = sum(place <= limits.window for place in history.facts.supplier.troubled)
    if troubled < limits.troubled:
        return []
    message = f"{troubled} of this supplier's last {limits.window} booked documents were corrected or disputed"
    name = history.header.supplier_name
    return [flag("supplier_name", "often_misread", message, found=name)]
