"""An axis that includes zero and is marked at round numbers."""

import math
from dataclasses import dataclass

_MAX_STEPS = 5


@dataclass(frozen=True)
class Axis:
    step: float
    steps: int
    steps_below_zero: int = 0

    @classmethod
    def covering(cls, largest: float, *, smallest_step: float, down_to: float = 0) -> "Axis":
        """
        >>> Axis.covering(37, smallest_step=1).ticks, Axis.covering(0, smallest_step=1).ticks
        ([0, 10, 20, 30, 40], [0, 1])
        >>> Axis.covering(25, smallest_step=1, down_to=-12).ticks
        [-20, -10, 0, 10, 20, 30]
        """
        least = max((largest - down_to) / _MAX_STEPS, smallest_step)
        power = 10 ** math.floor(math.log10(least))
        step = next(power * factor for factor in (1, 2, 5, 10) if round(power * factor / least, 9) >= 1)
        return cls(step, max(1, math.ceil(round(largest / step, 9))), math.ceil(-down_to / step))

    @property
    def ticks(self) -> list[float]:
        return [self.step * index for index in range(-self.steps_below_zero, self.steps + 1)]

    def percent(self, value: float) -> float:
        """How far along the axis the value lies."""
        return round(100 * (value / self.step + self.steps_below_zero) / (self.steps + self.steps_below_zero), 2)
