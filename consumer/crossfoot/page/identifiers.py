"""Invoice numbers, order numbers, tax ids and IBANs: whether each is printed whole, and under what label."""

import re
from collections.abc import Iterator

from rapidfuzz.distance import DamerauLevenshtein
from stdnum.iban import is_valid as iban_is_valid

from crossfoot.page.field_labels import NumberRole, announces_a_number, number_role, own_words
from crossfoot.page.sheet import Place, Sheet, cells
from crossfoot.page.spellings import Spellings, squeezed
from crossfoot.page.text import fold
from crossfoot.page.vocabulary import Vocabulary

_TOKEN = re.compile(r"[a-z0-9]+(?:[-/_.][a-z0-9]+)*")
_TOKEN_OR_GROUPS = re.compile(r"[a-z0-9]+(?:[-/_.][a-z0-9]+)*(?: [0-9]{2,4}(?![-/.,\w]))*")
_PART_BEFORE = re.compile(r"(?:[a-z0-9]+[-/_]|[0-9]+[.,]|[a-z0-9]+)\Z")
_PART_AFTER = re.compile(r"[a-z0-9]|[-/_][a-z0-9]|[.,][0-9]")
_LABELLED_NUMBER = re.compile(r"[ \t:#.°]+([a-z]{0,8}[-/_]?[0-9][-/_.a-z0-9]*(?<![-/_.]))")
_TAX_AFFIXES = re.compile(r"^[a-z]{2}(?=.{7})|(?:mwst|tva|iva|mva)$")
_GROUP = re.compile(r" [0-9]{1,4}(?![^\s,])")
_REACH = 40


class Identifiers:
    def __init__(self, sheet: Sheet, vocabulary: Vocabulary, spellings: Spellings) -> None:
        self._sheet, self._vocabulary, self._spellings = sheet, vocabulary, spellings
        self._found: dict[str, list[Place]] = {}

    def find(self, identifier: str) -> list[Place]:
        """Where it stands whole: 2041 is not found in HC-2041."""
        if identifier not in self._found:
            value = fold(identifier)
            self._found[identifier] = (
                [place for place in self._sheet.places_of(value) if self._is_whole(place)]
                or [place for place in self._spellings.find(value) if self._is_respelt(place, value)]
                or self._spellings.find_wrapped(value)
            )
        return self._found[identifier]

    def find_tax_id(self, tax_id: str) -> list[Place]:
        """As `find`, but the country in front and the tax's name behind may be missing on either side."""
        if places := self.find(tax_id):
            return places
        text, key = self._sheet.text, squeezed(fold(tax_id))
        return [
            place
            for bare in dict.fromkeys((key, _TAX_AFFIXES.sub("", key)))
            for place in self._spellings.find(bare)
            if not text[place.start - 1 : place.start].isdigit() and not text[place.end : place.end + 1].isdigit()
        ]

    def find_iban(self, iban: str) -> list[Place]:
        """As `find`, but not where more groups of digits follow."""
        return [
            place for place in self.find(iban) if not _GROUP.match(self._sheet.text, place.end) or iban_is_valid(iban)
        ]

    def containing(self, identifier: str) -> Place | None:
        """The longer identifier of which this is a part."""
        text = self._sheet.text
        for part in self._spellings.find(fold(identifier)):
            tokens = _TOKEN.finditer(text, max(0, part.start - _REACH), part.end + _REACH)
            touched = [token for token in tokens if token.end() > part.start and token.start() < part.end]
            if touched and (part.start == touched[0].start() or part.end == touched[-1].end()):
                return Place(touched[0].start(), touched[-1].end())
        return None

    def resembling(self, identifier: str) -> Place | None:
        """An identifier that differs in one character, or in the order of two."""
        key = squeezed(fold(identifier))
        if len(key) >= 4:
            for pattern in (_TOKEN, _TOKEN_OR_GROUPS):
                for token in pattern.finditer(self._sheet.text):
                    near = len(key) - 1 <= len(token[0]) <= 2 * len(key)
                    if near and DamerauLevenshtein.distance(squeezed(token[0]), key, score_cutoff=1) == 1:
                        return Place(*token.span())
        return None

    def role(self, place: Place) -> NumberRole | None:
        before = self._sheet.before(place.start)
        if role := number_role(own_words(before), self._vocabulary):
            return role
        line = before + self._sheet.after(place.start)
        if len(cells(line)) == 1 and before.strip(" :#"):
            return None
        heading = next(self._sheet.cells_above(place.start, place.end, 1), "")
        return None if any(map(str.isdigit, heading)) else number_role(heading, self._vocabulary)

    def announced(self) -> Iterator[Place]:
        """The numbers that stand right after a label such as "Invoice no.", in page order."""
        for match in _LABELLED_NUMBER.finditer(self._sheet.text):
            label = own_words(self._sheet.before(match.start(1)))
            if label and announces_a_number(label, self._vocabulary):
                yield Place(*match.span(1))

    def _is_whole(self, place: Place) -> bool:
        text = self._sheet.text
        if _PART_AFTER.match(text, place.end):
            return False
        part = _PART_BEFORE.search(text, max(0, place.start - 12), place.start)
        # A label may touch its number: No2041.
        return not part or (part[0].isalpha() and number_role(part[0], self._vocabulary) == "plain")

    def _is_respelt(self, place: Place, value: str) -> bool:
        """Punctuation may differ, but 1250 is not found in the amount 12,50 or across two columns."""
        printed = self._sheet.text[place.start : place.end]
        is_short_number = value.isdigit() and len(value) < 7
        return self._is_whole(place) and not (is_short_number and ("," in printed or "." in printed or "  " in printed))
