"""Reads a number as an extractor spelt it, exactly.

A plain decimal string always means what it says. Any other spelling is read only if it has one meaning.

>>> [str(read_number(text)) for text in ("1,234.50", "1.234,50 €", "(40.00)", "20%")]
['1234.50', '1234.50', '-40.00', '20']
>>> read_number("１２，０００円", comma_groups=True)
Decimal('12000')
"""

import re
import unicodedata
from decimal import Decimal

from crossfoot.documents.currencies import SHARED_SYMBOLS, read_currency
from crossfoot.documents.limits import MAX_DECIMALS, MAX_WHOLE_DIGITS

_PLAIN = re.compile(rf"-?[0-9]{{1,{MAX_WHOLE_DIGITS}}}(?:\.[0-9]{{1,{MAX_DECIMALS}}})?")
_SCIENTIFIC = re.compile(r"[-+]?[0-9]*\.?[0-9]+(?:[eE][-+]?[0-9]{1,12})?")
_WITH_AFFIXES = re.compile(r"([^0-9]*)([0-9](?:[0-9.,' ]*[0-9])?)([^0-9]*)")
_THOUSANDS_OR_DECIMALS = re.compile(r"[1-9][0-9]{0,2},[0-9]{3}")
_NOTATIONS = [
    # Groups of two are the Indian lakh and crore.
    re.compile(r"(?P<whole>[0-9]+|[1-9][0-9]{0,2}(?P<by>[,' ])(?:[0-9]{2,3}(?P=by))*[0-9]{3})(?:\.(?P<part>[0-9]+))?"),
    re.compile(r"(?P<whole>[0-9]+|[1-9][0-9]{0,2}(?P<by>[.' ])(?:[0-9]{3}(?P=by))*[0-9]{3})(?:,(?P<part>[0-9]+))?"),
]
_TYPOGRAPHY = str.maketrans("−–’", "--'")
_LONGEST_SPELLING = 100
_TOO_MANY_DIGITS = f"has more than {MAX_WHOLE_DIGITS} whole digits or {MAX_DECIMALS} decimals"


class AmbiguousComma(ValueError):
    def __init__(self) -> None:
        super().__init__("is ambiguous: the comma may group thousands or start the decimals")


def read_number(value: object, *, comma_groups: bool | None = None) -> Decimal:
    """`comma_groups` settles "1,234", the one spelling with two meanings."""
    if isinstance(value, str):
        if _PLAIN.fullmatch(value):
            return Decimal(value)
        return _within_limits(_read_spelling(value, comma_groups))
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


def _read_spelling(spelling: str, comma_groups: bool | None) -> Decimal:
    if len(spelling) > _LONGEST_SPELLING:
        raise ValueError("is too long to be a number")
    text = unicodedata.normalize("NFKC", spelling).translate(_TYPOGRAPHY).strip()
    if _SCIENTIFIC.fullmatch(text):
        return Decimal(text)
    parts = _WITH_AFFIXES.fullmatch(text)
    if parts is None:
        raise ValueError("is not a number")
    before, digits, after = parts.groups()
    number = _read_digits(digits, comma_groups)
    return number.copy_negate() if _is_negative(before, after.removeprefix(",-").removeprefix(".-")) else number


def _read_digits(digits: str, comma_groups: bool | None) -> Decimal:
    if _THOUSANDS_OR_DECIMALS.fullmatch(digits):
        if comma_groups is None:
            raise AmbiguousComma
        return Decimal(digits.replace(",", "" if comma_groups else "."))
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
