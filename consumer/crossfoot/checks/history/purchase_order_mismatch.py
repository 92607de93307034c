from collections.abc import Iterator
from decimal import Decimal

from crossfoot.checks import PAYABLE_TYPES, Finding, Findings, check, flag, quote
from crossfoot.checks.history import History, OrderFacts
from crossfoot.messages.header import Header, payable_of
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
    if not (facts := history.facts.order):
        return None
    payable = payable_of(history.document_type, history.header.total) or Decimal(0)
    findings = list(_faults(history, facts, payable))
    for finding in findings:
        finding.message = f"order {quote(facts.order.order_number)} {finding.message}"
        finding.found = history.header.written(finding.field or "")
    return findings


def _faults(history: History, facts: OrderFacts, payable: Decimal) -> Iterator[Finding]:
    order, header = facts.order, history.header
    if field := _field_of_another_supplier(header, order):
        yield flag(field, "other_supplier", f"went to {quote(getattr(order, field))}", expected=getattr(order, field))
    if order.currency and header.currency not in (None, order.currency):
        yield flag("currency", "other_currency", f"is in {order.currency}", expected=order.currency)
    elif order.total is not None and payable > 0:
        excess = payable - (order.total - facts.invoiced)
        if excess > history.policy.tolerance_for(header.currency, order.total):
            left = show_number(order.total - facts.invoiced)
            fault = f"has {left} left of {show_number(order.total)}, and this document claims {show_number(payable)}"
            yield flag("total", "order_exceeded", fault, expected=left, delta=excess)
    if header.invoice_date and order.order_date and order.order_date > header.invoice_date:
        fault = f"was placed on {order.order_date}, after the document's date"
        yield flag("invoice_date", "before_order", fault, expected=order.order_date.isoformat())
    if payable > 0 and order.status != "open":
        yield flag("purchase_order", "not_open", f"is {order.status}")


def _field_of_another_supplier(header: Header, order: PurchaseOrder) -> str | None:
    """The tax id decides if both have one, and otherwise the name."""
    ours, theirs = tax_id_key(order.supplier_tax_id or ""), tax_id_key(header.supplier_tax_id or "")
    if ours and theirs:
        return None if ours == theirs else "supplier_tax_id"
    names = order.supplier_name or "", header.supplier_name or ""
    short, long = sorted(map(name_key, names), key=len)  # an ERP often shortens a name
    return None if long.startswith(short) or kinship_of_names(*names) == "same" else "supplier_name"
