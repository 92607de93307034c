"""Where a figure's label stands: in front of it, at the start of its row, in a stack of labels, or over its column."""

import re
from collections.abc import Iterable
from itertools import takewhile

from crossfoot.page.amount_labels import Label, has_words, label_in
from crossfoot.page.sheet import Sheet, cells
from crossfoot.page.vocabulary import Vocabulary
from crossfoot.text.numbers import MONEY_OR_THOUSANDS, NUMBER, PER_CENT

_ENDS_ITS_CELL = re.compile(r"[^0-9\n]{0,6}(?:\n|$)|\s\s|\t| ?[^\x00-\x7f]")
_UP_TO_LAST_MONEY = re.compile(rf".*(?:{MONEY_OR_THOUSANDS.pattern}(?![.,]| ?%)|[0-9] ?[円元원€])")
# A unit, a gap, a currency sign, and an amount.
_MORE_MONEY = re.compile(
    rf"(?: [a-z]{{1,3}})?[ \t|]++(?:[^\w\s] ?)?(?:[0-9][0-9., ]{{0,19}})?{MONEY_OR_THOUSANDS.pattern}(?! ?%)"
)
_UNIT = re.compile(r" [a-z]{1,3}\W*")
_YEAR = re.compile(r"20[0-9]{2}")
# "Pay by 20 Jan 2026" labels no amount.
_DAY_AND_MONTH = re.compile(r"(?:[0-9][a-z.]{0,2} (?:de )?[a-z.]{3,10}(?: de)?|[a-z.] [0-9]{1,2}[a-z]{0,2} ?),? $")
_DIGIT_OUTSIDE_A_RATE = re.compile(r"[0-9](?![0-9.,]{0,5} ?%)")
_TALLEST_STACK = 8
_HIGHEST_HEADING = 3
_LONGEST_HEADING = 4


class FigureLabels:
    def __init__(self, sheet: Sheet, vocabulary: Vocabulary) -> None:
        self._sheet, self._text, self._vocabulary = sheet, sheet.text, vocabulary
        self._known: dict[int, Label | None] = {}

    def of(self, number: re.Match[str]) -> Label | None:
        """The label beside a figure or, for one that has its line to itself, above it."""
        start, end = number.span()
        if self._is_within_words(number):
            return None
        if start not in self._known:
            before = self._sheet.before(start)
            is_a_year = end - start == 4 and _YEAR.match(number[0]) and _DAY_AND_MONTH.search(before[-20:])
            self._known[start] = None if is_a_year else self._beside(before, start, end)
        return self._known[start]

    def of_column(self, number: re.Match[str]) -> Label | None:
        """It is never exact, since a table's lines stand under "Total" too."""
        if self._is_within_words(number):
            return None
        heading = next(self._sheet.cells_above(*number.span(), _HIGHEST_HEADING), "")
        if _DIGIT_OUTSIDE_A_RATE.search(heading):
            return None
        return _inexact(self._closing_label(number, heading) or label_in(heading, self._vocabulary))

    def _closing_label(self, number: re.Match[str], headings: str) -> Label | None:
        """Where one space parts the columns, a row of figures ends in the grand total if its headings do."""
        sheet = self._sheet
        before = sheet.before(number.start())
        if sheet.after(number.end()).strip(" €") or len(cells(before + number[0])) > 1:
            return None
        if not _UP_TO_LAST_MONEY.match(before) or has_words(before, self._vocabulary):
            return None
        if _MORE_MONEY.search(next(sheet.text_below(number.end(), 2), "")):
            return None  # a tax summary, with a row for each rate
        words = headings.split()
        endings = (label_in(" ".join(words[-count:]), self._vocabulary) for count in range(_LONGEST_HEADING, 0, -1))
        return next((each for each in endings if each == Label("grand_total", exact=True)), None)

    def _is_within_words(self, number: re.Match[str]) -> bool:
        """A count or a day: "Total 3 items", "Received 14 March 2026"."""
        return number[0].isdigit() and not _ENDS_ITS_CELL.match(self._text, number.end())

    def _beside(self, before: str, start: int, end: int) -> Label | None:
        earlier = _UP_TO_LAST_MONEY.match(before)
        words = before[earlier.end() :] if earlier else before
        if label := label_in(words, self._vocabulary):
            is_in_a_sentence = earlier is not None and "  " not in words and "\t" not in words
            return _inexact(label) if is_in_a_sentence or _MORE_MONEY.match(self._text, end) else label
        if has_words(words, self._vocabulary) and not (earlier and _UNIT.fullmatch(words)):
            return None
        if earlier:  # one of several figures in a row, whose label may be about any of them
            return _inexact(self._of_row(before))
        return self._in_stack(start) if self._is_lone_figure(self._sheet.after(start)) else None

    def _of_row(self, before: str) -> Label | None:
        starts = (number.start() for number in NUMBER.finditer(before) if not PER_CENT.match(before, number.end()))
        return label_in(before[: next(starts, None)], self._vocabulary)

    def _in_stack(self, start: int) -> Label | None:
        """OCR may give a column of labels and then the column of their figures: the two are paired from the end."""
        nearest = next(self._sheet.lines_above(start, 1), "")
        if not (label_in(nearest, self._vocabulary) or self._is_lone_figure(nearest)):
            return None
        above = list(self._sheet.lines_above(start, 2 * _TALLEST_STACK))
        below = self._sheet.text_below(start, 2 * _TALLEST_STACK)
        earlier, later = self._lone_figures(above), self._lone_figures(below)
        lines = above[earlier:][: earlier + 1 + later]
        if len(lines) <= earlier + later or _DIGIT_OUTSIDE_A_RATE.search(lines[0]):
            return None
        labels = [label_in(line, self._vocabulary) for line in lines]
        return labels[later] if all(labels) else None

    def _lone_figures(self, lines: Iterable[str]) -> int:
        return len(list(takewhile(self._is_lone_figure, lines)))

    def _is_lone_figure(self, line: str) -> bool:
        return len(NUMBER.findall(line)) == 1 and "%" not in line and not has_words(line, self._vocabulary)


def _inexact(label: Label | None) -> Label | None:
    return label and Label(label.role, exact=False)
