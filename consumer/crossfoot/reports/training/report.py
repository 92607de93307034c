"""Fits each field, sets its threshold on held-out layouts, and says how it did there."""

from collections.abc import Callable, Mapping, Sequence
from math import fsum
from typing import NamedTuple

from crossfoot.messages.values import FormatVersion, Model
from crossfoot.page.roles.standing import score
from crossfoot.policy.evidence import SCORED_FIELDS, FieldWeights, ScoredField, Weights
from crossfoot.reports.training.choices import Choice
from crossfoot.reports.training.fitting import fit

FOLDS = 4
FALSE_PROOFS = 0.003
"""The share of wrong values that a score may prove."""
_LEAST_PROOF = 1.0
_ENOUGH_FOR_THRESHOLDS = 200


class Rates(Model):
    false_alarms: float
    """The share of right values that their score leaves unproven."""
    caught: float
    """The share of wrong values that it leaves so, each page counting the same."""


class FieldReport(Model):
    field: ScoredField
    pages: int
    layouts: int
    held_out: Rates
    """Each page under weights that were fitted without its layout."""
    before: Rates | None
    """Under the weights that the fit started from."""


class TrainingReport(Model):
    format_version: FormatVersion = 1
    fields: list[FieldReport]


class _Scores(NamedTuple):
    """Each with its weight."""

    right: list[tuple[float, float]]
    wrong: list[tuple[float, float]]


def train(
    choices: Sequence[Choice], start: Mapping[ScoredField, FieldWeights], progress: Callable[[float], None]
) -> tuple[Weights, TrainingReport]:
    """A field with fewer layouts than folds is left out, since nothing could be said of its fit."""
    fitted, reports = {}, []
    for done, field in enumerate(SCORED_FIELDS):
        progress(done / len(SCORED_FIELDS))
        own, earlier = [choice for choice in choices if choice.field == field], start.get(field)
        layouts = sorted({choice.layout for choice in own})
        if len(layouts) < FOLDS:
            continue
        prior, held_out = earlier.features if earlier else {}, _Scores([], [])
        for fold in range(FOLDS):
            tested = set(layouts[fold::FOLDS])
            features = fit([choice for choice in own if choice.layout not in tested], prior)
            _add_scores([choice for choice in own if choice.layout in tested], features, held_out)
        limit = max(_quantile(held_out.wrong, 1 - FALSE_PROOFS), _LEAST_PROOF)
        limit = earlier.proven_from if earlier and len(own) < _ENOUGH_FOR_THRESHOLDS else limit
        fitted[field] = FieldWeights(proven_from=limit, features=fit(own, prior))
        before = earlier and _rates(_add_scores(own, prior, _Scores([], [])), earlier.proven_from)
        rates = _rates(held_out, limit)
        reports.append(FieldReport(field=field, pages=len(own), layouts=len(layouts), held_out=rates, before=before))
    return Weights.model_validate(fitted), TrainingReport(fields=reports)


def _add_scores(choices: Sequence[Choice], features: Mapping[str, float], scores: _Scores) -> _Scores:
    for choice in choices:
        scores.right.append((round(score(choice.right, features), 2), choice.weight))
        scores.wrong.extend(
            (round(score(each, features), 2), choice.weight / len(choice.wrong)) for each in choice.wrong
        )
    return scores


def _quantile(scores: list[tuple[float, float]], share: float) -> float:
    left = share * fsum(weight for _, weight in scores)
    for value, weight in sorted(scores):
        if (left := left - weight) < 0:
            return value
    return 0


def _rates(scores: _Scores, threshold: float) -> Rates:
    def below(weighted: list[tuple[float, float]]) -> float:
        whole = fsum(weight for _, weight in weighted)
        return round(fsum(weight for value, weight in weighted if value < threshold) / (whole or 1), 4)

    return Rates(false_alarms=below(scores.right), caught=below(scores.wrong))
