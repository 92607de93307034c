from crossfoot.checks import PAYABLE_TYPES, Findings, check, flag, quote
from crossfoot.checks.history import History


@check(document_types=PAYABLE_TYPES, asks_for_a_look=True)
def purchase_order_unknown(history: History) -> Findings:
    """The document names an order that has not arrived, and the tenant has sent other orders.

    `purchase_orders.unknown` overrules that with `"review"` or `"skip"`.

    Cannot see: an order that arrives after the document.
    """
    number = history.header.purchase_order
    if number and history.facts.order:
        return []
    rule = history.policy.purchase_orders.unknown or ("review" if history.facts.has_orders else "skip")
    if not number or rule == "skip":
        return None
    message = f"no purchase order {quote(number)} has arrived"
    return [flag("purchase_order", "unknown_order", message, found=number)]
