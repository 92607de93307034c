"""Which currencies a page names, by code, symbol or name, and which its places point to."""

import re
from functools import cache, cached_property

from crossfoot.page.sheet import Place, Sheet
from crossfoot.page.vocabulary import PhraseSet, Vocabulary, language_of
from crossfoot.text.currencies import (
    Codes,
    currencies_by_phrase,
    currencies_of_mark,
    currency_codes,
    currency_marks,
    currency_words,
    english_spellings,
)

_US_STATES = (
    "al ak az ar ca co ct dc fl ga hi ia id il in ks ky la ma md me mi mn mo ms mt nc nd ne nh nj nm nv ny oh ok or pa "
    "ri sc sd tn tx ut va vt wa wi wv wy"
)  # Delaware is left out: DE 80333 is Munich.
_US_POSTCODE = re.compile(rf" (?:{_US_STATES.replace(' ', '|')}),? [0-9]{{5}}(?:-[0-9]{{4}})?(?=,|\s\s|\s*$| us)", re.M)
_UK_POSTCODE = re.compile(r" [a-z]{1,2}[0-9][0-9a-z]? [0-9][abd-hjlnp-uw-z]{2}(?=,|\s\s|\s*$)", re.M)
_MARK_BEFORE = re.compile(r"([^\s0-9():=*-]{1,8}?)\.?[ :)-]{0,40}$")
_MARK_AFTER = re.compile(r"(?:[.,]-)? {0,3}\(?([^\s0-9().,*]{1,8})")
_BESIDE_A_DIGIT = re.compile(r"[0-9] ?\0|\0\.? ?-?[0-9]++(?![a-z/])|\(\0\)")
_MARK_IN_TEXT = re.compile(r"[a-z]+\$?|[^\x00-\x7f]+|\$")


@cache
def _phrases(*columns: str) -> PhraseSet:
    return PhraseSet(currencies_by_phrase(*columns))


@cache
def _marks_of_unlisted(code: str) -> PhraseSet:
    name, symbol = english_spellings(code)
    return PhraseSet((code.lower(), name, *_own_unit(name), symbol))


def _own_unit(name: str) -> list[str]:
    """Lek for the Albanian lek, but not dollar for the Fijian."""
    unit = name.rpartition(" ")[2]
    return [] if unit in currency_marks() else [unit]


def is_listed(code: str) -> bool:
    """Whether the places that use a currency are known."""
    return code in currency_words()


def is_mark(text: str) -> bool:
    return text in currency_marks() or text.upper() in currency_codes()


class Currencies:
    def __init__(self, sheet: Sheet, vocabulary: Vocabulary) -> None:
        self._sheet, self._vocabulary = sheet, vocabulary

    def beside(self, start: int, end: int) -> Codes:
        """The currencies that the marks on either side of a figure allow; none if it has no mark."""
        before = _MARK_BEFORE.search(self._sheet.before(start).rpartition("   ")[2][-12:] or self._label_end(start))
        after = _MARK_AFTER.match(self._sheet.text, end)
        # One or two letters after a figure are as often a tax code as a currency.
        left = currencies_of_mark(before[1]) if before else frozenset()
        right = (
            currencies_of_mark(after[1]) if after and not (after[1].isascii() and len(after[1]) < 3) else frozenset()
        )
        return left & right or left or right

    def _label_end(self, start: int) -> str:
        return self._sheet.before(start).rstrip()[-12:]

    @cached_property
    def declared(self) -> dict[str, Place]:
        """What the page gives under a label such as "Currency"."""
        declared: dict[str, Place] = {}
        for places in self._vocabulary.find(self._sheet, ("currency",)).values():
            for label in places:
                value = self._sheet.after(label.end).lstrip(" \t:").partition("  ")[0][:40]
                named = [currencies_of_mark(word) for word in _MARK_IN_TEXT.findall(value)]
                if named and (named[0] or value.endswith(")")):
                    declared |= {code: label for codes in named if len(codes) == 1 for code in codes}
        return declared

    def names(self, code: str) -> bool:
        """Whether the page has a mark that only this currency has."""
        if not is_listed(code):
            return bool(_marks_of_unlisted(code).find(self._sheet))
        return any(currencies_by_phrase("code", "marks").get(mark) == frozenset({code}) for mark in self._printed)

    @cached_property
    def priced_in(self) -> dict[str, Place]:
        """Currencies with a mark of their own beside some figure, or in brackets as a column's unit."""
        return {
            code: place
            for mark, places in self._printed.items()
            for code in currencies_by_phrase("code", "marks").get(mark, ())
            for place in places[:5]
            if self._is_beside_a_digit(place)
        }

    @cached_property
    def sharing_a_mark(self) -> Codes:
        """Currencies that a mark such as $ or kr on the page could mean."""
        shared = currencies_by_phrase("shared")
        marks = [mark for mark in self._printed if mark in shared]
        used = [mark for mark in marks if len(mark) > 2 or not mark.isalpha() or self._is_a_unit(mark)]
        return frozenset(code for mark in used for code in shared[mark])

    @cached_property
    def of_places(self) -> Codes:
        """The currencies of the countries that the page shows."""
        codes = {
            code for place in _phrases("places").find(self._sheet) for code in currencies_by_phrase("places")[place]
        }
        if _US_POSTCODE.search(self._sheet.text):
            codes.add("USD")
        if _UK_POSTCODE.search(self._sheet.text):
            codes.add("GBP")
        return frozenset(codes)

    @property
    def of_language(self) -> Codes:
        return currencies_by_phrase("languages").get(language_of(self._sheet) or "", frozenset())

    @cached_property
    def _printed(self) -> dict[str, list[Place]]:
        return _phrases("code", "marks", "shared").find(self._sheet)

    def _is_a_unit(self, mark: str) -> bool:
        return any(map(self._is_beside_a_digit, self._printed[mark]))

    def _is_beside_a_digit(self, place: Place) -> bool:
        text = self._sheet.text
        around = f"{text[max(0, place.start - 2) : place.start]}\0{text[place.end : place.end + 12]}"
        return _BESIDE_A_DIGIT.search(around) is not None
