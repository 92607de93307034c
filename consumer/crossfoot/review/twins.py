"""Compares a document with the possible duplicates that its findings name, as those are now."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from crossfoot.books.store import ReadModel
from crossfoot.checks.history.duplicate import similar_bill_named_by
from crossfoot.messages.copied import NUMBERS
from crossfoot.messages.finding import Finding, quote
from crossfoot.messages.paths import changes_between
from crossfoot.register.books import Document
from crossfoot.review.form import input_text, label_of
from crossfoot.text.numbers import number_readings

_COMPARED = (
    "supplier_name",
    "supplier_tax_id",
    "invoice_number",
    "invoice_date",
    "purchase_order",
    "iban",
    "bank_account",
    "currency",
    "subtotal",
    "tax",
    "total",
)
_MOST_TWINS = 5
_MOST_FURTHER_ROWS = 10


class Row(NamedTuple):
    label: str
    ours: str
    theirs: str
    differs: bool


class SimilarBill(NamedTuple):
    state: str
    rows: list[Row]
    changes: int

    @property
    def is_closed(self) -> bool:
        return self.state in ("voided", "discarded")


def twins_now(
    findings: Iterable[Finding], tenant: str, fields: dict[str, Any], books: ReadModel
) -> dict[str, SimilarBill]:
    """By document id."""
    ids = list(dict.fromkeys(filter(None, map(similar_bill_named_by, findings))))[:_MOST_TWINS]
    documents = {document_id: books.document(tenant, document_id) for document_id in ids}
    return {name: _twin(each, fields) for name, each in documents.items() if each and each.versions}


def _twin(document: Document, ours: dict[str, Any]) -> SimilarBill:
    values = document.versions[0].values
    theirs = values if isinstance(values, dict) else {}
    changes = {change.field: change for change in changes_between(ours, theirs)}
    compared = [(name, *(input_text(each.get(name)) for each in (ours, theirs))) for name in _COMPARED]
    further = [(path, each.old or "", each.new or "") for path, each in changes.items() if path not in _COMPARED]
    rows = [
        Row(label_of(path), quote(own), quote(other), path in changes and not _are_equal(path, own, other))
        for path, own, other in compared + further[:_MOST_FURTHER_ROWS]
        if own or other
    ]
    closed = "voided" if document.closed_by == "void" else "discarded"
    state = "booked" if document.booking else "in review" if document.open else closed
    return SimilarBill(state, rows, document.changes)


def _are_equal(path: str, ours: str, theirs: str) -> bool:
    """A broken reading has its numbers as they came, such as 1,248.00 or 1248."""
    values = number_readings(ours) if path.rpartition(".")[2] in NUMBERS else []
    return ours == theirs or (len(values) == 1 and values == number_readings(theirs)[-1:])
