"""The sums that hold among a page's own figures. They need no vocabulary, so they speak where labels cannot be read."""

from bisect import bisect_left
from decimal import Decimal
from functools import cached_property

from crossfoot.page.amounts import Figure

_MOST_FIGURES = 200
_NEAR = 5
"""How many figures away from a sum its parts may stand."""
_MOST_ADDENDS = 60
_TAX_RATES = (4, 28)
_CENT = Decimal("0.011")
_NO_PART = ("tendered", "change", "count")


class Sums:
    def __init__(self, figures: list[Figure], row_ends: set[int], percentages: frozenset[Decimal]) -> None:
        self._figures = figures[-_MOST_FIGURES:]
        self._starts = [figure.start for figure in self._figures]
        self._column = [figure for figure in self._figures if figure.start in row_ends]
        self._rates = sorted(rate for rate in percentages if _TAX_RATES[0] <= rate <= _TAX_RATES[1])[:_NEAR]

    def ties_of(self, value: Decimal, places: list[Figure]) -> set[str]:
        """The names of the sums that a value takes part in."""
        ties = set(self._in_the_column.get(value, ()))
        for place in places[-_NEAR:]:
            at = bisect_left(self._starts, place.start)
            before, after = self._figures[max(0, at - _NEAR) : at], self._figures[at + 1 : at + 1 + _NEAR]
            ties |= _as_a_result(value, before) | _as_a_part(value, before, after)
        for rate in self._rates:
            tax = value * rate / (100 + rate)
            ties |= {"sum_includes_printed_tax"} if self._has_near(tax) else set()
            ties |= {"sum_is_net_of_a_larger"} if self._has_near(value * (100 + rate) / 100) else set()
            ties |= {"sum_is_tax_of_a_larger"} if self._is_tax(value, rate) else set()
        return ties

    def _is_tax(self, value: Decimal, rate: Decimal) -> bool:
        return any(self._has_near(value * base / rate, _CENT * 60 / rate) for base in (100, 100 + rate))

    def _has_near(self, value: Decimal, slack: Decimal = _CENT) -> bool:
        at = bisect_left(self._values, value - slack)
        return value > 10 * slack and at < len(self._values) and self._values[at] <= value + slack

    @cached_property
    def _values(self) -> list[Decimal]:
        return sorted({figure.value for figure in self._figures})

    @cached_property
    def _in_the_column(self) -> dict[Decimal, set[str]]:
        """Among the figures that end their rows, those that add up a run right above them, and those in such a run."""
        ties: dict[Decimal, set[str]] = {}
        column = self._column
        for index, whole in enumerate(column):
            left = whole.value
            for first in range(index - 1, max(-1, index - _MOST_ADDENDS), -1):
                left -= column[first].value
                if left <= 0:
                    parts = column[first:index]
                    if not left and len(parts) > 1 and not any(each.role in _NO_PART for each in (whole, *parts)):
                        ties.setdefault(whole.value, set()).add("sum_of_the_rows_above")
                        for part in parts:
                            ties.setdefault(part.value, set()).add("sum_is_one_of_the_rows")
                    break
        return ties


def _as_a_result(value: Decimal, before: list[Figure]) -> set[str]:
    ties = set()
    for index, first in enumerate(before):
        for step in before[index + 1 :]:
            if first.value + step.value == value and not (first.role in _NO_PART or step.role in _NO_PART):
                ties.add("sum_with_arrears" if "arrears" in (first.role, step.role) else "sum_of_two_before")
            elif first.value - step.value == value and step.value != value:
                ties.add(f"sum_less_{step.role}" if step.role in _DEDUCTIONS else "sum_less_one_before")
    return ties


def _as_a_part(value: Decimal, before: list[Figure], after: list[Figure]) -> set[str]:
    ties = set()
    for index, whole in enumerate(after):
        for step in (*before[-2:], *after[:index]):
            if value + step.value == whole.value:
                is_settlement = step.role in ("arrears", "tendered", "change") or whole.role in _NO_PART
                ties.add("sum_then_settled" if is_settlement else "sum_is_part_of_a_later")
        for step in after[:index]:
            if value - step.value == whole.value and step.value != whole.value and step.role == "discount":
                ties.add("sum_then_discounted")
            elif step.value - whole.value == value:
                ties.add("sum_is_later_less_change")
    return ties


_DEDUCTIONS = ("discount", "prepaid", "withheld", "tendered", "change")
