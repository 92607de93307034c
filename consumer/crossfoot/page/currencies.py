"""Which currencies a page names, by code, symbol or name, and which its places point to."""

import re
from functools import cache
from itertools import islice

from crossfoot.page.grid import Grid
from crossfoot.page.text import Place, cached_property
from crossfoot.page.vocabulary import Phrases, language_of
from crossfoot.text.currencies import (
    Codes,
    currencies_by_phrase,
    currencies_of_mark,
    currency_marks,
    currency_words,
    english_spellings,
)

_US_STATES = (
    "al ak az ar ca co ct dc fl ga hi ia id il in ks ky la ma md me mi mn mo ms mt nc nd ne nh nj nm nv ny oh ok or pa "
    "ri sc sd tn tx ut va vt wa wi wv wy"
)  # Delaware is left out: DE 80333 is Munich.
_STATE = f"(?:{_US_STATES.replace(' ', '|')})"
# These start at a digit and look back from there, since the engine skips to a digit far sooner than it tries a word.
_ZIP = re.compile(r"[0-9](?<![0-9]{2})[0-9]{4}(?:-[0-9]{4})?(?=,|\s\s|\s*$| us)", re.M)
_STATE_BEFORE = re.compile(rf"(?:(?<=[ ,.]){_STATE}[,.]? ?|(?:(?<=\n)|(?<=[a-z]{{4}})){_STATE})\Z")
_CANADIAN_POSTCODE = re.compile(r"[0-9](?<=\b[abceghj-nprstvxy].)[a-z] ?[0-9][a-z][0-9](?=,|\s\s|\s*$| can)", re.M)
_AMERICAN_TELEPHONE = re.compile(
    r"[(1-9](?:(?<=\()[2-9][0-9]{2}\) ?|(?<![0-9-].)(?:(?<=1)-[2-9]|(?<=[2-9]))[0-9]{2}[-. ])"
    r"[2-9][0-9]{2} ?[-.] ?[0-9]{4}(?![0-9-])"
)
_TOWN_AND_STATE = re.compile(rf",(?:(?<=[a-z],)|(?<=[a-z] ,)) ?{_STATE}\.?(?= *$|  )", re.M)
_MONTH_FIRST = re.compile(r"(?<![0-9/])(?:0?[1-9]|1[0-2])/(?:1[3-9]|2[0-9]|3[01])/[0-9]{2}|[a-z]{3} ?[0-9]{2}'[0-9]{2}")
_UK_POSTCODE = re.compile(r"[0-9](?<= .)[abd-hjlnp-uw-z]{2}(?=,|\s\s|\s*$)", re.M)
_DISTRICT_BEFORE = re.compile(r" [a-z]{1,2}[0-9][0-9a-z]? \Z")
_DOMAIN = re.compile(r"\.([a-z]{2})\b(?!\.[a-z])(/)?")
_WEB_ADDRESS_BEFORE = re.compile(r"(?:@|www\.)[-a-z0-9.]{2,60}\Z")
_TAX_ID = re.compile(
    r"(?:iban|iva|vat|tva|nif|nip|ust|btw)[^0-9\n]{0,14}?\b(?!no|id|in)([a-z]{2}) ?[0-9]{2}[ a-z0-9]{6}"
)
_DIALLING_CODE = re.compile(r"\+ ?\(?([0-9]{1,3})[0-9 ()./-]{7}")
_MOST_SIGNS = 20
_LONGEST_DOMAIN = 64
_MARK_BEFORE = re.compile(r"([^\s0-9():=*-]{1,8}?)\.?[ :)-]{0,40}$")
_MARK_AFTER = re.compile(r"(?:[.,]-)? {0,3}\(?([^\s0-9().,*]{1,8})")
_BESIDE_A_DIGIT = re.compile(r"[0-9] ?\0|\0\.? ?-?[0-9]++(?![a-z/])|\(\0\)")
# Letters beside a bare number are as often an article's code or a house number.
_BESIDE_MONEY_ONLY = re.compile(r"[0-9](?:[.,'][0-9]{2,3}| [0-9]{3}) ?\0(?!\.[a-z]\b)|\0\.? ?-?[0-9]++[.,' ][0-9]{2}")
_BESIDE_MONEY = re.compile(_BESIDE_MONEY_ONLY.pattern + r"|\(\0\)")
_HEADING = re.compile(r"(?:[^\W\d]+ ){0,2}\(?([a-z]{3}|[€£])\)?")
_MARK_IN_TEXT = re.compile(r"[a-z]+\$?|[^\x00-\x7f]+|\$")


@cache
def _marks_of_unlisted(code: str) -> re.Pattern[str]:
    name, symbol = english_spellings(code)
    unit = name.rpartition(" ")[2]  # lek for the Albanian lek, but not dollar for the Fijian
    marks = "|".join(map(re.escape, (code.lower(), name, name if unit in currency_marks() else unit, symbol)))
    return re.compile(rf"(?<![a-z])(?:{marks})(?![a-z])")


def is_listed(code: str) -> bool:
    """Whether the places that use a currency are known."""
    return code in currency_words()


class Currencies:
    def __init__(self, grid: Grid, phrases: Phrases) -> None:
        self._grid, self._phrases = grid, phrases

    def beside(self, start: int, end: int) -> Codes:
        """The currencies that the marks on either side of a figure allow; none if it has no mark."""
        line = self._grid.before(start)
        before = _MARK_BEFORE.search((line.rpartition("   ")[2] or line.rstrip())[-12:])
        after = _MARK_AFTER.match(self._grid.text, end)
        is_a_base = line.endswith(("% s/", "% s/ "))  # Spanish for "per cent of", and not the Peruvian sol
        left = currencies_of_mark(before[1]) if before and not is_a_base else frozenset()
        # One or two letters after a figure are as often a tax code as a currency.
        if after is None or (after[1].isascii() and len(after[1]) < 3):
            return left
        right = currencies_of_mark(after[1])
        return left & right or left or right

    def above(self, start: int) -> Codes:
        """The currency that heads a figure's column, where another heads a second column."""
        if len(self.named) < 2:
            return frozenset()
        column = self._grid.column(self._grid.cell_at(start), upwards=True, limit=_MOST_SIGNS)
        heading = next((each for each in column if not any(map(str.isdigit, each.text))), None)
        row = {_heading_for(each.text) for each in self._grid.rows[heading.row].cells} if heading else set()
        return _heading_for(heading.text) if heading and len(row - {frozenset()}) > 1 else frozenset()

    @cached_property
    def declared(self) -> dict[str, Place]:
        """What the page gives under a label such as "Currency"."""
        declared: dict[str, Place] = {}
        for label in self._phrases.of("currency")[:_MOST_SIGNS]:
            value = self._grid.after(label.end).lstrip(" \t:").partition("  ")[0][:40].replace("u.s.", "us")
            words = _MARK_IN_TEXT.findall(value)
            whole = currencies_of_mark(" ".join(words[:2])) or currencies_of_mark(" ".join(words[:2]).removesuffix("s"))
            named = [whole] if len(whole) == 1 else list(map(currencies_of_mark, words))
            if named and (named[0] or value.endswith(")")):
                declared |= {code: label for codes in named if len(codes) == 1 for code in codes}
        return declared

    def names(self, code: str) -> bool:
        """Whether the page has a mark that only this currency has."""
        if not is_listed(code):
            return bool(_marks_of_unlisted(code).search(self._grid.text))
        return any(currencies_by_phrase("code", "marks").get(mark) == frozenset({code}) for mark in self._printed)

    @property
    def named(self) -> set[str]:
        """The currencies that have a mark of their own on the page."""
        return {code for mark in self._printed for code in currencies_by_phrase("code", "marks").get(mark, ())}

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
        codes = set[str]()
        for mark in self._printed.keys() & shared.keys():
            if len(mark) > 2 or not mark.isalpha() or any(map(self._is_beside_a_digit, self._printed[mark])):
                codes |= shared[mark]
        return frozenset(codes)

    @cached_property
    def of_places(self) -> Codes:
        """The currencies of the countries that the page shows: by places, tax ids, telephones and web addresses."""
        places = self._by_phrase(_outermost(self._phrases.of("place")))
        codes = {code for place in places for code in currencies_by_phrase("places")[place]}
        text, by_country = self._grid.text, currencies_by_phrase("countries")
        for match in islice(_DOMAIN.finditer(text), _MOST_SIGNS):
            if match[2] or self._follows(match, _WEB_ADDRESS_BEFORE):
                codes |= by_country.get(match[1], frozenset())
        for match in islice(_TAX_ID.finditer(text), _MOST_SIGNS):
            codes |= by_country.get(match[1], frozenset()) if not text[match.start() - 1].isalpha() else frozenset()
        for digits in _DIALLING_CODE.findall(text)[:_MOST_SIGNS]:
            codes.update(*(currencies_by_phrase("dialling").get(digits[:length], ()) for length in (1, 2, 3)))
        if self._has_a_zip_code:
            codes.add("USD")
        if any(self._follows(match, _DISTRICT_BEFORE) for match in _UK_POSTCODE.finditer(text)):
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
        return self._has_a_zip_code and _AMERICAN_TELEPHONE.search(self._grid.text) is not None

    @cached_property
    def _has_a_zip_code(self) -> bool:
        return any(self._follows(match, _STATE_BEFORE) for match in _ZIP.finditer(self._grid.text))

    def _follows(self, match: re.Match[str], before: re.Pattern[str]) -> bool:
        reach = _LONGEST_DOMAIN if before is _WEB_ADDRESS_BEFORE else 6
        return before.search(self._grid.text, max(0, match.start() - reach), match.start()) is not None

    @cached_property
    def _printed(self) -> dict[str, list[Place]]:
        """The marks on the page. A code that is written as a word, as "Pln" or "try" is, is none."""
        marks = self._by_phrase(self._phrases.of("mark"))
        codes = marks.keys() & currencies_by_phrase("code").keys()
        marks |= {code: [each for each in marks[code][:_MOST_SIGNS] if self._is_a_code(each)] for code in codes}
        return {mark: places for mark, places in marks.items() if places}

    def _is_a_code(self, place: Place) -> bool:
        return (
            self._grid.printed(place.start, place.end).isupper()
            or _BESIDE_MONEY_ONLY.search(self._around(place)) is not None
        )

    def _by_phrase(self, places: list[Place]) -> dict[str, list[Place]]:
        found: dict[str, list[Place]] = {}
        for place in places:
            found.setdefault(self._grid.text[place.start : place.end], []).append(place)
        return found

    def _around(self, place: Place) -> str:
        text = self._grid.text
        return f"{text[max(0, place.start - 6) : place.start]}\0{text[place.end : place.end + 12]}"

    def _is_beside_a_digit(self, place: Place) -> bool:
        mark = self._grid.text[place.start : place.end]
        pattern = _BESIDE_MONEY if mark.isascii() and mark.isalpha() else _BESIDE_A_DIGIT
        return pattern.search(self._around(place)) is not None


def _heading_for(words: str) -> Codes:
    heading = _HEADING.fullmatch(words)
    return currencies_of_mark(heading[1]) if heading else frozenset()


def _outermost(places: list[Place]) -> list[Place]:
    """Leaves out the places that stand inside a longer one, as Mexico does in New Mexico."""
    kept: list[Place] = []
    for place in sorted(places, key=lambda place: (place.start, -place.end)):
        if not kept or place.end > kept[-1].end:
            kept.append(place)
    return kept
