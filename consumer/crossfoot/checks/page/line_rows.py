"""Finds the printed rows of each extracted line.

An item starts at its description and runs to the next one. Some pages put the figures above the description, so both
directions are tried, and the one that places more lines is taken for the whole table.
"""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from decimal import Decimal

from rapidfuzz.fuzz import partial_ratio

from crossfoot.checks.frame import Subject
from crossfoot.messages.invoice import Invoice, LineItem
from crossfoot.page.table import Table
from crossfoot.text.folding import fold

_TALLEST_ITEM = 12
_MOST_PLACES = 8
_NEAR = 4
_RESEMBLES = 75


@dataclass(frozen=True)
class Placed:
    """A line whose description and amount are both on the page."""

    index: int
    line: LineItem
    described_at: frozenset[int]
    """The rows where its description may start."""
    figure_at: list[int]
    """The rows that hold its amount or, where that is not printed, its price."""
    items: list[range]
    """The rows of each printed item that has both. None has if the line mixes two items."""


def place_lines(subject: Subject[Invoice]) -> list[Placed]:
    if subject.page is None or not subject.document.line_items:
        return []
    table, lines = subject.page.table, subject.document.line_items
    described = table.rows_of([line.description or "" for line in lines])
    taken = frozenset[int]().union(*set(described))
    found = []
    for index, (line, rows) in enumerate(zip(lines, described, strict=True)):
        figure = next((value for value in (line.amount, line.unit_price) if value and table.rows_with(value)), None)
        if figure and (rows := _with_misread(table, line, rows, table.rows_with(figure), taken)):
            found.append((index, line, rows, figure))
    starts = sorted(taken.union(*{rows for _, _, rows, _ in found}))
    readings = []
    for downwards in (True, False):
        items = _Items(table, starts, len(subject.page.grid.rows), downwards)
        readings.append([Placed(i, line, rows, table.rows_with(f), items.of(rows, f)) for i, line, rows, f in found])
    return max(readings, key=lambda placed: sum(bool(each.items) for each in placed))


def _with_misread(
    table: Table, line: LineItem, rows: frozenset[int], figure_at: list[int], taken: frozenset[int]
) -> frozenset[int]:
    """Add a row near the amount that is no other line's and resembles the description, as OCR may have garbled it."""
    if not line.description or len(figure_at) > _MOST_PLACES or not rows.isdisjoint(figure_at):
        return rows
    wanted = fold(line.description[:120])
    near = {row for at in figure_at for row in range(max(0, at - _NEAR), at + 1)} - taken
    texts = {row: " ".join(table.text(row)[:400].split()) for row in near}
    alike = {row for row, text in texts.items() if _resembles(wanted, text)}
    return rows | alike if alike else rows


def _resembles(description: str, text: str) -> bool:
    letters = sum(map(str.isalpha, text))
    opening = description[: max(letters, 12)]  # the rest may have wrapped
    return 2 * letters >= len(opening) and partial_ratio(opening, text) >= _RESEMBLES


class _Items:
    """The page cut into items at the rows where descriptions start."""

    def __init__(self, table: Table, starts: list[int], height: int, downwards: bool) -> None:
        self._table, self._starts, self._height, self._downwards = table, starts, height, downwards
        self._by_figure: dict[Decimal, dict[int, range]] = {}
        self._found: dict[tuple[frozenset[int], Decimal], list[range]] = {}

    def of(self, described_at: frozenset[int], figure: Decimal) -> list[range]:
        if figure not in self._by_figure:
            self._by_figure[figure] = dict(filter(None, map(self._around, self._table.rows_with(figure))))
        if (described_at, figure) not in self._found:
            items = self._by_figure[figure]
            shared = described_at.intersection(items) if len(items) < len(described_at) else items.keys() & described_at
            self._found[described_at, figure] = [items[start] for start in sorted(shared)]
        return self._found[described_at, figure]

    def _around(self, row: int) -> tuple[int, range] | None:
        """The item that holds a row: the row of its description, and its rows from there to this one."""
        starts = self._starts
        at = bisect_right(starts, row) - 1 if self._downwards else bisect_left(starts, row)
        if not 0 <= at < len(starts) or abs(starts[at] - row) > _TALLEST_ITEM:
            return None
        return starts[at], range(min(row, starts[at]), max(row, starts[at]) + 1)
