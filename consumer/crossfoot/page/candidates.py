"""A candidate for a field: one value, wherever the page prints it, with the features that speak for or against it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import compress
from typing import Protocol

from crossfoot.page.labels import Label
from crossfoot.page.text import Located


@dataclass(slots=True)
class Candidate:
    value: str
    """As an extraction would give it. Empty for a date that has two meanings."""
    places: Sequence[Located]
    features: set[str] = field(default_factory=set)
    labelled: dict[str, tuple[Located, Label]] = field(default_factory=dict)
    """For each feature that comes from a label, a place that has it and the label."""

    def add_label(self, meaning: str, place: Located, label: Label) -> None:
        self.features.add(feature := f"label_{meaning}")
        self.labelled.setdefault(feature, (place, label))

    def add(self, **tests: object) -> None:
        """Add the features whose tests hold."""
        self.features.update(compress(tests, tests.values()))


class Candidates(Protocol):
    """The candidates of one sort on a page: amounts, dates, numbers or names."""

    def of(self, value: str) -> Candidate | None:
        """None if the value is not printed."""

    def likely(self) -> list[Candidate]:
        """Those that could well fill a role."""

    def every(self) -> list[Candidate]:
        """Also the unlikely ones, which an extractor may still take and a fit must learn to refuse."""

    def are_alike(self, one: Candidate, other: Candidate) -> bool:
        """Whether either would be a right reading if the other were, so that they are no rivals."""


def holding(**tests: object) -> frozenset[str]:
    """The features whose tests hold."""
    return frozenset(compress(tests, tests.values()))


@lru_cache(maxsize=1024)
def bucket(name: str, value: float, *edges: int) -> str:
    """
    >>> bucket("row", 1, 1, 3), bucket("row", 2, 1, 3), bucket("row", 9, 1, 3)
    ('row_to_1', 'row_to_3', 'row_over_3')
    """
    return next((f"{name}_to_{edge}" for edge in edges if value <= edge), f"{name}_over_{edges[-1]}")
