"""What the queue knows of a document: enough to list, filter and find it."""

from contextlib import suppress
from decimal import Decimal
from typing import Any, Literal, NamedTuple

from crossfoot.messages.extraction import named_fields
from crossfoot.messages.finding import Invalid, quote
from crossfoot.messages.verdict import Verdict, payable_of
from crossfoot.register.books import Document
from crossfoot.salvage import salvaged_type
from crossfoot.text.names import identifier_key
from crossfoot.text.numbers import read_number

Standing = Literal["review", "amendment", "audit", "reject", "booked", "discarded", "voided"]
WAITING: tuple[Standing, ...] = ("review", "amendment", "audit", "reject")


class Listing(NamedTuple):
    document_type: str
    supplier: str
    number: str
    day: str
    currency: str
    total: str
    size: float
    """The total without its sign, for sorting only."""
    reason: str
    words: str
    """What a search looks through."""


def standing_of(document: Document) -> Standing:
    if document.waiting:
        return "amendment" if document.open and document.booking else document.waiting[0]
    return "booked" if document.booking else "voided" if document.closed_by == "void" else "discarded"


def listing_of(verdict: Verdict) -> Listing:
    fields = fields_of(verdict, {})
    names = ("supplier_name", "invoice_number", "invoice_date", "currency", "purchase_order", "iban")
    supplier, number, day, currency, order, iban = (quote(fields.get(name) or "") for name in names)
    total = _total(verdict, fields)
    written = "" if total is None else format(total, "f")
    words = " ".join(map(identifier_key, (verdict.document_id, supplier, number, day, order, iban, written)))
    reason = next((finding.message for finding in verdict.deciding_findings), "")
    size = abs(float(total or 0))
    return Listing(verdict.document_type, supplier, number, day, currency, written, size, reason, words)


def fields_of(verdict: Verdict, own_names: dict[str, str]) -> dict[str, Any]:
    """The fields to which a decision's corrections are made. Of a broken reading, those that can be made out."""
    received = verdict.document
    if verdict.status != "reject":
        return dict(received or {})
    if verdict.raw and isinstance(received, dict):  # the whole record, not only its extraction
        received = received.get("extraction", received)
    try:
        return named_fields(received, verdict.document_type, own_names)
    except Invalid:
        return {}


def lacks_type(verdict: Verdict) -> bool:
    """A record that names a type that there is not is filed as an invoice, and may be a credit note."""
    return verdict.raw is not None and salvaged_type(verdict.document) is None


def _total(verdict: Verdict, fields: dict[str, Any]) -> Decimal | None:
    with suppress(ValueError):
        total = read_number(fields.get("total"))
        return payable_of(verdict.document_type, {"total": total}) or total
    return None
