"""Whose name or number a stretch of the page is: the supplier's, the buyer's or a third party's."""

import re
from functools import lru_cache
from typing import Literal

from crossfoot.page.sheet import Place, Sheet, cells, last_cell
from crossfoot.page.vocabulary import UNKNOWN, Vocabulary

Party = Literal["supplier", "buyer", "third_party"]

_PARTIES: tuple[Party, ...] = ("supplier", "buyer", "third_party")
_KINDS = (*_PARTIES, "addressee", "number", "tax_id", "reference", "invoice")
_NOTHING_BUT_LABELS = ("invoice", "receipt", "credit_note", "total", "subtotal", "date", "number", "tendered")
_PRICED = re.compile(r".*[0-9][.,][0-9]{2}(?![0-9./-])")
_WEB_ADDRESS = re.compile(r"(?:@|www\.|//)([-a-z0-9.]{3,60})")
_CONTACT_DETAILS = re.compile(r"@|www\.|\b(?:iban|bic|tel|phone|fax|hrb|rcs|kvk)\b")


@lru_cache(maxsize=8192)
def party_in(label: str, vocabulary: Vocabulary) -> Party | None:
    """The party that a label announces. "Customer" does; "Customer no. 17" and "Customer care" do not."""
    kinds = vocabulary.read(label, _KINDS)
    if UNKNOWN in kinds or "number" in kinds or any(map(str.isdigit, label)):
        return None
    parties = [party for party in _PARTIES if party in kinds]
    return parties[0] if len(parties) == 1 else None


class Parties:
    def __init__(self, sheet: Sheet, vocabulary: Vocabulary) -> None:
        self._sheet, self._vocabulary = sheet, vocabulary

    def labelled(self, place: Place, lines_up: int = 3) -> Party | None:
        """By the label in front of a place, the honorific after it, or the heading of its block."""
        sheet, vocabulary = self._sheet, self._vocabulary
        before = sheet.before(place.start)
        label = last_cell(before).rstrip(": ").rpartition(":")[2]
        # With a gap and no colon, the cell in front may head a column of its own.
        is_attached = before.rstrip().endswith(":") or not before.endswith("  ")
        beside = party_in(label, vocabulary)
        if beside and is_attached:
            return beside
        if vocabulary.read(sheet.after(place.end)[:4], _KINDS)[:1] == ("addressee",):
            return "buyer"
        return self._heading(place, lines_up) or beside or self._heading_of_label(place, before, lines_up)

    def is_an_item(self, place: Place) -> bool:
        """Whether a price follows on the same line."""
        return _PRICED.match(self._sheet.after(place.end)) is not None

    def is_a_label(self, place: Place) -> bool:
        kinds = self._vocabulary.read(self._sheet.text[place.start : place.end], _NOTHING_BUT_LABELS)
        return bool(kinds) and UNKNOWN not in kinds

    def has_contact_details(self, place: Place) -> bool:
        """Whether a telephone, bank or register entry follows closely, as in a letterhead or a footer."""
        lines = list(self._sheet.lines_below(place.end, 4))
        end = lines[-1].end if lines else self._sheet.line_end(place.end)
        return _CONTACT_DETAILS.search(self._sheet.text, place.end, end) is not None

    def has_web_address(self, word: str) -> bool:
        return any(word in address for address in _WEB_ADDRESS.findall(self._sheet.text))

    def _heading(self, place: Place, lines_up: int) -> Party | None:
        for distance, cell in enumerate(self._sheet.cells_above(place.start, place.end, lines_up)):
            party = party_in(cell, self._vocabulary)
            if party:
                return None if party == "third_party" and distance else party
        return None

    def _heading_of_label(self, place: Place, before: str, lines_up: int) -> Party | None:
        """In a form, "Buyer" stands over "Name:" and not over the name."""
        if not before.rstrip().endswith(":") or not (row := cells(before.rstrip(": "))):
            return None
        margin = self._sheet.line_start(place.start)
        return self._heading(Place(margin + row[-1].start(), margin + row[-1].end()), lines_up + 2)
