"""The policy's tolerance, in a form that notes which other tolerances would have given the same results.

The arithmetic can do nothing with a `Slack` but widen it and hold a gap against it. So a replay need not judge a
document again under a tolerance with which each of those comparisons would end as it did.

>>> slack = Slack(Decimal("0.05"))
>>> Decimal("0.02") <= slack, Decimal("1.30") <= slack + Decimal(1)
(True, False)
>>> slack.same_results()
(Decimal('0.02'), Decimal('0.3'))
"""

from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal

from crossfoot.checks import Invoice, Subject
from crossfoot.messages.values import Sum

Tolerances = tuple[Sum, Sum]
"""From the first, up to but not including the second."""

ANY_TOLERANCE = (Decimal(0), Decimal(1_000_000))
_FINEST = Decimal("0.0001")


class Slack:
    __slots__ = ("_margins", "_value")

    def __init__(self, value: Decimal, margins: list[Decimal] | None = None) -> None:
        self._value = value
        # How far the tolerance may fall and rise. A slack never moves further than the tolerance that it came from.
        self._margins = margins or [end - value for end in ANY_TOLERANCE]

    def __ge__(self, gap: Decimal) -> bool:
        excess, margins = gap - self._value, self._margins
        if gap <= self._value:
            if excess > margins[0]:
                margins[0] = excess
            return True
        if excess < margins[1]:
            margins[1] = excess
        return False

    def __add__(self, amount: Decimal) -> "Slack":
        return Slack(self._value + amount, self._margins)

    def at_least(self, amount: Decimal) -> "Slack":
        return Slack(max(self._value, amount), self._margins)

    def same_results(self) -> Tolerances:
        """Is asked of the slack that the others came from."""
        lowest, beyond = (self._value + margin for margin in self._margins)
        return lowest.quantize(_FINEST, ROUND_CEILING).normalize(), beyond.quantize(_FINEST, ROUND_FLOOR).normalize()


def slack_of(subject: Subject[Invoice]) -> Slack:
    return Slack(subject.tolerance())
