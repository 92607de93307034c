"""The values on a page, found once: dates, times, rates, numbers and codes. All other text is words.

>>> from crossfoot.page.grid import Grid
>>> [(token.kind, token.text) for token in Tokens(Grid("INV-17 of 7 May 2026 10:15 VAT 7.5% RM1,200.50 x 3")).all]
... # doctest: +NORMALIZE_WHITESPACE
[('code', 'inv-17'), ('date', '7 may 2026'), ('time', '10:15'), ('rate', '7.5%'), ('amount', '1,200.50'),
 ('integer', '3')]
"""

import re
from bisect import bisect_left
from typing import Literal, NamedTuple, cast

from crossfoot.page.grid import Grid
from crossfoot.page.vocabulary import without_misread_digits
from crossfoot.text.dates import find_dates

TokenKind = Literal["date", "time", "rate", "amount", "integer", "code"]
"""An amount has a decimal mark or groups of thousands. An integer is bare digits: a count, a sum or a reference."""

_TOKEN = re.compile(
    r"""(?=[0-9.]|(?<![a-z])[a-z/_-]{1,43}+[0-9]) (?:  # rules a word out at once
        (?P<time> [0-2]?[0-9]:[0-5][0-9](?::[0-9]{2})?(?:\ ?[ap]m\b)?(?![0-9]|[.,][0-9]) )
      | (?P<rate> [0-9]{1,3}(?:[.,][0-9]{1,4})?\ ?% )
      | (?P<amount> (?: (?:[0-9]{1,3}(?:(?:[.,']|\ (?=[0-9 ]{3,11},[0-9]))[0-9]{2,3}){1,5}(?:[.,][0-9]{1,6})?
                      | [0-9]{1,15}[.,][0-9]{1,6}) | (?<![\w.])\.[0-9]{2} ) (?![0-9]|[-/_.][0-9]) )
      | (?P<integer> [0-9]++ (?![a-z]*+[0-9]|[-/_][a-z0-9]|\.[0-9]) (?:(?<![0-9]{4})|(?![a-z])) )
      | (?P<code> (?<![a-z]) (?:[a-z]{1,10}+[-/_]){0,3} [a-z]{0,10}+ [0-9]++
                  (?!,[0-9]{2}|\.[0-9]{2,3}(?![0-9]|[-/.][0-9]))
                  [a-z0-9]*+ (?:(?:[-/_]|\.(?=[0-9]))[a-z0-9]++)*+ )
      | (?P<rest> [0-9]++ ) )
    """,
    re.VERBOSE,
)


class Token(NamedTuple):
    start: int
    end: int
    kind: TokenKind
    text: str

    @property
    def is_minor(self) -> bool:
        """Whether it may be part of a label: "VAT 20%", "Total 3 items"."""
        return self.kind == "rate" or (self.kind == "integer" and len(self.text) < 3)


class Tokens:
    def __init__(self, grid: Grid) -> None:
        text, position = grid.text, 0
        self.date_forms = find_dates(text, grid.words)
        self.all: list[Token] = []
        for form in self.date_forms:
            if form.start >= position:
                self.all += _between_dates(text, position, form.start)
                self.all.append(Token(form.start, form.end, "date", text[form.start : form.end]))
                position = form.end
        self.all += _between_dates(text, position, len(text))
        self._starts = [token.start for token in self.all]

    def within(self, start: int, end: int) -> list[Token]:
        """Those that start in a stretch."""
        return self.all[bisect_left(self._starts, start) : bisect_left(self._starts, end)]

    def at(self, position: int) -> Token | None:
        index = bisect_left(self._starts, position + 1) - 1
        return self.all[index] if index >= 0 and position < self.all[index].end else None


def _between_dates(text: str, start: int, end: int) -> list[Token]:
    return [
        Token(*match.span(), cast(TokenKind, "integer" if match.lastgroup == "rest" else match.lastgroup), match[0])
        for match in _TOKEN.finditer(text, start, end)
        if match.lastgroup != "code" or not without_misread_digits(match[0]).isalpha()
    ]
