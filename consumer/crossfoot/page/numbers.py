"""What a run of digits and separators can mean.

Pages mix their notations, even within one receipt, so every meaning is kept and the caller says which it needs.

>>> [str(value) for value in meanings("1.234,50")], [str(value) for value in meanings("16,363")]
(['1234.50'], ['16363', '16.363'])
"""

import re
from decimal import Decimal
from functools import lru_cache

from crossfoot.text.limits import MAX_DECIMALS, MAX_WHOLE_DIGITS

NUMBER = re.compile(
    r"""[0-9.] (?:
        (?<=[0-9]) (?: [0-9]{0,2} (?:\ [0-9]{3}){1,5} (?![0-9]) | [0-9]* ) (?:[.,'][0-9]+)*
      | (?<![\w.]\.) [0-9]{2} (?![0-9.,])   # .50
    )""",
    re.VERBOSE,
)
PER_CENT = re.compile(r" ?%")
_LONGEST_NUMBER = 2 * MAX_WHOLE_DIGITS + MAX_DECIMALS
# Groups of two are the Indian lakh and crore. OCR drops a space now and then, so the first group may be long.
_GROUPED = re.compile(r"[1-9][0-9]{0,2}(?:(?:,[0-9]{2})+,[0-9]{3}|(?:[.,' ][0-9]{3})+)|[0-9]+")
_DECIMAL = re.compile(r"(.*)[.,]([0-9]+)")
_SEPARATORS = str.maketrans("", "", ".,' ")


def meanings(number: str) -> tuple[Decimal, ...]:
    """The values of the number as a whole. Where there are two, the one without decimals is first."""
    return _meanings(number) if len(number) <= _LONGEST_NUMBER else ()


@lru_cache(maxsize=16384)
def _meanings(number: str) -> tuple[Decimal, ...]:
    values = []
    if _GROUPED.fullmatch(number) and not ("." in number and "," in number):
        values.append(Decimal(number.translate(_SEPARATORS)))
    if parts := _DECIMAL.fullmatch(number):
        whole, fraction = parts.groups()
        mark_also_groups = number[len(whole)] in whole and len(fraction) == 3
        if not mark_also_groups and _GROUPED.fullmatch(whole or "0"):
            values.append(Decimal(f"{whole.translate(_SEPARATORS) or 0}.{fraction}"))
    return tuple(values)


def meanings_of_parts(number: str) -> list[Decimal]:
    """The values that a number holds if some of its spaces part columns and not thousands.

    >>> [str(value) for value in meanings_of_parts("2 150.00")]
    ['2', '150.00']
    """
    groups = number.split(" ")
    runs = [groups[first:last] for first in range(len(groups)) for last in range(first + 1, len(groups) + 1)]
    return [value for run in runs if run != groups for value in meanings(" ".join(run))]
