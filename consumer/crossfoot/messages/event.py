"""The extraction event: one reading of one document."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, PrivateAttr, model_validator
from pydantic.alias_generators import to_camel

from crossfoot.messages.contract import Amendment, Clause, refuse_loose_references
from crossfoot.messages.finding import Finding, Invalid
from crossfoot.messages.pricing import Pricing
from crossfoot.messages.values import ANY_SPELLING, FormatVersion, FreeJson, Id, Model, Moment, Whole
from crossfoot.text import jsontext
from crossfoot.text.limits import MAX_LINES, MAX_TEXT_CHARACTERS

DocumentType = Literal["invoice", "credit_note", "receipt", "quote", "contract", "pricing_explanation"]
DOCUMENT_TYPES: tuple[DocumentType, ...] = get_args(DocumentType)
PAYABLE_TYPES: frozenset[DocumentType] = frozenset({"invoice", "credit_note", "receipt"})
INVOICE_TYPES: frozenset[DocumentType] = PAYABLE_TYPES | {"quote"}
DEFAULT_TENANT = "default"

# OCR gives boxes that reach a little over the edge of the page.
Share = Annotated[float, Field(ge=-0.5, le=1.5)]

_LONGEST_ADDRESS = 8192


class Incoming(Model):
    """A message that another program wrote. Its names may be in camelCase, and null or "" means absent."""

    @model_validator(mode="before")
    @classmethod
    def _as_named_here(cls, message: Any) -> Any:
        if not isinstance(message, dict):
            return message
        given = {key: value for key, value in message.items() if value is not None and value != ""}
        names = _by_camel_case(cls)
        return {names[key]: given[key] for key in names.keys() & given.keys()} | given


@cache
def _by_camel_case(model: type[Incoming]) -> dict[str, str]:
    return {to_camel(name): name for name in model.model_fields if "_" in name}


class Word(Incoming):
    """A word of the page, or a run of words, with its place."""

    text: Annotated[str, Field(max_length=MAX_TEXT_CHARACTERS)] = ""
    page: Whole = 1
    box: list[Share] = Field(min_length=4, max_length=4)
    """x0, y0, x1, y1 as shares of the page's width and height, from its top left corner."""


@dataclass
class Notes:
    """What reading the record has shown, beyond its fields."""

    received_at: datetime | None = None
    has_only_a_tenant_id: bool = False
    fault: Invalid | None = None
    """Of a vendor's response that gives no extraction."""
    response: FreeJson = None
    """A vendor's response as it came, for a mapping whose paths start from there."""
    doubts: list[Finding] = field(default_factory=list)
    confidences: dict[str, float] = field(default_factory=dict)


class Event(Incoming):
    """One reading of one document by an extractor."""

    format_version: FormatVersion = 1
    event_id: Id
    """Names this reading."""
    document_id: Id = ""
    """Names the document across readings. By default, the event's id."""
    tenant: Id = DEFAULT_TENANT
    """The buyer whose books these are."""
    document_type: Annotated[DocumentType, ANY_SPELLING] = "invoice"
    source_text: str | None = None
    """The page text that the extractor read."""
    words: list[Word] = Field(default_factory=list)
    """Where the words of `source_text` stand, for a text that has lost its rows and columns."""
    extraction: FreeJson = None
    """An object, its JSON text as a model returns it, or a vendor's whole response."""
    extracted_at: Moment | None = None
    extractor: Id | None = None
    metadata: FreeJson = None
    clauses: list[Clause] = Field(default_factory=list, max_length=MAX_LINES)
    """Of a contract: its labelled clauses, those of its amendments among them."""
    amendments: list[Amendment] = Field(default_factory=list, max_length=MAX_LINES)
    """Of a contract."""
    pricing: Pricing | None = None
    """Of a pricing explanation: the figures that it explains."""

    source_url: Annotated[str, Field(max_length=_LONGEST_ADDRESS)] | None = None
    """Where the original PDF or image is. Crossfoot never fetches it."""

    _notes: Notes = PrivateAttr(default_factory=Notes)

    @classmethod
    def read(cls, message: Any) -> Self:
        event = cls.model_validate(message)
        if "tenant" not in event.model_fields_set and isinstance(message, dict):
            event.notes.has_only_a_tenant_id = any(message.get(name) for name in ("tenant_id", "tenantId"))
        return event

    @property
    def notes(self) -> Notes:
        return self._notes

    @property
    def read_at(self) -> datetime | None:
        """When the document was read: by the extractor's word, or else when its record was written."""
        return self.extracted_at or self.notes.received_at

    def received(self, moment: datetime | None) -> Self:
        self.notes.received_at = moment if moment and moment.year > 1970 else None  # a record may have no timestamp
        return self

    @model_validator(mode="after")
    def _clauses_and_amendments_fit(self) -> Self:
        refuse_loose_references(self.clauses, self.amendments)
        return self

    def model_post_init(self, context: Any) -> None:
        self.document_id = self.document_id or self.event_id

    def fingerprint(self, extraction: FreeJson) -> str:
        """Names the content that is judged, with `extraction` as it came or as it was normalised."""
        content = self.model_dump(exclude=_NOT_CONTENT, exclude_defaults=True)
        return jsontext.digest(content, extraction)


_NOT_CONTENT = {
    "event_id",
    "document_id",
    "tenant",
    "extraction",
    "extracted_at",
    "extractor",
    "metadata",
    "source_url",
}
