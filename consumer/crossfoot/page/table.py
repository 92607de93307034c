"""The page as an item table: in which rows a description or a number stands, and the order of the columns.

Only rows and order are used, since those survive when a reader loses the columns or gives each cell its own line.

>>> from decimal import Decimal
>>> from crossfoot.page import Page
>>> table = Page("Item Price Qty Amount\\nOak shelf, 2 m 15.00 3 45.00").table
>>> set(*table.rows_of(["Oak shelf"])), table.rows_with(Decimal(45)), table.quantity_comes_first(1)
({1}, [1], False)
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from decimal import Decimal
from itertools import accumulate
from typing import NamedTuple

from ahocorasick_rs import AhoCorasick, Implementation
from rapidfuzz.distance import Prefix

from crossfoot.page.amounts import Amounts
from crossfoot.page.grid import Grid
from crossfoot.page.tokens import Token, Tokens
from crossfoot.page.vocabulary import Vocabulary
from crossfoot.text.folding import fold, squeezed
from crossfoot.text.numbers import NUMBER, meanings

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


class ItemTable:
    def __init__(self, grid: Grid, tokens: Tokens, amounts: Amounts, vocabulary: Vocabulary) -> None:
        self._grid, self._tokens, self._amounts, self._vocabulary = grid, tokens, amounts, vocabulary
        self._rows_with: dict[Decimal, list[int]] = {}
        self._numbers: dict[int, list[Number]] = {}

    def rows_of(self, descriptions: list[str]) -> list[frozenset[int]]:
        """For each description, the rows that hold its longest opening, since it may wrap. None if that is short."""
        keys = [squeezed(fold(each[: 4 * _LONGEST_KEY]))[:_LONGEST_KEY] for each in descriptions]
        phrases = self._phrases({key[:_SHORTEST_OPENING] for key in keys if len(key) > 1})
        by_opening: dict[str, frozenset[int]] = {"": frozenset()}
        openings = [_longest_opening(key, phrases) for key in keys]
        for opening in set(openings) - {""}:
            first, last = (bisect_left(phrases, (bound,)) for bound in (opening, opening + "\U0010ffff"))
            by_opening[opening] = frozenset(row for _, row in phrases[first:last])
        return [by_opening[opening] for opening in openings]

    def rows_with(self, value: Decimal) -> list[int]:
        """The rows that hold a number, whatever its sign."""
        if value not in self._rows_with:
            rows = {self._grid.row_index(token.start) for token in self._amounts.tokens_of(value)}
            self._rows_with[value] = sorted(rows)
        return self._rows_with[value]

    def numbers(self, rows: range) -> list[Number]:
        """In page order, without those of dates, times and rates."""
        for index in (index for index in rows if index not in self._numbers):
            row = self._grid.rows[index]
            self._numbers[index] = [each for token in self._tokens.within(row.start, row.end) for each in _read(token)]
        return [number for row in rows for number in self._numbers[row]]

    def text(self, row: int) -> str:
        return self._grid.rows[row].text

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

    def _phrases(self, openings: set[str]) -> list[tuple[str, int]]:
        """The letters and digits from each of some openings to the end of its row, sorted for a binary search."""
        rows = [squeezed(row.text) for row in self._grid.rows]
        text, starts = "\n".join(rows), list(accumulate((len(row) + 1 for row in rows), initial=0))
        automaton = AhoCorasick(openings, implementation=Implementation.NoncontiguousNFA)  # the quickest to build
        found = automaton.find_matches_as_indexes(text, overlapping=True)
        phrases = {
            (text[at : at + _LONGEST_KEY].partition("\n")[0], bisect_right(starts, at) - 1) for _, at, _ in found
        }
        return sorted(phrases)


def _longest_opening(key: str, phrases: list[tuple[str, int]]) -> str:
    at = bisect_left(phrases, (key,))
    neighbours = phrases[max(0, at - 1) : at + 1]
    opening = max((key[: Prefix.similarity(key, phrase)] for phrase, _ in neighbours), key=len, default="")
    return "" if len(opening) < (2 if opening == key else _SHORTEST_OPENING) or opening.isdigit() else opening


def _read(token: Token) -> Iterator[Number]:
    if token.kind == "code":  # "2x4" may be a count and a price
        for match in NUMBER.finditer(token.text):
            start, end = token.start + match.start(), token.start + match.end()
            yield from (Number(value, start, end, match[0]) for value in meanings(match[0]))
    elif token.kind in ("amount", "integer"):
        groups, start = token.text.split(" "), token.start
        for first, group in enumerate(groups):
            for last in range(first + 1, len(groups) + 1):
                text = " ".join(groups[first:last])
                yield from (Number(value, start, start + len(text), text) for value in meanings(text))
            start += len(group) + 1
