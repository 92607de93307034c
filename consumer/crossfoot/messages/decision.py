"""What people ask of the register: a decision on a verdict, a replay or an erasure."""

from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from crossfoot.messages.event import DEFAULT_TENANT, Incoming
from crossfoot.messages.finding import Finding
from crossfoot.messages.values import ANY_SPELLING, FormatVersion, FreeJson, Id, Model, Moment, Sum, Text
from crossfoot.messages.verdict import Outcome, Source
from crossfoot.text.limits import EXACT_ARITHMETIC

Refusal = Literal[
    "malformed",
    "unknown_document",
    "stale",
    "not_allowed",
    "invalid_correction",
    "override_needed",
    "id_reused",
    "approval_needed",
]


class Decision(Incoming):
    """What a reviewer decided about a verdict."""

    format_version: FormatVersion = 1
    decision_id: Id
    """Sending the same id again changes nothing."""
    tenant: Id = DEFAULT_TENANT
    document_id: Id
    verdict_id: Id
    """The verdict that this answers."""
    reviewer: Id
    outcome: Annotated[Literal[Outcome, "reopen", "decline"], ANY_SPELLING]
    corrections: dict[str, FreeJson] = Field(default_factory=dict)
    """Field path to value. Null removes the field, and `document_type` may be corrected too."""
    override: Text | None = None
    """A reason to accept in spite of failing checks."""
    note: Text | None = None
    role: Annotated[Literal["reviewer", "approver"], ANY_SPELLING] | None = None
    """A reviewer's decision never counts as the second that `[approval]` asks for."""
    confirmed_accounts: list[Text] | None = None
    """Where this is given, even empty, a new bank account is booked only if it is listed here, with an override."""
    shown_refusals: list[Id] | None = None
    """The refused decisions whose findings were shown. By default, all of this reviewer's on this verdict."""
    withdraws: list[Id] | None = None
    """With `confirm` on a booked document: the lessons that no longer hold for its supplier."""

    @model_validator(mode="after")
    def _corrections_fit_the_outcome(self) -> Self:
        if (self.outcome == "correct") != bool(self.corrections):
            raise ValueError("must have corrections if its outcome is correct, and none otherwise")
        return self


class DecisionResult(Model):
    """What became of a decision."""

    format_version: FormatVersion = 1
    decision_id: str | None = None
    tenant: str = DEFAULT_TENANT
    document_id: str | None = None
    result: Literal["applied", "repeated", "refused"]
    refusal: Refusal | None = None
    message: str
    findings: list[Finding] = Field(default_factory=list)
    """The checks that stood in the way."""
    verdict_id: str | None = None
    """The verdict that the decision gave rise to, if it did."""
    source: Source | None = None
    decided_at: Moment


class ReplayRequest(Incoming):
    """Asks that a verdict be replaced, because another policy decides otherwise."""

    format_version: FormatVersion = 1
    tenant: Id = DEFAULT_TENANT
    document_id: Id
    replaces: Id
    """The verdict that was judged again. Nothing happens unless it still stands."""
    policy: Id
    """The digest of a recorded policy."""
    action: Literal["book", "audit"]
    """Book an open review, which the register first judges again itself; or show a booking to a reviewer."""
    findings: list[Finding] = Field(default_factory=list, fail_fast=True)
    """For an audit: what the policy finds."""
    applied_by: Id | None = None
    """Who ran the replay."""

    @field_validator("findings")
    @classmethod
    def _deltas_can_be_written_out(cls, findings: list[Finding]) -> list[Finding]:
        deltas = (each.delta for each in findings if each.delta is not None)
        if any(abs(delta.adjusted()) > EXACT_ARITHMETIC.prec for delta in deltas):
            raise ValueError("has a delta that is out of range")
        return findings


class Erasure(Model):
    # An erasure as the journal records it: without the data.

    format_version: FormatVersion = 1
    erasure_id: Id
    erased_by: Id | None = None
    """None where a backup only carries remains."""
    of: Literal["tenant", "document"] | None = None
    document_entry: int | None = None
    """The sequence of an entry about the document, which names it without its id."""
    is_carried_out: bool = False
    """It comes from a backup, which already lacks what it erased."""
    remains: dict[str, int] = Field(default_factory=dict)
    """In a backup: keyed digests of erased bookings, each with the document's last revision."""
    order_balances: dict[str, dict[str, Sum]] = Field(default_factory=dict)
    """In a backup: what is booked against each order, erased bills included, by the order's row and by currency."""
