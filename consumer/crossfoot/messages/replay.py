"""What a replay asks of the register."""

from typing import Literal

from pydantic import Field, field_validator

from crossfoot.messages.event import DEFAULT_TENANT, Incoming
from crossfoot.messages.finding import Finding
from crossfoot.messages.values import FormatVersion, Id
from crossfoot.text.limits import EXACT_ARITHMETIC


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
