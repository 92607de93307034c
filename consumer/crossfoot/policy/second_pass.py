"""When a model reads the page again, and what it may do."""

import re
from functools import cached_property
from typing import Annotated, Literal, Self
from urllib.parse import unquote

from pydantic import AfterValidator, Field, model_validator

from crossfoot.messages.answer import COMPARABLE_FIELDS
from crossfoot.messages.event import DocumentType
from crossfoot.policy.section import Amount, CurrencyKey, Section, Share, one_of

Scope = Literal["off", "risky", "all"]
ModelId = Annotated[str, Field(min_length=1, max_length=256)]

_KEY_FIELDS = ["invoice_number", "invoice_date", "due_date", "total", "currency", "supplier_name"]
_LONGEST_WAIT_SECONDS = 6 * 24 * 3600  # the topics may keep a record for as little as seven days


class Risky(Section):
    """A document is risky if any of these holds."""

    above: dict[CurrencyKey, Amount] = Field(default={})
    document_types: list[DocumentType] = Field(default=[])
    unchecked_role: bool = True
    """The verdict's evidence leaves one of `fields` unproven."""
    sample: Share = 0.02
    """The share of all other documents, which keeps the disagreement among them in view."""


class Arbitration(Section):
    enabled: bool = True
    model: ModelId = "claude-opus-5-6"


class Revision(Section):
    mode: Literal["off", "propose", "accept"] = "off"
    accept_up_to: dict[CurrencyKey, Amount] = Field(default={})
    """A revised document with a larger total, or in a currency that is not covered, is only proposed."""
    attempts: int = Field(default=3, ge=1, le=5)
    """Requests for one document."""
    model: ModelId | None = None

    @model_validator(mode="after")
    def _accept_has_a_limit(self) -> Self:
        if self.mode == "accept" and not self.accept_up_to:
            raise ValueError('mode "accept" needs a limit, as in accept_up_to = { EUR = "500.00" }')
        return self


class Critic(Section):
    mode: Scope = "off"
    instructions: str = Field(default="", max_length=20_000)
    """What else to object to, in the user's own words."""
    model: ModelId | None = None


class Batch(Section):
    """Which documents can wait for a Message Batch: all, or those that either list names."""

    all: bool = False
    tenants: list[str] = Field(default=[])
    document_types: list[DocumentType] = Field(default=[])
    size: int = Field(default=500, ge=1, le=5000)
    """The most documents in one batch."""
    gather_seconds: int = Field(default=60, ge=0, le=3600)
    """How long a batch that is not full waits for more."""
    deadline_seconds: int = Field(default=25 * 3600, gt=0, le=_LONGEST_WAIT_SECONDS)

    @model_validator(mode="after")
    def _time_to_be_sent(self) -> Self:
        if self.gather_seconds >= self.deadline_seconds:
            raise ValueError("gather_seconds must be less than deadline_seconds")
        return self

    @property
    def in_use(self) -> bool:
        return bool(self.all or self.tenants or self.document_types)

    def takes(self, tenant: str, document_type: DocumentType) -> bool:
        return self.all or tenant in self.tenants or document_type in self.document_types


def _a_folder(address: str) -> str:
    if not re.fullmatch(r"https://[^/@?#\s]+/([^?#\s]*/)?", address):
        raise ValueError('must start with https:// and end in a slash, as in "https://files.example/invoices/"')
    return address


class SecondPass(Section):
    mode: Scope = "off"
    """Which documents are read a second time. Revision and the critic have modes of their own."""
    model: ModelId = "claude-sonnet-5-6"
    fields: list[Annotated[str, one_of(COMPARABLE_FIELDS, "field")]] = Field(default=_KEY_FIELDS, min_length=1)
    deadline_seconds: int = Field(default=900, gt=0, le=_LONGEST_WAIT_SECONDS)
    """How long a document waits out an outage before it goes to review."""
    timeout_seconds: int = Field(default=120, gt=0, le=3600)
    """For one call."""
    concurrency: int = Field(default=8, ge=1, le=512)
    """Calls that one process has in flight."""
    daily_tokens: int | None = Field(default=None, ge=0)
    """For all replicas together, by the day in UTC."""
    originals_from: list[Annotated[str, AfterValidator(_a_folder)]] = Field(default=[])
    """Where an event's `source_url` starts with one of these, the model reads that file and not the text."""
    risky: Risky = Field(default_factory=Risky)
    arbitration: Arbitration = Field(default_factory=Arbitration)
    revision: Revision = Field(default_factory=Revision)
    critic: Critic = Field(default_factory=Critic)
    batch: Batch = Field(default_factory=Batch)

    def original_at(self, address: str | None) -> str | None:
        """The address, if the model may be sent to it."""
        is_plain = address and ".." not in unquote(address.partition("?")[0])
        return address if address and is_plain and address.startswith(tuple(self.originals_from)) else None

    @cached_property
    def models(self) -> dict[str, str]:
        """The models that may be called, by the key that names each. Empty if the policy never asks for one."""
        models = {}
        if self.mode != "off":
            models["second_pass.model"] = self.model
            if self.arbitration.enabled:
                models["second_pass.arbitration.model"] = self.arbitration.model
        for name, table in (("revision", self.revision), ("critic", self.critic)):
            if table.mode != "off":
                models[f"second_pass.{name}.model" if table.model else "second_pass.model"] = table.model or self.model
        return models
