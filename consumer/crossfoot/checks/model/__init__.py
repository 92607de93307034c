"""Checks of a model's answers. Each can send a document to review, and none can accept one."""

from dataclasses import dataclass, field

from crossfoot.messages.answer import Answer


@dataclass(frozen=True)
class FieldComparison:
    """One field in two readings."""

    field: str
    first: str
    second: str | None
    """None if the second reader found no such value."""
    same: bool
    arbiter: str | None = None
    """What the stronger model read, spelt as the first or the second reading if it means the same."""


@dataclass(frozen=True)
class Opinions:
    reading: Answer | None = None
    """None if it was not asked for."""
    comparisons: list[FieldComparison] = field(default_factory=list)
    critique: Answer | None = None
