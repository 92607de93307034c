"""An erasure, as the journal records it: without the data."""

from typing import Literal

from pydantic import Field

from crossfoot.messages.values import FormatVersion, Id, Model, Sum


class Erasure(Model):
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
