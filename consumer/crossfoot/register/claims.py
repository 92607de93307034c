"""What a document claims, in the terms under which the books look it up."""

import re
from decimal import Decimal

from msgspec import Struct

from crossfoot.messages.event import DocumentType
from crossfoot.messages.header import Header, payable_of
from crossfoot.text.limits import EXACT_ARITHMETIC
from crossfoot.text.names import identifier_key, name_key, number_key, number_parts_key, tax_id_key

_DIGIT_GROUPS = re.compile(r"\d\.\d")


class Claim(Struct, frozen=True, array_like=True):
    """Names and identifiers are held as keys."""

    name: str
    tax_id: str | None
    whole_tax_id: str | None
    """With its country, to show to a reviewer."""
    iban: str | None
    number: str | None
    number_parts: str | None
    """Only where the number has groups of digits that follow each other."""
    order: str | None
    day: str | None
    payable: Decimal
    currency: str | None

    @property
    def supplier_keys(self) -> list[str]:
        return [f"{kind} {key}" for kind, key in (("name", self.name), ("tax", self.tax_id)) if key]

    @property
    def keys(self) -> list[str]:
        """Where the claim is filed."""
        return [*self.by_number, self.by_amount(numbered=True)] if self.number else [self.by_amount(numbered=False)]

    @property
    def by_number(self) -> list[str]:
        # A credit note often carries the number of the invoice that it credits.
        series = "credit" if self.payable < 0 else "debit"
        return [f"{series} {number}" for number in (self.number, self.number_parts) if number]

    def by_amount(self, *, numbered: bool) -> str:
        return f"{'numbered' if numbered else 'bare'} {self.day} {self.payable.normalize(EXACT_ARITHMETIC):f}"

    def in_other_currency(self, other: "Claim") -> bool:
        return bool(self.currency and other.currency and self.currency != other.currency)

    def reuses_number_of(self, other: "Claim") -> bool:
        """Suppliers start counting again each year, so another year and another amount make another invoice."""
        other_year = bool(self.day and other.day and self.day[:4] != other.day[:4])
        return other_year and (self.payable != other.payable or self.in_other_currency(other))


def claim_of(document_type: DocumentType, header: Header) -> Claim | None:
    """None for a document that nobody pays."""
    payable = payable_of(document_type, header.total)
    if payable is None:
        return None
    tax_id, number = header.supplier_tax_id or "", header.invoice_number or ""
    tax_key, parts = tax_id_key(tax_id), number_parts_key(number)
    return Claim(
        name=name_key(header.supplier_name or ""),
        tax_id=tax_key,
        whole_tax_id=identifier_key(tax_id) if tax_key else None,
        iban=identifier_key(header.iban or "") or None,
        number=number_key(number),
        number_parts=parts if _DIGIT_GROUPS.search(parts) else None,
        order=number_key(header.purchase_order or ""),
        day=header.invoice_date.isoformat() if header.invoice_date else None,
        payable=payable,
        currency=header.currency,
    )
