"""What the buyer's ERP already knows: its suppliers, its purchase orders, and the invoices that it has paid."""

import re
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from crossfoot.messages.event import DEFAULT_TENANT, Incoming
from crossfoot.messages.invoice import PaymentMethod
from crossfoot.messages.values import ANY_SPELLING, Currency, Day, FormatVersion, Id, Number, Text
from crossfoot.text.accounts import account_keys

_BETWEEN_VALUES = re.compile(r"[;|\n]")
_BETWEEN_IBANS = re.compile(r"[,;|\n]")
_MOST_NAMES = 50


def _as_a_list(value: object) -> object:
    return [each for each in _BETWEEN_VALUES.split(value) if each.strip()] if isinstance(value, str) else value


class _WithAccounts(Incoming):
    format_version: FormatVersion = 1
    tenant: Id = DEFAULT_TENANT
    iban: Text | None = None
    """Several are parted by semicolons."""
    bank_account: Text | None = None
    bank_code: Text | None = None

    @property
    def accounts(self) -> list[str]:
        ibans = [key for iban in _BETWEEN_IBANS.split(self.iban or "") for key in account_keys(iban)]
        return [*ibans, *account_keys(None, self.bank_account, self.bank_code)]


class ListedSupplier(_WithAccounts):
    """A supplier on the buyer's list. A later message with the same id replaces it."""

    supplier_id: Id
    name: Id
    other_names: Annotated[list[Id], BeforeValidator(_as_a_list)] = Field(default_factory=list, max_length=_MOST_NAMES)
    tax_id: Text | None = None
    status: Annotated[Literal["active", "blocked"], ANY_SPELLING] = "active"
    payment_method: Annotated[PaymentMethod, ANY_SPELLING] | None = None
    """How its bills are paid, where they do not say."""


class PastBooking(_WithAccounts):
    """An invoice that was paid without Crossfoot, and must not be paid again."""

    supplier_id: Id | None = None
    supplier_name: Id | None = None
    invoice_number: Id | None = None
    invoice_date: Day | None = None
    currency: Currency | None = None
    total: Number
    """Negative for a credit note."""

    @model_validator(mode="after")
    def _can_be_recognised(self) -> Self:
        if not (self.supplier_id or self.supplier_name):
            raise ValueError("needs a supplier_id or a supplier_name")
        if not (self.invoice_number or self.invoice_date):
            raise ValueError("needs an invoice_number or an invoice_date")
        return self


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
