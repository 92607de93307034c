"""Compares a model's transcription with an extracted value, so that notation is never a disagreement.

>>> means("total", "1.234,50 €", "1234.5"), means("invoice_date", "04/03/26", "2026-03-04")
(True, True)
>>> means("currency", "$", "CAD"), means("currency", "$", "EUR"), means("notice_period", "1 year", "12 months")
(True, False, True)
"""

import re
from decimal import Decimal
from itertools import accumulate

from crossfoot.messages.answer import CONTRACT_FIELDS
from crossfoot.messages.copied import DATES, NUMBERS
from crossfoot.text.currencies import can_mean_currency, currency_readings
from crossfoot.text.dates import date_readings
from crossfoot.text.folding import fold_value
from crossfoot.text.names import (
    TRADING_AS,
    alternative_name_keys,
    identifier_key,
    number_key,
    number_parts_key,
    tax_id_key,
)
from crossfoot.text.numbers import PLAIN_NUMBER, number_readings, show_number

_NUMBER_LABEL = re.compile(r"^(?:no|nr|n°|num)(?:\.|:|\s)+", re.IGNORECASE)
_DIGITS = re.compile(r"\d+")
_HONORIFICS = re.compile(
    r"^(?:(?:mrs?|ms|mx|miss|messrs|m/s|dr|prof|herrn?|frau|firma|mme|mlle|monsieur|madame|sra?|sig|dott|ing|dhr|mevr)"
    r"(?:\. ?| )(?:(?:and|&|und) )?|m\. )+|,? esq\.?$| ?(?:様|御中|殿|귀하)$"
)
_TRADE_NAME_OF = re.compile(r"\b(?:(?:is )?a (?:trading name|trade name|brand) of|operating as|o/a)\b")
_NAME_IN_BRACKETS = re.compile(r"(.+)\(([^()]+)\)")
_PERIOD = re.compile(r"(\d+(?:\.\d+)?)[ -]*(?:calendar )?([a-z_ ]+?)s?")
_UNITS = {"week": (7, "day"), "year": (12, "month"), "working day": (1, "business day")}
_ADDRESS_WORD = re.compile(r"\d+|[^\W\d_]+")
_STREET_WORDS = {"street": "st", "road": "rd", "avenue": "ave", "boulevard": "blvd", "lane": "ln", "drive": "dr"}
_STREET_WORDS |= {"suite": "ste", "square": "sq", "place": "pl", "floor": "fl"}


def spellings(field: str, text: str) -> list[str]:
    """The text as a verdict would spell it: several ways if it is ambiguous, and as it is if it cannot be read."""
    name = field.rpartition(".")[2]
    found: list[str] = []
    if name in NUMBERS:
        found = [show_number(number) for number in number_readings(text)]
    elif name in DATES:
        found = [day.isoformat() for day in date_readings(text.strip())]
    elif name == "currency" and len(codes := currency_readings(text.strip())) == 1:
        found = list(codes)
    return found or [text]


def means(field: str, text: str, value: str, *, signed: bool = True) -> bool:
    """Whether a transcribed text can mean a value of a normalised document."""
    name = field.rpartition(".")[2]
    if name in NUMBERS:
        numbers = number_readings(text)
        return Decimal(value) in numbers or (not signed and Decimal(value).copy_negate() in numbers)
    if name == "currency":
        return can_mean_currency(text, value)
    if name.endswith("_address"):
        return _same_address(text, value)
    if name in ("supplier_name", "customer_name"):
        return _names_the_same(text, value) or _names_the_same(value, text)
    if name in ("invoice_number", "purchase_order"):
        return any(_same_number(first, second) for first in _unlabelled(text) for second in _unlabelled(value))
    if name in CONTRACT_FIELDS:
        return _period_key(text) == _period_key(value)
    if name == "supplier_tax_id":
        return (tax_id_key(text) or text) == (tax_id_key(value) or value)
    return identifier_key(text) == identifier_key(value) if name == "iban" else value in spellings(field, text)


def confirms(field: str, text: str, value: str) -> bool:
    """Whether a transcription stands by a recorded value, which may be broken.

    >>> [confirms("total", text, "65.77") for text in ("$65,77", "65 77", "77")], confirms("total", "7", "abc")
    ([True, True, False], False)
    """
    if field.rpartition(".")[2] in NUMBERS:
        # Raised cents are printed without a separator.
        has_same_groups = "-" not in text + value and _DIGITS.findall(text) == _DIGITS.findall(value)
        return has_same_groups or (means(field, text, value) if PLAIN_NUMBER.fullmatch(value) else text == value)
    return text == value or means(field, text, value)


def _names_the_same(name: str, other: str) -> bool:
    """Whether `name` is `other`, or one of the two names in "Legal Ltd (Brand)"."""
    both = _NAME_IN_BRACKETS.fullmatch(other)
    return any(_name_keys(name) & _name_keys(each) for each in (other, *(both.groups() if both else ())))


def _name_keys(name: str) -> set[str]:
    sides = TRADING_AS.split(_TRADE_NAME_OF.sub("t/a", name.lower()))
    spelt = [name, *sides, *(_HONORIFICS.sub("", side.strip()) for side in sides)]
    return {key for each in spelt for key in alternative_name_keys(each)}


def _unlabelled(number: str) -> set[str]:
    return {number, _NUMBER_LABEL.sub("", number)}


def _same_number(first: str, second: str) -> bool:
    """A separator between digits may be left out, but not moved: 1/23 is 123, and is not 12/3."""
    if number_key(first) and number_parts_key(first) == number_parts_key(second):
        return True
    fewer, more = sorted((_separators(first), _separators(second)), key=len)
    return fewer <= more and (number_key(first) or first) == (number_key(second) or second)


def _separators(number: str) -> set[int]:
    """For each break in a number's digits, how many digits follow it."""
    return set(accumulate(len(group) for group in _DIGITS.findall(number)[:0:-1]))


def _period_key(period: str) -> str:
    match = _PERIOD.fullmatch(period.casefold().replace("_", " "))
    if match is None:
        return period
    factor, unit = _UNITS.get(match[2], (1, match[2]))
    return f"{(Decimal(match[1]) * factor).normalize():f} {unit}"


def _same_address(first: str, second: str) -> bool:
    """The same numbers, and no words that contradict: one side may leave out the country or the county."""
    fewer, more = sorted((_address_words(first), _address_words(second)), key=len)
    return fewer <= more and len(fewer) * 2 >= len(more) and not any(word.isdigit() for word in more - fewer)


def _address_words(address: str) -> set[str]:
    words = _ADDRESS_WORD.findall(fold_value(address))
    return {_STREET_WORDS.get(word, word).replace("strasse", "str") for word in words}
