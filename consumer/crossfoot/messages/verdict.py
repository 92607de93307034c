"""The verdict: what Crossfoot decided about a document, and why."""

from typing import Literal, Self, get_args

from pydantic import Field

from crossfoot.messages.event import DEFAULT_TENANT, DocumentType
from crossfoot.messages.finding import Evidence, Finding, Span
from crossfoot.messages.header import Header, header_of
from crossfoot.messages.invoice import PaymentMethod
from crossfoot.messages.values import FormatVersion, FreeJson, Model, Moment, Sum
from crossfoot.version import VERSION

Status = Literal["accept", "review", "reject"]
Action = Literal["book", "amend", "void", "record"]
Result = Literal["passed", "failed", "skipped"]
Outcome = Literal["confirm", "correct", "discard", "void"]
Decider = Literal["checks", "revision", "reviewer", "replay"]
STATUSES: tuple[Status, ...] = get_args(Status)
RESULTS: tuple[Result, ...] = get_args(Result)


class Source(Model):
    """Where a record stood in Kafka."""

    topic: str
    partition: int
    offset: int

    def __str__(self) -> str:
        return f"{self.topic}/{self.partition}/{self.offset}"


class Raw(Model):
    """The bytes of a record that could not be read."""

    base64: str
    size: int
    """Of the whole record."""
    truncated: bool


class Change(Model):
    """A value that a reviewer or a revision replaced."""

    field: str
    old: str | None = None
    new: str | None = None
    reason: str | None = None
    """The finding that led to a revision."""
    span: Span | None = None
    """Where the new value is printed."""


class Review(Model):
    """Who decided, and how."""

    decision_id: str
    reviewer: str
    outcome: Outcome
    override: str | None = None
    note: str | None = None


class Dismissal(Model):
    """A finding that was not raised, because a person has dismissed the like of it for this supplier."""

    check: str
    field: str
    detected_pattern: str | None = None
    decision_id: str


class Verdict(Model):
    """What Crossfoot decided about a document, and why."""

    format_version: FormatVersion = 1
    verdict_id: str
    """The same decision always has the same id."""
    event_id: str | None = None
    document_id: str
    """Also the Kafka key."""
    tenant: str = DEFAULT_TENANT
    document_type: DocumentType = "invoice"
    status: Status
    action: Action | None = None
    """On accept: what the ledger should do."""
    revision: int | None = None
    """On accept: counts from 1 for each document. A ledger is idempotent on tenant, document and revision."""
    payable: Sum | None = None
    """On accept: the signed total that the document now stands for."""
    decided_by: Decider = "checks"
    document: FreeJson = None
    """The normalised extraction. A reject of a broken one carries what was received."""
    unchecked: list[str] = Field(default_factory=list)
    """Fields of the document that Crossfoot does not know."""
    calculated_total: Sum | None = None
    """What the parts come to."""
    conflict_detected: bool = False
    """The page contradicts itself."""
    findings: list[Finding] = Field(default_factory=list)
    checks: dict[str, Result] = Field(default_factory=dict)
    changes: list[Change] = Field(default_factory=list)
    review: Review | None = None
    replaces: str | None = None
    """The verdict that this one answers or supersedes."""
    source_text: str | None = None
    """The page, on review and audit."""
    raw: Raw | None = None
    shortened: list[str] = Field(default_factory=list)
    """Fields that were cut or left out so that the verdict fits its topic."""
    extractor: str | None = None
    extracted_at: Moment | None = None
    metadata: FreeJson = None
    policy: str
    """The digest of the policy."""
    version: str = VERSION
    """Of Crossfoot."""
    source: Source | None = None
    decided_at: Moment
    evidence: dict[str, Evidence] = Field(default_factory=dict)
    """For each key field of an invoice, credit note, receipt or quote."""
    amount_due: Sum | None = None
    """With `payable`: what the buyer must still send for this bill, signed. It is 0 if the supplier collects it."""
    currency: str | None = None
    """With `payable`: the document's, so that a ledger need not look inside it."""
    supplier_id: str | None = None
    """The ERP's id if the tenant has a list of suppliers, and otherwise Crossfoot's own."""
    dismissed: list[Dismissal] = Field(default_factory=list)
    source_url: str | None = None
    """On review and audit: where the original is."""
    extensions: dict[str, str] = Field(default_factory=dict)
    """Room for what later releases add, so that the schema need not change. Ignore keys that you do not know."""
    payment_method: PaymentMethod | None = None
    """Of an invoice, a credit note or a receipt."""
    pay_to: str | None = None
    """With `payable`: the account to pay, only where the list of suppliers or a person vouches for it."""

    @property
    def deciding_findings(self) -> list[Finding]:
        return [finding for finding in self.findings if not finding.shadow]

    @property
    def header(self) -> Header:
        """It is empty on a reject, whose document may be anything."""
        return Header() if self.status == "reject" else header_of(self.document_type, self.document)

    def without_page(self) -> Self:
        return self.model_copy(update={"source_text": None}) if self.source_text else self
