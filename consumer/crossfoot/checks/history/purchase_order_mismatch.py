from decimal import Decimal

from crossfoot.checks import PAYABLE_TYPES, Finding, Findings, check, quote
from crossfoot.checks.history import History, OrderFacts
from crossfoot.messages.header import payable_of
from crossfoot.messages.master_data import PurchaseOrder
from crossfoot.text.companies import kinship_of_names
from crossfoot.text.names import name_key, tax_id_key
from crossfoot.text.numbers import show_number


@check(document_types=PAYABLE_TYPES)
def purchase_order_mismatch(history: History) -> Findings:
    """The order that the document names went to another supplier, is in another currency, was placed after
    the document's date, is closed or cancelled, or has less left than the document claims.

    A known order counts if the page labels it and it was not extracted, and with or without the letters of its number.
    What is left is the order's total less the documents booked against it, so an order may be invoiced in parts.
    A credit note gives back, also to a closed order.

    Cannot see: whether the goods arrived, or a wrong amount that stays within the order.
    """
    facts = history.facts.order
    if not facts:
        return None
    order = facts.order
    payable = payable_of(history.document_type, history.header.total) or Decimal(0)
    findings = [
        _other_supplier(history, order),
        _other_currency(history, order) or _exceeded(history, facts, payable),
        _placed_later(history, order),
        _not_open(history, order) if payable > 0 else None,
    ]
    return [finding for finding in findings if finding]


def _other_supplier(history: History, order: PurchaseOrder) -> Finding | None:
    ours, theirs = tax_id_key(order.supplier_tax_id or ""), tax_id_key(history.header.supplier_tax_id or "")
    if ours and theirs:
        field, expected, same = "supplier_tax_id", order.supplier_tax_id, ours == theirs
    else:
        ours, theirs = name_key(order.supplier_name or ""), name_key(history.header.supplier_name or "")
        # An ERP often shortens a name, so one may be the start of the other.
        field, expected, same = "supplier_name", order.supplier_name, ours.startswith(theirs) or theirs.startswith(ours)
        same = same or kinship_of_names(order.supplier_name or "", history.header.supplier_name or "") == "same"
    return None if same else _finding(history, field, expected, f"went to {quote(expected)}", "other_supplier")


def _other_currency(history: History, order: PurchaseOrder) -> Finding | None:
    if not order.currency or history.header.currency in (None, order.currency):
        return None
    return _finding(history, "currency", order.currency, f"is in {order.currency}", "other_currency")


def _exceeded(history: History, facts: OrderFacts, payable: Decimal) -> Finding | None:
    total = facts.order.total
    if total is None or payable <= 0:
        return None
    left = total - facts.invoiced
    if payable - left <= history.policy.tolerance_for(history.header.currency, total):
        return None
    fault = f"has {show_number(left)} left of {show_number(total)}, and this document claims {show_number(payable)}"
    finding = _finding(history, "total", show_number(left), fault, "order_exceeded")
    finding.delta = payable - left
    return finding


def _placed_later(history: History, order: PurchaseOrder) -> Finding | None:
    day = history.header.invoice_date
    if not day or not order.order_date or order.order_date <= day:
        return None
    fault = f"was placed on {order.order_date}, after the document's date"
    return _finding(history, "invoice_date", order.order_date.isoformat(), fault, "before_order")


def _not_open(history: History, order: PurchaseOrder) -> Finding | None:
    return (
        None if order.status == "open" else _finding(history, "purchase_order", None, f"is {order.status}", "not_open")
    )


def _finding(history: History, field: str, expected: str | None, fault: str, pattern: str) -> Finding:
    message = f"order {quote(history.facts.order and history.facts.order.order.order_number)} {fault}"
    found = history.header.written(field)
    return Finding(field=field, message=message, expected=expected, found=found, detected_pattern=pattern)
