"""How well each key field of a document is known to be right."""

from typing import Literal, get_args

from crossfoot.messages.finding import Span
from crossfoot.messages.values import Model

KeyField = Literal["supplier_name", "invoice_number", "invoice_date", "currency", "total"]
KEY_FIELDS: tuple[KeyField, ...] = get_args(KeyField)
Level = Literal["proven", "unproven", "contradicted", "absent"]
LEVELS: tuple[Level, ...] = get_args(Level)
Proof = Literal["label", "arithmetic", "score", "mark", "country", "check", "reviewer"]


class Evidence(Model):
    """How well a value is known to be right, and by what."""

    level: Level
    by: Proof | None = None
    """What decided."""
    detail: str | None = None
    """The label as it is printed, the signs that weighed most, or the check."""
    lead: str | None = None
    """The value's score: the log of the odds that it is the right one."""
    span: Span | None = None
    """Where the value is printed."""
    confidence: str | None = None
    """The vendor's own, from 0 to 1, in the value that it gave. It decides nothing."""

    def __str__(self) -> str:
        """
        >>> str(Evidence(level="proven", by="label", detail="Amount due"))
        'proven by label: Amount due'
        """
        return self.level + (f" by {self.by}" if self.by else "") + (f": {self.detail}" if self.detail else "")
