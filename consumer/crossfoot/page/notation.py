"""Whether 1.250 is a thousand and a quarter or one and a quarter, going by the page's other numbers and its currency.

>>> def read(number, others, currency):
...     return [str(value) for value in Notation([number, *others], currency).as_money(number)]
>>> read("1.250", ["9,50"], "EUR"), read("1.250", [], "IDR"), read("1.250", [], "AED"), read("1,250", [], "TND")
(['1250'], ['1250'], ['1.250'], ['1.250'])
"""

from collections import Counter
from decimal import Decimal
from functools import cached_property

from crossfoot.text.currencies import currency_words, decimals_of
from crossfoot.text.numbers import meanings


class Notation:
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
    def decimal_mark(self) -> str | None:
        """None unless the numbers that have one meaning all agree on it."""
        decimal, grouping, _ = self._marks
        shown = {*+decimal, *("," if mark == "." else "." for mark in +grouping)}
        return shown.pop() if len(shown) == 1 else None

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
