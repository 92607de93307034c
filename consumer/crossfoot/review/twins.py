"""Sets a document beside the twins that its findings name, as those are now."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from crossfoot.books.store import ReadModel
from crossfoot.checks.history.duplicate import twin_named_by
from crossfoot.messages.changes import changes_between
from crossfoot.messages.finding import Finding
from crossfoot.register.books import Document
from crossfoot.review.form import input_text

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
    path: str
    ours: str
    theirs: str
    differs: bool


class Twin(NamedTuple):
    state: str
    rows: list[Row]

    @property
    def is_closed(self) -> bool:
        return self.state in ("voided", "discarded")


def twins_now(findings: Iterable[Finding], tenant: str, fields: dict[str, Any], books: ReadModel) -> dict[str, Twin]:
    """By document id."""
    ids = list(dict.fromkeys(filter(None, map(twin_named_by, findings))))[:_MOST_TWINS]
    documents = {document_id: books.document(tenant, document_id) for document_id in ids}
    return {name: _twin(each, fields) for name, each in documents.items() if each and each.versions}


def _twin(document: Document, ours: dict[str, Any]) -> Twin:
    values = document.versions[0].values
    theirs = values if isinstance(values, dict) else {}
    changes = {change.field: change for change in changes_between(ours, theirs)}
    rows = [
        Row(name, input_text(ours.get(name)), input_text(theirs.get(name)), name in changes)
        for name in _COMPARED
        if name in ours or name in theirs
    ]
    further = [each for path, each in changes.items() if path not in _COMPARED][:_MOST_FURTHER_ROWS]
    closed = "voided" if document.closed_by == "void" else "discarded"
    state = "booked" if document.booking else "in review" if document.open else closed
    return Twin(state, rows + [Row(each.field, each.old or "", each.new or "", True) for each in further])
