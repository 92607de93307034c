"""A model's explanation of a price, and the pricing engine's figures that it must agree with."""

from typing import Literal

from pydantic import Field

from crossfoot.messages.invoice import Extracted
from crossfoot.messages.values import Currency, Model, Number, Text

FigureRole = Literal[
    "unit_price",
    "quantity",
    "line_amount",
    "subtotal",
    "discount",
    "discount_rate",
    "charges",
    "tax",
    "tax_rate",
    "total",
    "other",
]
MAX_FIGURES = 1000


class PricingExplanation(Extracted):
    explanation: Text
    """The text that the customer would read."""


class EngineFigure(Model):
    """One figure that the pricing engine worked out. Several may share a role."""

    role: FigureRole
    value: Number
    """A rate is in per cent."""
    labels: list[Text] = Field(default_factory=list, max_length=20)
    """Words by which a text may name this figure, besides the usual ones for its role."""


class Pricing(Model):
    """What the pricing engine worked out."""

    currency: Currency | None = None
    figures: list[EngineFigure] = Field(min_length=1, max_length=MAX_FIGURES)
