"""The sentence around a phrase, also where it wraps within its column."""

import re
from typing import NamedTuple

from crossfoot.page.grid import Cell, Grid
from crossfoot.page.text import Located
from crossfoot.page.vocabulary import Vocabulary

_END = re.compile(r"(?<![. ][a-z])(?<!\b(?:no|nr|co|st))(?<!\binc)(?<![0-9]\.[0-9]{2})[.!?](?= |$)|[;•。]")
_REACH = 100


class Sentence(NamedTuple):
    before: str
    phrase: str
    after: str
    mark: str
    """What ends it, if anything does."""

    def kinds(self, vocabulary: Vocabulary, kinds: tuple[str, ...]) -> set[str]:
        """Which of some kinds of word it holds."""
        half = _REACH // 2
        stretches = (self.before + self.phrase, self.before[-half:] + self.phrase + self.after[: half - 20], self.after)
        return {kind for each in stretches for kind in vocabulary.read(each, kinds)}.intersection(kinds)


def sentence_around(grid: Grid, phrase: Located) -> Sentence:
    cell, text = grid.cell_at(phrase.start), grid.text
    before = text[max(cell.start, phrase.start - _REACH) : phrase.start]
    after = text[phrase.end : min(max(cell.end, phrase.end), phrase.end + _REACH)]
    if (above := grid.above(cell)) and _goes_on(grid, above, cell):
        before = f"{above.text[-_REACH:]} {before}"
    if (below := grid.below(cell)) and _goes_on(grid, cell, below):
        after = f"{after} {below.text[:_REACH]}"
    end = _END.search(after)
    return Sentence(
        _END.split(before)[-1][-_REACH:],
        text[phrase.start : phrase.end],
        after[: end.start() if end else _REACH],
        end[0] if end else "",
    )


def _goes_on(grid: Grid, upper: Cell, lower: Cell) -> bool:
    """Whether a line carries on the one above: it opens in lower case, or both are running text."""
    if lower.row > upper.row + 1:
        return False
    opening, ending = grid.printed(lower.start, lower.start + 1), grid.printed(upper.start, upper.end).rpartition(" ")
    is_unfinished = upper.text.count(" ") > 3 and ending[2].isalpha() and (ending[2].islower() or ending[0].isupper())
    return opening.islower() or is_unfinished
