"""The policy: every setting that can change a verdict."""

from contextlib import suppress
from decimal import Decimal
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, ConfigDict, Field, ValidationError, field_validator, model_validator

from crossfoot.messages.aliases import parts_of
from crossfoot.messages.event import DocumentType, Event
from crossfoot.messages.extraction import DOCUMENT_MODELS, as_object, named_fields
from crossfoot.messages.finding import Invalid, field_path
from crossfoot.messages.values import Currency, FormatVersion
from crossfoot.policy import history
from crossfoot.policy.evidence import EvidenceRules
from crossfoot.policy.mappings import PAGE, Expression, expressions_among, mapped, page_in, with_expressions
from crossfoot.policy.second_pass import SecondPass
from crossfoot.policy.section import (
    Amount,
    Bands,
    CurrencyKey,
    Section,
    for_currency,
    one_of,
    refuse_unknown,
    tolerance_in,
)
from crossfoot.policy.vocabulary import Vocabulary
from crossfoot.text import jsontext
from crossfoot.text.currencies import currency_of_country, read_country
from crossfoot.text.names import identifier_key, name_key, tax_id_key

Mode = Literal["enforce", "shadow", "off"]


def _field_names() -> list[str]:
    models = set(DOCUMENT_MODELS.values())
    names = [name for model in models for name in model.model_fields]
    inner = [f"{name}.{key}" for model in models for name, part in parts_of(model).items() for key in part.model_fields]
    return sorted(names + inner)


FieldName = Annotated[str, one_of(_field_names(), "field")]
FieldOrPage = Annotated[str, one_of([*_field_names(), PAGE], "field")]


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
    """A total above this always goes to review."""
    suppliers: list[str] = Field(default=[])
    """Names or tax ids of suppliers whose documents always go to review."""

    @cached_property
    def supplier_keys(self) -> frozenset[str]:
        keys = (key_of(supplier) for supplier in self.suppliers for key_of in (name_key, identifier_key, tax_id_key))
        return frozenset(key for key in keys if key)


class Tenant(Section):
    """The buyer itself, and any tables of the policy that differ for it."""

    model_config = ConfigDict(extra="allow")

    names: list[str] = Field(default=[])
    """Its own names, to which its bills are addressed and none of which can be the supplier."""
    tax_ids: list[str] = Field(default=[])
    currency: Currency | None = None
    """What a page that shows no currency and no country is taken to be in. By default, that of `country`."""
    country: Annotated[str, AfterValidator(read_country)] | None = None

    @model_validator(mode="before")
    @classmethod
    def _known_keys_only(cls, table: Any) -> Any:
        if isinstance(table, dict):
            refuse_unknown(table, [*cls.model_fields, *(set(Policy.model_fields) - {"format_version", "tenants"})])
        return table

    @property
    def own_currency(self) -> str | None:
        return self.currency or (currency_of_country(self.country) if self.country else None)


class DateRules(Section):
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
    extractors: dict[str, dict[FieldOrPage, Expression]] = Field(default={})
    """By an event's `extractor`, where it puts each field. Such a mapping takes the place of `fields`."""
    tenants: dict[str, Tenant] = Field(default={})
    evidence: EvidenceRules = Field(default_factory=EvidenceRules)
    dates: DateRules = Field(default_factory=DateRules)
    vocabulary: Vocabulary = Field(default={})
    second_pass: SecondPass = Field(default_factory=SecondPass)
    duplicates: history.Duplicates = Field(default_factory=history.Duplicates)
    supplier_history: history.SupplierHistory = Field(default_factory=history.SupplierHistory)
    purchase_orders: history.PurchaseOrders = Field(default_factory=history.PurchaseOrders)
    learning: history.Learning = Field(default_factory=history.Learning)
    audit: history.AuditRules = Field(default_factory=history.AuditRules)
    approval: history.ApprovalRules | None = None
    retention: history.Retention = Field(default_factory=history.Retention)

    @field_validator("checks")
    @classmethod
    def _without_the_default_mode(cls, modes: dict[str, Mode]) -> dict[str, Mode]:
        return {name: mode for name, mode in modes.items() if mode != "enforce"}

    @model_validator(mode="after")
    def _each_tenants_tables_fit(self) -> Self:
        self._of_tenants  # noqa: B018
        return self

    @cached_property
    def _of_tenants(self) -> dict[str, "Policy"]:
        """Each keeps the digest of the whole, under which it is recorded."""
        policies = {}
        for name, tables in ((name, each.model_extra) for name, each in self.tenants.items() if each.model_extra):
            second_pass = tables.get("second_pass")
            if shared := sorted(OF_THE_SERVICE.intersection(second_pass if isinstance(second_pass, dict) else ())):
                raise ValueError(f"tenants.{name}.second_pass.{shared[0]}: holds for the whole service")
            try:
                own = Policy.model_validate(_laid_over(self.settings | {"tenants": {}}, tables))
            except ValidationError as error:
                fault = error.errors()[0]
                where = field_path(tuple(part for part in fault["loc"] if part != "[key]"))
                raise ValueError(f"tenants.{name}.{where}: {fault['msg'].removeprefix('Value error, ')}") from None
            policies[name] = own.model_copy(update={"tenants": self.tenants})
            vars(policies[name]).update(digest=self.digest, _of_tenants={})
        return policies

    def for_tenant(self, name: str) -> "Policy":
        return self._of_tenants.get(name, self)

    @cached_property
    def models(self) -> dict[str, str]:
        """The models that may be called for any tenant, by the key that names each."""
        own = ((name, each.second_pass.models) for name, each in self._of_tenants.items())
        more = {f"tenants.{name}.{key}": model for name, models in own for key, model in models.items()}
        return self.second_pass.models | {
            key: each for key, each in more.items() if each not in self.second_pass.models.values()
        }

    @cached_property
    def settings(self) -> dict[str, object]:
        """What differs from the defaults. A policy is recorded and named by this, so a new key renames none."""
        return self.model_dump(mode="json", exclude_defaults=True)

    @cached_property
    def digest(self) -> str:
        return jsontext.digest(self.settings)[:16]

    def fields_of(self, event: Event) -> dict[str, Any]:
        """The extraction under Crossfoot's names, its values not yet read. Raises `Invalid`."""
        policy = self.for_tenant(event.tenant)
        paths = policy.extractors.get(event.extractor or "")
        extraction = _mapped_from(event, paths or policy._expressions)
        if paths:
            return named_fields(mapped(extraction, paths), event.document_type, {})
        if not (paths := policy._expressions):
            return named_fields(extraction, event.document_type, policy.fields)
        tops = {name: path for name, path in paths.items() if "." not in name}
        fields = named_fields(with_expressions(extraction, tops), event.document_type, policy.fields)
        return with_expressions(fields, {name: path for name, path in paths.items() if name not in tops})

    def with_page(self, event: Event) -> Event:
        """The event with the page that its extractor's mapping names, unless it has one."""
        paths = self.for_tenant(event.tenant).extractors.get(event.extractor or "", {})
        if PAGE in paths and not event.source_text:
            with suppress(Invalid):  # `fields_of` reports it
                if page := page_in(_mapped_from(event, paths), paths[PAGE]):
                    return event.model_copy(update={PAGE: page})
        return event

    @cached_property
    def _expressions(self) -> dict[str, str]:
        return expressions_among(self.fields)

    @property
    def drops_pages(self) -> bool:
        return any(each.retention.page_days is not None for each in (self, *self._of_tenants.values()))

    def mode_of(self, check: str) -> Mode:
        return self.checks.get(check, "enforce")

    def tolerance_for(self, currency: str | None, amount: Decimal) -> Decimal:
        return tolerance_in(for_currency(self.tolerance, currency), currency, amount)

    def tenant(self, name: str) -> Tenant:
        return self.tenants.get(name, _UNLISTED)


def _mapped_from(event: Event, paths: dict[str, str]) -> dict[str, Any]:
    """Where the paths start: a vendor's whole response if they find the total in it, and otherwise its fields."""
    notes = event.notes
    if notes.response and "total" in paths:
        with suppress(Invalid):
            if mapped(notes.response, {"total": paths["total"]}):
                return as_object(notes.response)
    if notes.fault:
        raise Invalid([finding.model_copy() for finding in notes.fault.findings])
    return as_object(event.extraction)


def _laid_over(tables: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    """Tables are merged key by key. Anything else, a list too, is replaced."""
    both = {key for key, value in own.items() if isinstance(value, dict) and isinstance(tables.get(key), dict)}
    return tables | own | {key: _laid_over(tables[key], own[key]) for key in both - {"weights"}}


_UNLISTED = Tenant.model_construct()
OF_THE_SERVICE = frozenset({"concurrency", "daily_tokens", "timeout_seconds", "deadline_seconds", "batch"})
