"""What a page calls itself: an invoice, a credit note, a receipt, or something that asks for no payment."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from crossfoot.page.sheet import Sheet
from crossfoot.page.vocabulary import UNKNOWN, Vocabulary
from crossfoot.text.numbers import MONEY

_TITLES = ("credit_note", "not_a_bill", "invoice", "receipt")
_KINDS = (*_TITLES, "number")
# The words that open a cell, which may be s p a c e d  o u t, and then the rest of the cell.
_CELL = re.compile(
    r"([^\W\d](?:(?: {1,3}[^\W\d](?!\S)){2,30}|[^\s|:0-9]*+(?: [^\s|:0-9]++(?![0-9]))*+))[^\s|]*+(?: [^\s|]++)*+"
)
_SPACED_OUT = re.compile(r"(?<!\S\S) (?=\S(?!\S))")
_AN_AMOUNT = re.compile(rf"[^0-9]{{0,20}}[0-9,.]*{MONEY.pattern}")
_MOST_CELLS = 60
_LONGEST_TITLE = 50
_ORNAMENTS = " \t*-=#_|"


class Title(NamedTuple):
    start: int
    end: int
    kind: str
    is_heading: bool
    """It has its line to itself, with no number or colon."""


def title_of(sheet: Sheet, vocabulary: Vocabulary) -> Title | None:
    """The first heading, or else the first name with a number. Any invoice may cite an order or a quote by number."""
    earlier: list[Title] = []
    for title in _titles(sheet, vocabulary):
        bills = [each for each in earlier if each.kind != "not_a_bill"]
        if title.kind == "not_a_bill":
            earlier += [] if bills else [title]
        elif title.is_heading or (title.kind == "credit_note" and not bills):
            return title
        else:
            earlier.append(title)
    bills = [title for title in earlier if title.kind != "not_a_bill"]
    if earlier and (earlier[0].is_heading or not (bills or vocabulary.find(sheet, ("invoice", "receipt")))):
        return earlier[0]
    return next(iter(bills), None)


def _titles(sheet: Sheet, vocabulary: Vocabulary) -> Iterator[Title]:
    """The cells near the top that hold a document's name and at most its number."""
    for cell in islice(_CELL.finditer(sheet.text), _MOST_CELLS):
        if len(cell[1]) <= _LONGEST_TITLE and (named := _named_in(cell[1], vocabulary)):
            start, end = cell.span(1)
            kind, is_numbered = named
            if not _AN_AMOUNT.match(sheet.after(end)):  # a voucher among the payments
                is_alone = not (sheet.before(start) + sheet.after(end)).strip(_ORNAMENTS)
                yield Title(start, end, kind, is_alone and not is_numbered)


@lru_cache(maxsize=8192)
def _named_in(words: str, vocabulary: Vocabulary) -> tuple[str, bool] | None:
    """The kind of document, and whether "No." comes with it."""
    if words[1:2] == " ":
        words = _SPACED_OUT.sub("", words)
    kinds = vocabulary.read(words, _KINDS)
    if kinds[:1] == (UNKNOWN,) and " " not in words:  # a compound: Schlussrechnung
        kinds = kinds[1:]
    named = [kind for kind in _TITLES if kind in kinds]
    return (named[0], "number" in kinds) if named and UNKNOWN not in kinds else None
