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
from itertools import islice
from operator import attrgetter

from msgspec import Struct

from crossfoot.messages.event import Word
from crossfoot.page.boxes import from_boxes
from crossfoot.page.layout import without_markup
from crossfoot.page.text import PageText, cached_property
from crossfoot.text.limits import MAX_PAGE_CELLS, MAX_PAGE_WORDS, PageTooLarge
from crossfoot.text.numbers import MONEY

_CELL = re.compile(r"[^\s|]++(?: [^\s|]++)*+")
_LINE = re.compile(r"^(?:[^\S\n]++|[|:=_*+.~─━═-]++)*+[^\n]++", re.MULTILINE)
_WORD = re.compile(r"[0-9][0-9.,]*+|[a-z]++|[^\s|=_.-]")
_MOST_CELLS = 40
_MOST_CELLS_READ = 1000
_LONGEST_ROW = 300
_REACH = 3
"""How many rows away a cell's neighbour may be, where the column is empty in between."""
_SLACK = 2
_START = attrgetter("start")


class Cell(Struct, frozen=True, gc=False):
    text: str
    start: int
    end: int
    row: int
    """Its row's index in `Grid.rows`."""
    order: int
    """Its index in the row."""
    column: int
    """How many bars or tabs stand before it."""


class Row:
    """A line of the page. Most rows are never cut into cells, since nothing that is extracted stands in them."""

    def __init__(self, index: int, line: re.Match[str], *, is_divided: bool) -> None:
        self._index, self.text, (self.start, self.end) = index, line[0], line.span()
        self.dividers = self.text.count("|") + self.text.count("\t") if is_divided else 0
        """How many bars or tabs it has."""

    @cached_property
    def cells(self) -> list[Cell]:
        cells, column, position = [], 0, 0
        for order, cell in enumerate(islice(_CELL.finditer(self.text), _MOST_CELLS_READ)):
            start, end = cell.span()
            if self.dividers:
                column += self.text.count("|", position, start) + self.text.count("\t", position, start)
                position = end
            cells.append(Cell(cell[0], self.start + start, self.start + end, self._index, order, column))
        return cells


class Grid(PageText):
    def __init__(self, source: str, words: Sequence[Word] = ()) -> None:
        self._layout = (words and from_boxes(source, words)) or without_markup(source)
        super().__init__(self._layout.text)
        if len(self.text) > MAX_PAGE_WORDS and next(islice(_WORD.finditer(self.text), MAX_PAGE_WORDS, None), None):
            raise PageTooLarge(MAX_PAGE_WORDS, "words and signs")
        lines, is_divided = islice(_LINE.finditer(self.text), MAX_PAGE_CELLS + 1), "|" in self.text or "\t" in self.text
        self.rows = [Row(index, line, is_divided=is_divided) for index, line in enumerate(lines)]
        """The lines that are neither blank nor a rule."""
        if len(self.rows) > MAX_PAGE_CELLS:
            raise PageTooLarge(MAX_PAGE_CELLS, "cells")
        self._row_starts = [row.start for row in self.rows]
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
        text = self.rows[row].text
        return len(text) < _LONGEST_ROW and MONEY.search(text) is not None

    def is_apart(self, row: int) -> bool:
        """Whether a blank line stands above a row."""
        start = self.rows[row].start
        return start > 0 and self.text[self.text.rfind("\n", 0, start - 1) + 1 : start].isspace()

    @cached_property
    def first_price(self) -> int:
        """Where the first priced row starts, or else the page's end."""
        return next((row.start for at, row in enumerate(self.rows) if self.is_priced(at)), len(self.text))

    @cached_property
    def last_price(self) -> int:
        """Where the last priced row ends, or else the page's end."""
        return next((self.rows[at].end for at in reversed(range(len(self.rows))) if self.is_priced(at)), len(self.text))

    def row_index(self, position: int) -> int:
        return (bisect_right(self._row_starts, position) or 1) - 1

    def row_at(self, position: int) -> Row:
        """The row of a position that holds a letter or a digit."""
        return self.rows[(bisect_right(self._row_starts, position) or 1) - 1]

    def cell_at(self, position: int) -> Cell:
        """The cell of a position that holds a letter or a digit."""
        cells = self.rows[(bisect_right(self._row_starts, position) or 1) - 1].cells
        return cells[0] if len(cells) == 1 else cells[max(0, bisect_right(cells, position, key=_START) - 1)]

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

    def beside(self, cell: Cell) -> Cell | None:
        """The next cell in the row."""
        cells = self.rows[cell.row].cells
        return cells[cell.order + 1] if cell.order + 1 < len(cells) else None

    def column(self, cell: Cell, *, upwards: bool, limit: int) -> Iterator[Cell]:
        """The cells above or below one, nearest first. Past a cell that spans two columns, it keeps to its own."""
        first = cell
        for _ in range(limit):
            if (following := self.above(cell) if upwards else self.below(cell)) is None:
                return
            if following.order > first.order and len(self.rows[cell.row].cells) < len(self.rows[first.row].cells):
                following = self._in_column(first, self.rows[following.row]) or following
            yield (cell := following)

    def _in_column(self, cell: Cell, row: Row) -> Cell | None:
        """The cell of another row that is in the same column."""
        own, cells = self.rows[cell.row], row.cells
        if len(cells) > _MOST_CELLS:
            return None
        if own.dividers and own.dividers == row.dividers:
            return next((other for other in cells if other.column == cell.column), None)
        if len(cells) > 1 and len(cells) == len(own.cells) and not self._are_aligned(own, row):
            return cells[cell.order]  # where columns are not lined up, only their order is left to go by
        left, right = cell.start - own.start + row.start, cell.end - own.start + row.start
        best, most = None, -_SLACK
        for other in cells:
            # How many character columns the two share; negative for the gap between them.
            shared = (right if right < other.end else other.end) - (left if left > other.start else other.start)
            if shared > most:
                best, most = other, shared
        return best

    def _neighbour(self, cell: Cell, rows: range) -> Cell | None:
        for index in rows:
            if found := self._in_column(cell, self.rows[index]):
                return found
        return None

    def _are_aligned(self, one: Row, other: Row) -> bool:
        """Whether either row is padded into columns, so that a cell's position can be trusted."""
        return one.cells[-1].start - one.cells[-2].end > 8 and other.cells[-1].start - other.cells[-2].end > 8
