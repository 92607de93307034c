"""The page as an item table: in which rows a description or a number stands, and the order of the columns.

Only rows and order are used, since those survive when a reader loses the columns or gives each cell its own line.

>>> from decimal import Decimal
>>> from crossfoot.page import Page
>>> table = Page("Item Price Qty Amount\\nOak shelf, 2 m 15.00 3 45.00").table
>>> set(table.rows_of("Oak shelf")), table.rows_with(Decimal(45)), table.quantity_comes_first(1)
({1}, [1], False)
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from rapidfuzz.distance import Prefix

from crossfoot.page.grid import Grid
from crossfoot.page.tokens import Tokens
from crossfoot.page.vocabulary import Vocabulary
from crossfoot.text.folding import UNSPACED, fold, squeezed
from crossfoot.text.numbers import NUMBER, meanings

_RUN = re.compile(rf"[{UNSPACED}]|[^\W\d_{UNSPACED}]+|\d+")
_LONGEST_KEY = 60
_SHORTEST_OPENING = 6
_COLUMNS = ("other_column", "quantity", "price")
_TALLEST_HEADING = 8
"""In rows, where each cell has its own."""
_FARTHEST_HEADING = 20


class Number(NamedTuple):
    """One way to read some digits. "2 150,00" gives three: itself, 2 and 150,00."""

    value: Decimal
    start: int
    end: int
    text: str


class Table:
    def __init__(self, grid: Grid, tokens: Tokens, vocabulary: Vocabulary) -> None:
        self._grid, self._tokens, self._vocabulary = grid, tokens, vocabulary
        self._rows_of_opening: dict[str, frozenset[int]] = {}

    def rows_of(self, description: str) -> frozenset[int]:
        """The rows that hold the longest opening of a description, which may wrap; none if it is too short."""
        key = squeezed(fold(description[: 4 * _LONGEST_KEY]))[:_LONGEST_KEY]
        at = bisect_left(self._phrases, (key,))
        neighbours = self._phrases[max(0, at - 1) : at + 1]
        opening = max((key[: Prefix.similarity(key, phrase)] for phrase, _ in neighbours), key=len, default="")
        if len(opening) < (2 if opening == key else _SHORTEST_OPENING) or opening.isdigit():
            return frozenset()
        if opening not in self._rows_of_opening:
            first, last = (bisect_left(self._phrases, (bound,)) for bound in (opening, opening + "\U0010ffff"))
            self._rows_of_opening[opening] = frozenset(row for _, row in self._phrases[first:last])
        return self._rows_of_opening[opening]

    def rows_with(self, value: Decimal) -> list[int]:
        """The rows that hold a number, whatever its sign."""
        return self._rows_by_value.get(abs(value), [])

    def numbers(self, rows: range) -> list[Number]:
        """In page order, without those of dates, times and rates."""
        return [number for row in rows for number in self._numbers[row]]

    def text(self, row: int) -> str:
        return self._grid.text[self._grid.rows[row].start : self._grid.rows[row].end]

    def quantity_comes_first(self, row: int) -> bool | None:
        """Whether the headings above a row put the quantity before the price. None if they do not have both."""
        rows, headings = self._grid.rows, dict[str, tuple[int, int]]()
        for index in range(row - 1, max(-1, row - _FARTHEST_HEADING), -1):
            kinds = [kind for cell in rows[index].cells[:20] for kind in self._vocabulary.read(cell.text, _COLUMNS)]
            headings |= {kind: (index, kinds.index(kind)) for kind in ("quantity", "price") if kind in kinds}
            if len(headings) == 2:
                top, bottom = sorted(at for at, _ in headings.values())
                is_stacked = all(len(each.cells) == 1 for each in rows[top : bottom + 1])
                if top == bottom or (is_stacked and bottom - top < _TALLEST_HEADING):
                    return headings["quantity"] < headings["price"]
        return None

    @cached_property
    def _phrases(self) -> list[tuple[str, int]]:
        """The letters and digits from each word to the end of its row, sorted so that an opening is found at once."""
        phrases = []
        for index in range(len(self._grid.rows)):
            runs = _RUN.findall(self.text(index))
            joined, position = "".join(runs), 0
            for run in runs:
                phrases.append((joined[position : position + _LONGEST_KEY], index))
                position += len(run)
        return sorted(phrases)

    @cached_property
    def _numbers(self) -> list[list[Number]]:
        return [
            [number for match in NUMBER.finditer(self._grid.text, row.start, row.end) for number in self._read(match)]
            for row in self._grid.rows
        ]

    def _read(self, match: re.Match[str]) -> Iterator[Number]:
        groups, start = match[0].split(" "), match.start()
        for first, group in enumerate(groups):
            for last in range(first + 1, len(groups) + 1):
                text = " ".join(groups[first:last])
                token = self._tokens.at(start + len(text) - 1)
                if not (token and token.kind in ("date", "time", "rate")):
                    yield from (Number(value, start, start + len(text), text) for value in meanings(text))
            start += len(group) + 1

    @cached_property
    def _rows_by_value(self) -> dict[Decimal, list[int]]:
        rows = defaultdict(list)
        for index, numbers in enumerate(self._numbers):
            for value in {number.value for number in numbers}:
                rows[value].append(index)
        return rows
