"""Checks that weigh a document against the books, and the facts that they read.

The journal keeps the facts beside the verdict, so a replay can run these checks again.
"""

from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Literal

from pydantic import Field

from crossfoot.checks.history.page_facts import Payee
from crossfoot.messages.event import DocumentType
from crossfoot.messages.header import Header
from crossfoot.messages.invoice import COLLECTED, PaymentMethod
from crossfoot.messages.master_data import PurchaseOrder
from crossfoot.messages.values import Model, Sum
from crossfoot.messages.verdict import Change, Dismissal
from crossfoot.policy import Policy

Likeness = Literal[
    "same_page",
    "same_number",
    "similar_number",
    "cites_it",
    "cited_by_it",
    "no_number",
    "other_number",
    "same_id",
    "misread_number",
    "same_shipment",
    "same_period",
    "same_account",
]
ClosedBy = Literal["discard", "void"]


class SimilarBill(Model):
    """Another document that may be the same bill."""

    document_id: str
    booked: bool
    """If neither this nor `closed_by` holds, it is in review."""
    likeness: Likeness
    closed_by: ClosedBy | None = None
    is_past: bool = False
    """It was paid without Crossfoot or has been erased, so its id is no document's."""
    differences: list[Change] = Field(default_factory=list)


class Unusual(Model):
    field: str
    usual: str
    """The label under which the value stood on earlier pages; or the name or the currency that they had."""


class SupplierFacts(Model):
    """From the supplier's booked documents."""

    ibans: list[str] = Field(default_factory=list)
    """Those of its accounts that the document names, and the latest few."""
    tax_ids: list[str] = Field(default_factory=list)
    troubled: list[int] = Field(default_factory=list)
    """Which of the latest documents were corrected or disputed. The latest is 1."""
    near_name: str | None = None
    """The document's supplier is new, and these facts are of a known one with this much like name."""
    named_no_account: bool = False
    totals: list[Sum] = Field(default_factory=list)
    """The latest in the document's currency, from the least to the greatest."""


class ListFacts(Model):
    """From the tenant's list of suppliers."""

    status: Literal["active", "blocked", "unknown"]
    name: str | None = None
    """Of the supplier or, if it is unknown, of the one most like it."""
    accounts: list[str] = Field(default_factory=list)


class PaymentFacts(Model):
    listed: PaymentMethod | None = None
    last: PaymentMethod | None = None
    """How the supplier's last invoice was paid."""
    is_as_before: bool = False
    """The page and the list say what they said then."""
    vouched_for: list[str] = Field(default_factory=list)
    """The accounts that a person has confirmed."""
    names_another: bool = False
    """The page sends the money to another payee, or to an account that it has no label for."""
    named_another: bool = False
    """A booked page has done so."""
    is_unclear: bool = False


class OrderFacts(Model):
    order: PurchaseOrder
    invoiced: Sum
    """What other documents have booked against it."""


class BookingFacts(Model):
    revision: int
    differences: list[Change]


class Facts(Model):
    twins: list[SimilarBill] = Field(default_factory=list)
    supplier_id: str | None = None
    supplier: SupplierFacts | None = None
    listed: ListFacts | None = None
    """None if the tenant has no list."""
    accounts: list[str] = Field(default_factory=list)
    """Those that the page prints."""
    thrown_out: dict[str, str] = Field(default_factory=dict)
    """By account, a discarded or voided document that named it, where no booked one does."""
    unusual: list[Unusual] = Field(default_factory=list)
    dismissed: list[Dismissal] = Field(default_factory=list)
    order: OrderFacts | None = None
    has_orders: bool = False
    """The tenant has sent some. This is looked up only if the document names one that has not arrived."""
    payment: PaymentFacts | None = None
    new_payees: list[Payee] | None = None
    booking: BookingFacts | None = None
    """The document itself is booked."""
    closed_by: ClosedBy | None = None
    taken_id: str | None = None
    """The id that the reading came under, if another bill has it."""
    similar_tenant: str | None = None
    """The tenant has no bookings, and this one's name differs only in case or spacing."""


@dataclass(frozen=True)
class History:
    """The subject of a history check."""

    header: Header
    document_type: DocumentType
    facts: Facts
    policy: Policy
    stated_method: PaymentMethod = "unstated"
    """By the page or the extraction."""

    @property
    def is_answered(self) -> bool:
        """Whether the page is unclear or against the list, just as the last bill's was."""
        payment = self.facts.payment or PaymentFacts()
        is_learnt = self.policy.learning.covers(self.header.currency, self.header.total or Decimal(0))
        return payment.is_as_before and is_learnt and (payment.is_unclear or self.is_against_the_list)

    @property
    def is_against_the_list(self) -> bool:
        listed, stated = self.facts.payment and self.facts.payment.listed, self.stated_method
        return bool(listed) and stated not in ("unstated", "paid") and (stated in COLLECTED) != (listed in COLLECTED)

    @property
    def payment_method(self) -> PaymentMethod:
        """The extraction's; or else what held for the last bill like it, the page's, the list's, or a transfer."""
        payment, stated = self.facts.payment or PaymentFacts(), self.stated_method
        if stated != "unstated" and (stated == "paid" or self.header.payment_method):
            return stated
        last = payment.last if self.is_answered else None
        methods: list[PaymentMethod | None] = [last, stated, payment.listed, "transfer" if self.accounts else None]
        return next((each for each in methods if each and each != "unstated"), "unstated")

    @cached_property
    def accounts(self) -> list[str]:
        return self.header.accounts_with(self.facts.accounts)
