"""A person's decision on a verdict, and the register's answer to it."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from crossfoot.messages.event import DEFAULT_TENANT, Incoming
from crossfoot.messages.finding import Finding
from crossfoot.messages.values import ANY_SPELLING, FormatVersion, FreeJson, Id, Model, Moment, Text
from crossfoot.messages.verdict import Outcome, Source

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
