"""Infers the decimal mark of a page, an extraction or a column of a spreadsheet from its numbers."""

import re
from collections import Counter
from collections.abc import Iterable
from decimal import Decimal
from functools import cached_property

from crossfoot.text.currencies import currency_words, decimals_of
from crossfoot.text.folding import fold_value
from crossfoot.text.numbers import NUMBER, meanings

# Such as 0.000 or 1995.798. Money seldom has three decimals, so one of these must not make a fraction of 12.345.
_THREE_DECIMALS = re.compile("[0-9]+[.,][0-9]{3,}")


class Notation:
    """Tells whether 1.250 is 1250 or one and a quarter, going by the other numbers and the currency.

    >>> def read(number, others, currency):
    ...     return [str(value) for value in Notation([number, *others], currency).as_money(number)]
    >>> read("1.250", ["9,50"], "EUR"), read("1.250", [], "IDR"), read("1.250", [], "AED"), read("1,250", [], "TND")
    (['1250'], ['1250'], ['1.250'], ['1.250'])
    """

    def __init__(self, numbers: list[str], currency: str | None) -> None:
        self._numbers, self._currency = numbers, currency

    def as_money(self, number: str) -> tuple[Decimal, ...]:
        """The values that a number can have as an amount, the likeliest first."""
        values = meanings(number)
        if len(values) < 2:
            return values
        (whole, fraction), mark, (decimal, grouping, open_) = values, number[-4], self._marks
        other = "," if mark == "." else "."
        if grouping[mark] or decimal[other] > decimal[mark]:
            return (whole, fraction) if decimal[mark] > grouping[mark] + decimal[other] else (whole,)
        custom = currency_words().get(self._currency or "", {}).get("decimal_mark")
        if decimals_of(self._currency) == 3:
            return (whole,) if open_[other] > open_[mark] else (fraction,)
        if custom == ["point"] and mark == ".":
            return (fraction,)
        is_likely = decimal[mark] > open_[mark] or (decimal[mark] and not number.endswith("0"))
        return (fraction, whole) if is_likely else (whole,)

    @property
    def decimal_marks(self) -> set[str]:
        """What the numbers that have one meaning show. There are two if they disagree."""
        decimal, grouping, _ = self._marks
        return {*+decimal, *("," if mark == "." else "." for mark in +grouping)}

    @cached_property
    def _marks(self) -> tuple[Counter[str], Counter[str], Counter[str]]:
        """How often each mark is surely decimal, surely groups thousands, and may do either."""
        decimal, grouping, open_ = Counter[str](), Counter[str](), Counter[str]()
        for number in self._numbers:
            marks = [character for character in number if character in ".,"]
            if marks and (values := meanings(number)):
                last = open_ if len(values) == 2 else decimal if "." in str(values[0]) else grouping
                last[marks[-1]] += 1
                grouping.update(marks[:-1][:1] if len(set(marks)) == 2 else ())
        return decimal, grouping, open_


def grouping_marks_in(amounts: Iterable[str], currency: str | None = None) -> str | None:
    """The marks that group thousands, going by some written amounts or else by their currency. None if neither tells.

    >>> grouping_marks_in(["1.250", "€ 9,50"]), grouping_marks_in(["1.250"], "EUR"), grouping_marks_in(["1.250"], "TND")
    ('.', ',.', None)
    """
    numbers = [each for each in NUMBER.findall(fold_value(";".join(amounts))) if not _THREE_DECIMALS.fullmatch(each)]
    shown = Notation(numbers, currency).decimal_marks
    if len(shown) == 1:
        return "," if "." in shown else "."
    return ",." if currency and decimals_of(currency) < 3 and not shown else None
