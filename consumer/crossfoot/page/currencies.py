"""Which currencies a page names, by code, symbol or name, and which its places point to."""

import re
from functools import cache, cached_property
from itertools import islice

from crossfoot.page.text import PageText, Place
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
_US_POSTCODE = re.compile(
    rf"(?:(?<=[ ,.])|(?<=\n)(?=..[0-9])|(?<=[a-z]{{4}})(?=..[0-9]))(?:{_US_STATES.replace(' ', '|')})[,.]? ?"
    r"[0-9]{5}(?:-[0-9]{4})?(?=,|\s\s|\s*$| us)",
    re.M,
)
_CANADIAN_POSTCODE = re.compile(r"\b[abceghj-nprstvxy][0-9][a-z] ?[0-9][a-z][0-9](?=,|\s\s|\s*$| can)", re.M)
_AMERICAN_TELEPHONE = re.compile(
    r"(?:\([2-9][0-9]{2}\) ?|(?<![0-9-])(?:1-)?[2-9][0-9]{2}[-. ])[2-9][0-9]{2} ?[-.] ?[0-9]{4}(?![0-9-])"
)
_TOWN_AND_STATE = re.compile(rf"[a-z] ?, ?(?:{_US_STATES.replace(' ', '|')})\.?(?= *$|  )", re.M)
_MONTH_FIRST = re.compile(r"(?<![0-9/])(?:0?[1-9]|1[0-2])/(?:1[3-9]|2[0-9]|3[01])/[0-9]{2}|[a-z]{3} ?[0-9]{2}'[0-9]{2}")
_UK_POSTCODE = re.compile(r" [a-z]{1,2}[0-9][0-9a-z]? [0-9][abd-hjlnp-uw-z]{2}(?=,|\s\s|\s*$)", re.M)
_COUNTRY = re.compile(
    r"(?:(?:@|www\.)[-a-z0-9.]{2,60}|[a-z]{4}(?=\.[a-z]{2}/))\.(?P<domain>[a-z]{2})\b(?!\.[a-z])"
    r"|\b(?:iban|vat|tva|iva|nif|nip|ust|btw)[^0-9\n]{0,14}?\b(?!no|id|in)(?P<prefix>[a-z]{2}) ?[0-9]{2}[ a-z0-9]{6}"
)
_DIALLING_CODE = re.compile(r"\+ ?\(?([0-9]{1,3})[0-9 ()./-]{7}")
_MOST_SIGNS = 20
_MARK_BEFORE = re.compile(r"([^\s0-9():=*-]{1,8}?)\.?[ :)-]{0,40}$")
_MARK_AFTER = re.compile(r"(?:[.,]-)? {0,3}\(?([^\s0-9().,*]{1,8})")
_BESIDE_A_DIGIT = re.compile(r"[0-9] ?\0|\0\.? ?-?[0-9]++(?![a-z/])|\(\0\)")
# Letters beside a bare number are as often an article's code or a house number.
_BESIDE_MONEY = re.compile(r"[0-9][.,' ][0-9]{2,3} ?\0|\0\.? ?-?[0-9]++[.,' ][0-9]{2}|\(\0\)")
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
    def __init__(self, grid: PageText, vocabulary: Vocabulary) -> None:
        self._grid, self._vocabulary = grid, vocabulary

    def beside(self, start: int, end: int) -> Codes:
        """The currencies that the marks on either side of a figure allow; none if it has no mark."""
        before = _MARK_BEFORE.search(self._grid.before(start).rpartition("   ")[2][-12:] or self._label_end(start))
        after = _MARK_AFTER.match(self._grid.text, end)
        # One or two letters after a figure are as often a tax code as a currency.
        left = currencies_of_mark(before[1]) if before else frozenset()
        right = (
            currencies_of_mark(after[1]) if after and not (after[1].isascii() and len(after[1]) < 3) else frozenset()
        )
        return left & right or left or right

    def _label_end(self, start: int) -> str:
        return self._grid.before(start).rstrip()[-12:]

    @cached_property
    def declared(self) -> dict[str, Place]:
        """What the page gives under a label such as "Currency"."""
        declared: dict[str, Place] = {}
        for places in self._vocabulary.find(self._grid, ("currency",)).values():
            for label in places:
                value = self._grid.after(label.end).lstrip(" \t:").partition("  ")[0][:40]
                named = [currencies_of_mark(word) for word in _MARK_IN_TEXT.findall(value)]
                if named and (named[0] or value.endswith(")")):
                    declared |= {code: label for codes in named if len(codes) == 1 for code in codes}
        return declared

    def names(self, code: str) -> bool:
        """Whether the page has a mark that only this currency has."""
        if not is_listed(code):
            return bool(_marks_of_unlisted(code).find(self._grid))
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
        """The currencies of the countries that the page shows: by places, tax ids, telephones and web addresses."""
        codes = {
            code for place in _phrases("places").find(self._grid) for code in currencies_by_phrase("places")[place]
        }
        text, by_country = self._grid.text, currencies_by_phrase("countries")
        for match in islice(_COUNTRY.finditer(text), _MOST_SIGNS):
            codes |= by_country.get(match["domain"] or match["prefix"], frozenset())
        for digits in _DIALLING_CODE.findall(text)[:_MOST_SIGNS]:
            codes.update(*(currencies_by_phrase("dialling").get(digits[:length], ()) for length in (1, 2, 3)))
        if _US_POSTCODE.search(self._grid.text):
            codes.add("USD")
        if _UK_POSTCODE.search(self._grid.text):
            codes.add("GBP")
        if _CANADIAN_POSTCODE.search(text):
            codes.add("CAD")
        if not codes and (_AMERICAN_TELEPHONE.search(text) or _TOWN_AND_STATE.search(text)):
            codes.add("USD")
        return frozenset(codes)

    @property
    def of_language(self) -> Codes:
        """English is American where the month comes first, or a tax is added that is neither VAT nor GST."""
        if codes := currencies_by_phrase("languages").get(language_of(self._grid) or ""):
            return codes
        words = self._grid.words
        has_sales_tax = b"tax" in words and words.isdisjoint({b"vat", b"gst", b"invoice"})
        return frozenset({"USD"} if has_sales_tax or _MONTH_FIRST.search(self._grid.text) else ())

    @property
    def has_american_address_and_telephone(self) -> bool:
        return bool(_US_POSTCODE.search(self._grid.text) and _AMERICAN_TELEPHONE.search(self._grid.text))

    @cached_property
    def _printed(self) -> dict[str, list[Place]]:
        return _phrases("code", "marks", "shared").find(self._grid)

    def _is_a_unit(self, mark: str) -> bool:
        return any(map(self._is_beside_a_digit, self._printed[mark]))

    def _is_beside_a_digit(self, place: Place) -> bool:
        text = self._grid.text
        around = f"{text[max(0, place.start - 6) : place.start]}\0{text[place.end : place.end + 12]}"
        mark = text[place.start : place.end]
        return (_BESIDE_MONEY if mark.isascii() and mark.isalpha() else _BESIDE_A_DIGIT).search(around) is not None
