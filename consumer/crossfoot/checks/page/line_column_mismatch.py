import re
from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from itertools import permutations

from crossfoot.checks import Finding, Findings, Invoice, Page, Subject, check, flag
from crossfoot.checks.page.line_row_mismatch import place_lines
from crossfoot.messages.invoice import LineItem
from crossfoot.page.table import Number
from crossfoot.page.text import cached_property, overlap

_DECIMALS = re.compile(r"[.,]([0-9]+)$")
_SIGN_BEFORE = re.compile(r"(?:[$€£¥₹@]|\b(?:rs|rm|rp)\.?) ?\Z")
_PER_UNIT = re.compile(r" ?(?:[$€£]|[a-z]{3})? ?/ ?[a-z]")
_UNIT = re.compile(r" (?:kg|l|lt|ltr|lit|lb|m|h|hrs?|pcs?|un|stk)\b(?!\.?/)")
_MOST_NUMBERS = 30
_MOST_ITEMS = 4
_LONGEST_ITEM = 4000


@dataclass
class _Item:
    """A line beside the numbers of its printed item."""

    position: int
    line: LineItem
    row: int
    amount: Number
    others: list[Number]

    def printed(self, value: Decimal | None) -> list[Number]:
        return [number for number in self.others if value is not None and number.value == abs(value)]

    @cached_property
    def orders(self) -> set[bool]:
        """Whether the quantity stands before the price: both answers if either is printed twice."""
        quantities, prices = self.printed(self.line.quantity), self.printed(self.line.unit_price)
        return {
            quantity.start < price.start for quantity in quantities for price in prices if not overlap(quantity, price)
        }


@check()
def line_column_mismatch(subject: Subject[Invoice]) -> Findings:
    """A line's quantity and unit price have changed places, or its quantity is not the one in its row.

    The product is the same either way round, but stock and price records are not. The columns are told by their
    headings, by the order in the other rows, and by which number is written as money. A pack size in the description
    is told from the quantity by the row's own arithmetic.

    Cannot see: a swap of two numbers that are written alike, in a table of one row without headings.
    """
    page = subject.page
    if page is None or not (items := _items(page, subject)):
        return None
    usual = Counter(order for item in items if len(item.orders) == 1 for order in item.orders)
    headed = page.table.quantity_comes_first(min(item.row for item in items))
    findings: dict[int, list[Finding | None]] = {}
    for item in items:
        others = usual - Counter(item.orders)
        order = headed if headed is not None else next(iter(others)) if len(others) == 1 else None
        findings.setdefault(item.position, []).append(_swapped(page, item, order) or _other_quantity(page, item))
    return [first for first, *rest in findings.values() if first and all(rest)]


def _items(page: Page, subject: Subject[Invoice]) -> list[_Item]:
    described = {placed.index: placed.items for placed in subject.once(place_lines)}
    items = []
    for index, line in enumerate(subject.document.line_items):
        if not (line.quantity and line.amount):
            continue
        # A line whose description is not found goes by the first row that has its amount.
        places = described.get(index) or [range(row, row + 1) for row in page.table.rows_with(line.amount)[:1]]
        for rows in places if len(places) <= _MOST_ITEMS else ():
            if page.grid.rows[rows[-1]].end - page.grid.rows[rows.start].start > _LONGEST_ITEM:
                continue
            numbers = page.table.numbers(_with_bare_neighbours(page, rows))
            amounts = [number for number in numbers if number.value == abs(line.amount)]
            if amounts and len(numbers) <= _MOST_NUMBERS:
                others = [number for number in numbers if not overlap(number, amounts[-1])]
                items.append(_Item(index, line, rows.start, amounts[-1], others))
    return items


def _with_bare_neighbours(page: Page, rows: range) -> range:
    """A quantity or a price may have a row of its own, as "2 x 1.50" has."""

    def is_bare(row: int) -> bool:
        return 0 <= row < len(page.grid.rows) and not re.search(r"[^\W\d]{4}", page.table.text(row))

    first, last = rows.start, rows.stop
    while first > rows.start - 3 and is_bare(first - 1):
        first -= 1
    while last < rows.stop + 3 and is_bare(last):
        last += 1
    return range(first, last)


def _swapped(page: Page, item: _Item, quantity_first: bool | None) -> Finding | None:
    quantity, price = item.line.quantity, item.line.unit_price
    if not quantity or not price or abs(quantity) == abs(price):
        return None
    by_order = 0 if quantity_first is None or len(item.orders) != 1 else 1 if quantity_first in item.orders else -1
    by_order += quantity == 1 and price == item.line.amount  # one of a thing is far likelier than things at one each
    if by_order > 0 or by_order + _by_notation(page, item) >= 0:
        return None
    at = next(iter(item.printed(price)), item.amount)
    return _finding(page, item, price, at, "is the unit price on the page", "quantity_and_price_swapped")


def _by_notation(page: Page, item: _Item) -> int:
    """1 if the price is written more like money than the quantity is, -1 if less."""

    def likeness(number: Number) -> int:
        has_sign = bool(_SIGN_BEFORE.search(page.grid.text, max(0, number.start - 4), number.start))
        after = page.grid.after(number.end)[:12]
        is_marked = (has_sign or _PER_UNIT.match(after) is not None) - (_UNIT.match(after) is not None)
        return (_decimals(number) >= min(2, _decimals(item.amount))) + 2 * is_marked

    def written(value: Decimal | None) -> list[int]:
        is_the_amount = value is not None and abs(value) == item.amount.value
        return [likeness(number) for number in item.printed(value) or [item.amount] * is_the_amount]

    quantities, prices = written(item.line.quantity), written(item.line.unit_price)
    # What is not printed was worked out: a price that is, by division, and a quantity of one.
    of_quantity = min(quantities, default=int(abs(item.line.quantity or 1) != 1))
    of_price = max(prices, default=int(abs(item.line.unit_price or 1) != 1))
    return (of_price > of_quantity) - (of_price < of_quantity)


def _decimals(number: Number) -> int:
    return len(match[1]) if (match := _DECIMALS.search(number.text)) else 0


def _other_quantity(page: Page, item: _Item) -> Finding | None:
    """Without a price, no product betrays a wrong quantity; but two other numbers of the row may give its amount."""
    if item.line.unit_price is not None or not item.line.quantity or item.line.quantity == 1:
        return None
    if (item.line.amount or 0) < 0:
        return None  # a rebate's row has the price and the share that it is off
    own_row = page.grid.row_at(item.amount.start)
    in_its_row = [each for each in item.others if own_row.start <= each.start < own_row.end]
    numbers = in_its_row if any(each.value == abs(item.line.quantity) for each in in_its_row) else item.others
    pairs = [
        (one, other)
        for one, other in permutations(numbers, 2)
        if not overlap(one, other)
        and 1 not in (one.value, other.value)
        and abs(one.value * other.value - item.amount.value) < Decimal("0.01")
    ]
    if not pairs or any(one.value == abs(item.line.quantity) for one, _ in pairs):
        return None
    count, price = min(pairs, key=lambda pair: (pair[0].value % 1 != 0, pair[0].start))
    fault = f"is not the one in its row, where {count.text} at {price.text} make {item.amount.text}"
    return _finding(page, item, count.value, count, fault, "quantity_of_another_column")


def _finding(page: Page, item: _Item, better: Decimal, at: Number, fault: str, pattern: str) -> Finding:
    field, found = f"line_items[{item.position}].quantity", f"{item.line.quantity:f}"
    return flag(field, pattern, f"{field} {found} {fault}", expected=f"{better:f}", found=found, span=page.span(at))
