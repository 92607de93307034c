"""A share of documents with its confidence interval."""

import math
from collections.abc import Sequence

from crossfoot.messages.values import Model

_Z_95 = 1.959964


class Share(Model):
    count: int
    of: int
    rate: float | None = None
    """From 0 to 1, with each event counted by its weight. Null where there is nothing to divide by."""
    low: float = 0.0
    high: float = 1.0
    """`low` and `high` bound the 95% Wilson interval."""

    @property
    def percent(self) -> str:
        return "n/a" if self.rate is None else percent(self.rate)

    @property
    def interval(self) -> str:
        return "" if self.rate is None else f"{percent(self.low).removesuffix('%')} to {percent(self.high)}"

    @property
    def counts(self) -> str:
        return f"{self.count:,} of {self.of:,}"


def share(part: Sequence[float], whole: Sequence[float], trial_weight: float = 1) -> Share:
    """Computes the weighted share of `part` in `whole`, each given as event weights.

    Wilson's interval stays valid at 0% and 100%, where most of these rates lie.

    >>> none_of_20 = share([], [1] * 20)
    >>> none_of_20.percent, none_of_20.interval
    ('0%', '0 to 16.1%')
    """
    if not whole:
        return Share(count=0, of=0)
    rate, trials = math.fsum(part) / math.fsum(whole), math.fsum(whole) / trial_weight
    correction = _Z_95**2 / trials
    centre = (rate + correction / 2) / (1 + correction)
    half_width = math.sqrt(correction * (rate * (1 - rate) + correction / 4)) / (1 + correction)
    low, high = (round(end, 9) for end in (max(0.0, centre - half_width), min(1.0, centre + half_width)))
    return Share(count=len(part), of=len(whole), rate=round(rate, 9), low=low, high=high)


def trial_weight_of(weights: Sequence[float]) -> float:
    """How much weight is worth one independent trial (Kish's effective sample size).

    It is taken from the whole file: among errors that were all found in review, no weight shows how thinly the
    accepted documents were sampled, and their interval would be far too narrow.
    """
    return math.fsum(weight**2 for weight in weights) / math.fsum(weights)


def percent(rate: float) -> str:
    """Formats a rate without rounding it to 0% or 100%.

    >>> [percent(rate) for rate in (0, 0.00001, 0.0004, 0.125, 0.9999, 1)]
    ['0%', '<0.01%', '0.04%', '12.5%', '>99.9%', '100%']
    """
    if rate in (0, 1):
        return f"{rate:.0%}"
    if rate < 0.001:
        return "<0.01%" if rate < 0.0001 else f"{rate:.2%}"
    return ">99.9%" if rate > 0.999 else f"{rate:.1%}"
