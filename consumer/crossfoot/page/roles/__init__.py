"""How an extracted date, number or name stands on the page: its label, or else the signs of its role and their score.

Each module starts from the extracted value, and looks at rivals only if that value lacks the plain label of its role.
"""

import tomllib
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib.resources import files
from itertools import compress
from math import fsum
from typing import NamedTuple

from crossfoot.page.labels import Label
from crossfoot.page.text import Located
from crossfoot.policy.evidence import FieldWeights, ScoredField, Weights


class Labelled(NamedTuple):
    place: Located
    label: Label


class Rival(NamedTuple):
    """Another value that has the plain label of a role, when no further value has."""

    value: str
    place: Located


class Fault(NamedTuple):
    """The label or exact rule that gives a value another role."""

    name: str
    place: Located
    rival: Rival | None = None


class Standing(NamedTuple):
    places: Sequence[Located]
    proof: Labelled | None = None
    fault: Fault | None = None
    signs: frozenset[str] = frozenset()
    """What speaks for or against a value that has neither. They are weighed, and never contradict it."""


def holding(**tests: object) -> frozenset[str]:
    """The names of the signs whose tests hold."""
    return frozenset(compress(tests, tests.values()))


def how_far_down(row: int) -> str:
    """Names a row's distance from the top. Supplier history stores these names.

    >>> how_far_down(0), how_far_down(4), how_far_down(40)
    ('row_to_0', 'row_to_5', 'row_over_12')
    """
    return next((f"row_to_{edge}" for edge in (0, 1, 2, 5, 12) if row <= edge), "row_over_12")


def weights_for(field: ScoredField, own: Weights | None) -> FieldWeights:
    weights: FieldWeights = getattr(own, field, None) or getattr(_default_weights(), field)
    return weights


def score(signs: Iterable[str], weights: Mapping[str, float]) -> float:
    """The log of the odds that a value with these signs is the right one."""
    # An exact sum does not depend on the order of a set.
    return fsum(weights.get(sign, 0) for sign in ("bias", *signs))


@cache
def _default_weights() -> Weights:
    return Weights.model_validate(tomllib.loads(files("crossfoot.page").joinpath("weights.toml").read_text("utf-8")))
