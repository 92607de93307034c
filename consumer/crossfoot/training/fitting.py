"""A conditional logit, fitted by AdaGrad. The same choices in any order give the same weights."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from math import exp, sqrt
from random import Random
from typing import NamedTuple

from crossfoot.training.choices import Choice, Features

_PASSES = 12
_STEP = 0.4
_PULL = 1.5
"""Towards the starting weights, as strongly as this many pages' worth of evidence."""
_RIGHT_MISSING = 0.08
_LABELS_UNKNOWN = 0.08
_NEGLIGIBLE = 0.002


class _Lesson(NamedTuple):
    weight: float
    right: Features | None
    """None where the right answer is that no candidate is."""
    wrong: list[tuple[Features, int]]


def fit(choices: Sequence[Choice], start: Mapping[str, float]) -> dict[str, float]:
    lessons = [lesson for choice in sorted(choices) for lesson in _lessons_of(choice)]
    names = sorted({name for choice in choices for each in (choice.right, *choice.wrong) for name in each})
    weights, squares, order = dict.fromkeys(names, 0.0) | dict(start), dict.fromkeys(names, 1.0), Random(0)
    sums = dict.fromkeys(weights, 0.0)
    for finished in range(_PASSES):
        order.shuffle(lessons)
        for lesson in lessons:
            for name, slope in _gradient(lesson, weights).items():
                squares[name] += slope * slope
                weights[name] += _STEP * slope / sqrt(squares[name])
        for name in names:
            weights[name] -= _PULL * _STEP / sqrt(squares[name]) * (weights[name] - start.get(name, 0))
        if finished >= _PASSES // 2:  # the later passes are averaged, which evens out the order of the lessons
            sums = {name: total + weights[name] for name, total in sums.items()}
    return {name: weight for name in sorted(sums) if (weight := round(sums[name] / (_PASSES - _PASSES // 2), 2))}


def _lessons_of(choice: Choice) -> Iterator[_Lesson]:
    """The page as it is; without its right value, which sets the level; and as if its language were unknown."""
    wrong = list(Counter(choice.wrong).items())
    yield _Lesson(choice.weight, choice.right, wrong)
    yield _Lesson(choice.weight * _RIGHT_MISSING, None, wrong)
    unlabelled = list(Counter(map(_without_labels, choice.wrong)).items())
    yield _Lesson(choice.weight * _LABELS_UNKNOWN, _without_labels(choice.right), unlabelled)


def _without_labels(features: Features) -> Features:
    return tuple(name for name in features if not name.startswith("label_"))


def _gradient(lesson: _Lesson, weights: dict[str, float]) -> dict[str, float]:
    candidates = [*lesson.wrong, (lesson.right, 1)] if lesson.right else lesson.wrong
    odds = [count * exp(min(50, sum(map(weights.__getitem__, features)))) for features, count in candidates]
    total, slopes = 1 + sum(odds), dict.fromkeys(lesson.right or (), lesson.weight)
    for (features, _), each in zip(candidates, odds, strict=True):
        if each > _NEGLIGIBLE * total:
            for name in features:
                slopes[name] = slopes.get(name, 0) - lesson.weight * each / total
    return slopes
