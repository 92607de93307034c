"""The policy: every setting that can change a verdict."""

from decimal import Decimal
from functools import cached_property
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, field_validator

from crossfoot.messages.aliases import parts_of
from crossfoot.messages.event import DocumentType
from crossfoot.messages.extraction import DOCUMENT_MODELS
from crossfoot.messages.values import Currency, FormatVersion
from crossfoot.policy.evidence import EvidenceRules
from crossfoot.policy.history import Audit, Duplicates, PurchaseOrders, SupplierHistory
from crossfoot.policy.second_pass import SecondPass
from crossfoot.policy.section import Amount, CurrencyKey, Section, for_currency, refuse_unknown
from crossfoot.policy.tolerance import Bands, tolerance_in
from crossfoot.policy.vocabulary import Vocabulary
from crossfoot.text import jsontext
from crossfoot.text.names import identifier_key, name_key, tax_id_key

Mode = Literal["enforce", "shadow", "off"]


def _field_names() -> list[str]:
    models = set(DOCUMENT_MODELS.values())
    names = [name for model in models for name in model.model_fields]
    inner = [f"{name}.{key}" for model in models for name, part in parts_of(model).items() for key in part.model_fields]
    return sorted(names + inner)


def _known_field(name: str) -> str:
    refuse_unknown([name], _field_names(), "field")
    return name


FieldName = Annotated[str, AfterValidator(_known_field)]


class Required(Section):
    """Fields whose absence means review."""

    invoice: list[FieldName] = Field(default=["supplier_name", "invoice_number", "invoice_date", "currency"])
    credit_note: list[FieldName] | None = None
    """By default, as `invoice`."""
    receipt: list[FieldName] = Field(default=["supplier_name", "invoice_date", "currency"])
    quote: list[FieldName] = Field(default=[])
    contract: list[FieldName] = Field(default=[])
    pricing_explanation: list[FieldName] = Field(default=[])

    def of(self, document_type: DocumentType) -> list[str]:
        names: list[str] | None = getattr(self, document_type)
        return self.invoice if names is None else names


class AlwaysReview(Section):
    above: dict[CurrencyKey, Amount] = Field(default={})
    """A total above this always gets a person's look."""
    suppliers: list[str] = Field(default=[])
    """Names or tax ids of suppliers that always get a person's look."""

    @cached_property
    def supplier_keys(self) -> frozenset[str]:
        keys = (key_of(supplier) for supplier in self.suppliers for key_of in (name_key, identifier_key, tax_id_key))
        return frozenset(key for key in keys if key)


class Tenant(Section):
    names: list[str] = Field(default=[])
    """The buyer's own names, none of which can be the supplier."""
    currency: Currency | None = None
    """What a page that shows no currency and no country is taken to be in."""


class Dates(Section):
    order: Literal["unknown", "day_first", "month_first"] = "unknown"
    """How to read 03/04/2026 on a page that does not settle it. Unknown means review."""


class Policy(Section):
    format_version: FormatVersion = 1
    tolerance: dict[CurrencyKey, Bands] = Field(default={})
    checks: dict[str, Mode] = Field(default={})
    required: Required = Field(default_factory=Required)
    review: AlwaysReview = Field(default_factory=AlwaysReview)
    fields: dict[FieldName, str] = Field(default={})
    """Crossfoot's name for a field, to the path under which the extractor gives it."""
    tenants: dict[str, Tenant] = Field(default={})
    evidence: EvidenceRules = Field(default_factory=EvidenceRules)
    dates: Dates = Field(default_factory=Dates)
    vocabulary: Vocabulary = Field(default={})
    second_pass: SecondPass = Field(default_factory=SecondPass)
    duplicates: Duplicates = Field(default_factory=Duplicates)
    supplier_history: SupplierHistory = Field(default_factory=SupplierHistory)
    purchase_orders: PurchaseOrders = Field(default_factory=PurchaseOrders)
    audit: Audit = Field(default_factory=Audit)

    @field_validator("checks")
    @classmethod
    def _without_the_default_mode(cls, modes: dict[str, Mode]) -> dict[str, Mode]:
        return {name: mode for name, mode in modes.items() if mode != "enforce"}

    @cached_property
    def settings(self) -> dict[str, object]:
        """What differs from the defaults. A policy is recorded and named by this, so a new key renames none."""
        return self.model_dump(mode="json", exclude_defaults=True)

    @cached_property
    def digest(self) -> str:
        return jsontext.digest(self.settings)[:16]

    def mode_of(self, check: str) -> Mode:
        return self.checks.get(check, "enforce")

    def tolerance_for(self, currency: str | None, amount: Decimal) -> Decimal:
        return tolerance_in(for_currency(self.tolerance, currency), currency, amount)

    def tenant(self, name: str) -> Tenant:
        return self.tenants.get(name, _UNLISTED)


_UNLISTED = Tenant()
