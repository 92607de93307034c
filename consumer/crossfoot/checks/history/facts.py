"""What the books said about a document when it was judged. The journal keeps this beside the verdict."""

from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from crossfoot.messages.event import DocumentType
from crossfoot.messages.header import Header
from crossfoot.messages.order import PurchaseOrder
from crossfoot.messages.values import Model, Sum
from crossfoot.messages.verdict import Change
from crossfoot.policy import Policy

Likeness = Literal["same_number", "no_number", "other_number", "same_id"]


class Twin(Model):
    """Another document of the same supplier. Unless it has the same number or id, it has the same date and amount."""

    document_id: str
    booked: bool
    """If not, it is in review."""
    likeness: Likeness


class SupplierFacts(Model):
    """From the supplier's booked documents."""

    ibans: list[str] = Field(default_factory=list)
    """The document's own if it is known, and else the latest few."""
    tax_ids: list[str] = Field(default_factory=list)
    troubled: list[int] = Field(default_factory=list)
    """Which of the latest documents were corrected or disputed. The latest is 1."""


class OrderFacts(Model):
    order: PurchaseOrder
    invoiced: Sum
    """What other documents have booked against it."""


class BookingFacts(Model):
    revision: int
    differences: list[Change]


class Facts(Model):
    twins: list[Twin] = Field(default_factory=list)
    supplier: SupplierFacts | None = None
    order: OrderFacts | None = None
    booking: BookingFacts | None = None
    """The document itself is booked."""
    closed_by: Literal["discard", "void"] | None = None
    taken_id: str | None = None
    """The id that the reading came under, if another bill has it."""


@dataclass(frozen=True)
class History:
    """The subject of a history check."""

    header: Header
    document_type: DocumentType
    facts: Facts
    policy: Policy
