from crossfoot.checks.frame import Findings, check
from crossfoot.checks.history.facts import Past
from crossfoot.messages.event import PAYABLE_TYPES
from crossfoot.messages.finding import Finding, quote


@check(document_types=PAYABLE_TYPES, asks_for_a_look=True)
def purchase_order_unknown(past: Past) -> Findings:
    """The document names an order that has not arrived, and the policy has `purchase_orders.unknown = "review"`.

    Cannot see: an order that arrives after the document.
    """
    number = past.document.get("purchase_order")
    if number and past.facts.order:
        return []
    if not number or past.policy.purchase_orders.unknown == "skip":
        return None
    message = f"no purchase order {quote(number)} has arrived"
    return [Finding(field="purchase_order", message=message, found=number, detected_pattern="unknown_order")]
