"""The layout of a page: its lines, the cells of a line, and what stands above what.

Cells are parted by a tab, a bar or two spaces. Every look around a position is bounded, so a page that is one endless
line costs no more than any other.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from crossfoot.text.folding import FoldedText, is_spaced_letter

_WIDEST_LINE = 400
_MOST_BLANK_LINES = 4
_MOST_PLACES = 200
_TABLE_RULES = ("|--", "| --", "|:-", "| :-")
_CELL = re.compile(r"[^\s|]++(?: [^\s|]++)*+")
_LETTERS_ONLY = bytes(byte if chr(byte).isalpha() or byte > 127 else ord(" ") for byte in range(256))


class Place(NamedTuple):
    """A stretch of the folded text."""

    start: int
    end: int


class Sheet(FoldedText):
    def line_start(self, position: int) -> int:
        limit = position - _WIDEST_LINE if position > _WIDEST_LINE else 0
        return self.text.rfind("\n", limit, position) + 1 or limit

    def line_end(self, position: int) -> int:
        end = self.text.find("\n", position, position + _WIDEST_LINE)
        return end if end >= 0 else min(position + _WIDEST_LINE, len(self.text))

    def before(self, position: int) -> str:
        """The line up to a position."""
        return self.text[position - _WIDEST_LINE if position > _WIDEST_LINE else 0 : position].rpartition("\n")[2]

    def after(self, position: int) -> str:
        """The line from a position on."""
        return self.text[position : position + _WIDEST_LINE].partition("\n")[0]

    def lines_above(self, position: int, count: int) -> Iterator[str]:
        """The nearest lines that are neither blank nor the rule in a Markdown table, nearest first."""
        start, blank_lines = self.line_start(position), 0
        while start and count and blank_lines <= _MOST_BLANK_LINES:
            end, start = start - 1, self.line_start(start - 1)
            line = self.text[start:end]
            if line.strip() and not line.startswith(_TABLE_RULES):
                yield line
                count, blank_lines = count - 1, 0
            else:
                blank_lines += 1

    def height_of_block(self, position: int, limit: int) -> int:
        """How many lines stand above a position before a blank one."""
        start = self.line_start(position)
        for height in range(limit):
            end, start = start - 1, self.line_start(max(0, start - 1))
            if end < 0 or not self.text[start:end].strip():
                return height
        return limit

    def lines_below(self, position: int, count: int) -> Iterator[Place]:
        """The lines that follow, blank or not."""
        end = self.line_end(position)
        while count and end < len(self.text):
            start, end, count = end + 1, self.line_end(end + 1), count - 1
            yield Place(start, end)

    def text_below(self, position: int, count: int) -> Iterator[str]:
        """Of that many lines below, those that are not blank."""
        return filter(str.strip, (self.text[line.start : line.end] for line in self.lines_below(position, count)))

    def cells_above(self, start: int, end: int, count: int) -> Iterator[str]:
        """What stands in the same column on the nearest lines, nearest first."""
        margin = self.line_start(start)
        row = cells(self.text[margin : self.line_end(end)])
        left, right = start - margin, end - margin
        own = next((cell for cell in row if cell.end() > left), None)
        if own is None:
            return
        for line in self.lines_above(start, count):
            above = cells(line)
            overlapping = [cell for cell in above if cell.start() < right and cell.end() > own.start()]
            # Where columns are not lined up with spaces, only their order is left to go by.
            if len(above) == len(row) and (len(row) > 1 or left < _WIDEST_LINE // 20):
                cell = above[row.index(own)]
                if len(row) > 1 or overlapping or cell.start() < _WIDEST_LINE // 20:
                    yield cell[0]
            elif overlapping:
                yield max(overlapping, key=lambda cell: min(cell.end(), right) - max(cell.start(), left))[0]

    def places_of(self, phrase: str) -> Iterator[Place]:
        """Where a folded phrase stands, whatever surrounds it."""
        start = -1
        for _ in range(_MOST_PLACES if phrase else 0):
            start = self.text.find(phrase, start + 1)
            if start < 0:
                return
            yield Place(start, start + len(phrase))

    def stands_alone(self, start: int, end: int) -> bool:
        """Whether no word runs across either end of a stretch."""
        text = self.text
        if start and is_spaced_letter(text[start - 1]) and is_spaced_letter(text[start]):
            return False
        return not (is_spaced_letter(text[end : end + 1]) and is_spaced_letter(text[end - 1]))

    @cached_property
    def words(self) -> frozenset[bytes]:
        """Every run of letters. Bytes are split several times faster than text."""
        return frozenset(self.text.encode(errors="replace").translate(_LETTERS_ONLY).split())


def cells(line: str) -> list[re.Match[str]]:
    """
    >>> [cell[0] for cell in cells("  Due date | 1 May   12.00")]
    ['Due date', '1 May', '12.00']
    """
    return list(_CELL.finditer(line))


def last_cell(line: str) -> str:
    """The last cell that holds a letter.

    >>> last_cell("12 mill lane   invoice no.   : ")
    'invoice no.'
    """
    found: list[str] = _CELL.findall(line)
    return next((cell for cell in reversed(found) if cell.islower() or any(map(str.isalpha, cell))), "")
