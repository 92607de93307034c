"""Invoice numbers, order numbers, tax ids and IBANs: whether each is printed whole, and under what label."""

import re
from itertools import islice

from rapidfuzz.distance import DamerauLevenshtein

from crossfoot.page.field_labels import (
    NumberRole,
    announces_a_number,
    has_digits,
    heading_of,
    heads_a_number,
    number_role,
    numbers_a,
    opens_with_a_number,
    own_words,
)
from crossfoot.page.sheet import Place, Sheet, cells
from crossfoot.page.spellings import Spellings
from crossfoot.page.vocabulary import Vocabulary
from crossfoot.text.dates import find_dates
from crossfoot.text.folding import fold, squeezed
from crossfoot.text.identifiers import iban_validity

_TOKEN = re.compile(r"[a-z0-9]+(?:(?:[-/_]|(?<=[0-9])\.)[a-z0-9]+)*")
_TOKEN_OR_GROUPS = re.compile(_TOKEN.pattern + r"(?: [0-9]{2,4}(?![-/.,\w]))*")
_PART_BEFORE = re.compile(r"(?:[a-z0-9]+[-/_]|[0-9]+[.,]|[a-z0-9]+)\Z")
_PART_AFTER = re.compile(r"[a-z0-9]|[-/_][a-z0-9]|[.,][0-9]")
_LABELLED_NUMBER = re.compile(r"(?<=[ \t:#.°])([a-z]{0,8}+[-/_]?[0-9][-/_.a-z0-9]*(?<![-/_.]))")
_TAX_AFFIXES = re.compile(r"^[a-z]{2}(?=.{7})|(?:mwst|tva|iva|mva)$")
_GROUP = re.compile(r" [0-9]{1,4}(?![^\s,])")
_SERIES_AND_NUMBER = re.compile(r"([a-z][a-z0-9]{0,7}?|0[0-9]{2,4}(?=[-/ ]))[-/ ]?([0-9]+)")
_PREFIX = re.compile(r"[a-z]{2,}")
_DOCUMENTS = ("invoice", "receipt", "credit_note")
_A_TITLE = [(kind,) for kind in _DOCUMENTS]
_LINE_WITH_DIGITS = re.compile(r"^[^0-9\n]{0,400}+[0-9].{0,400}", re.MULTILINE)
_MOST_NUMBERS = 300
_MOST_HEADINGS = 20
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
        places = filter(self._is_whole, self._sheet.places_of(parts[2]))
        return [place for place in places if series.search(self._sheet.before(place.start))]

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
            place
            for place in self.find(iban)
            if not _GROUP.match(self._sheet.text, place.end) or iban_validity(iban) == "valid"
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
        after = self._sheet.after(place.end)
        if len(cells(before + "0" + after)) > 1 or not (before.strip(" :#") or has_digits(after)):
            role = number_role(heading_of(place, self._sheet, self._vocabulary), self._vocabulary)
        # Failing a label, a number may say what it is: PO-1881.
        prefix = _PREFIX.match(self._sheet.text, place.start, place.end)
        return role or ("order" if prefix and number_role(prefix[0], self._vocabulary) == "order" else None)

    def is_the_number_of(self, kind: str, place: Place) -> bool:
        """Whether it is labelled as the number of a buyer, say, or of a credit note."""
        label = own_words(self._sheet.before(place.start)) or heading_of(place, self._sheet, self._vocabulary)
        return numbers_a(kind, label, self._vocabulary)

    def announced(self) -> list[Place]:
        """The number that a label such as "Invoice no." points to, or the row of numbers under such a heading."""
        sheet, vocabulary = self._sheet, self._vocabulary
        after_a_title = []
        for match in islice(_LABELLED_NUMBER.finditer(sheet.text), _MOST_NUMBERS):
            before, place = sheet.before(match.start(1)), Place(*match.span(1))
            if announces_a_number(own_words(before), vocabulary):
                return [place]
            is_an_amount = "." in match[1] or not self._is_whole(place)
            if not is_an_amount and self._is_a_title(before) and _could_be_a_number(match[1]):
                after_a_title.append(place)
        return after_a_title[:1] or self._under_a_heading()

    def _is_a_title(self, text: str) -> bool:
        """As in "Invoice 17", but not "Invoice amount 17"."""
        read = self._vocabulary.read
        return not has_digits(text) and read(text, _DOCUMENTS) in _A_TITLE and bool(read(text.split()[-1], _DOCUMENTS))

    def _under_a_heading(self) -> list[Place]:
        sheet = self._sheet
        for line in islice(_LINE_WITH_DIGITS.finditer(sheet.text), _MOST_HEADINGS):
            tokens = _TOKEN.finditer(sheet.text, *line.span())
            numbers = [Place(*token.span()) for token in tokens if _could_be_a_number(token[0])]
            if len(line[0].split()) == 1:
                if numbers and self.role(numbers[0]) == "own":
                    return numbers[:1]
            elif numbers:
                above = next(sheet.lines_above(line.start(), 1), "")
                if has_digits(above):
                    continue
                if numbers[0].start == line.start() and opens_with_a_number(above, self._vocabulary):
                    return numbers[:1]
                if heads_a_number(above, self._vocabulary):
                    return [place for place in numbers if self.role(place) == "own"] or numbers
        return []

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


def _could_be_a_number(token: str) -> bool:
    return len(token) > 2 and has_digits(token) and not find_dates(token, frozenset())
