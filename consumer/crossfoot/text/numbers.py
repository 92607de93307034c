"""Finds and reads numbers, exactly. One grammar of digits and separators serves pages, extractions and answers.

Running text mixes notations, even within one receipt, so `meanings` keeps every value that a number can have.
An extracted value is read only if it has one meaning, and a plain decimal string always means what it says.

>>> [str(value) for value in meanings("1.234,50")], [str(value) for value in meanings("16,363")]
(['1234.50'], ['16363', '16.363'])
>>> [str(read_number(text)) for text in ("1,234.50", "1.234,50 €", "(40.00)", "20%")]
['1234.50', '1234.50', '-40.00', '20']
>>> read_number("１２，０００円", grouping_marks=",")
Decimal('12000')
"""

import re
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache

from crossfoot.errors import Ambiguous
from crossfoot.text.currencies import currency_readings
from crossfoot.text.folding import fold_value
from crossfoot.text.limits import MAX_DECIMALS, MAX_WHOLE_DIGITS

NUMBER_AFTER_ITS_FIRST = r"""
    (?<=[0-9]) (?: [0-9]{0,2} (?:\ [0-9]{3}){1,5} (?![0-9]) | [0-9]* ) (?:[.,'][0-9]+)*
  | (?<![\w.]\.) (?<=\.) [0-9]{2} (?![0-9.,])   # .50
"""
"""What follows the first character of a number, as part of a verbose pattern."""
NUMBER = re.compile(rf"[0-9.] (?:{NUMBER_AFTER_ITS_FIRST})", re.VERBOSE)
"""A number in folded text, without its sign."""
MONEY = re.compile(r"[0-9](?<![0-9]\.[0-9][0-9])[.,][0-9]{2}(?![0-9]|[./][0-9])")
"""The end of a number that is written like money: with two decimals, and not a part of a date."""
MONEY_OR_THOUSANDS = re.compile(MONEY.pattern.replace("{2}", "{2,3}"))
"""Also with three digits after the mark, as dinars and rupiah are written."""
PER_CENT = re.compile(r" ?%")
PLAIN_NUMBER = re.compile(rf"-?[0-9]{{1,{MAX_WHOLE_DIGITS}}}(?:\.[0-9]{{1,{MAX_DECIMALS}}})?")
"""A number as `show_number` writes it."""

# Groups of two are the Indian lakh and crore.
_WHOLE = re.compile(r"[1-9][0-9]{0,2}(?:(?:[.,' ][0-9]{3})+|([,' ])(?:[0-9]{2,3}\1)+[0-9]{3})|[0-9]+")
_UNGROUPED = re.compile(r"[0-9]++(?:[.,][0-9]{2})?")
_WITH_DECIMALS = re.compile(r"(.*)([.,])([0-9]+)")
_SEPARATORS = frozenset(".,' ")
_NO_SEPARATORS = dict.fromkeys(map(ord, _SEPARATORS))
_SCIENTIFIC = re.compile(r"[-+]?[0-9]*\.?[0-9]+(?:e[-+]?[0-9]{1,12})?")
_WITH_AFFIXES = re.compile(r"([^0-9]*)([0-9](?:[0-9.,' ]*[0-9])?)([^0-9]*)")
_SIGNED_NUMBER = re.compile(rf"[-(]? {NUMBER.pattern} [-)]?", re.VERBOSE)
_LONGEST_NUMBER = 2 * MAX_WHOLE_DIGITS + MAX_DECIMALS
_LONGEST_SPELLING = 100


class AmbiguousMark(Ambiguous):
    def __init__(self, mark: str) -> None:
        name = "comma" if mark == "," else "point"
        super().__init__(f"is ambiguous: the {name} may group thousands or start the decimals")


@lru_cache(maxsize=4096)
def meanings(number: str) -> tuple[Decimal, ...]:
    """The values of a match of `NUMBER`. Where there are two, the one without decimals is first."""
    if len(number) > _LONGEST_NUMBER:
        return ()
    return (Decimal(number.replace(",", ".")),) if _UNGROUPED.fullmatch(number) else _values(number, False)


def meanings_of_parts(number: str) -> list[Decimal]:
    """The values that a number holds if some of its spaces part columns and not thousands.

    >>> [str(value) for value in meanings_of_parts("2 150.00")]
    ['2', '150.00']
    """
    groups = number.split(" ")
    runs = [groups[first:last] for first in range(len(groups)) for last in range(first + 1, len(groups) + 1)]
    return [value for run in runs if run != groups for value in meanings(" ".join(run))]


def read_number(value: object, *, grouping_marks: str | None = None) -> Decimal:
    """`grouping_marks` are those that group thousands. They settle "1,234" and "1.234 €", which mean two things."""
    if isinstance(value, str):
        if PLAIN_NUMBER.fullmatch(value):
            return Decimal(value)
        return _within_limits(_read_spelling(value, grouping_marks))
    if isinstance(value, float):  # only from a Python caller, who means the digits that it prints as
        return _within_limits(Decimal(str(value)))
    if isinstance(value, bool) or not isinstance(value, int | Decimal):
        raise ValueError("is not a number")
    return _within_limits(Decimal(value))


def number_readings(text: str) -> list[Decimal]:
    """Every value that a transcribed amount can have, whatever words surround it. Empty if it is not one number.

    >>> [str(value) for value in number_readings("-1.250 TTC")]
    ['-1250', '-1.250']
    """
    folded = fold_value(text).strip()
    numbers = _SIGNED_NUMBER.findall(folded)
    for spelling in (folded, *(numbers if len(numbers) == 1 else ())):
        with suppress(ValueError):
            return [_within_limits(value) for value in _signed_values(spelling)[0]]
    return []


def bare_readings(text: str) -> list[Decimal]:
    """As `number_readings`, if no words surround the amount. Where there are two, the one without decimals is first."""
    try:
        read_number(text, grouping_marks="")
    except ValueError:
        return []
    return number_readings(text)


def show_number(number: Decimal) -> str:
    """Plain digits, never an exponent or a minus zero."""
    return format(number if number else number.copy_abs(), "f")


@lru_cache(maxsize=16384)
def _values(digits: str, strict: bool) -> tuple[Decimal, ...]:
    """OCR confuses separators, as in "1.234.50". `strict` allows one kind for groups and another for decimals."""
    values = []
    groups = _SEPARATORS.intersection(digits)
    if _WHOLE.fullmatch(digits) and not (len(groups) > 1 if strict else groups >= {".", ","}):
        values.append(Decimal(digits.translate(_NO_SEPARATORS)))
    if parts := _WITH_DECIMALS.fullmatch(digits):
        whole, mark, fraction = parts.groups()
        is_irregular = mark in whole or len(groups) > 2
        if _WHOLE.fullmatch(whole or "0") and not (is_irregular if strict else mark in whole and len(fraction) == 3):
            values.append(Decimal(f"{whole.translate(_NO_SEPARATORS) or 0}.{fraction}"))
    return tuple(values)


def _within_limits(number: Decimal) -> Decimal:
    if not number.is_finite():
        raise ValueError("is not a number")
    exponent = int(number.as_tuple().exponent)
    if number.adjusted() >= MAX_WHOLE_DIGITS or exponent < -MAX_DECIMALS:
        raise ValueError(f"has more than {MAX_WHOLE_DIGITS} whole digits or {MAX_DECIMALS} decimals")
    return Decimal(format(number, "f")) if exponent > 0 else number


def _read_spelling(spelling: str, grouping_marks: str | None) -> Decimal:
    _refuse_long(spelling)
    if any(character.isdigit() and not character.isdecimal() for character in spelling):
        raise ValueError("is not a number")  # a footnote's raised digit would become one of the number's own
    text = fold_value(spelling).strip()
    values, mark = _signed_values(text)
    if len(values) == 1 or "%" in text or _SCIENTIFIC.fullmatch(text):  # no rate runs into the thousands
        return values[-1]
    if grouping_marks is None:
        raise AmbiguousMark(mark)
    return values[0 if mark in grouping_marks else 1]


def _signed_values(text: str) -> tuple[list[Decimal], str]:
    """The values of a folded spelling with its sign and unit, and the mark to blame if there are two."""
    _refuse_long(text)
    parts = _WITH_AFFIXES.fullmatch(text)
    if _SCIENTIFIC.fullmatch(text) and (parts is None or "." in parts[1]):
        return [Decimal(text)], ""
    if parts is None:
        raise ValueError("is not a number")
    before, digits, after = parts.groups()
    is_negative = _is_negative(before, after.removeprefix(",-").removeprefix(".-"))
    values = _values(digits, True)
    if not values:
        raise ValueError("is not a number: its separators fit no notation")
    return [value.copy_negate() if is_negative else value for value in values], digits[-4:-3]


def _refuse_long(spelling: str) -> None:
    if len(spelling) > _LONGEST_SPELLING:
        raise ValueError("is too long to be a number")


def _is_negative(before: str, after: str) -> bool:
    """Reads the sign from what surrounds the digits, which may otherwise hold only a currency or a per cent sign."""
    signs = "".join(character for character in before + after if character in "+-()")
    units = {affix.strip("+-() ") for affix in (before, after)} - {"", "%"}
    if signs not in ("", "+", "-", "()") or not all(map(currency_readings, units)):
        raise ValueError("is not a number")
    return signs in ("-", "()")
