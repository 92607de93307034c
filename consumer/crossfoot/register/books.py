"""What the rules may consult: the state of the books, and the context of the case in hand."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any, Literal, Protocol

from msgspec import Struct, field

from crossfoot.messages.decision import Refusal
from crossfoot.messages.event import DocumentType
from crossfoot.messages.finding import Finding
from crossfoot.messages.invoice import PaymentMethod
from crossfoot.messages.master_data import ListedSupplier
from crossfoot.policy import Policy
from crossfoot.register.cases import Arrival, ReadingCase
from crossfoot.register.duplicate_keys import DuplicateKeys
from crossfoot.register.journal import Entry, entry_for
from crossfoot.text import jsontext

Waiting = Literal["review", "reject", "audit", "approval"]
BillState = Literal["booked", "past", "review", "void", "discard"]


class Version(Struct, array_like=True):
    """A document as one verdict left it."""

    verdict_id: str
    case: int
    """The offset of the reading, which has the page."""
    document_type: DocumentType
    json: bytes
    bill: DuplicateKeys | None
    rank: int
    """The offset at which the document first had these keys. Of two copies of a bill, the lower came first."""

    @property
    def values(self) -> Any:
        """The normalised document; for a broken reading, what was received."""
        return jsontext.parse_trusted(self.json)


class Booking(Version, array_like=True):
    reviewed: bool = False
    """A person stands behind it."""
    overtook: str | None = None
    """The review that a replay ended. Someone may have it on their screen, and their decision on it still wins."""
    supplier_id: str | None = None
    """Crossfoot's own."""
    published_supplier_id: str | None = None
    place: int = 0
    """Among that supplier's bookings."""
    places: dict[str, str] | None = None
    """By field, where its value stood on the page."""
    payees: list[str] | None = None


class Open(Version, array_like=True):
    """A reading that waits for a person."""

    status: Literal["review", "reject"]
    since: datetime
    checks: list[str]
    """Those that sent it here."""
    disputed: bool
    """The second pass read it otherwise."""


class Audit(Struct, array_like=True):
    verdict_id: str
    since: datetime
    sampled: bool
    """Drawn at random. One that a replay opened says nothing about the rate of errors."""


class Approval(Struct, array_like=True):
    """A decision that waits for a second person."""

    decision_id: str
    reviewer: str
    content: str
    """The digest of the values that it would book."""
    since: datetime


class Latest(Struct, array_like=True):
    """When the newest readable reading was made, and where it stood in the input."""

    extracted_at: datetime | None
    received_at: datetime
    topic: str
    partition: int
    offset: int
    checked_at: datetime | None = None


class Document(Struct, array_like=True):
    revision: int = 0
    booking: Booking | None = None
    open: Open | None = None
    """Beside a booking, this is a proposed amendment."""
    audit: Audit | None = None
    closed_by: Literal["discard", "void"] | None = None
    """Stays until a person books the document."""
    last_verdict_id: str | None = None
    """Of the latest decision that gave one."""
    latest: Latest | None = None
    closed: Version | None = None
    """What was discarded or voided, until the document is booked."""
    discarded: list[DuplicateKeys] = field(default_factory=list)
    """The latest proposed amendments that were discarded."""
    approval: Approval | None = None
    changes: int = 0
    """How many entries have changed the document. Every copy of the books counts the same."""

    @property
    def thrown_out(self) -> list[DuplicateKeys]:
        return [*self.discarded, *([self.closed.bill] if self.closed and self.closed.bill else [])]

    @property
    def versions(self) -> list[Version]:
        """What is known of the bill that has this id."""
        return [version for version in (self.booking, self.open, self.closed) if version]

    @property
    def answerable(self) -> set[str | None]:
        """The verdicts that are not outdated."""
        if self.open:
            return {self.open.verdict_id}
        current = {each.verdict_id for each in (self.booking, self.audit) if each}
        return {self.last_verdict_id, self.booking.overtook if self.booking else None, *current}

    @property
    def waiting(self) -> tuple[Waiting, datetime] | None:
        """What a person is asked to look at, and since when."""
        if self.approval:
            return "approval", self.open.since if self.open else self.approval.since
        if self.open:
            return self.open.status, self.open.since
        return ("audit", self.audit.since) if self.audit else None

    def rank_of(self, bill: DuplicateKeys | None, offset: int) -> int:
        """Returns a new reading's rank, which is the document's own as long as its main key stays the same."""
        for version in (self.booking, self.open):
            if bill and version and version.bill and version.bill.main_key == bill.main_key:
                return version.rank
        return offset


class Lesson(Struct, array_like=True):
    """The decision that dismissed a doubt."""

    field: str
    decision_id: str
    document_id: str
    check: str = ""
    """Releases before 3.0 kept neither this nor the next."""
    message: str = ""


class Supplier(Struct, array_like=True):
    """What booked documents teach. The dictionaries count documents, so that a void can take its lesson back."""

    supplier_id: str
    name: str
    """As it was first written."""
    parties: list[str] = field(default_factory=list)
    """The spellings under which its bills are filed."""
    bookings: int = 0
    pages: int = 0
    """The bookings whose page was read."""
    accounts: dict[str, int] = field(default_factory=dict)
    tax_ids: dict[str, int] = field(default_factory=dict)
    places: dict[str, dict[str, int]] = field(default_factory=dict)
    """By field, where its value has stood."""
    totals: dict[int, tuple[str | None, Decimal]] = field(default_factory=dict)
    """The currency and the size of recent bookings, by their place."""
    troubled: list[int] = field(default_factory=list)
    """The places of recent bookings that were corrected or disputed."""
    dismissed: dict[str, Lesson] = field(default_factory=dict)
    """By the form of the doubt."""
    voided_accounts: list[str] = field(default_factory=list)
    """Those of the booking that was voided last. "Cancel that, and pay this" is a bank change too."""
    payees: dict[str, int] | None = None
    """By the key of what its pages said about whom to pay. None until a page has been read for that."""
    vouched_for: list[str] = field(default_factory=list)
    """The accounts that a person has confirmed."""
    payment: tuple[str, PaymentMethod] | None = None
    """What the page and the list said of its last invoice, and how that was paid."""


class ListEntry(Struct, array_like=True):
    json: bytes


class OrderBalance(Struct, array_like=True):
    """Documents may be booked against an order before it arrives."""

    json: bytes | None = None
    invoiced: dict[str, Decimal] = field(default_factory=dict)
    """By currency, with "" for documents that name none."""


class Decided(Struct, array_like=True):
    """The answer that a decision got."""

    digest: str
    refusal: Refusal | None
    verdict_id: str | None


class FiledBill(Struct):
    document_id: str
    state: BillState
    rank: int
    bill: DuplicateKeys = field(name="claim")
    """A database has it under that name."""
    party: str = ""
    """Under which it was found."""


class Directory(Protocol):
    """The part of the books that says who a supplier is."""

    def linked(self, tenant: str, *keys: str) -> list[str]:
        """A few of the values under each key of the index. Nothing is taken out of it, so some may be outdated."""

    def linked_around(self, tenant: str, kind: str, key: str) -> list[str]:
        """The values under the few keys of a kind that sort next to this one."""

    def supplier(self, tenant: str, supplier_id: str) -> Supplier | None: ...

    def list_entry(self, tenant: str, supplier_id: str) -> ListedSupplier | None: ...


class Books(Directory, Protocol):
    """The read-only side of the store. The rules know no more of it, which keeps the database out of them."""

    def document(self, tenant: str, document_id: str) -> Document | None: ...

    def verdict_entry(self, tenant: str, document_id: str, verdict_id: str) -> Entry | None: ...

    def decisions_on(self, tenant: str, document_id: str) -> Iterator[Entry]:
        """The latest first."""

    def has_judged(self, tenant: str, document_id: str, fingerprint: str) -> bool: ...

    def keys_in_use(self, tenant: str, keys: Iterable[str]) -> set[str]:
        """Returns the keys under which a bill may be filed. Most have none, which one request can tell."""

    def filed_bills(self, tenant: str, key: str, parties: Sequence[str]) -> Iterator[FiledBill]:
        """Yields these parties' bills under a key, in the order of the states, then by rank."""

    def order(self, tenant: str, key: str) -> OrderBalance | None: ...

    def has_erased(self, tenant: str) -> bool: ...

    def erased(self, tenant: str, marks: Sequence[str]) -> dict[str, int]:
        """Those of the marks that an erased document had, each with its last revision."""

    def decided(self, tenant: str, decision_id: str) -> Decided | None: ...


@dataclass
class Context:
    """Everything that a rule may consult about one case."""

    offset: int
    """Of the case."""
    now: datetime
    books: Books
    policy: Policy
    """The register's own, for the case's tenant."""
    policy_named: Callable[[str], Policy | None]
    """A recorded policy, by its digest."""
    reading_at: Callable[[int], ReadingCase | None]
    """An earlier case, by its offset. None once retention has removed it."""
    first_spelling: str | None = None
    """Of the tenant, as the service first met it."""
    reading_of: Callable[[str, int], ReadingCase | None] | None = None
    """As `reading_at`, for another of the tenant's documents, by its id."""

    def entry_for(self, case: Arrival, **fields: Any) -> Entry:
        return entry_for(case, self.offset, self.now, **fields)


class Refused(Exception):
    """How a rule says no."""

    def __init__(self, refusal: Refusal, message: str, findings: list[Finding] | None = None) -> None:
        super().__init__(message)
        self.refusal = refusal
        self.findings = findings or []

    def note_in(self, entry: Entry) -> Entry:
        entry.result, entry.refusal, entry.message, entry.findings = "refused", self.refusal, str(self), self.findings
        return entry
