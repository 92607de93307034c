"""The row of the page on which a line is printed."""

from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from crossfoot.page import Page
from crossfoot.page.numbers import NUMBER, meanings, meanings_of_parts
from crossfoot.page.sheet import Place

# OCR may give each cell of a row a line of its own.
_REACHES_IN_LINES = (0, 1, 6)
_FOOT = frozenset({"total", "grand_total", "amount_due", "subtotal"})


class Number(NamedTuple):
    value: Decimal
    start: int
    end: int
    is_percentage: bool


def rows_of(page: Page, amount: Decimal, beside: Decimal) -> Iterator[list[Number]]:
    """The numbers of each row that holds an amount and another value. A row takes in a note on the line below it."""
    figures = page.amounts.find(amount)
    figures = [each for each in figures if not (each.label and each.label.exact and each.role in _FOOT)]
    for reach in _REACHES_IN_LINES:
        places = {_around(page, figure.start, reach, reach): figure for figure in figures}
        found = [figure for place, figure in places.items() if holds(_numbers_in(page, place), beside)]
        for figure in found:
            yield _numbers_in(page, _around(page, figure.start, reach, reach))
            yield _numbers_in(page, _around(page, figure.start, reach, reach + 1))
        if found:
            return


def holds(row: list[Number], value: Decimal) -> bool:
    return any(number.value == abs(value) and not number.is_percentage for number in row)


def others(row: list[Number], *values: Decimal | None) -> list[Number]:
    """The row without one printing of each of these values."""
    left = Counter(abs(value) for value in values if value is not None)
    rest = []
    for number in row:
        if left[number.value] and not number.is_percentage:
            left[number.value] -= 1
        else:
            rest.append(number)
    return rest


def _around(page: Page, position: int, above: int, below: int) -> Place:
    sheet = page.sheet
    start, end = sheet.line_start(position), sheet.line_end(position)
    for _ in range(above):
        start = sheet.line_start(max(start - 1, 0))
    for _ in range(below):
        end = sheet.line_end(min(end + 1, len(sheet.text)))
    return Place(start, end)


def _numbers_in(page: Page, place: Place) -> list[Number]:
    text = page.sheet.text
    return [
        Number(value, match.start(), match.end(), text[match.end() : match.end() + 2].lstrip(" ").startswith("%"))
        for match in NUMBER.finditer(text, place.start, place.end)
        for value in (*meanings(match[0]), *(meanings_of_parts(match[0]) if " " in match[0] else ()))
    ]
