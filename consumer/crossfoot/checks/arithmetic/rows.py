"""The row of the page on which a line is printed."""

import re
from decimal import Decimal
from typing import NamedTuple

from crossfoot.page.figures import Figure
from crossfoot.page.text import PageText
from crossfoot.text.numbers import NUMBER, meanings, meanings_of_parts

# A receipt prints the price above or below the amount, and OCR may give each cell a line of its own.
_OWN_LINE, _NEXT_LINES, _SCATTERED = _REACHES = (0, 1, 6)
NOWHERE = _SCATTERED + 1
_FOOT = frozenset({"total", "grand_total", "amount_due", "subtotal", "tendered", "change"})


class RowNumber(NamedTuple):
    value: Decimal
    start: int
    end: int
    is_percentage: bool
    on_own_line: bool


Row = list[RowNumber]


class Rows:
    """The numbers around each occurrence of a line's amount, without the amount itself."""

    def __init__(self, grid: PageText, occurrences: list[Figure]) -> None:
        self._grid = grid
        self._figures = [figure for figure in occurrences if not is_in_foot(figure)]
        self._read: dict[tuple[int, int, int], Row] = {}

    def reach_of(self, value: Decimal) -> int:
        """How many lines from the amount a value stands, roughly."""
        return next((reach for reach in _REACHES if self._near(value, reach)), NOWHERE)

    def holding(self, value: Decimal) -> list[Row]:
        """The narrowest rows that hold a value. Each takes in the line below it, where a note may stand."""
        reach = self.reach_of(value)
        figures = self._near(value, reach) if reach < NOWHERE else []
        return [self._row(figure, reach, reach + 1) for figure in figures]

    def place_of(self, value: Decimal) -> RowNumber | None:
        numbers = (number for row in self.holding(value) for number in row if number.value == abs(value))
        return min(numbers, key=lambda number: not number.on_own_line, default=None)

    def amount_beside(self, value: Decimal) -> Figure | None:
        """The occurrence of the amount that stands nearest to a value."""
        reach = self.reach_of(value)
        return self._near(value, reach)[0] if reach < NOWHERE else None

    def _near(self, value: Decimal, reach: int) -> list[Figure]:
        figures = self._figures
        if reach == _SCATTERED:
            figures = [figure for figure in figures if not any(map(str.isalnum, self._grid.before(figure.start)))]
        return [figure for figure in figures if holds(self._row(figure, reach, reach), value)]

    def _row(self, figure: Figure, above: int, below: int) -> Row:
        key = (figure.start, above, below)
        if key not in self._read:
            grid = self._grid
            own_start, own_end = start, end = grid.line_start(figure.start), grid.line_end(figure.start)
            for _ in range(above):
                start = grid.line_start(max(start - 1, 0))
            for _ in range(below):
                end = grid.line_end(min(end + 1, len(grid.text)))
            row = [
                RowNumber(value, *match.span(), _is_percentage(match), own_start <= match.start() < own_end)
                for match in NUMBER.finditer(grid.text, start, end)
                for value in (*meanings(match[0]), *(meanings_of_parts(match[0]) if " " in match[0] else ()))
            ]
            itself = next((each for each in row if (each.start, each.value) == (figure.start, figure.value)), None)
            self._read[key] = [number for number in row if number is not itself]
        return self._read[key]


def _is_percentage(number: re.Match[str]) -> bool:
    return number.string.startswith(("%", " %"), number.end())


def run_on_amounts(grid: PageText) -> dict[Decimal, list[Figure]]:
    """Where single spaces part the columns, "2 150.00" may end in an amount of 150.00."""
    amounts: dict[Decimal, list[Figure]] = {}
    for match in NUMBER.finditer(grid.text):
        for value in meanings(match[0].rpartition(" ")[2]) if " " in match[0] else ():
            amounts.setdefault(value, []).append(Figure(value, *match.span()))
    return amounts


def is_in_foot(figure: Figure) -> bool:
    return figure.is_exact and figure.role in _FOOT


def holds(row: Row, value: Decimal) -> bool:
    return any(number.value == abs(value) and not number.is_percentage for number in row)


def without(row: Row, value: Decimal) -> Row:
    """The row less one occurrence of a value."""
    at = next((at for at, number in enumerate(row) if number.value == abs(value) and not number.is_percentage), None)
    return row if at is None else row[:at] + row[at + 1 :]
