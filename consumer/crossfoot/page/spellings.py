"""Finds a name or an identifier however the page spaces, punctuates or wraps it."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from rapidfuzz.distance import Hamming
from rapidfuzz.process import extractOne

from crossfoot.page.text import PageText, Place, cached_property
from crossfoot.text.folding import ALPHANUMERIC_RUN, UNSPACED, fold, squeezed

_OCR_CONFUSIONS = str.maketrans("01l58", "oiisb")
_ENDS_ITS_CELL = re.compile(r"[-,./]?(?:\s\s|[\t\n]| \|)")
_WORD = re.compile(rf"[{UNSPACED}]{{2}}|[^\W\d_{UNSPACED}]{{3,}}")
_START_OF_A_WORD = 5
_MOST_WORDS = 2000
_MOST_PLACES = 50
_LONGEST_WRAPPED = 120
_WIDEST_GAP = 400


class Spellings:
    def __init__(self, grid: PageText) -> None:
        self._grid = grid

    def find(self, value: str) -> list[Place]:
        """Where a folded value's letters and digits stand in a row, also inside a longer word."""
        return list(self._places(squeezed(value), self._squeezed))

    def find_misread(self, value: str) -> list[Place]:
        """As `find`, with the characters that OCR confuses taken as equal: 0 and O, 1 and l, 5 and S."""
        return list(self._places(squeezed(value).translate(_OCR_CONFUSIONS), self._squeezed.translate(_OCR_CONFUSIONS)))

    def find_wrapped(self, value: str) -> list[Place]:
        """Where a value ends a cell and goes on in the next lines, with other columns in between."""
        key, grid = squeezed(value), self._grid
        if len(key) > _LONGEST_WRAPPED or key[:3] not in self._squeezed:
            return []
        for cut in range(3, len(key) - 1):
            if key[:cut] not in self._squeezed:
                break
            if key[cut:] not in self._squeezed:
                continue
            for head in self.find(key[:cut]):
                if grid.stands_alone(head) and _ENDS_ITS_CELL.match(grid.text, head.end):
                    below = list(grid.lines_below(head.end, 2))
                    if any(self._starts_a_cell(key[cut:], line) for line in below):
                        return [head]
        return []

    def shares_a_word(self, text: str) -> bool:
        """Whether the page has any word of a text, or the start of one. A text without words counts as shared."""
        words = _WORD.findall(fold(text[:_LONGEST_WRAPPED]))
        return (
            not words
            or any(word.encode() in self._grid.words for word in words)
            or any(word[:_START_OF_A_WORD] in self._squeezed for word in words)
            or any(self._has_near(word.encode()) for word in words)
        )

    def _has_near(self, word: bytes) -> bool:
        """OCR garbles accented letters most, and a short word may have two."""
        return len(word) >= _START_OF_A_WORD and bool(
            extractOne(word, self._some_words, scorer=Hamming.distance, score_cutoff=2)
        )

    @cached_property
    def _some_words(self) -> list[bytes]:
        return sorted(self._grid.words)[:_MOST_WORDS]

    def _starts_a_cell(self, key: str, line: Place) -> bool:
        cells = re.split(r"\s\s+|[\t|]", self._grid.text[line.start : line.end])
        return any(squeezed(cell) == key for cell in cells)

    def _places(self, key: str, text: str) -> Iterator[Place]:
        at = -1
        for _ in range(_MOST_PLACES if key else 0):
            if (at := text.find(key, at + 1)) < 0:
                return
            start, end = self._position(at), self._position(at + len(key) - 1) + 1
            if end - start <= len(key) + _WIDEST_GAP:
                yield Place(start, end)

    def _position(self, index: int) -> int:
        starts, offsets = self._runs
        run = bisect_right(offsets, index) - 1
        return starts[run] + index - offsets[run]

    @cached_property
    def _squeezed(self) -> str:
        return squeezed(self._grid.text)

    @cached_property
    def _runs(self) -> tuple[list[int], list[int]]:
        """Where each run of letters and digits starts, on the page and in the squeezed text."""
        spans = [run.span() for run in ALPHANUMERIC_RUN.finditer(self._grid.text)]
        return [start for start, _ in spans], [0, *accumulate(end - start for start, end in spans)]
