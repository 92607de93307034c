"""Which candidate fills a role: the sum of its features' weights, held against its rivals' and against none at all."""

import tomllib
from functools import cache
from importlib.resources import files
from itertools import repeat
from math import fsum

from crossfoot.page.candidates import Candidate
from crossfoot.policy.evidence import FieldWeights, ScoredField, Weights

NO_CANDIDATE = 0.0
"""The score of the chance that the right value is not among the candidates."""


@cache
def _default_weights() -> Weights:
    return Weights.model_validate(tomllib.loads(files("crossfoot.page").joinpath("weights.toml").read_text("utf-8")))


def weights_for(field: ScoredField, own: Weights | None) -> FieldWeights:
    weights: FieldWeights = getattr(own, field, None) or getattr(_default_weights(), field)
    return weights


def score(candidate: Candidate, weights: FieldWeights) -> float:
    # An exact sum does not depend on the order of a set.
    return fsum(map(weights.features.get, candidate.features, repeat(0)))


def best_of(candidates: list[Candidate], weights: FieldWeights) -> Candidate | None:
    """The first with the highest score, unless none is likelier than that the value is missing."""
    best = max(candidates, key=lambda candidate: score(candidate, weights), default=None)
    return best if best and score(best, weights) > NO_CANDIDATE else None
