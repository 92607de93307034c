"""Compares an extraction with the true one, and classifies the error by the fields that differ."""

from collections.abc import Callable, Sequence
from typing import Any

from crossfoot.messages.changes import changes_between
from crossfoot.messages.contract import CLAUSE_KINDS
from crossfoot.text.names import identifier_key, name_key

_COMPARED_BY_KEY: dict[str, Callable[[str], str]] = {
    **dict.fromkeys(["supplier_name", "customer_name"], name_key),
    **dict.fromkeys(["supplier_tax_id", "iban", "invoice_number", "purchase_order"], identifier_key),
}
_AMOUNTS = frozenset(
    {"line_items", "subtotal", "discount", "charges", "tax", "tax_lines", "rounding", "total", "prepaid", "amount_due"}
)


def differing_fields(document: dict[str, Any], truth: dict[str, Any]) -> list[str]:
    """The top-level fields in which two normalised documents differ by more than spelling.

    >>> differing_fields({"supplier_name": "ACME", "total": "9.5"}, {"supplier_name": "Acme Ltd", "total": "95.00"})
    ['total']
    """
    names = sorted((document.keys() | truth.keys()) - {"conflict_detected"})
    return [name for name in names if changes_between(_comparable(name, document), _comparable(name, truth))]


def _comparable(name: str, document: dict[str, Any]) -> dict[str, Any]:
    value = document.get(name)
    if value and name in _COMPARED_BY_KEY:
        value = _COMPARED_BY_KEY[name](value)
    elif name in CLAUSE_KINDS and isinstance(value, dict):
        value = {"quantity": value.get("value"), "unit": value.get("unit", "days")}  # a span is evidence, not a value
    return {name: value}


def class_of(fields: Sequence[str]) -> str:
    """Names the error class. Errors in many fields share one, so that each class has enough events.

    >>> class_of(["total"]), class_of(["due_date", "invoice_date"]), class_of(["subtotal", "total"])
    ('total', 'due_date+invoice_date', 'several_amounts')
    """
    if len(fields) > 1 and _AMOUNTS.issuperset(fields):
        return "several_amounts"
    return "+".join(fields) if len(fields) <= 2 else "several_fields"
