"""Turns labelled events into choices: for one field of one page, the right candidate and the wrong ones."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from crossfoot.calibration.labels import LabelledEvent
from crossfoot.checks.frame import Subject
from crossfoot.messages.event import PAYABLE_TYPES
from crossfoot.messages.invoice import Invoice
from crossfoot.page.candidates import Candidate
from crossfoot.policy import Policy
from crossfoot.policy.evidence import SCORED_FIELDS, ScoredField
from crossfoot.text import jsontext
from crossfoot.text.names import name_key

Features = tuple[str, ...]


class Choice(NamedTuple):
    field: ScoredField
    layout: str
    """Pages of one layout are never parted between fitting and testing."""
    weight: float
    right: Features
    wrong: list[Features]


def choices_in(examples: Iterable[LabelledEvent], policy: Policy) -> Iterator[Choice]:
    """A page counts once, however many readings of it there are."""
    seen = set()
    for example in examples:
        event = example.event
        if example.truth and event.document_type in PAYABLE_TYPES and event.source_text not in seen:
            seen.add(event.source_text)
            yield from _choices_on(
                Subject(event, Invoice.model_validate(example.truth), policy.for_tenant(event.tenant)), example.weight
            )


def _choices_on(subject: Subject[Invoice], weight: float) -> Iterator[Choice]:
    if (page := subject.page) is None:
        return
    for field in SCORED_FIELDS:
        value, candidates = getattr(subject.document, field), page.candidates(field)
        if value and (right := candidates.of(str(value))):
            wrong = [_features(each) for each in candidates.every() if not candidates.are_alike(right, each)]
            yield Choice(field, _layout_of(subject), weight, _features(right), wrong)


def _features(candidate: Candidate) -> Features:
    return tuple(sorted(candidate.features))


def _layout_of(subject: Subject[Invoice]) -> str:
    """`metadata.group` if there is one. Otherwise a supplier is taken to have one layout."""
    metadata, supplier = subject.event.metadata, subject.document.supplier_name
    group = metadata.get("group") if isinstance(metadata, dict) else None
    return jsontext.digest(group or (supplier and name_key(supplier)) or subject.text)
