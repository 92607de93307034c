"""A purchase order, as the buyer's ERP publishes it."""

from typing import Annotated, Literal

from crossfoot.messages.event import DEFAULT_TENANT, Incoming
from crossfoot.messages.values import ANY_SPELLING, Currency, Day, FormatVersion, Id, Number, Text


class PurchaseOrder(Incoming):
    """An order that invoices may name. A later message with the same number replaces it."""

    format_version: FormatVersion = 1
    tenant: Id = DEFAULT_TENANT
    order_number: Id
    supplier_name: Text | None = None
    supplier_tax_id: Text | None = None
    currency: Currency | None = None
    total: Number | None = None
    """The most that may be invoiced against the order, with tax."""
    order_date: Day | None = None
    status: Annotated[Literal["open", "closed", "cancelled"], ANY_SPELLING] = "open"
