"""Pairs values with their labels. This is the only place that knows where a label may stand.

What a label says is for `meanings` to tell.

>>> from crossfoot.page import Page
>>> page = Page("Order 17 of 2 May 2026\\nInvoice date Due date\\n3 May 2026 1 June 2026\\nNet\\nTotal\\n5.00\\n6.00")
>>> [next((each.position, each.text) for each in page.labels.around(token)) for token in page.tokens.all]
... # doctest: +NORMALIZE_WHITESPACE
[('left', 'order'), ('left', 'order 17 of'), ('above', 'invoice date'), ('above', 'due date'),
 ('stacked', 'net'), ('stacked', 'total')]
"""

import re
from collections.abc import Callable, Iterator
from itertools import cycle, islice, takewhile
from typing import Literal, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from crossfoot.page.grid import Cell, Grid
from crossfoot.page.meanings import cut_headings, fit, has_words, is_only_a_label
from crossfoot.page.text import Located, overlap
from crossfoot.page.tokens import Token, Tokens
from crossfoot.page.vocabulary import Vocabulary

Position = Literal["left", "above", "stacked", "below", "row", "column", "right", "block"]
"""In front of the value; over it; in a run of labels that a run of values follows; after the value or its run; in front
of other values in its row; over other values in its column; behind it; at the head of its block."""

PHRASE = re.compile(r"[^\s|:]++(?: [^\s|:]++)*+")
_WIDEST_LABEL = 250
_LONGEST_TITLE = 6
"""Of what may open a name's line and leave it in the first column: "The", "Mme"."""
_LONGEST_WALK = 20
"""Up or down a column: a run of ten values, and their ten labels."""
_TALLEST_BLOCK = 9
_MOST_VALUES_IN_A_ROW = 8
Meaning = TypeVar("Meaning")
_Sort = Literal["value", "label", "other"]


class Label(Struct, frozen=True, gc=False):
    text: str
    start: int
    end: int
    position: Position
    distance: int = 0
    """For `left`, 0 if it is in the value's cell or ends in a colon, else 1. For `block`, the cells in between."""

    @property
    def is_sure(self) -> bool:
        """Whether it stands at its value. One that is paired by its place in a run may be a neighbour's."""
        return self.position in ("left", "above")


def label_in_front(phrase: re.Match[str], position: int, *, is_nearest: bool) -> Label:
    """A phrase as the label of a later position in its row. `is_nearest` says that no value stands between them."""
    between = phrase.string[phrase.end() : position]
    is_apart = ":" not in between and ("  " in between or "|" in between or "\t" in between)
    return Label(phrase[0], phrase.start(), phrase.end(), "left" if is_nearest else "row", int(is_apart))


def label_of_cell(cell: Cell, position: Position) -> Label:
    return Label(cell.text, cell.start, cell.end, position)


class Labels:
    def __init__(self, grid: Grid, tokens: Tokens, vocabulary: Vocabulary) -> None:
        self._grid, self._text, self._tokens, self._vocabulary = grid, grid.text, tokens, vocabulary
        self._left: dict[int, Label | None] = {}
        self._runs: tuple[dict[int, list[Cell]], ...] = ({}, {})
        self._sorts: dict[int, _Sort] = {}

    def find(
        self, value: Located, meaning: Callable[[str, Vocabulary], Meaning | None]
    ) -> tuple[Label, Meaning] | None:
        """The nearest label that has a meaning for this sort of value, with that meaning."""
        for label in self.around(value):
            if (meant := meaning(label.text, self._vocabulary)) is not None:
                return label, meant
        return None

    def around(self, value: Located) -> Iterator[Label]:
        """The words that could label a value, likeliest first."""
        left = self.left(value.start)
        if left and left.position == "left":
            yield left
            if self._text.startswith(":", left.end):
                return
        if vertical := self.vertical(value, left):
            yield vertical
        if left and left.position == "row":
            yield left
        if left is None and (right := self.right(value.end)):
            yield right

    def left(self, position: int) -> Label | None:
        """The last phrase before a position in its row. Ask again at a label's start for the one before that."""
        if position not in self._left:
            self._left[position] = self._last_phrase_before(position)
        return self._left[position]

    def _last_phrase_before(self, position: int) -> Label | None:
        text, end = self._text, position
        margin = max(self._grid.row_at(position).start, position - _WIDEST_LABEL)
        if margin == position:
            return None
        values = [token for token in self._tokens.within(margin, position) if not token.is_minor]
        for passed in range(min(len(values), _MOST_VALUES_IN_A_ROW) + 1):
            value = values[-1 - passed] if passed < len(values) else None
            for phrase in reversed(list(PHRASE.finditer(text, min(end, value.end if value else margin), end))):
                if has_words(phrase[0]):
                    return label_in_front(phrase, position, is_nearest=not passed)
            end = value.start if value else end
        return None

    def right(self, position: int) -> Label | None:
        """The words that follow a position and end its row."""
        end = self._grid.row_at(position - 1).end
        if end - position > _WIDEST_LABEL or not all(each.is_minor for each in self._tokens.within(position, end)):
            return None
        phrase = next((each for each in PHRASE.finditer(self._text, position, end) if has_words(each[0])), None)
        return phrase and Label(phrase[0], *phrase.span(), "right")

    def block(self, value: Located) -> Iterator[Label]:
        """What could head the block of a value, nearest first: the phrase that opens each cell above it."""
        grid, cell = self._grid, self._grid.cell_at(value.start)
        left = self.left(value.start)
        if left and left.start < cell.start and not left.distance:
            cell = grid.cell_at(left.start)  # in a form, "Buyer" stands over "Name:" and not over the name
        lower = cell
        for distance, upper in enumerate(grid.column(cell, upwards=True, limit=_TALLEST_BLOCK)):
            is_parted = upper.row < lower.row - 2 or grid.is_apart(upper.row + 1) or grid.is_apart(lower.row)
            if is_parted and not is_only_a_label(upper.text, self._vocabulary):
                return
            is_a_heading, front = upper.text.endswith(":"), self.left(upper.start)
            if front and front.position == "left" and not (front.distance or is_a_heading):
                yield replace(front, position="block", distance=distance)
            phrases = list(PHRASE.finditer(upper.text, 0, _WIDEST_LABEL))
            # Under "Seller: Buyer:", where one space parts the columns, what does not open its line is the second's.
            is_on_the_right = is_a_heading and value.start > cell.start + _LONGEST_TITLE
            for phrase in phrases[-1:] if is_on_the_right else phrases[:1]:
                yield Label(phrase[0], upper.start + phrase.start(), upper.start + phrase.end(), "block", distance)
            if is_parted:
                return
            lower = upper

    def vertical(self, value: Located, left: Label | None) -> Label | None:
        """The label over a value or under it. `left` is the one in front of it."""
        grid, cell = self._grid, self._grid.cell_at(value.start)
        if len(cell.text) > _WIDEST_LABEL:
            return None
        upper = grid.above(cell)
        if upper and upper.text[-1].isdigit() and not self._is_a_value(upper):
            is_dated = self._is_wording(upper) and self._text[value.end - 3] in ".," and self._is_a_value(cell)
            if not is_dated:
                return None  # those words have their value
        has_own_cell = not (left and left.start >= cell.start) and len(self._values_in(cell)) <= 1
        if upper and not (has_own_cell and self._heads_only(upper, cell)):
            return self._in_run_on_headings(value, cell, upper)
        return self._in_stack(cell) if has_own_cell else None

    def _heads_only(self, upper: Cell, cell: Cell) -> bool:
        """Whether a cell stands over this one alone, and is not the headings of a whole row run together."""
        rows = self._grid.rows
        if len(rows[upper.row].cells) > 1 or " " not in upper.text or self._values_in(upper):
            return True
        own = rows[cell.row].cells
        return len(own) > _MOST_VALUES_IN_A_ROW or sum(bool(self._values_in(each)) for each in own) <= 1

    def _in_run_on_headings(self, value: Located, cell: Cell, upper: Cell) -> Label | None:
        """Where single spaces part the columns, the line above is cut into as many headings as there are values."""
        rows = self._grid.rows
        stretch: Located = rows[cell.row] if len(rows[upper.row].cells) == 1 else cell
        values = self._tokens.within(stretch.start, min(stretch.end, stretch.start + 2 * _WIDEST_LABEL))
        index = next((at for at, each in enumerate(values) if overlap(each, value)), None)
        if index is None or len(values) > _MOST_VALUES_IN_A_ROW or len(upper.text) > _WIDEST_LABEL:
            return None
        start = max([upper.start, *(token.end for token in self._values_in(upper))])
        kinds = tuple(each.kind for each in values)
        headings = cut_headings(self._text[start : upper.end], kinds, self._vocabulary)
        if (heading := headings[index]) is None:
            return None
        first, last = start + heading[0], start + heading[1]
        alike = (heading for heading, kind in zip(headings, kinds, strict=True) if kind == kinds[index])
        is_sure = all(headings if kinds[index] == "amount" else alike) or first == start + index
        return Label(self._text[first:last], first, last, "above" if is_sure else "row")

    def _in_stack(self, cell: Cell) -> Label | None:
        """A run of values in a column takes the run of labels before it or, failing that, after it."""
        grid, earlier = self._grid, self._run_from(cell, upwards=True)
        before = list(takewhile(self._is_a_label, self._past(cell, earlier, upwards=True)))[::-1]
        if len(grid.rows[cell.row].cells) > 1 and not earlier and len(before) < 2:
            return self._heading(grid.above(cell), "above")
        later = self._run_from(cell, upwards=False)
        values = [*reversed(earlier), cell, *later]
        below = list(islice(self._past(cell, later, upwards=False), len(values) + 1))
        after = list(filter(self._is_a_label, below))
        follows = len(after) >= len(values) and not any(map(self._is_a_value, below[: len(values)]))
        if len(values) == 1 and after[:1] == below[:1] != [] and self._labels_come_last(cell):
            return self._heading(after[0], "below")
        if len(values) == 1 or (len(before) < 2 and not (follows and not before)):
            above = list(islice(self._past(cell, earlier, upwards=True), len(values)))
            return self._over_a_run(above, values, len(earlier)) if above else None
        if not before:
            return self._heading(after[len(earlier)], "below")
        index = len(earlier) + max((len(before) - len(values), 0), key=lambda shift: self._fit(before, values, shift))
        return self._heading(before[index], "stacked") if 0 <= index < len(before) else None

    def _run_from(self, cell: Cell, *, upwards: bool) -> list[Cell]:
        """The values that follow a cell up or down its column. Neighbours share the walk."""
        runs, column = self._runs[upwards], self._grid.column(cell, upwards=upwards, limit=_LONGEST_WALK)
        run: list[Cell] = []
        for value in takewhile(self._is_a_value, column):
            run.append(value)
            if value.start in runs:
                run += runs[value.start][: _LONGEST_WALK - len(run)]
                break
        runs[cell.start] = run
        return run

    def _past(self, cell: Cell, run: list[Cell], *, upwards: bool) -> Iterator[Cell]:
        """The cells beyond the end of a cell's run of values, nearest first."""
        return self._grid.column(run[-1] if run else cell, upwards=upwards, limit=_LONGEST_WALK - len(run))

    def _over_a_run(self, above: list[Cell], values: list[Cell], index: int) -> Label | None:
        """Lines of words that are not all known may be the labels of a run of values, or the last one its heading."""
        lines = list(takewhile(self._is_wording, above))
        if 1 < len(values) == len(lines) and not (values[0].order and self._sort_of(lines[0]) == "other"):
            return label_of_cell(lines[-1 - index], "row")
        if len(values) == 1 and lines and self._values_in(lines[0]):
            return label_of_cell(lines[0], "row")  # "Amount due by 1 May"
        return self._heading(above[0], "column" if len(values) > 1 else "above")

    def _is_wording(self, cell: Cell) -> bool:
        """Whether a cell is alone in its row, and holds words and at most a date."""
        is_alone = len(self._grid.rows[cell.row].cells) == 1 and len(cell.text) <= _WIDEST_LABEL
        return is_alone and has_words(cell.text) and all(each.kind == "date" for each in self._values_in(cell))

    def _labels_come_last(self, cell: Cell) -> bool:
        """Whether values and labels alternate in a run that starts with a value and ends with a label."""

        def alternating(*, upwards: bool) -> int:
            tests = zip(cycle((self._is_a_label, self._is_a_value)), self._past(cell, [], upwards=upwards))
            return sum(takewhile(bool, (test(each) for test, each in tests)))

        above, below = alternating(upwards=True), alternating(upwards=False)
        return above % 2 == 0 and below % 2 == 1 and (above > 0 or not self._heading(self._grid.above(cell), "above"))

    def _fit(self, labels: list[Cell], values: list[Cell], shift: int) -> float:
        pairs = [(labels[at + shift], value) for at, value in enumerate(values) if 0 <= at + shift < len(labels)]
        pairs = [pair for pair in pairs if self._is_a_value(pair[1])]
        first_tokens = [(label, self._tokens.within(value.start, value.end)[0]) for label, value in pairs]
        return sum(fit(label.text, token.kind, self._vocabulary) > 0 for label, token in first_tokens)

    def _heading(self, cell: Cell | None, position: Position) -> Label | None:
        if cell is None or self._values_in(cell) or not has_words(cell.text) or len(cell.text) > _WIDEST_LABEL:
            return None
        # "Terms: net" and the value of a label in front of it head nothing.
        front = self.left(cell.start) if cell.order else None
        if ":" in cell.text.rstrip(": ") or (front and not front.distance and not self._is_a_label(cell)):
            return None
        return Label(cell.text.rstrip(": "), cell.start, cell.end, position)

    def _values_in(self, cell: Cell) -> list[Token]:
        end = min(cell.end, cell.start + 2 * _WIDEST_LABEL)
        return [token for token in self._tokens.within(cell.start, end) if not token.is_minor]

    def _is_a_value(self, cell: Cell) -> bool:
        """Whether a cell holds one value and no words."""
        return self._sort_of(cell) == "value"

    def _is_a_label(self, cell: Cell) -> bool:
        """Whether a cell holds a label whose value is not beside it."""
        return self._sort_of(cell) == "label" and not ((beside := self._grid.beside(cell)) and self._is_a_value(beside))

    def _sort_of(self, cell: Cell) -> _Sort:
        if cell.start not in self._sorts:
            self._sorts[cell.start] = "other" if len(cell.text) > _WIDEST_LABEL else self._sorted(cell)
        return self._sorts[cell.start]

    def _sorted(self, cell: Cell) -> _Sort:
        tokens = self._tokens.within(cell.start, cell.end)
        if len(tokens) == 1 or (len(tokens) == 2 and (tokens[1].kind == "time" or tokens[0].kind == "integer")):
            rest = self._text[cell.start : tokens[0].start] + " " + self._text[tokens[-1].end : cell.end]
            if not has_words(rest):
                return "value"
        is_a_label = all(token.is_minor for token in tokens) and is_only_a_label(cell.text, self._vocabulary)
        return "label" if is_a_label else "other"
