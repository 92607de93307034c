"""The numbers on a page: which are printed, where, and under what label. Values are without their sign."""

import re
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from heapq import nlargest

from crossfoot.page.amount_labels import Label, Role
from crossfoot.page.currencies import is_mark
from crossfoot.page.figure_labels import FigureLabels
from crossfoot.page.sheet import Sheet
from crossfoot.page.vocabulary import Vocabulary
from crossfoot.text.numbers import NUMBER, PER_CENT, meanings, meanings_of_parts

_LETTERS_BEFORE = re.compile(r"[a-z]*\Z")
_CODE_BEFORE = re.compile(r"(?<=[0-9][/:-])|(?<=[a-z][/-])(?=[0-9]+(?![0-9.,]))|(?<=#)")
_CODE_AFTER = re.compile(r" ?%|[/:-][0-9]| ?(?:kgs?|lbs|[kmg]b|kwh|km|m3|cbm|mins?|hrs|pts)(?= *$|  )", re.MULTILINE)
_SPACE_AT_A_SEPARATOR = re.compile(r"(?<![0-9.,])[0-9]{1,9}+(?: ?[.,] ?[0-9]{2,3}){1,4}(?![0-9])")
_GAP_AT_A_SEPARATOR = re.compile(r"[.,](?: [0-9]{2}|(?<=[0-9] .)[0-9])")  # far quicker to rule out
_MINUS_BEFORE = re.compile(r"(?<![-=])(?:[-▲△](?:[^\w\s-]{1,2} ?|[a-z]{2,3} ?)?|[$€£¥] ?- )$")
_MINUS_AFTER = re.compile(r"-(?![-0-9])| ?cr\b")
_DASH_NEAR = re.compile(r"(?:[-▲△][^0-9a-z]{0,3}(?:[a-z]{2,3}[ .]?)?|\([^0-9)]{0,6})$")
_BARE_RATE = re.compile(r" *+[^\W\d]{0,2} *+[0-9.,]{1,6} ?%[ :$€£¥]*+")
_MOST_PLACES = 60


@dataclass(slots=True)
class Figure:
    """A number that may be money: not a percentage or a measure, nor part of a date, a time or a code."""

    value: Decimal
    start: int
    end: int
    label: Label | None

    @property
    def role(self) -> Role | None:
        return self.label.role if self.label else None

    @property
    def is_exact(self) -> bool:
        return self.label is not None and self.label.exact


class Amounts:
    def __init__(self, sheet: Sheet, vocabulary: Vocabulary, decimals: int) -> None:
        self._sheet, self._text, self._vocabulary, self.decimals = sheet, sheet.text, vocabulary, decimals
        self._numbers = list(NUMBER.finditer(sheet.text))
        self._by_value: dict[Decimal, list[re.Match[str]]] = {}
        self._found: dict[Decimal, list[Figure]] = {}
        self._labels = FigureLabels(sheet, vocabulary)
        for number in self._numbers:
            for value in meanings(number[0]):
                self._by_value.setdefault(value, []).append(number)

    def has(self, value: Decimal) -> bool:
        """Whether any number on the page can be read as this value, be it a price, a quantity or a rate."""
        value = abs(value)
        return value in self._by_value or value in self._parts or value in self._rejoined

    def has_but_for_a_space(self, value: Decimal) -> bool:
        """Whether this is OCR's "150. 00", or the end of "2 150.00", where the space parts two columns."""
        tails = (number[0].partition(" ")[2] for number in self._numbers if "." in number[0])
        is_a_tail = abs(value) in self._parts and any(abs(value) in meanings(tail) for tail in tails if tail)
        return is_a_tail or abs(value) in self._rejoined

    def find(self, value: Decimal) -> list[Figure]:
        """Where this value is printed whole and as money, with its labels. Of very many, the last."""
        value = abs(value)
        if value not in self._found:
            self._found[value] = [
                Figure(value, number.start(), number.end(), self._labels.of(number) or self._labels.of_column(number))
                for number in self._by_value.get(value, [])[-_MOST_PLACES:]
                if value in self._as_money(number[0]) and self._is_figure(number)
            ]
        return self._found[value]

    @cached_property
    def figures(self) -> list[Figure]:
        """Every figure in page order, each in its likeliest meaning."""
        return [self._figure(number) for number in self._numbers if meanings(number[0]) and self._is_figure(number)]

    def labelled(self, *roles: Role) -> list[Figure]:
        """The figures with a label, or with one of some roles."""
        return [figure for figure in self._labelled if figure.role in roles] if roles else self._labelled

    def labels(self, value: Decimal, *roles: Role) -> bool:
        """Whether this value is printed in one of some roles."""
        return any(figure.role in roles for figure in self.find(value))

    def largest_under(self, *roles: Role) -> Figure | None:
        """The largest figure in a column that is headed so."""
        unlabelled = {figure.value for figure in self.figures if figure.value and not figure.label}
        largest = nlargest(_MOST_PLACES, unlabelled)
        return next((figure for value in largest for figure in self.find(value) if figure.role in roles), None)

    def ending_lines_of(self, kind: str) -> list[Decimal]:
        """The last figure of each line that has a word of this kind anywhere in it."""
        places = self._vocabulary.find(self._sheet, (kind,)).values()
        lines = {self._sheet.line_start(place.start) for each in places for place in each}
        last = {self._sheet.line_start(figure.start): figure.value for figure in self.figures}
        return [value for line, value in last.items() if line in lines]

    def after_a_rate(self) -> list[Decimal]:
        """The figures that have only a rate in front, and perhaps its code: "A 19% 0.19"."""
        return [figure.value for figure in self.figures if _BARE_RATE.fullmatch(self._sheet.before(figure.start))]

    @cached_property
    def percentages(self) -> frozenset[Decimal]:
        """The values that are printed with a per cent sign."""
        if "%" not in self._text:
            return frozenset()
        numbers = [number[0] for number in self._numbers if PER_CENT.match(self._text, number.end())]
        return frozenset(value for number in numbers for value in meanings(number.rpartition(" ")[2]))

    def is_negative(self, figure: Figure) -> bool | None:
        """None where a dash or bracket stands near that may be only punctuation."""
        before, after = self._sheet.before(figure.start)[-8:], self._sheet.after(figure.end)
        has_decimals = self._text[figure.end - 3 : figure.end - 2] in (".", ",")  # "¥12,100-" only closes the figure
        if _MINUS_BEFORE.search(before) or (has_decimals and _MINUS_AFTER.match(after)):
            return True
        return None if _DASH_NEAR.search(before) or after.lstrip().startswith("-") else False

    @cached_property
    def _labelled(self) -> list[Figure]:
        numbers = filter(self._labels.of, self._numbers)
        return [self._figure(number) for number in numbers if self._is_figure(number) and meanings(number[0])]

    def _figure(self, number: re.Match[str]) -> Figure:
        return Figure(self._likeliest(number[0]), number.start(), number.end(), self._labels.of(number))

    @cached_property
    def _parts(self) -> frozenset[Decimal]:
        spaced = {number[0] for number in self._numbers if " " in number[0]}
        return frozenset(value for number in spaced for value in meanings_of_parts(number))

    @cached_property
    def _rejoined(self) -> frozenset[Decimal]:
        if not _GAP_AT_A_SEPARATOR.search(self._text):
            return frozenset()
        split = [number for number in _SPACE_AT_A_SEPARATOR.findall(self._text) if " " in number]
        return frozenset(value for number in split for value in meanings(number.replace(" ", ""))[:1])

    def _as_money(self, number: str) -> tuple[Decimal, ...]:
        """1.250 is one and a quarter only in a currency of three decimals, or among prices such as 1.25."""
        values = meanings(number)
        if len(values) == 2 and self.decimals == 3 and "." in number:
            return values[1:]
        if len(values) < 2 or self.decimals == 3 or number[-4] in self._decimal_marks:
            return values
        return values[:1]

    @cached_property
    def _decimal_marks(self) -> str:
        """The mark that is followed by two digits more often than by three."""
        numbers = [number[0] for number in self._numbers]
        before_two, before_three = [number[-3:-2] for number in numbers], [number[-4:-3] for number in numbers]
        return "".join(mark for mark in ".," if before_two.count(mark) > before_three.count(mark))

    def _likeliest(self, number: str) -> Decimal:
        if " " in number and "." in number:
            # "Total 2 150.00" is a count and an amount, if that amount is also printed alone.
            whole, tail = meanings(number)[0], meanings(number.partition(" ")[2])
            if tail and tail[0] in self._by_value and len(self._by_value[whole]) == 1:
                return tail[0]
        return self._as_money(number)[-1]

    def _is_figure(self, number: re.Match[str]) -> bool:
        start, end = number.span()
        if _CODE_AFTER.match(self._text, end):
            return False
        if not number[0].isdigit():
            return True
        if _CODE_BEFORE.match(self._text, start) or (number[0][0] == "0" and end - start > 1):
            return False
        letters = _LETTERS_BEFORE.search(self._text, max(0, start - 4), start)
        return not (letters and letters[0]) or is_mark(letters[0])
