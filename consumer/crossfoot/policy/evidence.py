"""Which values must be proven, and the weights that score a value which no label proves.

[evidence]
proven = ["total"]
weights = "our-weights.toml"
[[evidence.above]]
total = { EUR = "5000" }
proven = ["supplier_name", "invoice_number"]
"""

from decimal import Decimal
from typing import Annotated, Literal, get_args

from pydantic import Field

from crossfoot.messages.finding import KeyField
from crossfoot.messages.values import FormatVersion
from crossfoot.policy.section import Amount, CurrencyKey, Section, for_currency

ScoredField = Literal["invoice_date", "invoice_number", "supplier_name"]
SCORED_FIELDS: tuple[ScoredField, ...] = get_args(ScoredField)
Score = Annotated[float, Field(ge=-1000, le=1000)]


class FieldWeights(Section):
    contradicted_below: Score | None = None
    """Files of release 2.0 have this. It is kept in the policy's digest, and decides nothing."""
    proven_from: Score
    """A score of this much proves a value that has no label."""
    features: dict[str, Score]


class Weights(Section):
    """What `crossfoot train` writes. A field that it lacks keeps Crossfoot's own weights.

    Only the three scored fields are used. Files of release 2.0 have the others too.
    """

    format_version: FormatVersion = 1
    total: FieldWeights | None = None
    invoice_date: FieldWeights | None = None
    due_date: FieldWeights | None = None
    invoice_number: FieldWeights | None = None
    purchase_order: FieldWeights | None = None
    supplier_name: FieldWeights | None = None
    customer_name: FieldWeights | None = None


class Above(Section):
    total: dict[CurrencyKey, Amount]
    proven: list[KeyField]


class EvidenceRules(Section):
    proven: list[KeyField] = Field(default=["total"])
    """A document goes to review unless these are proven."""
    above: list[Above] = Field(default=[])
    """What must be proven as well where the total is larger."""
    weights: Weights | None = None
    """In a policy file, the path of a file of weights. Its content becomes part of the policy."""

    def to_prove(self, currency: str | None, total: Decimal) -> list[KeyField]:
        limits = ((for_currency(rule.total, currency), rule.proven) for rule in self.above)
        more = [field for limit, fields in limits if limit is not None and abs(total) > limit for field in fields]
        return list(dict.fromkeys([*self.proven, *more]))
