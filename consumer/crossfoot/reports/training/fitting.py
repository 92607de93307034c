"""A logistic regression, fitted by AdaGrad. The same choices in any order give the same weights."""

from collections import Counter
from collections.abc import Mapping, Sequence
from math import exp, sqrt
from random import Random

from crossfoot.page.roles.standing import score
from crossfoot.reports.training.choices import Choice, Signs

_PASSES = 12
_STEP = 0.4
_PULL = 1.5
"""Towards the starting weights, as strongly as this many pages' worth of evidence."""
_SUREST = 30


def fit(choices: Sequence[Choice], start: Mapping[str, float]) -> dict[str, float]:
    lessons: list[tuple[Signs, bool, float]] = []
    for choice in sorted(choices):
        lessons.append((choice.right, True, choice.weight))
        lessons += [(signs, False, choice.weight * count) for signs, count in Counter(choice.wrong).items()]
    names = sorted({"bias", *(name for signs, _, _ in lessons for name in signs)})
    weights, squares, order = dict.fromkeys(names, 0.0) | dict(start), dict.fromkeys(names, 1.0), Random(0)
    sums = dict.fromkeys(weights, 0.0)
    for finished in range(_PASSES):
        order.shuffle(lessons)
        for signs, is_right, weight in lessons:
            slope = weight * (is_right - 1 / (1 + exp(min(_SUREST, -score(signs, weights)))))
            for name in ("bias", *signs):
                squares[name] += slope * slope
                weights[name] += _STEP * slope / sqrt(squares[name])
        for name in names:
            weights[name] -= _PULL * _STEP / sqrt(squares[name]) * (weights[name] - start.get(name, 0))
        if finished >= _PASSES // 2:  # the later passes are averaged, which evens out the order of the lessons
            sums = {name: total + weights[name] for name, total in sums.items()}
    return {name: weight for name in sorted(sums) if (weight := round(sums[name] / (_PASSES - _PASSES // 2), 2))}
