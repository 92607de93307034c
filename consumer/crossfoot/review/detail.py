"""Gathers everything that the page shows of one document."""

from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from crossfoot.books.listing import DocumentKey, Listing, current_verdict_id, fields_of
from crossfoot.books.position import StoredEntry
from crossfoot.books.store import ReadModel
from crossfoot.checks.history import Facts
from crossfoot.errors import CrossfootError
from crossfoot.messages.event import Event
from crossfoot.messages.paths import leaves
from crossfoot.messages.verdict import Verdict
from crossfoot.register.books import Document, Lesson
from crossfoot.register.identity import identify
from crossfoot.register.journal import Entry
from crossfoot.review.client import KafkaClient
from crossfoot.review.deciding import lacks_type
from crossfoot.review.form import input_text
from crossfoot.text import jsontext

_MAX_HISTORY_ENTRIES = 50
_UNCHECKED_VALUES = 100
_RECEIVED_CHARACTERS = 20_000


@dataclass
class DocumentDetail:
    document: Document
    listing: Listing
    verdict: Verdict
    """The one to answer. Of a closed document, the last that has its values."""
    fields: dict[str, Any]
    history: list[Entry]
    """The latest first, without repeated and late readings."""
    event: Event | None = None
    page: str = ""
    no_page: str = ""
    """Why there is no page text."""
    request: Entry | None = None
    """The decision that waits for a second person."""
    facts: Facts | None = None
    lessons: dict[str, Lesson] = field(default_factory=dict)
    """What reviewers have dismissed for its supplier."""

    @property
    def closed(self) -> bool:
        return current_verdict_id(self.document) is None

    def last_refusal(self, reviewer: str) -> Entry | None:
        """This person's latest decision, if it was refused or, as a request for approval, is no longer open."""
        own = next((each for each in self.history if each.decision and each.decision.reviewer == reviewer), None)
        return own if own and own.refusal and (own.refusal != "approval_needed" or not self.request) else None

    @property
    def document_type(self) -> str:
        """Empty if the reviewer has to say."""
        return "" if lacks_type(self.verdict) else self.verdict.document_type

    @property
    def unchecked(self) -> list[tuple[str, Any]]:
        """The first values of the fields that Crossfoot does not know. They are booked as they came."""
        unknown = set(self.verdict.unchecked)
        within = tuple(path + mark for path in self.verdict.unchecked[:_UNCHECKED_VALUES] for mark in ".[")
        values = (leaf for leaf in leaves(self.fields) if leaf[0] in unknown or leaf[0].startswith(within))
        return list(islice(values, _UNCHECKED_VALUES))

    @property
    def received(self) -> str | None:
        """What came in place of a readable extraction."""
        if self.verdict.status != "reject" or self.verdict.document is None:
            return None
        document = self.verdict.document
        return (document if isinstance(document, str) else jsontext.render(document).decode())[:_RECEIVED_CHARACTERS]


def document_detail(key: DocumentKey, books: ReadModel, kafka: KafkaClient) -> DocumentDetail | None:
    document, listing = books.document(*key), books.listing(*key)
    if document is None or listing is None:
        return None
    readings = (each for each in books.history(*key) if each.entry.kind == "reading" and each.entry.verdict)
    facts = None
    if version := document.open or document.booking:
        entry = books.verdict_entry(*key, current_verdict_id(document) or "")
        assert entry is not None
        assert entry.verdict is not None
        verdict, facts = entry.verdict, entry.facts
        reading = next((each for each in readings if each.entry.case == version.case), None)
    else:
        verdict = closed_verdict(key, books, voided=document.closed_by == "void")
        reading = next((each for each in readings if each.entry.event_id == verdict.event_id), None)
    shown = (
        each.entry for each in books.history(*key) if each.entry.result == "applied" or each.entry.kind == "decision"
    )
    history = list(islice(shown, _MAX_HISTORY_ENTRIES))
    detail = DocumentDetail(document, listing, verdict, editable_fields(verdict, kafka), history, facts=facts)
    bill = document.versions[0].bill if document.versions else None
    if document.booking and document.booking.supplier_id:
        supplier = books.supplier(key[0], document.booking.supplier_id)
    else:
        supplier = identify(key[0], bill, books).supplier if bill else None
    if supplier:
        detail.lessons = supplier.dismissed
    if approval := document.approval:
        detail.request = next(each for each in books.decisions_on(*key) if each.to_approve == approval.content)
    _add_page(detail, reading, books, kafka)
    return detail


def editable_fields(verdict: Verdict, kafka: KafkaClient) -> dict[str, Any]:
    return fields_of(verdict, kafka.field_names(verdict.policy, verdict.tenant) if verdict.status == "reject" else {})


def closed_verdict(key: DocumentKey, books: ReadModel, *, voided: bool) -> Verdict:
    """Returns the verdict with the values that were voided or discarded."""
    return next(
        entry.verdict
        for status in (("accept",) if voided else ("review", "reject"))
        for entry in (each.entry for each in books.history(*key))
        if entry.verdict and entry.verdict.status == status and entry.verdict.action != "void"
        if voided or entry.kind != "decision"
    )


def _add_page(detail: DocumentDetail, stored: StoredEntry | None, books: ReadModel, kafka: KafkaClient) -> None:
    try:
        reading = kafka.reading(stored.partition, stored.entry, books) if stored else None
    except CrossfootError as error:
        detail.no_page = f"The page could not be fetched: {error}. Reload to try again."
        return
    if reading is None:
        detail.no_page = "The page is gone: retention has removed this reading."
        return
    detail.event, record = reading.event(), reading.provisional.document
    if detail.event:
        detail.page = detail.event.source_text or ""
    elif isinstance(record, dict) and isinstance(record.get("source_text"), str):
        detail.page = record["source_text"]
    # An explanation needs no page: its own text is what the findings quote.
    detail.page = detail.page or input_text(detail.fields.get("explanation"))
    if not detail.page.strip():
        detail.no_page = "This reading came without its page text."
