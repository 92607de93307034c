"""A document as a row in a list, and the query that filters and sorts such rows."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any, Literal, NamedTuple

from crossfoot.books.search import Term, search_words
from crossfoot.checks.history.duplicate import with_state
from crossfoot.messages.extraction import named_fields
from crossfoot.messages.finding import Invalid, quote
from crossfoot.messages.header import payable_of
from crossfoot.messages.verdict import Verdict
from crossfoot.register.books import Document, Waiting
from crossfoot.text.numbers import read_number

Standing = Literal["review", "amendment", "approval", "audit", "reject", "booked", "discarded", "voided"]
WAITING: tuple[Standing, ...] = ("review", "amendment", "approval", "audit", "reject")

MOST_COUNTED = 10_000

DocumentKey = tuple[str, str]
"""A tenant and a document id."""


class Summary(NamedTuple):
    """The values of a verdict that lists show, sort by and search."""

    document_type: str
    supplier_id: str
    supplier: str
    number: str
    day: str
    currency: str
    total: str
    size: float
    """The total without its sign, for sorting only."""
    words: str
    reason: str
    checks: list[str]


NO_SUMMARY = Summary("", "", "", "", "", "", "", 0, "", "", [])


class Listing(NamedTuple):
    tenant: str
    document_id: str
    is_aside: bool
    """The booking of a document whose other row is a proposal to amend it. Only the list of bookings has it."""
    standing: Standing
    waiting: Waiting | None
    since: float
    """When it began to wait, or else when it last changed, in seconds since 1970."""
    summary: Summary


@dataclass(frozen=True)
class ListQuery:
    """Selects the documents that match every field that is set. Ties in the order go by tenant and document id."""

    standings: tuple[Standing, ...] = ()
    tenants: frozenset[str] | None = None
    currency: str = ""
    check: str = ""
    terms: tuple[Term, ...] = ()
    sort_by: Literal["since", "size"] = "since"
    descending: bool = False

    @property
    def most_counted(self) -> int | None:
        """The queue is counted exactly. Anything else may be millions."""
        is_queue = self.standings and set(self.standings) <= set(WAITING) and not self.terms
        return None if is_queue else MOST_COUNTED + 1


def listings_of(
    key: DocumentKey, document: Document, changed_at: datetime, current: Summary, booked: Summary | None
) -> list[Listing]:
    """`booked` is given where it is not what a reviewer is asked about."""
    waiting, since = document.waiting or (None, changed_at)
    if request := document.approval:
        current = current._replace(reason=f"{request.reviewer} has decided, and a second person must approve")
    if booked:
        current = current._replace(words=f"{current.words} {booked.words}")
    rows = [Listing(*key, False, _standing_of(document), waiting, since.timestamp(), current)]
    return rows + ([Listing(*key, True, "booked", None, changed_at.timestamp(), booked)] if booked else [])


def _standing_of(document: Document) -> Standing:
    if document.approval:
        return "approval"
    if document.waiting:
        return "amendment" if document.open and document.booking else document.waiting[0]
    return "booked" if document.booking else "voided" if document.closed_by == "void" else "discarded"


def current_verdict_id(document: Document) -> str | None:
    """Returns the verdict that a reviewer sees and answers, or None once the document is discarded or voided."""
    current = document.open or document.audit or document.booking
    return current.verdict_id if current else None


def summary_of(verdict: Verdict) -> Summary:
    fields = fields_of(verdict, {})
    names = ("supplier_name", "invoice_number", "invoice_date", "currency")
    supplier, number, day, currency = (quote(fields.get(name) or "") for name in names)
    total = _total(verdict, fields)
    written, size = "" if total is None else format(total, "f"), abs(float(total or 0))
    words = search_words(verdict.document_id, fields, total)
    findings, kind, supplier_id = verdict.deciding_findings, verdict.document_type, verdict.supplier_id or ""
    reason = with_state(findings[0], None) if findings else ""
    checks = list(dict.fromkeys(each.check for each in findings))
    return Summary(kind, supplier_id, supplier, number, day, currency, written, size, words, reason, checks)


def fields_of(verdict: Verdict, own_names: dict[str, str]) -> dict[str, Any]:
    """Returns the fields that a decision's corrections apply to: for a reject, those that can be made out."""
    received = verdict.document
    if verdict.status != "reject":
        return dict(received or {})
    if verdict.raw and isinstance(received, dict):  # the whole record, not only its extraction
        received = received.get("extraction", received)
    try:
        return named_fields(received, verdict.document_type, own_names)
    except Invalid:
        return {}


def _total(verdict: Verdict, fields: dict[str, Any]) -> Decimal | None:
    with suppress(ValueError):
        total = read_number(fields.get("total"))
        return payable_of(verdict.document_type, total) or total
    return None
