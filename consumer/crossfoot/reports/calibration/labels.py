"""Reads each event's label: whether its extraction is right and, if not, the class of error."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

from pydantic import ConfigDict, Field, ValidationError, model_validator
from pydantic.alias_generators import to_snake

from crossfoot.errors import CrossfootError
from crossfoot.files.messages import Item
from crossfoot.judge import read_event, read_fields
from crossfoot.messages.event import Event, Incoming
from crossfoot.messages.extraction import named_fields, normalised
from crossfoot.messages.finding import Invalid, findings_of
from crossfoot.messages.values import FormatVersion, FreeJson, Id
from crossfoot.policy import Policy
from crossfoot.policy.section import refuse_unknown
from crossfoot.reports.calibration.differences import class_of, differing_fields

UNCLASSIFIED = "unclassified"
MALFORMED = "malformed"
_MAX_PROBLEMS_SHOWN = 5


class Label(Incoming):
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


def _label_of(item: Item) -> Label:
    if item.error:
        raise ValueError(f"is {item.error}")
    given = item.message.get("label") if isinstance(item.message, dict) else None
    if not isinstance(given, dict):
        raise ValueError('has no label such as "label": {"correct": true}')
    try:
        refuse_unknown(map(to_snake, given), Label.model_fields)
        return Label.model_validate(given)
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


def _error_class(label: Label, document: dict[str, Any] | None, truth: dict[str, Any] | None) -> str | None:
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
