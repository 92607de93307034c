"""Reads each event's label: whether its extraction is right and, if not, the class of error."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

from pydantic import ConfigDict, Field, ValidationError, model_validator
from pydantic.alias_generators import to_snake

from crossfoot.errors import CrossfootError
from crossfoot.files.messages import Item
from crossfoot.judge import read_event, read_fields
from crossfoot.messages.contract import CLAUSE_KINDS
from crossfoot.messages.event import Event, Incoming
from crossfoot.messages.extraction import named_fields, normalised
from crossfoot.messages.finding import Invalid, findings_of
from crossfoot.messages.paths import changes_between
from crossfoot.messages.values import FormatVersion, FreeJson, Id
from crossfoot.policy import Policy
from crossfoot.policy.section import refuse_unknown
from crossfoot.text.names import identifier_key, name_key

UNCLASSIFIED = "unclassified"
MALFORMED = "malformed"
_MAX_PROBLEMS_SHOWN = 5


class EventLabel(Incoming):
    """The `label` of an event."""

    model_config = ConfigDict(allow_inf_nan=False)

    format_version: FormatVersion = 1
    correct: bool | None = None
    error_class: Id | None = None
    extraction: FreeJson = None
    """The true extraction, whole."""
    weight: float = Field(default=1, ge=0.000_001, le=1_000_000)
    """How many documents this one stands for."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.correct is None and self.extraction is None and self.error_class is None:
            raise ValueError('needs "correct", "error_class" or the true "extraction"')
        if self.correct and self.error_class:
            raise ValueError("is correct and yet has an error_class")
        return self


@dataclass(frozen=True)
class LabelledEvent:
    item: Item
    event: Event
    error_class: str | None
    """None if the extraction is right."""
    truth: dict[str, Any] | None
    """The true extraction, normalised, where the label has it or the event is right."""
    weight: float


def read_labelled(items: Iterable[Item], policy: Policy) -> list[LabelledEvent]:
    """Reads every event or raises `CrossfootError`, since skipping unreadable lines would skew the rates."""
    examples, problems = [], []
    for item in items:
        try:
            examples.append(_labelled_event(item, policy))
        except ValueError as problem:
            problems.append(f"{item.position} {problem}")
    if problems:
        more = len(problems) - _MAX_PROBLEMS_SHOWN
        shown = problems[:_MAX_PROBLEMS_SHOWN] + [f"and {more:,} more"] * (more > 0)
        raise CrossfootError("\n  ".join(["not every event is usable:", *shown]))
    if not examples:
        raise CrossfootError("there are no events to calibrate on")
    return examples


def _labelled_event(item: Item, policy: Policy) -> LabelledEvent:
    label = _label_of(item)
    try:
        event = read_event(item.message)
    except Invalid as problem:
        # Its reject would count as a catch, although no check ever saw the extraction.
        raise ValueError(f"is not an event: {problem}") from None
    try:
        truth = None if label.extraction is None else _document(label.extraction, event, policy)
    except Invalid as problem:
        raise ValueError(f"has a true extraction that cannot be read: {problem}") from None
    try:
        document = _document(event.extraction, event, policy)
    except Invalid:
        document = None
    error_class = _error_class(label, document, truth)
    return LabelledEvent(item, event, error_class, truth if error_class else document, label.weight)


def _label_of(item: Item) -> EventLabel:
    if item.error:
        raise ValueError(f"is {item.error}")
    given = item.message.get("label") if isinstance(item.message, dict) else None
    if not isinstance(given, dict):
        raise ValueError('has no label such as "label": {"correct": true}')
    try:
        refuse_unknown(map(to_snake, given), EventLabel.model_fields)
        return EventLabel.model_validate(given)
    except ValidationError as error:
        raise ValueError(f"has a bad label: {Invalid(findings_of(error, 'it'))}") from None
    except ValueError as error:
        raise ValueError(f"has a bad label: {error}") from None


def _document(extraction: Any, event: Event, policy: Policy) -> dict[str, Any]:
    """A true extraction may be in the extractor's own form, or under Crossfoot's names."""
    policy = policy.for_tenant(event.tenant)
    if extraction is event.extraction:
        fields = policy.fields_of(event)
    else:
        fields = named_fields(extraction, event.document_type, policy.fields)
    return normalised(read_fields(fields, event, policy)[0])


def _error_class(label: EventLabel, document: dict[str, Any] | None, truth: dict[str, Any] | None) -> str | None:
    if label.error_class:
        return label.error_class
    if truth is None:
        return None if label.correct else UNCLASSIFIED
    fields = differing_fields(document, truth) if document else [MALFORMED]
    if fields and label.correct:
        raise ValueError(f"is labelled correct, but differs from its true extraction ({', '.join(fields[:3])})")
    if fields:
        return class_of(fields)
    return UNCLASSIFIED if label.correct is False else None


_COMPARED_BY_KEY: dict[str, Callable[[str], str]] = {
    **dict.fromkeys(["supplier_name", "customer_name"], name_key),
    **dict.fromkeys(["supplier_tax_id", "iban", "invoice_number", "purchase_order"], identifier_key),
}
_AMOUNTS = frozenset(
    {"line_items", "subtotal", "discount", "charges", "tax", "tax_lines", "rounding", "total", "prepaid", "amount_due"}
)


def differing_fields(document: dict[str, Any], truth: dict[str, Any]) -> list[str]:
    """The top-level fields in which two normalised documents differ by more than spelling.

    >>> differing_fields({"supplier_name": "ACME", "total": "9.5"}, {"supplier_name": "Acme Ltd", "total": "95.00"})
    ['total']
    """
    names = sorted((document.keys() | truth.keys()) - {"conflict_detected"})
    return [name for name in names if changes_between(_comparable(name, document), _comparable(name, truth))]


def _comparable(name: str, document: dict[str, Any]) -> dict[str, Any]:
    value = document.get(name)
    if value and name in _COMPARED_BY_KEY:
        value = _COMPARED_BY_KEY[name](value)
    elif name in CLAUSE_KINDS and isinstance(value, dict):
        value = {"quantity": value.get("value"), "unit": value.get("unit", "days")}  # a span is evidence, not a value
    return {name: value}


def class_of(fields: Sequence[str]) -> str:
    """Names the error class. Errors in many fields share one, so that each class has enough events.

    >>> class_of(["total"]), class_of(["due_date", "invoice_date"]), class_of(["subtotal", "total"])
    ('total', 'due_date+invoice_date', 'several_amounts')
    """
    if len(fields) > 1 and _AMOUNTS.issuperset(fields):
        return "several_amounts"
    return "+".join(fields) if len(fields) <= 2 else "several_fields"
