"""The tables that the register applies."""

from decimal import Decimal
from typing import Literal, Self

from pydantic import Field, model_validator

from crossfoot.policy.section import Amount, CurrencyKey, Section, Share, for_currency

LONGEST_WINDOW = 100


class Duplicates(Section):
    same_date_and_amount: bool = False
    """Also suspect a document with another number, if supplier, date and amount are the same."""


class SupplierHistory(Section):
    troubled: int = Field(default=5, ge=1)
    """A supplier is pinned to review while this many of its latest documents were corrected or disputed."""
    window: int = Field(default=20, ge=1, le=LONGEST_WINDOW)
    """How many of its latest booked documents count."""

    @model_validator(mode="after")
    def _reachable(self) -> Self:
        if self.troubled > self.window:
            raise ValueError("troubled cannot be more than window")
        return self


class PurchaseOrders(Section):
    unknown: Literal["skip", "review"] | None = None
    """What it means when an invoice names an order that has not arrived. By default, review once any has."""


class Learning(Section):
    """Whether a finding that a person has dismissed for a supplier is raised again."""

    enabled: bool = True
    up_to: dict[CurrencyKey, Amount] = Field(default={})
    """Above this total it is. Once any currency has a limit, one that has none is learnt at no amount."""

    def covers(self, currency: str | None, total: Decimal) -> bool:
        return self.enabled and (not self.up_to or abs(total) <= (for_currency(self.up_to, currency) or 0))


class AuditRules(Section):
    rate: Share = 0
    """The share of accepted documents that a reviewer also sees."""


class ApprovalRules(Section):
    """What a second person must decide too."""

    bank_changes: bool = True
    """A new account or another payee."""
    overrides_above: dict[CurrencyKey, Amount] = Field(default={})
    """Once any currency has a limit, one that has none needs approval at every amount."""

    def is_above_the_limit(self, currency: str | None, total: Decimal) -> bool:
        return bool(self.overrides_above) and abs(total) > (for_currency(self.overrides_above, currency) or 0)


class Retention(Section):
    page_days: int | None = Field(default=None, ge=0, le=36_500)
    """A reading's page is dropped this long after it was judged, unless its document waits for a person."""
