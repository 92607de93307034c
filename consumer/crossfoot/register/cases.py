"""A case: one input record, made ready for the register. The cases topic stores these, as JSON."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field, TypeAdapter

from crossfoot.checks.arithmetic.slack import Tolerances
from crossfoot.checks.history.page_facts import PageFacts
from crossfoot.judge import read_event
from crossfoot.messages.answer import Answer
from crossfoot.messages.decision import Decision, Erasure, ReplayRequest
from crossfoot.messages.event import Event
from crossfoot.messages.finding import Finding, Invalid
from crossfoot.messages.master_data import ListedSupplier, PastBooking, PurchaseOrder
from crossfoot.messages.values import FormatVersion, FreeJson, Model, Moment
from crossfoot.messages.verdict import Source, Verdict
from crossfoot.register.bills import is_named_after
from crossfoot.text import jsontext

CaseKind = Literal["reading", "decision", "order", "replay", "supplier", "past_booking", "erasure"]


class Arrival(Model):
    format_version: FormatVersion = 1
    tenant: str
    source: Source
    received_at: Moment
    """The input record's timestamp."""
    checked_at: Moment | None = None
    """When the check stage read the record. With the offset, it tells which of two readings came first."""


class ReadingCase(Arrival):
    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    kind: Literal["reading"] = "reading"
    message: FreeJson = None
    """The event as it came. None if the record is not an event."""
    fingerprint: str
    """Names the content as it came; the verdict's id names it as it was normalised."""
    provisional: Verdict = Field(alias="draft")
    """The verdict without history, and without its page."""
    answers: list[Answer] = Field(default_factory=list)
    page_facts: PageFacts | None = Field(default=None, alias="imprint")
    tolerances: Tolerances | None = None
    """Those under which the checks find the same."""

    def event(self) -> Event | None:
        try:
            return read_event(self.message).received(self.received_at)
        except Invalid:
            return None

    def page(self) -> str | None:
        event = self.event()
        return event.source_text if event else None

    @property
    def is_named_by_position(self) -> bool:
        """No id could be read, so the document's id is where the record stood."""
        return self.message is None and self.provisional.document_id == self.provisional.verdict_id

    @property
    def record_id(self) -> str:
        """Names the input record, whose position alone does not: a topic that is made again uses it a second time."""
        return jsontext.digest(str(self.source), self.received_at, self.fingerprint)

    def is_of(self, tenant: str, document_id: str) -> bool:
        """Whether the register may have filed this reading under that document."""
        return tenant == self.tenant and is_named_after(document_id, self.provisional.document_id)


class DecisionCase(Arrival):
    kind: Literal["decision"] = "decision"
    decision: Decision


class OrderCase(Arrival):
    kind: Literal["order"] = "order"
    order: PurchaseOrder


class SupplierCase(Arrival):
    kind: Literal["supplier"] = "supplier"
    supplier: ListedSupplier


class PastBookingCase(Arrival):
    kind: Literal["past_booking"] = "past_booking"
    past_booking: PastBooking


class ReplayCase(Arrival):
    kind: Literal["replay"] = "replay"
    request: ReplayRequest


class ErasureCase(Arrival):
    """`crossfoot erase` writes it to the cases topic itself, so the right to send input is no right to erase."""

    kind: Literal["erasure"] = "erasure"
    erasure: Erasure


class MalformedCase(Arrival):
    """A record of the forward stage's topics that cannot be read, with such ids as can."""

    kind: Literal["malformed"] = "malformed"
    meant_as: CaseKind
    document_id: str | None = None
    decision_id: str | None = None
    findings: list[Finding]


Case = (
    ReadingCase | DecisionCase | OrderCase | SupplierCase | PastBookingCase | ReplayCase | ErasureCase | MalformedCase
)
_CASE: TypeAdapter[Case] = TypeAdapter(Annotated[Case, Field(discriminator="kind")])


def document_id_of(case: Case) -> str | None:
    """The document that the record names."""
    match case:
        case ReadingCase():
            return case.provisional.document_id
        case DecisionCase():
            return case.decision.document_id
        case ReplayCase():
            return case.request.document_id
        case MalformedCase():
            return case.document_id
    return None


def read_case(stored: bytes) -> Case:
    return _CASE.validate_python(jsontext.parse_trusted(stored))
