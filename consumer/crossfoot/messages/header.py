"""A normalised document's own values, typed and without its lines: all that is read of it once the checks have run."""

from datetime import date
from decimal import Decimal
from typing import Any

from msgspec import Struct, convert

from crossfoot.messages.event import INVOICE_TYPES, PAYABLE_TYPES, DocumentType
from crossfoot.text.numbers import show_number


class Header(Struct, frozen=True):
    supplier_name: str | None = None
    supplier_tax_id: str | None = None
    iban: str | None = None
    invoice_number: str | None = None
    invoice_date: date | None = None
    purchase_order: str | None = None
    currency: str | None = None
    total: Decimal | None = None

    def written(self, name: str) -> str | None:
        """A value as the document has it."""
        value = getattr(self, name)
        return None if value is None else show_number(value) if isinstance(value, Decimal) else str(value)


def header_of(document_type: DocumentType, normalised: Any) -> Header:
    """It is empty for a contract or a pricing explanation."""
    return convert(normalised or {}, Header) if document_type in INVOICE_TYPES else Header()


def payable_of(document_type: DocumentType, total: Decimal | None) -> Decimal | None:
    """What a document adds to the books.

    >>> payable_of("credit_note", Decimal("40.00")), payable_of("quote", Decimal("40.00"))
    (Decimal('-40.00'), None)
    """
    if total is None or document_type not in PAYABLE_TYPES:
        return None
    return total.copy_abs().copy_negate() if document_type == "credit_note" else total
