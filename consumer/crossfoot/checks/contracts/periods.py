"""Finds the periods that a contract states, such as "sixty (60) days", in the languages of words.toml."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from typing import Literal, get_args

from crossfoot.messages.contract import Term, Unit
from crossfoot.messages.finding import Span
from crossfoot.text.folding import UNSPACED, FoldedText
from crossfoot.text.numbers import meanings
from crossfoot.text.wordlists import load_word_list

PeriodRole = Literal["notice", "renewal", "initial"]
ROLE_OF_TERM: dict[str, PeriodRole] = {
    "notice_period": "notice",
    "termination_notice": "notice",
    "renewal_term": "renewal",
}

_Cues = tuple[re.Pattern[str], re.Pattern[str]]
_LETTER = rf"[^\W\d_{UNSPACED}]"
_TOKEN = re.compile(rf"[0-9]+(?:[.,/][0-9]+)*|quatre-vingts?|{_LETTER}+|[^\s()\[\]-]")
_NET_DAYS = re.compile(r"\bnet[ -]?([0-9]{1,3})(?![\w%]|[.,][0-9])")
_IN_SMALLER_UNITS: dict[Unit, tuple[int, Unit]] = {"weeks": (7, "days"), "years": (12, "months")}
_LOOK_BACK_CHARACTERS = 100
_YEARS = range(1900, 2200)
_TENS = frozenset({"十", "百"})


@dataclass(frozen=True)
class Period:
    values: frozenset[Decimal]
    """Two if its words and its digits differ."""
    unit: Unit
    span: Span
    numerals: tuple[Span, ...]
    """Where the number stands: in words, in digits or both."""
    role: PeriodRole | None

    def states(self, term: Term) -> bool:
        """A year is twelve months and a week seven days, but no number of days is a month."""
        return any(_length(value, self.unit) == _length(term.value, term.unit) for value in self.values)

    def is_read_at(self, span: Span) -> bool:
        return any(contains(span, numeral) for numeral in self.numerals)

    def __str__(self) -> str:
        return f"{' or '.join(map(str, sorted(self.values)))} {self.unit}"


def contains(outer: Span, inner: Span) -> bool:
    return outer.start <= inner.start and inner.end <= outer.end


def periods_in(text: str) -> list[Period]:
    """
    >>> [str(period) for period in periods_in("one hundred and twenty (120) days, drei Monate, 六十日, net 30")]
    ['120 days', '3 months', '60 days', '30 days']
    """
    page = FoldedText(text)
    by_end: dict[int, Period] = {}
    for language in _languages():
        for period in language.periods(page):
            rival = by_end.get(period.numerals[-1].end)
            # Languages that share a unit's word find the same period, and the fuller reading is the right one.
            if rival is None or _completeness(period) > _completeness(rival):
                by_end[period.numerals[-1].end] = period
    for net in _NET_DAYS.finditer(page.text):
        digits = _span(page, *net.span(1))
        by_end.setdefault(digits.end, Period(frozenset({Decimal(net[1])}), "days", digits, (digits,), None))
    return [by_end[end] for end in sorted(by_end)]


def _completeness(period: Period) -> tuple[int, bool]:
    return period.span.end - period.span.start, period.role is not None


def _length(value: Decimal, unit: Unit) -> tuple[Decimal, Unit]:
    factor, smaller = _IN_SMALLER_UNITS.get(unit, (1, unit))
    return value * factor, smaller


def _span(page: FoldedText, start: int, end: int) -> Span:
    start, end = page.span(start, end)
    return Span(start=start, end=end)


@dataclass(frozen=True)
class _Numeral:
    value: Decimal
    start: int
    end: int


class _Language:
    def __init__(self, words: dict[str, list[str]]) -> None:
        self._units: dict[str, Unit] = {word: unit for unit in get_args(Unit) for word in words[unit]}
        self._unit = re.compile(rf"(?<!{_LETTER})(?:{_any_of(list(self._units))})(?!{_LETTER})")
        self._numbers = {word: int(value) for word, value in map(str.split, words["numbers"])}
        self._between = frozenset(words.get("between", ()))
        self._cues = {role: _cues(words[role]) for role in get_args(PeriodRole) if role in words}
        self._fraction = _cues(words.get("fraction", []))

    def periods(self, page: FoldedText) -> Iterator[Period]:
        for unit in self._unit.finditer(page.text):
            numerals = self._numerals_before(page.text, unit.start())
            if numerals and not _is_cued(self._fraction, page.text, numerals[0].start, unit.end()):
                start = numerals[0].start
                yield Period(
                    frozenset(numeral.value for numeral in numerals),
                    self._units[" ".join(unit[0].split())],
                    _span(page, start, unit.end()),
                    tuple(_span(page, numeral.start, numeral.end) for numeral in numerals),
                    self._role(page.text, start, unit.end()),
                )

    def _numerals_before(self, text: str, end: int) -> list[_Numeral]:
        """The number before a unit and, if that is in brackets, the one that it repeats."""
        tokens = list(_TOKEN.finditer(text, max(0, end - _LOOK_BACK_CHARACTERS), end))
        while tokens and tokens[-1][0] in self._between:
            tokens.pop()
        last = self._take_numeral(tokens)
        if last is None or int(last.value) in _YEARS or (tokens and tokens[-1][0] == "月"):  # 2026年3月31日 is a date
            return []
        bracketed = text[max(0, last.start - 2) : last.start].rstrip().endswith(("(", "["))
        first = self._take_numeral(tokens) if bracketed else None
        return [first, last] if first else [last]

    def _take_numeral(self, tokens: list[re.Match[str]]) -> _Numeral | None:
        """Reads a number from the end of the tokens, and removes it."""
        if not tokens:
            return None
        if values := meanings(tokens[-1][0]):
            return _Numeral(values[0], *tokens.pop().span())
        total, place, start, end = 0, 0, 0, tokens[-1].end()
        while tokens:
            word = tokens[-1][0]
            value = self._numbers.get(word)
            if word in self._between and total:
                tokens.pop()
                continue
            if value is None:
                break
            if place and value < 10:  # the "two" of "two hundred"
                total, place = total + (value - 1) * place, 0
            elif not total or (value % 10 == 0 and value > total):
                total, place = total + value, value if value == 100 or word in _TENS else 0
            else:
                break
            start = tokens.pop().start()
        return _Numeral(Decimal(total), start, end) if total else None

    def _role(self, text: str, start: int, end: int) -> PeriodRole | None:
        return next((role for role, cues in self._cues.items() if _is_cued(cues, text, start, end)), None)


def _is_cued(cues: _Cues, text: str, start: int, end: int) -> bool:
    before, after = cues
    return bool(before.search(text[max(0, start - _LOOK_BACK_CHARACTERS) : start]) or after.match(text, end))


def _cues(phrases: list[str]) -> _Cues:
    """What may end the text before a period, and what may begin the text after it."""
    before = _any_of([phrase[:-1].strip() for phrase in phrases if phrase.endswith("_")])
    after = _any_of([phrase[1:].strip() for phrase in phrases if phrase.startswith("_")])
    return re.compile(rf"(?<!{_LETTER})(?:{before})\s*$"), re.compile(rf"(?:'s?)?\s*(?:{after})(?!{_LETTER})")


def _any_of(phrases: list[str]) -> str:
    longest_first = sorted(phrases, key=len, reverse=True)
    return "|".join(r"\s+".join(map(re.escape, phrase.split())) for phrase in longest_first) or "(?!)"


@cache
def _languages() -> list[_Language]:
    return [_Language(words) for words in load_word_list("crossfoot.checks.contracts", "words.toml").values()]
