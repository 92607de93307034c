"""What a model answered. Answers are stored with their case, so that a replay calls no model."""

from typing import Literal, get_args

from pydantic import Field

from crossfoot.messages.contract import CLAUSE_KINDS
from crossfoot.messages.values import FormatVersion, Model

Task = Literal["reading", "arbitration", "revision", "critic"]
Ending = Literal["answered", "refused", "cut_off", "invalid", "unavailable"]
TASKS: tuple[Task, ...] = get_args(Task)
ENDINGS: tuple[Ending, ...] = get_args(Ending)

# A reading transcribes all of these, so that a policy can compare other fields in a replay.
INVOICE_FIELDS = (
    "supplier_name",
    "supplier_address",
    "supplier_tax_id",
    "iban",
    "customer_name",
    "customer_address",
    "invoice_number",
    "invoice_date",
    "due_date",
    "purchase_order",
    "currency",
    "subtotal",
    "tax",
    "total",
    "amount_due",
)
CONTRACT_FIELDS = tuple(CLAUSE_KINDS)
COMPARABLE_FIELDS = INVOICE_FIELDS + CONTRACT_FIELDS


class TokenCounts(Model):
    input: int = 0
    """Input that was neither read from the cache nor written to it."""
    cache_read: int = 0
    cache_write: int = 0
    output: int = 0

    @property
    def total(self) -> int:
        return self.input + self.cache_read + self.cache_write + self.output

    def __add__(self, other: "TokenCounts") -> "TokenCounts":
        return TokenCounts(**{kind: count + getattr(other, kind) for kind, count in self})


class Answer(Model):
    """How one request to a model ended. A failure is an answer too."""

    format_version: FormatVersion = 1
    key: str
    """A digest of the task, the model, the prompt version, the page and the question."""
    task: Task
    model: str
    prompt_version: int
    ending: Ending
    values: dict[str, str] = Field(default_factory=dict)
    """What the model said, by name. What it left blank is absent."""
    problem: str | None = None
    """Why there are no values."""
    tokens: TokenCounts = Field(default_factory=TokenCounts)
    batched: bool = False
