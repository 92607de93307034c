"""The numbers on a page: which are printed, where, and under what label. Values are without their sign."""

import re
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from crossfoot.page.currencies import is_mark
from crossfoot.page.grid import Grid
from crossfoot.page.labels import Label, Labels
from crossfoot.page.meanings import AmountRole, amount_meaning
from crossfoot.page.notation import Notation
from crossfoot.page.text import Place
from crossfoot.page.tokens import Tokens
from crossfoot.page.vocabulary import Vocabulary
from crossfoot.text.numbers import MONEY_OR_THOUSANDS, NUMBER, PER_CENT, meanings, meanings_of_parts

_LETTERS_BEFORE = re.compile(r"[a-z]*\Z")
_CODE_BEFORE = re.compile(r"(?<=[0-9][/:-])|(?<=[a-z][/-])(?=[0-9]+(?![0-9.,]))|(?<=#)")
_CODE_AFTER = re.compile(r" ?%|[/:-][0-9]| ?(?:kgs?|lbs|[kmg]b|kwh|km|m3|cbm|mins?|hrs|pts)(?= *$|  )", re.MULTILINE)
_ENDS_ITS_CELL = re.compile(r"[^0-9\n]{0,6}(?:\n|$)|\s\s|\t| \|| ?[^\x00-\x7f]")
# A unit, a gap, a currency sign, and an amount.
_MORE_MONEY = re.compile(
    rf"(?: [a-z]{{1,3}})?[ \t|]++(?:[^\w\s] ?)?(?:[0-9][0-9., ]{{0,19}})?{MONEY_OR_THOUSANDS.pattern}(?! ?%)"
)
_SPACE_AT_A_SEPARATOR = re.compile(r"(?<![0-9.,])[0-9]{1,9}+(?: ?[.,] ?[0-9]{2,3}){1,4}(?![0-9])")
_GAP_AT_A_SEPARATOR = re.compile(r"[.,](?: [0-9]{2}|(?<=[0-9] .)[0-9])")  # far quicker to rule out
_MINUS_BEFORE = re.compile(r"(?<![-=])(?:[-▲△](?:[^\w\s-]{1,2} ?|[a-z]{2,3} ?)?|[$€£¥] ?- )$")
_MINUS_AFTER = re.compile(r"-(?![-0-9])| ?cr\b")
_BRACKET_BEFORE = re.compile(r"\([$€£]?\Z")
_DASH_NEAR = re.compile(r"(?:[-▲△][^0-9a-z]{0,3}(?:[a-z]{2,3}[ .]?)?|\([^0-9)]{0,6})$")
_BARE_RATE = re.compile(r" *+[^\W\d]{0,2} *+[0-9.,]{1,6} ?%[ :$€£¥]*+")
_MOST_PLACES = 60


class Figure(NamedTuple):
    """A number that may be money: not a percentage or a measure, nor part of a date, a time or a code."""

    value: Decimal
    start: int
    end: int
    label: Label | None = None
    """Without a role, these are the words in front of it."""
    role: AmountRole | None = None
    is_exact: bool = False
    """Every word of the label is known, and it labels no other figure."""

    @property
    def is_in_a_table(self) -> bool:
        """Its label heads a column of figures, as "Total" does those of the lines."""
        return self.label is not None and self.label.position == "column"


class Amounts:
    def __init__(
        self, grid: Grid, tokens: Tokens, labels: Labels, vocabulary: Vocabulary, currency: str | None
    ) -> None:
        self._grid, self._text, self._tokens, self._labels = grid, grid.text, tokens, labels
        self._vocabulary = vocabulary
        self._numbers = list(NUMBER.finditer(grid.text))
        self.notation = Notation([number[0] for number in self._numbers], currency)
        self._by_value: dict[Decimal, list[re.Match[str]]] = {}
        self._figures: dict[int, Figure | None] = {}
        for number in self._numbers:
            for value in meanings(number[0]):
                self._by_value.setdefault(value, []).append(number)
        self._tails: dict[Decimal, list[re.Match[str]]] = {}
        for number in self._numbers:
            if " " in number[0] and "." in number[0] and (tail := self._tail_of(number[0])):
                self._tails.setdefault(tail, []).append(number)

    def has(self, value: Decimal) -> bool:
        """Whether any number on the page can be read as this value, be it a price, a quantity or a rate."""
        value = abs(value)
        return value in self._by_value or value in self._parts or value in self._rejoined

    def find(self, value: Decimal) -> list[Figure]:
        """Where this value is printed whole and as money, with its labels. Of very many, the last."""
        value = abs(value)
        numbers = self._by_value.get(value, [])[-_MOST_PLACES:]
        numbers = [number for number in numbers if value in self.notation.as_money(number[0])]
        if numbers and value in self._tails:
            numbers = sorted(numbers + self._tails[value][-_MOST_PLACES:], key=re.Match.start)
        figures = map(self._figure, numbers)
        return [figure if figure.value == value else figure._replace(value=value) for figure in figures if figure]

    def find_but_for_a_space(self, value: Decimal) -> list[Figure]:
        """Where this is OCR's "150. 00", or the end of "2 150.00", in which the space parts two columns."""
        value = abs(value)
        tails = [Place(*number.span()) for number in self._tails.get(value, [])]
        return [self._labelled(value, place) for place in (tails + self._rejoined.get(value, []))[-_MOST_PLACES:]]

    @cached_property
    def figures(self) -> list[Figure]:
        """Every figure in page order, each in its likeliest meaning."""
        return [figure for figure in map(self._figure, self._numbers) if figure]

    def labelled(self, *roles: AmountRole) -> list[Figure]:
        """The figures with a label of their own, or with one of some roles."""
        return [figure for figure in self._with_roles if figure.role in roles] if roles else self._with_roles

    def labels(self, value: Decimal, *roles: AmountRole) -> bool:
        """Whether this value is printed in one of some roles."""
        return any(figure.role in roles for figure in self.find(value))

    @cached_property
    def ending_rows(self) -> list[Figure]:
        """The last figure of each row."""
        return list({self._grid.row_index(figure.start): figure for figure in self.figures}.values())

    def ending_rows_of(self, kind: str) -> list[Decimal]:
        """The last figure of each row that has a word of this kind anywhere in it."""
        places = self._vocabulary.find(self._grid, (kind,)).values()
        rows = {self._grid.row_index(place.start) for each in places for place in each}
        return [figure.value for figure in self.ending_rows if self._grid.row_index(figure.start) in rows]

    def after_a_rate(self) -> list[Decimal]:
        """The figures that have only a rate in front, and perhaps its code: "A 19% 0.19"."""
        return [figure.value for figure in self.figures if _BARE_RATE.fullmatch(self._grid.before(figure.start))]

    @cached_property
    def percentages(self) -> frozenset[Decimal]:
        """The values that are printed with a per cent sign."""
        if "%" not in self._text:
            return frozenset()
        numbers = [number[0] for number in self._numbers if PER_CENT.match(self._text, number.end())]
        return frozenset(value for number in numbers for value in meanings(number.rpartition(" ")[2]))

    def is_negative(self, figure: Figure) -> bool | None:
        """None where a dash or bracket stands near that may be only punctuation."""
        before, after = self._grid.before(figure.start)[-8:], self._grid.after(figure.end)
        has_decimals = self._text[figure.end - 3 : figure.end - 2] in (".", ",")  # "¥12,100-" only closes the figure
        if _MINUS_BEFORE.search(before) or (has_decimals and _MINUS_AFTER.match(after)):
            return True
        if figure.is_exact and has_decimals and _BRACKET_BEFORE.search(before) and after.startswith(")"):
            return True
        return None if _DASH_NEAR.search(before) or after.lstrip().startswith("-") else False

    def is_within_words(self, figure: Figure | Place) -> bool:
        """A count or a day: "Total 3 items", "Received 14 March"."""
        return self._text[figure.start : figure.end].isdigit() and not _ENDS_ITS_CELL.match(self._text, figure.end)

    @cached_property
    def _with_roles(self) -> list[Figure]:
        return [figure for figure in self.figures if figure.role and not figure.is_in_a_table]

    def _figure(self, number: re.Match[str]) -> Figure | None:
        if number.start() not in self._figures:
            is_money = meanings(number[0]) and self._is_figure(number)
            figure = self._labelled(self._likeliest(number[0]), Place(*number.span())) if is_money else None
            self._figures[number.start()] = figure
        return self._figures[number.start()]

    def _labelled(self, value: Decimal, place: Place) -> Figure:
        if self.is_within_words(place):
            return Figure(value, *place)
        is_followed, front = _MORE_MONEY.match(self._text, place.end) is not None, self._labels.left(place.start)
        if front and front.position == "row":
            meaning = amount_meaning(front.text, self._vocabulary)
            if meaning is None or meaning.role == "count":
                return Figure(value, *place, front)  # a line of the table
        words = None
        for label in self._labels.around(place):
            is_beside = label.position in ("left", "row")
            if meaning := amount_meaning(label.text, self._vocabulary):
                if words and not is_beside:
                    label = label._replace(position="column")  # the row has words of its own, as a line does
                is_its_own = label.position in ("above", "stacked", "below") or (
                    label.position == "left" and not is_followed
                )
                return Figure(value, *place, label, meaning.role, meaning.exact and is_its_own)
            if is_beside and not words:
                words = label
                if is_followed or not label.distance:
                    break
        return Figure(value, *place, words)

    @cached_property
    def _parts(self) -> frozenset[Decimal]:
        spaced = {number[0] for number in self._numbers if " " in number[0]}
        return frozenset(value for number in spaced for value in meanings_of_parts(number))

    @cached_property
    def _rejoined(self) -> dict[Decimal, list[Place]]:
        found: dict[Decimal, list[Place]] = {}
        for number in _SPACE_AT_A_SEPARATOR.finditer(self._text) if _GAP_AT_A_SEPARATOR.search(self._text) else ():
            for value in meanings(number[0].replace(" ", ""))[:1] if " " in number[0] else ():
                found.setdefault(value, []).append(Place(*number.span()))
        return found

    def _tail_of(self, number: str) -> Decimal | None:
        """ "2 150.00" may be a count and an amount, unless the whole of it is printed again."""
        whole, tail = meanings(number), meanings(number.partition(" ")[2])
        return tail[0] if whole and tail and len(self._by_value[whole[0]]) == 1 else None

    def _likeliest(self, number: str) -> Decimal:
        tail = self._tail_of(number) if " " in number and "." in number else None
        return tail if tail is not None and tail in self._by_value else self.notation.as_money(number)[0]

    def _is_figure(self, number: re.Match[str]) -> bool:
        start, end = number.span()
        token = self._tokens.at(start)
        if _CODE_AFTER.match(self._text, end) or (token and token.kind in ("date", "time") and end <= token.end):
            return False
        if not number[0].isdigit():
            return True
        if _CODE_BEFORE.match(self._text, start) or (number[0][0] == "0" and end - start > 1):
            return False
        letters = _LETTERS_BEFORE.search(self._text, max(0, start - 4), start)
        return not (letters and letters[0]) or is_mark(letters[0])
