"""The numbers on a page: which are printed, where, and under what label. Values are without their sign."""

import re
from decimal import Decimal
from itertools import islice, takewhile

from msgspec.structs import replace

from crossfoot.page.figures import Figure, FigureReader
from crossfoot.page.grid import Grid
from crossfoot.page.labels import Labels
from crossfoot.page.meanings import AmountRole
from crossfoot.page.text import cached_property
from crossfoot.page.tokens import Token, Tokens
from crossfoot.page.vocabulary import Vocabulary
from crossfoot.text.currencies import is_mark
from crossfoot.text.notation import Notation
from crossfoot.text.numbers import NUMBER, meanings, meanings_of_parts

_SPACE_AT_A_SEPARATOR = re.compile(r"(?<![0-9.,])[0-9]{1,9}+(?: ?[.,] ?[0-9]{2,3}){1,4}(?![0-9])")
_GAP_AT_A_SEPARATOR = re.compile(r"[.,](?: [0-9]{2}|(?<=[0-9] .)[0-9])")  # far quicker to rule out
_MONEY_SIGN = re.compile(r"[$€£¥₹円]|[.,/]-")
_NEXT_WORD = re.compile(r" ([a-z]{2,3})\b")
_FINE = re.compile(r"[.,][0-9]{3,}$")
_BARE_RATE = re.compile(r" *+[^\W\d]{0,2} *+[0-9.,]{1,6} ?%[ :$€£¥]*+")
_A_ROUNDING = Decimal("0.011")
_MOST_RATES = 8
_MOST_PLACES = 60
_LONGEST_WHOLE_AMOUNT = 9
_LONGEST_CASH = 3


class Amounts(FigureReader):
    def __init__(
        self, grid: Grid, tokens: Tokens, labels: Labels, vocabulary: Vocabulary, currency: str | None
    ) -> None:
        super().__init__(grid, tokens, labels, vocabulary)
        self._numbers = [token for token in tokens.all if token.kind == "amount" or token.kind == "integer"]
        self.notation = Notation([token.text for token in self._numbers if token.kind == "amount"], currency)
        self._by_value: dict[Decimal, list[Token]] = {}
        self._figures: dict[int, Figure | None] = {}
        self._found: dict[Decimal, list[Figure]] = {}
        for token in self._numbers:
            for value in meanings(token.text):
                self._by_value.setdefault(value, []).append(token)
        self._tails: dict[Decimal, list[Token]] = {}
        for token in self._numbers:
            if " " in token.text and (tail := self._tail_of(token.text)):
                self._tails.setdefault(tail, []).append(token)

    def has(self, value: Decimal) -> bool:
        """Whether any digits on the page can be read as this value, be it a price, a quantity or a rate."""
        value = abs(value)
        return value in self._by_value or value in self._within_others or value in self._rejoined

    def tokens_of(self, value: Decimal) -> list[Token]:
        """The numbers that can be read as this value, or that hold it if a space in them parts two columns."""
        return self._by_value.get(abs(value), []) + self._spaced.get(abs(value), [])

    def find(self, value: Decimal) -> list[Figure]:
        """Where this value is printed whole and as money, with its labels. Of very many, the last."""
        value = abs(value)
        if value not in self._found:
            tokens = self._by_value.get(value, [])[-_MOST_PLACES:]
            tokens = [token for token in tokens if value in self.notation.as_money(token.text)]
            if tokens and value in self._tails:
                tokens = sorted(tokens + self._tails[value][-_MOST_PLACES:], key=lambda token: token.start)
            figures = filter(None, map(self._figure, tokens))
            self._found[value] = [each if each.value == value else replace(each, value=value) for each in figures]
        return self._found[value]

    def find_but_for_a_space(self, value: Decimal) -> list[Figure]:
        """Where this is OCR's "150. 00", or the end of "2 150.00", in which the space parts two columns."""
        value = abs(value)
        tokens = self._tails.get(value, []) + self._rejoined.get(value, [])
        return [self._read(token, value) for token in tokens[-_MOST_PLACES:]]

    @cached_property
    def figures(self) -> list[Figure]:
        """What is written or labelled like money, in page order, each in its likeliest meaning.

        Among figures with decimals, bare digits count only with a currency's sign or under a label of their own.
        """
        has_prices = any(token.kind == "amount" for token in self._numbers)
        figures = []
        for token in self._numbers:
            if token.kind == "amount":
                figure = self._figure(token)
            elif len(token.text) > _LONGEST_WHOLE_AMOUNT or self._is_within_words(token):
                continue
            elif has_prices and not self._has_a_sign(token):
                figure = self._figure(token) if self._follows_a_label(token) else None
                is_a_card = figure and figure.role == "tendered" and len(token.text) > _LONGEST_CASH
                is_plain = figure and (figure.is_exact or figure.role in ("amount_due", "grand_total"))
                figure = figure if is_plain and not is_a_card else None
            else:
                figure = self._figure(token)
            if figure:
                figures.append(figure)
        return figures

    def labelled(self, *roles: AmountRole) -> list[Figure]:
        """The figures with a label of their own, or with one of some roles."""
        return [figure for figure in self._with_roles if figure.role in roles] if roles else self._with_roles

    def is_aside(self, figure: Figure) -> bool:
        """Whether a figure's label or the running text around it sets it apart from the bill's own sums."""
        return figure.role == "aside" or self.is_in_a_sentence(figure)

    def are_in_one_row(self, one: Figure, other: Figure) -> bool:
        return self._grid.row_index(one.start) == self._grid.row_index(other.start)

    def sharing_a_label(self, figure: Figure) -> list[Figure]:
        """The figures that stand behind the same label, this one included."""
        return self._by_label.get(figure.label.start, []) if figure.label else []

    def leading_to(self, value: Decimal, since: Decimal | None) -> list[Figure]:
        """The figures just before a value, back to another one if that is among them."""
        places = self.find(value)
        end = max(places, key=lambda each: each.is_a_plain_total, default=None)
        run = [each for each in self.figures if each.start < end.start][-_MOST_RATES:] if end else []
        return list(takewhile(lambda each: each.value != since, reversed(run)))

    def labels(self, value: Decimal, *roles: AmountRole) -> bool:
        """Whether this value is printed in one of some roles."""
        return any(figure.role in roles for figure in self.find(value))

    @cached_property
    def ending_rows(self) -> list[Figure]:
        """The last figure of each row."""
        return list({self._grid.row_index(figure.start): figure for figure in self.figures}.values())

    @cached_property
    def percentages(self) -> frozenset[Decimal]:
        """The values that are printed with a per cent sign."""
        rates = {token.text.rstrip(" %") for token in self._tokens.all if token.kind == "rate"}
        return frozenset(value for rate in rates for value in meanings(rate.rpartition(" ")[2]))

    @cached_property
    def taxes_by_rate(self) -> list[Decimal]:
        """The taxes of a breakdown: each is a printed rate of a neighbour, or has only a rate in front of it."""
        rates, figures = sorted(self.percentages)[:_MOST_RATES], self.figures[-_MOST_PLACES:]
        shares = [rate / (100 + extra) for rate in rates if rate for extra in (0, rate)]
        taxes: dict[Decimal, None] = {}
        for index, tax in enumerate(figures):
            bases = figures[max(0, index - 1) : index] + figures[index + 1 : index + 2]
            is_a_share = any(abs(base.value * share - tax.value) < _A_ROUNDING for base in bases for share in shares)
            if tax.value and (is_a_share or _BARE_RATE.fullmatch(self._grid.before(tax.start))):
                taxes[tax.value] = None
        return list(taxes)

    @cached_property
    def rates_of_exchange(self) -> list[Decimal]:
        """The first few numbers that have more decimals than money has."""
        rates = (token.text for token in self._numbers if _FINE.search(token.text))
        return [value for rate in islice(rates, _MOST_PLACES) for value in meanings(rate)[-1:] if value]

    @cached_property
    def _with_roles(self) -> list[Figure]:
        return [figure for figure in self.figures if figure.role and not figure.is_in_a_table]

    @cached_property
    def _by_label(self) -> dict[int, list[Figure]]:
        found: dict[int, list[Figure]] = {}
        for figure in self._with_roles:
            if figure.label and self._grid.row_at(figure.start).start <= figure.label.start < figure.start:
                found.setdefault(figure.label.start, []).append(figure)
        return found

    def _has_a_sign(self, token: Token) -> bool:
        text = self._grid.text
        word = _NEXT_WORD.match(text, token.end)
        return bool(_MONEY_SIGN.search(text, max(0, token.start - 2), token.end + 2) or (word and is_mark(word[1])))

    def _follows_a_label(self, token: Token) -> bool:
        """A quick test that spares most counts and postcodes from being labelled."""
        row = self._grid.row_at(token.start)
        return row.start < token.start and len(self._grid.text[token.end : min(row.end, token.end + 80)].strip()) < 6

    def _figure(self, token: Token) -> Figure | None:
        if token.start not in self._figures:
            is_money = meanings(token.text) and self._may_be_money(token)
            self._figures[token.start] = self._read(token, self._likeliest(token.text)) if is_money else None
        return self._figures[token.start]

    @cached_property
    def _spaced(self) -> dict[Decimal, list[Token]]:
        found: dict[Decimal, list[Token]] = {}
        for token in self._numbers:
            for value in meanings_of_parts(token.text) if " " in token.text else ():
                found.setdefault(value, []).append(token)
        return found

    @cached_property
    def _within_others(self) -> frozenset[Decimal]:
        """The numbers inside rates, codes and dates, and the parts of numbers that have spaces."""
        others = {token.text for token in self._tokens.all if token.kind != "amount" and token.kind != "integer"}
        numbers = (number for text in others for number in NUMBER.findall(text))
        return frozenset(value for number in numbers for value in meanings(number)).union(self._spaced)

    @cached_property
    def _rejoined(self) -> dict[Decimal, list[Token]]:
        text, found = self._grid.text, dict[Decimal, list[Token]]()
        for number in _SPACE_AT_A_SEPARATOR.finditer(text) if _GAP_AT_A_SEPARATOR.search(text) else ():
            for value in meanings(number[0].replace(" ", ""))[:1] if " " in number[0] else ():
                found.setdefault(value, []).append(Token(*number.span(), "amount", number[0], False))
        return found

    def _tail_of(self, number: str) -> Decimal | None:
        """ "2 150.00" may be a count and an amount, unless the whole of it is printed again."""
        whole, tail = meanings(number), meanings(number.partition(" ")[2])
        return tail[0] if "." in number and whole and tail and len(self._by_value[whole[0]]) == 1 else None

    def _likeliest(self, number: str) -> Decimal:
        tail = self._tail_of(number) if " " in number else None
        return tail if tail is not None and tail in self._by_value else self.notation.as_money(number)[0]
