"""An invoice, credit note, receipt or quote, in the terms of EN 16931."""

from typing import Literal, get_args

from pydantic import ConfigDict, Field

from crossfoot.messages.values import Currency, Day, FreeJson, Model, Number, Text
from crossfoot.text.limits import MAX_LINES

PaymentMethod = Literal["transfer", "direct_debit", "card", "paid", "unstated"]
"""How a bill is paid, after the payment instructions of EN 16931."""
PAYMENT_METHODS: tuple[PaymentMethod, ...] = get_args(PaymentMethod)
COLLECTED: frozenset[PaymentMethod] = frozenset({"direct_debit", "card"})
"""The supplier takes the money itself."""
NOT_OWED = COLLECTED | {"paid"}


class Extracted(Model):
    """Part of an extraction. Fields that Crossfoot does not know are kept as they came."""

    model_config = ConfigDict(extra="allow")


class LineItem(Extracted):
    description: Text | None = None
    quantity: Number | None = None
    unit_price: Number | None = None
    price_base_quantity: Number | None = None
    """How many units the unit price buys."""
    discount: Number | None = None
    charges: Number | None = None
    amount: Number | None = None
    tax_rate: Number | None = None
    """In per cent."""


class TaxLine(Extracted):
    rate: Number | None = None
    """In per cent."""
    base: Number | None = None
    amount: Number | None = None


class Invoice(Extracted):
    supplier_name: Text | None = None
    supplier_tax_id: Text | None = None
    iban: Text | None = None
    customer_name: Text | None = None
    invoice_number: Text | None = None
    invoice_date: Day | None = None
    due_date: Day | None = None
    purchase_order: Text | None = None
    currency: Currency | None = None
    line_items: list[LineItem] = Field(default_factory=list, max_length=MAX_LINES)
    subtotal: Number | None = None
    """The sum of the lines."""
    discount: Number | None = None
    charges: Number | None = None
    tax: Number | None = None
    tax_lines: list[TaxLine] = Field(default_factory=list, max_length=MAX_LINES)
    rounding: Number | None = None
    total: Number
    """With tax."""
    prepaid: Number | None = None
    withheld: Number | None = None
    previous_balance: Number | None = None
    """Brought forward from earlier bills, and negative if it is a credit. It is never part of `total`."""
    amount_due: Number | None = None
    conflict_detected: bool | None = None
    """The extractor's own flag: it saw the page contradict itself."""
    bank_account: Text | None = None
    """An account that is not an IBAN."""
    bank_code: Text | None = None
    """Its sort code, routing number or the like."""
    customer_tax_id: Text | None = None
    payment_method: FreeJson = None
    """`transfer`, `direct_debit`, `card` or `paid`, or the page's own words for it."""
