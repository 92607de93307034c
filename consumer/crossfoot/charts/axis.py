"""An axis that starts at zero and is marked at round numbers."""

import math
from dataclasses import dataclass

_MOST_STEPS = 5


@dataclass(frozen=True)
class Axis:
    step: float
    steps: int

    @classmethod
    def reaching(cls, largest: float, *, smallest_step: float) -> "Axis":
        """
        >>> Axis.reaching(37, smallest_step=1).ticks, Axis.reaching(0, smallest_step=1).ticks
        ([0, 10, 20, 30, 40], [0, 1])
        """
        least = max(largest / _MOST_STEPS, smallest_step)
        power = 10 ** math.floor(math.log10(least))
        step = next(power * factor for factor in (1, 2, 5, 10) if round(power * factor / least, 9) >= 1)
        return cls(step, max(1, math.ceil(round(largest / step, 9))))

    @property
    def ticks(self) -> list[float]:
        return [self.step * index for index in range(self.steps + 1)]

    def percent(self, value: float) -> float:
        """How far along the axis the value lies."""
        return round(100 * value / (self.step * self.steps), 2)
