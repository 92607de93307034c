"""Finds the sums among a page's figures by arithmetic. Labels and signs only say whether a step adds or takes off.

The figures are taken in reading order, so one walk finds the sums that run down rows and those that run along them.
"""

from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from itertools import combinations
from typing import NamedTuple

from crossfoot.page.figures import Figure
from crossfoot.page.meanings import SUMS, TOTALS, AmountRole

ZERO, CENT = Decimal(0), Decimal("0.01")
PAYMENTS: frozenset[AmountRole] = frozenset({"prepaid", "tendered", "withheld"})

_REACH = 7
"""How many figures after a sum its next result may stand. Each one doubles the work, and the chance of an accident."""
_MOST_ADDENDS = 200
_MOST_CHOICES = 8
_MOST_UNSIGNED = 3
_NO_STEP = frozenset({"change", "count"})
_NO_RESULT = frozenset({"change", "count", "discount", "rounding", "withheld"})
_TAKES_OFF = PAYMENTS | {"discount"}
_NO_SUM = _NO_RESULT | {"tendered", "tax", "aside"}
_Reached = dict[Decimal, tuple[tuple[Figure, ...], tuple[Figure, ...]]]
"""Each value that some of the figures so far lead to, with those that were added and those taken off."""


class Sum(NamedTuple):
    """The result is the start plus some figures and less others."""

    start: Figure
    added: tuple[Figure, ...]
    taken_off: tuple[Figure, ...]
    result: Figure

    @property
    def steps(self) -> tuple[Figure, ...]:
        return self.added + self.taken_off

    @property
    def is_below_zero(self) -> bool:
        """More is taken off than there was, so the result is a refund, with a sign or without."""
        return self.start.value + _sum(self.added) < _sum(self.taken_off)


class Sums:
    def __init__(self, figures: Sequence[Figure], is_negative: Callable[[Figure], bool | None]) -> None:
        self._figures, self._is_negative = figures, is_negative
        self._index = {figure.start: index for index, figure in enumerate(figures)}

    def continuing(self, start: Figure) -> Sum | None:
        """The sum by which the page goes on from a figure, if it does."""
        if (index := self._index.get(start.start)) is None:
            return None
        is_a_credit, passed = bool(self._is_negative(start)), 0
        reached: _Reached = {start.value: ((), ())}
        for figure in self._figures[index + 1 : index + 1 + 3 * _REACH]:
            if found := self._ending_in(figure, start, reached, passed) or (not passed and self._around(index, figure)):
                return found
            is_a_repeat = figure.value == start.value and figure.role in (*SUMS, None)
            is_a_repeat = is_a_repeat and bool(self._is_negative(figure)) == is_a_credit
            if figure.role == "change" or (is_a_repeat and passed and figure.is_exact):
                break
            if is_a_repeat or not figure.value:
                continue
            if (passed := passed + 1) > _REACH:
                break
            signs = self._signs(figure, is_a_credit)
            is_on_account = "arrears" in (start.role, figure.role)
            for value, (added, taken_off) in list(reached.items()) if signs else ():
                # Once a bill is paid, what follows is a summary of it.
                if not is_on_account and (value <= 0 or (1 in signs and has_role(taken_off, "tendered"))):
                    continue
                if 1 in signs:
                    reached.setdefault(value + figure.value, ((*added, figure), taken_off))
                if -1 in signs:
                    reached.setdefault(value - figure.value, (added, (*taken_off, figure)))
        return None

    def _around(self, index: int, result: Figure) -> Sum | None:
        """A sum whose other addends stand just before the start, as those of earlier sections do."""
        start, added = self._figures[index], list[Figure]()
        left = result.value - start.value
        for before in reversed(self._figures[max(0, index - _REACH) : index]) if result.role not in _NO_SUM else ():
            if left <= 0 or before.role in _TAKES_OFF | _NO_STEP:
                break
            if before.value != start.value:
                added.append(before)
                left -= before.value
        return Sum(start, tuple(added), (), result) if added and not left else None

    def parted(self, start: Figure) -> Sum | None:
        """The figures after this one, if they add up to it. That is a breakdown of it, or a deduction with no sign."""
        index = self._index.get(start.start, len(self._figures))
        following = [each for each in self._figures[index + 1 : index + _REACH] if each.value not in (0, start.value)]
        for count in range(1, min(len(following), _MOST_UNSIGNED + 1)):
            if _sum(following[: count + 1]) == start.value:
                return Sum(start, (), tuple(following[:count]), following[count])
        for at, rest in enumerate(following):
            if rest.is_exact and rest.role == "amount_due":
                choices = (steps for count in range(1, at + 1) for steps in combinations(following[:at], count))
                steps = next((each for each in choices if _sum(each) == start.value - rest.value), None)
                return Sum(start, (), steps, rest) if steps else None
        return None

    def before(self, figure: Figure, count: int) -> Sequence[Figure]:
        """The few figures that come just before one."""
        index = self._index.get(figure.start, 0)
        return self._figures[max(0, index - count) : index]

    def adds_up(self, whole: Figure, column: Sequence[Figure]) -> bool:
        """Whether a figure is the sum of two just before it, or of the run of figures that end the rows above it."""
        near = [each.value for each in self.before(whole, _REACH) if each.value]
        if any(whole.value - value in near[at + 1 :] for at, value in enumerate(near)):
            return True
        left, count = whole.value, 0
        for each in reversed([each for each in column if each.start < whole.start][-_MOST_ADDENDS:]):
            if each.value and (count or each.value != whole.value):
                left, count = left + (each.value if -1 in self._signs(each, False) else -each.value), count + 1
                if not left:
                    return count > 1
        return False

    def _signs(self, figure: Figure, is_a_credit: bool) -> tuple[int, ...]:
        """Which way a figure can move a sum."""
        if figure.role in _NO_STEP:
            return ()
        is_negative = self._is_negative(figure)
        if figure.role in ("rounding", "aside") or (is_negative is None and figure.role in (None, "arrears")):
            return (1, -1)
        if figure.role == "prepaid" and is_negative is False and not is_a_credit:
            return (1, -1)  # "Applied balance" may be a debt
        return (-1,) if figure.role in _TAKES_OFF or bool(is_negative) != is_a_credit else (1,)

    def _ending_in(self, result: Figure, start: Figure, reached: _Reached, passed: int) -> Sum | None:
        """A result without a label must follow from every figure since the start, or it may be an accident."""
        if result.role in _NO_RESULT or result.value == start.value or (result.role == "tax" and result.is_exact):
            return None
        is_a_sum = result.role in SUMS and not result.is_in_a_table
        value = -result.value if self._is_negative(result) and not self._is_negative(start) else result.value
        refund = reached.get(-result.value) if start.is_a_total and result.role in (None, *TOTALS, "arrears") else None
        if refund and result.value and has_role(refund[1], "prepaid") and not refund[0]:
            return Sum(start, *refund, result)
        for near in (value, value - CENT, value + CENT) if is_a_sum else (value,):
            if (steps := reached.get(near)) and any(steps):
                found = Sum(start, *steps, result)
                if is_a_sum or has_role(found.added, "prepaid"):
                    return found if is_a_sum else None
                is_whole = len(found.steps) >= passed or all(step.role for step in found.steps)
                return found if is_whole and value > 0 and not has_role(found.taken_off, "tendered") else None
        return None


def _sum(figures: Iterable[Figure]) -> Decimal:
    return sum((figure.value for figure in figures), ZERO)


def has_role(figures: Iterable[Figure], *roles: AmountRole | None) -> bool:
    return any(figure.role in roles for figure in figures)


def sums_of_some(values: Iterable[Decimal]) -> set[Decimal]:
    """What any choice among some values adds up to. Of many values, only the last few and all of them are tried.

    >>> sorted(map(int, sums_of_some(map(Decimal, (1, 4)))))
    [0, 1, 4, 5]
    """
    every, sums = [value for value in values if value], {ZERO}
    for value in every[-_MOST_CHOICES:]:
        sums |= {earlier + value for earlier in sums}
    return sums | {sum(every, ZERO), *every}
