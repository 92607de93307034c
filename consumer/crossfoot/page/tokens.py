"""The values on a page, found in one pass: dates, times, rates, numbers and codes. All other text is words.

>>> from crossfoot.page.grid import Grid
>>> [(token.kind, token.text) for token in Tokens(Grid("INV-17 of 7 May 2026 10:15 VAT 7.5% RM1,200.50 x 3")).all]
... # doctest: +NORMALIZE_WHITESPACE
[('code', 'inv-17'), ('date', '7 may 2026'), ('time', '10:15'), ('rate', '7.5%'), ('amount', '1,200.50'),
 ('integer', '3')]
"""

import re
from bisect import bisect_left
from typing import Literal

from msgspec import Struct

from crossfoot.page.grid import Grid
from crossfoot.page.lexicon import without_misread_digits
from crossfoot.text.currencies import is_mark
from crossfoot.text.dates import find_dates
from crossfoot.text.limits import MAX_PAGE_TOKENS, PageTooLarge
from crossfoot.text.numbers import NUMBER_AFTER_ITS_FIRST

TokenKind = Literal["date", "time", "rate", "amount", "integer", "code"]
"""An amount has a decimal mark or groups of thousands. An integer is bare digits: a count, a sum or a reference."""

# It opens with one class of characters, so that the engine skips the words at full speed.
_TOKEN = re.compile(
    rf"""[0-9.] (?:
        (?P<time> (?<=[0-9]) [0-9]?:[0-5][0-9](?::[0-9]{{2}})?(?:\ ?[ap]m\b)? (?![0-9]|[.,][0-9]) )
      | (?P<code> (?<=[0-9]) [0-9]*+ (?: (?:[a-z]++[0-9]|[-/_][a-z0-9]) [a-z0-9]*+
                      (?![.,][0-9]{{2,3}}(?![0-9]|[-/.][0-9])) )++
                  (?: (?:[-/_]|\.(?=[0-9])) [a-z0-9]++ )*+ | (?<=[0-9]) [0-9]{{3,}}+ [a-z]++ (?<!x) )
      | (?:{NUMBER_AFTER_ITS_FIRST}) (?P<rate>\ ?%)? )
    """,
    re.VERBOSE,
)
_PREFIX = re.compile(r"(?<![a-z])(?:[a-z]{1,10}+[-/_]){0,3}[a-z]{0,10}+\Z")
_LONGEST_PREFIX = 44
_LONGEST_MINOR = 2


class Token(Struct, frozen=True, gc=False):
    start: int
    end: int
    kind: TokenKind
    text: str
    is_minor: bool
    """Whether it may be part of a label: "VAT 20%", "Total 3 items", "Invoice (380) no."."""


class Tokens:
    def __init__(self, grid: Grid) -> None:
        self._text, position = grid.text, 0
        self.date_forms = find_dates(grid.text, grid.words)
        self.all: list[Token] = []
        for form in self.date_forms:
            if form.start >= position:
                self._scan(position, form.start)
                self.all.append(Token(form.start, form.end, "date", grid.text[form.start : form.end], False))
                position = form.end
        self._scan(position, len(grid.text))
        self._starts = [token.start for token in self.all]

    def within(self, start: int, end: int) -> list[Token]:
        """The tokens that start in a stretch."""
        return self.all[bisect_left(self._starts, start) : bisect_left(self._starts, end)]

    def at(self, position: int) -> Token | None:
        index = bisect_left(self._starts, position + 1) - 1
        return self.all[index] if index >= 0 and position < self.all[index].end else None

    def _scan(self, position: int, stop: int) -> None:
        text, tokens = self._text, self.all
        for match in _TOKEN.finditer(text, position, stop):
            (start, end), group, digits = match.span(), match.lastgroup, match[0]
            before = text[start - 1] if start > position else " "
            if group == "time" or group == "rate":
                token = Token(start, end, "time" if group == "time" else "rate", digits, group == "rate")
            elif group is None and not digits.isdigit():
                token = Token(start, end, "amount", digits, False)
            elif before in "-/_" or "a" <= before <= "z" or group:
                token = self._with_its_prefix(start, end, position, is_a_code=bool(group))
                if token.kind == "code" and without_misread_digits(text[token.start : end + 2]).isalpha():
                    continue
            else:
                is_minor = end - start <= _LONGEST_MINOR or (before == "(" and text.startswith(")", end))
                token = Token(start, end, "integer", digits, is_minor)
            tokens.append(token)
            position = end
            if len(tokens) > MAX_PAGE_TOKENS:
                raise PageTooLarge(MAX_PAGE_TOKENS, "numbers, dates and codes")

    def _with_its_prefix(self, start: int, end: int, margin: int, *, is_a_code: bool) -> Token:
        """Letters that touch some digits make a code of them, as in INV-17, unless they are a currency, as in RM5."""
        prefix = _PREFIX.search(self._text, max(margin, start - _LONGEST_PREFIX), start)
        if prefix and prefix[0] and (is_a_code or not (len(prefix[0]) > 1 and is_mark(prefix[0]))):
            return Token(prefix.start(), end, "code", self._text[prefix.start() : end], False)
        is_minor = not is_a_code and end - start <= _LONGEST_MINOR
        return Token(start, end, "code" if is_a_code else "integer", self._text[start:end], is_minor)
