"""Fits each field, sets its two thresholds on held-out layouts, and says how it did there."""

import tomllib
from collections.abc import Callable, Mapping, Sequence
from importlib.resources import files
from math import fsum
from typing import NamedTuple

from crossfoot.messages.values import FormatVersion, Model
from crossfoot.page.scoring import NO_CANDIDATE
from crossfoot.policy.evidence import SCORED_FIELDS, FieldWeights, ScoredField, Weights
from crossfoot.training.choices import Choice, Features
from crossfoot.training.fitting import fit

FOLDS = 4
FALSE_ALARMS = 0.005
"""The share of right values that a field's threshold may contradict."""
FALSE_PROOFS = 0.003
"""The share of wrong values that a lead alone may prove."""
_DOUBT = (-5.0, -1.5)
_LEAST_PROOF = 2.0
_LEAST_PROOF_OF_A_TOTAL = 0.25
"""A total's rivals are many and its features strong, so a small lead among them is rarely wrong."""
_ENOUGH_FOR_THRESHOLDS = 200


class Rates(Model):
    false_alarms: float
    """The share of right values that are contradicted."""
    caught: float
    """The share of wrong candidates that are, each page counting the same."""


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


class _Leads(NamedTuple):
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
        prior, held_out = earlier.features if earlier else _prior()[field], _Leads([], [])
        for fold in range(FOLDS):
            tested = set(layouts[fold::FOLDS])
            features = fit([choice for choice in own if choice.layout not in tested], prior)
            _add_leads([choice for choice in own if choice.layout in tested], features, held_out)
        is_too_few = earlier and len(own) < _ENOUGH_FOR_THRESHOLDS
        below, above = (
            (earlier.contradicted_below, earlier.proven_from) if earlier and is_too_few else _limits(field, held_out)
        )
        fitted[field] = FieldWeights(contradicted_below=below, proven_from=above, features=fit(own, prior))
        before = earlier and _rates(_add_leads(own, prior, _Leads([], [])), earlier.contradicted_below)
        rates = _rates(held_out, below)
        reports.append(FieldReport(field=field, pages=len(own), layouts=len(layouts), held_out=rates, before=before))
    return Weights.model_validate(fitted), TrainingReport(fields=reports)


def _prior() -> dict[str, dict[str, float]]:
    return tomllib.loads(files("crossfoot.training").joinpath("prior.toml").read_text("utf-8"))


def _add_leads(choices: Sequence[Choice], features: Mapping[str, float], leads: _Leads) -> _Leads:
    def score(names: Features) -> float:
        return fsum(features.get(name, 0) for name in names)

    for choice in choices:
        scores = [score(choice.right), *map(score, choice.wrong)]
        best, second = sorted([*scores, NO_CANDIDATE], reverse=True)[:2]
        right, *wrong = (round(each - (second if each == best else best), 2) for each in scores)
        leads.right.append((right, choice.weight))
        leads.wrong.extend((lead, choice.weight / len(wrong)) for lead in wrong)
    return leads


def _limits(field: ScoredField, leads: _Leads) -> tuple[float, float]:
    doubt = min(max(_quantile(leads.right, FALSE_ALARMS), _DOUBT[0]), _DOUBT[1])
    return doubt, max(
        _quantile(leads.wrong, 1 - FALSE_PROOFS), _LEAST_PROOF_OF_A_TOTAL if field == "total" else _LEAST_PROOF
    )


def _quantile(leads: list[tuple[float, float]], share: float) -> float:
    left = share * fsum(weight for _, weight in leads)
    for lead, weight in sorted(leads):
        if (left := left - weight) < 0:
            return lead
    return 0


def _rates(leads: _Leads, threshold: float) -> Rates:
    def below(weighted: list[tuple[float, float]]) -> float:
        whole = fsum(weight for _, weight in weighted)
        return round(fsum(weight for lead, weight in weighted if lead < threshold) / (whole or 1), 4)

    return Rates(false_alarms=below(leads.right), caught=below(leads.wrong))
