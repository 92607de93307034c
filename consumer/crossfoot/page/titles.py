"""What a page calls itself: an invoice, a credit note, a receipt, or something that asks for no payment."""

import re
from typing import NamedTuple

from crossfoot.page.sheet import Sheet
from crossfoot.page.vocabulary import Vocabulary

_TITLES = ("credit_note", "not_a_bill", "invoice", "receipt")
_BILLS = ("invoice", "receipt")
_KINDS = (*_TITLES, "number")
_CELL_START = re.compile(r"(?:^|\s\s|[\t|])[\W_]*$")
_UP_TO_A_VALUE = re.compile(r"(?:[^\s|:0-9]+(?![^\s:])(?: (?! ))?)*")
_PLACES_PER_PHRASE = 10


class Title(NamedTuple):
    start: int
    end: int
    kind: str
    is_heading: bool
    """It has its line to itself, with no number or colon."""


def title_of(sheet: Sheet, vocabulary: Vocabulary) -> Title | None:
    """The first heading, or else the first name with a number. Any invoice may cite an order or a quote by number."""
    titles = _titles(sheet, vocabulary)
    bills = [title for title in titles if title.kind != "not_a_bill"]
    headings = [title for title in titles if title.is_heading]
    if headings and headings[0].kind == "not_a_bill":
        is_cited = any(title.is_heading or title.start < headings[0].start for title in bills)
        return bills[0] if is_cited else headings[0]
    if bills and bills[0].kind == "credit_note":
        return bills[0]
    return next(iter(headings or bills or (titles if not vocabulary.find(sheet, _BILLS) else ())), None)


def _titles(sheet: Sheet, vocabulary: Vocabulary) -> list[Title]:
    """The cells that hold a document's name and at most its number, in page order."""
    found: dict[int, Title] = {}
    for places in vocabulary.find(sheet, _TITLES).values():
        for start, end in places[:_PLACES_PER_PHRASE]:
            before, after = sheet.before(start), sheet.after(end)
            rest = _UP_TO_A_VALUE.match(after.removeprefix(" "))
            if rest and _CELL_START.search(before[-40:]):
                words = vocabulary.read(f"{sheet.text[start:end]} {rest[0]}", _KINDS)
                if words and words[0] in _TITLES and set(words[1:]) <= {"number"}:
                    is_heading = len(words) == 1 and not before.strip(" *-=#") and not after.strip(" *-=")
                    if start not in found or end > found[start].end:
                        found[start] = Title(start, end, words[0], is_heading)
    return sorted(found.values())
