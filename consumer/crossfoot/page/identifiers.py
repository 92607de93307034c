"""Invoice numbers, order numbers, tax ids and IBANs: whether each is printed whole."""

import re

from rapidfuzz.distance import DamerauLevenshtein

from crossfoot.page.meanings import number_role
from crossfoot.page.spellings import Spellings
from crossfoot.page.text import PageText, Place
from crossfoot.page.vocabulary import Vocabulary
from crossfoot.text.folding import fold, squeezed
from crossfoot.text.identifiers import iban_validity

_TOKEN = re.compile(r"[a-z0-9]+(?:(?:[-/_]|(?<=[0-9])\.)[a-z0-9]+)*")
_TOKEN_OR_GROUPS = re.compile(_TOKEN.pattern + r"(?: [0-9]{2,4}(?![-/.,\w]))*")
_PART_BEFORE = re.compile(r"(?:[a-z0-9]+[-/_]|[0-9]+[.,]|[a-z0-9]+)\Z")
_PART_AFTER = re.compile(r"[a-z0-9]|[-/_][a-z0-9]|[.,][0-9]")
_TAX_AFFIXES = re.compile(r"^[a-z]{2}(?=.{7})|(?:mwst|tva|iva|mva)$")
_GROUP = re.compile(r" [0-9]{1,4}(?![^\s,])")
_SERIES_AND_NUMBER = re.compile(r"([a-z][a-z0-9]{0,7}?|0[0-9]{2,4}(?=[-/ ]))[-/ ]?([0-9]+)")
_MORE_GROUPS = re.compile(r"(?<=[0-9])(?<![0-9]{5})(?<![-/a-z][0-9]{4})(?: [0-9]{3,4}){2,6}(?= *$|  )", re.MULTILINE)
_LONGEST_PREFIX = 4
_REACH = 40


class Identifiers:
    def __init__(self, grid: PageText, vocabulary: Vocabulary, spellings: Spellings) -> None:
        self._grid, self._vocabulary, self._spellings = grid, vocabulary, spellings
        self._found: dict[str, list[Place]] = {}

    def find(self, identifier: str) -> list[Place]:
        """Where it stands whole: 2041 is not found in HC-2041."""
        if identifier not in self._found:
            value = fold(identifier)
            self._found[identifier] = (
                [place for place in self._grid.places_of(value) if self._is_whole(place)]
                or [place for place in self._spellings.find(value) if self._is_respelt(place, value)]
                or self._spellings.find_wrapped(value)
                or self._after_its_series(value)
            )
        return self._found[identifier]

    def _after_its_series(self, value: str) -> list[Place]:
        """AB 17 may be printed as "Series AB No. 17", and 004-17 as "Branch 004 Doc. no. 17"."""
        parts = _SERIES_AND_NUMBER.fullmatch(value)
        if parts is None:
            return []
        words = 2 if parts[1].isdigit() else 1
        series = re.compile(rf"\b{parts[1]}\b[ ,]+(?:[^\W\d]{{1,8}}(?![^\W\d])[ .:°#]*){{{words}}}\Z")
        places = filter(self._is_whole, self._grid.places_of(parts[2]))
        return [place for place in places if series.search(self._grid.before(place.start))]

    def find_tax_id(self, tax_id: str) -> list[Place]:
        """As `find`, but the country in front and the tax's name behind may be missing on either side."""
        if places := self.find(tax_id):
            return places
        text, key = self._grid.text, squeezed(fold(tax_id))
        return [
            place
            for bare in dict.fromkeys((key, _TAX_AFFIXES.sub("", key)))
            for place in self._spellings.find(bare)
            if not text[place.start - 1 : place.start].isdigit() and not text[place.end : place.end + 1].isdigit()
        ]

    def find_iban(self, iban: str) -> list[Place]:
        """As `find`, but not where more groups of digits follow."""
        return [
            place
            for place in self.find(iban)
            if not _GROUP.match(self._grid.text, place.end) or iban_validity(iban) == "valid"
        ]

    def containing(self, identifier: str) -> Place | None:
        """The longer identifier of which this is a part."""
        text = self._grid.text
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
                for token in pattern.finditer(self._grid.text):
                    near = len(key) - 1 <= len(token[0]) <= 2 * len(key)
                    if near and DamerauLevenshtein.distance(squeezed(token[0]), key, score_cutoff=1) == 1:
                        return Place(*token.span())
        return None

    def _is_whole(self, place: Place) -> bool:
        text = self._grid.text
        if _PART_AFTER.match(text, place.end) or _MORE_GROUPS.match(text, place.end):
            return False
        part = _PART_BEFORE.search(text, max(0, place.start - 12), place.start)
        # A label may touch its number: No2041.
        if not (part and part[0].isalpha()):
            return not part
        role = number_role(part[0], self._vocabulary)
        return role == "plain" or (role is not None and len(part[0]) > _LONGEST_PREFIX)

    def _is_respelt(self, place: Place, value: str) -> bool:
        """Punctuation may differ, but 1250 is not found in the amount 12,50 or across two columns."""
        printed = self._grid.text[place.start : place.end]
        is_short_number = value.isdigit() and len(value) < 7
        return self._is_whole(place) and not (is_short_number and ("," in printed or "." in printed or "  " in printed))
