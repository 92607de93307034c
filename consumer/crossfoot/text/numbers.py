"""Reads a number as an extractor spelt it, exactly.

A plain decimal string always means what it says. Any other spelling is read only if it has one meaning.

>>> [str(read_number(text)) for text in ("1,234.50", "1.234,50 €", "(40.00)", "20%")]
['1234.50', '1234.50', '-40.00', '20']
>>> read_number("１２，０００円", grouping_marks=",")
Decimal('12000')
"""

import re
import unicodedata
from decimal import Decimal

from crossfoot.text.currencies import SHARED_SYMBOLS, read_currency
from crossfoot.text.limits import MAX_DECIMALS, MAX_WHOLE_DIGITS

_PLAIN = re.compile(rf"-?[0-9]{{1,{MAX_WHOLE_DIGITS}}}(?:\.[0-9]{{1,{MAX_DECIMALS}}})?")
_SCIENTIFIC = re.compile(r"[-+]?[0-9]*\.?[0-9]+(?:[eE][-+]?[0-9]{1,12})?")
_WITH_AFFIXES = re.compile(r"([^0-9]*)([0-9](?:[0-9.,' ]*[0-9])?)([^0-9]*)")
_THOUSANDS_OR_DECIMALS = re.compile(r"[1-9][0-9]{0,2}[,.][0-9]{3}")
_NOTATIONS = [
    # Groups of two are the Indian lakh and crore.
    re.compile(r"(?P<whole>[0-9]+|[1-9][0-9]{0,2}(?P<by>[,' ])(?:[0-9]{2,3}(?P=by))*[0-9]{3})(?:\.(?P<part>[0-9]+))?"),
    re.compile(r"(?P<whole>[0-9]+|[1-9][0-9]{0,2}(?P<by>[.' ])(?:[0-9]{3}(?P=by))*[0-9]{3})(?:,(?P<part>[0-9]+))?"),
]
_TYPOGRAPHY = str.maketrans("−–’", "--'")
_LONGEST_SPELLING = 100
_TOO_MANY_DIGITS = f"has more than {MAX_WHOLE_DIGITS} whole digits or {MAX_DECIMALS} decimals"


class AmbiguousMark(ValueError):
    def __init__(self, mark: str) -> None:
        name = "comma" if mark == "," else "point"
        super().__init__(f"is ambiguous: the {name} may group thousands or start the decimals")


def read_number(value: object, *, grouping_marks: str | None = None) -> Decimal:
    """`grouping_marks` are those that group thousands. They settle "1,234" and "1.234 €", which mean two things."""
    if isinstance(value, str):
        if _PLAIN.fullmatch(value):
            return Decimal(value)
        return _within_limits(_read_spelling(value, grouping_marks))
    if isinstance(value, float):  # only from a Python caller, who means the digits that it prints as
        return _within_limits(Decimal(str(value)))
    if isinstance(value, bool) or not isinstance(value, int | Decimal):
        raise ValueError("is not a number")
    return _within_limits(Decimal(value))


def show_number(number: Decimal) -> str:
    """Plain digits, never an exponent or a minus zero."""
    return format(number if number else number.copy_abs(), "f")


def _within_limits(number: Decimal) -> Decimal:
    if not number.is_finite():
        raise ValueError("is not a number")
    if number.adjusted() >= MAX_WHOLE_DIGITS or int(number.as_tuple().exponent) < -MAX_DECIMALS:
        raise ValueError(_TOO_MANY_DIGITS)
    return Decimal(format(number, "f"))


def _read_spelling(spelling: str, grouping_marks: str | None) -> Decimal:
    if len(spelling) > _LONGEST_SPELLING:
        raise ValueError("is too long to be a number")
    if any(character.isdigit() and not character.isdecimal() for character in spelling):
        raise ValueError("is not a number")  # a footnote's raised digit would become one of the number's own
    text = unicodedata.normalize("NFKC", spelling).translate(_TYPOGRAPHY).strip()
    if _SCIENTIFIC.fullmatch(text):
        return Decimal(text)
    parts = _WITH_AFFIXES.fullmatch(text)
    if parts is None:
        raise ValueError("is not a number")
    before, digits, after = parts.groups()
    negative = _is_negative(before, after.removeprefix(",-").removeprefix(".-"))
    number = _read_digits(digits, "" if "%" in text else grouping_marks)  # no rate runs into the thousands
    return number.copy_negate() if negative else number


def _read_digits(digits: str, grouping_marks: str | None) -> Decimal:
    if _THOUSANDS_OR_DECIMALS.fullmatch(digits):
        mark = digits[-4]
        if grouping_marks is None:
            raise AmbiguousMark(mark)
        return Decimal(digits.replace(mark, "" if mark in grouping_marks else "."))
    for notation in _NOTATIONS:
        if match := notation.fullmatch(digits):
            whole = match["whole"].replace(match["by"] or " ", "")
            return Decimal(f"{whole}.{match['part']}" if match["part"] else whole)
    raise ValueError("is not a number: its separators fit no notation")


def _is_negative(before: str, after: str) -> bool:
    """Read the sign from what surrounds the digits, which may otherwise hold only a currency or a per cent sign."""
    signs = "".join(character for character in before + after if character in "+-()")
    if signs not in ("", "+", "-", "()"):
        raise ValueError("is not a number")
    for affix in (before, after):
        unit = affix.strip("+-() ")
        if unit and unit != "%" and unit.casefold() not in SHARED_SYMBOLS:
            try:
                read_currency(unit)
            except ValueError:
                raise ValueError("is not a number") from None
    return signs in ("-", "()")
