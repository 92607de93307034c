"""The page as rows of cells, and what stands above and below each.

Cells are parted by a tab, a bar or two spaces. Every look around a position is bounded, so a page that is one endless
line costs no more than any other.

>>> grid = Grid("Invoice no.   Date\\n17            1 May")
>>> [[cell.text for cell in row.cells] for row in grid.rows], grid.above(grid.rows[1].cells[1]).text
([['invoice no.', 'date'], ['17', '1 may']], 'date')
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from crossfoot.messages.event import Word
from crossfoot.page.boxes import from_boxes
from crossfoot.page.layout import without_markup
from crossfoot.page.text import PageText
from crossfoot.text.numbers import MONEY

_CELL = re.compile(r"[^\s|]++(?: [^\s|]++)*+")
_LINE = re.compile(r"[^\n]+")
_NO_RULE = re.compile(r"[^\s|:=_*+.~─━═-]")
_MOST_CELLS = 40
_LONGEST_ROW = 300
_REACH = 3
"""How many rows away a cell's neighbour may be, where the column is empty in between."""
_SLACK = 2
_START = attrgetter("start")


class Cell(NamedTuple):
    text: str
    start: int
    end: int
    row: int
    """Its row's index in `Grid.rows`."""
    order: int
    """Its index in the row."""
    column: int
    """How many bars or tabs stand before it."""


class Row(NamedTuple):
    start: int
    end: int
    cells: list[Cell]
    gap: int
    """How many blank lines stand above it."""
    dividers: int
    """How many bars or tabs it has."""


class Grid(PageText):
    def __init__(self, source: str, words: Sequence[Word] = ()) -> None:
        self._layout = (words and from_boxes(source, words)) or without_markup(source)
        super().__init__(self._layout.text)
        self._above: dict[int, Cell | None] = {}
        self._below: dict[int, Cell | None] = {}

    def span(self, start: int, end: int) -> tuple[int, int]:
        """Where a stretch stands in the source."""
        return self._layout.span(*super().span(start, end))

    def printed(self, start: int, end: int) -> str:
        """A stretch with its case and accents, and without markup."""
        start, end = super().span(start, end)
        return self._layout.text[start:end]

    def is_priced(self, row: int) -> bool:
        """Whether a row holds something that is written like money. A whole page on one line is no such row."""
        start, end = self.rows[row][:2]
        return end - start < _LONGEST_ROW and MONEY.search(self.text, start, end) is not None

    @cached_property
    def rows(self) -> list[Row]:
        """The lines that are neither blank nor a rule."""
        text, rows, previous_end = self.text, list[Row](), -1
        for line in _LINE.finditer(text):
            start, end = line.span()
            if _NO_RULE.search(line[0]):
                cells, column, position, dividers = [], 0, start, line[0].count("|") + line[0].count("\t")
                for order, cell in enumerate(_CELL.finditer(text, start, end)):
                    if dividers:
                        gap = text[position : cell.start()]
                        column, position = column + gap.count("|") + gap.count("\t"), cell.end()
                    cells.append(Cell(cell[0], *cell.span(), len(rows), order, column))
                blank_lines = text.count("\n", previous_end + 1, start)
                rows.append(Row(start, end, cells, blank_lines, dividers))
                previous_end = end
            elif line[0].strip():
                previous_end = end
        return rows

    def row_index(self, position: int) -> int:
        return (bisect_right(self._row_starts, position) or 1) - 1

    def row_at(self, position: int) -> Row:
        """The row of a position that holds a letter or a digit."""
        return self.rows[(bisect_right(self._row_starts, position) or 1) - 1]

    def cell_at(self, position: int) -> Cell:
        """The cell of a position that holds a letter or a digit."""
        cells = self.rows[(bisect_right(self._row_starts, position) or 1) - 1].cells
        return cells[0] if len(cells) == 1 else cells[max(0, bisect_right(cells, position, key=_START) - 1)]

    def indent(self, cell: Cell) -> int:
        return cell.start - self.rows[cell.row].start

    def above(self, cell: Cell) -> Cell | None:
        """The nearest cell above in the same column."""
        if cell.start not in self._above:
            self._above[cell.start] = self._neighbour(cell, range(cell.row - 1, max(-1, cell.row - 1 - _REACH), -1))
        return self._above[cell.start]

    def below(self, cell: Cell) -> Cell | None:
        if cell.start not in self._below:
            rows = range(cell.row + 1, min(len(self.rows), cell.row + 1 + _REACH))
            self._below[cell.start] = self._neighbour(cell, rows)
        return self._below[cell.start]

    def column(self, cell: Cell, *, upwards: bool, limit: int) -> Iterator[Cell]:
        """The cells above or below one, nearest first."""
        for _ in range(limit):
            if (following := self.above(cell) if upwards else self.below(cell)) is None:
                return
            yield (cell := following)

    def in_column(self, cell: Cell, row: Row) -> Cell | None:
        """The cell of another row that is in the same column."""
        own = self.rows[cell.row]
        if len(row.cells) > _MOST_CELLS:
            return None
        if own.dividers and own.dividers == row.dividers:
            return next((other for other in row.cells if other.column == cell.column), None)
        if len(row.cells) == len(own.cells) > 1 and not self._are_aligned(own, row):
            return row.cells[cell.order]  # where columns are not lined up, only their order is left to go by
        left, right = cell.start - own.start + row.start, cell.end - own.start + row.start
        best, most = None, -_SLACK
        for other in row.cells:
            # How many character columns the two share; negative for the gap between them.
            shared = (right if right < other.end else other.end) - (left if left > other.start else other.start)
            if shared > most:
                best, most = other, shared
        return best

    def _neighbour(self, cell: Cell, rows: range) -> Cell | None:
        for index in rows:
            if found := self.in_column(cell, self.rows[index]):
                return found
        return None

    def _are_aligned(self, one: Row, other: Row) -> bool:
        """Whether either row is padded into columns, so that a cell's position can be trusted."""
        return one.cells[-1].start - one.cells[-2].end > 8 and other.cells[-1].start - other.cells[-2].end > 8

    @cached_property
    def _row_starts(self) -> list[int]:
        return [row.start for row in self.rows]
