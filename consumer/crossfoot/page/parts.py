"""Tells by arithmetic alone that a figure is a part of a larger one, for pages whose labels cannot be read."""

from decimal import Decimal

from crossfoot.page.amounts import Amounts, Figure
from crossfoot.page.sheet import Sheet

_TAX_RATES = (5, 27)
_LARGEST_SHARE = Decimal("0.9")
_MOST_FIGURES = 200
_MOST_ADDENDS = 30


def whole_of(value: Decimal, amounts: Amounts, sheet: Sheet) -> Figure | None:
    """The figure of which this is the net, the tax or a line."""
    figures = amounts.figures[-_MOST_FIGURES:]
    return _with_its_tax(value, figures, amounts) or _sum_of_its_column(value, figures, sheet)


def is_in_its_row(value: Decimal, total: Figure, amounts: Amounts, sheet: Sheet) -> bool:
    """The last row of a tax summary has the net and the tax under "Total", with or without their sum."""
    end = sheet.line_end(total.start)
    row = [figure.value for figure in amounts.figures if total.start <= figure.start < end]
    return len(row) > 1 and value in (row[-1], sum(row)) and 2 * value > row[0]


def _with_its_tax(value: Decimal, figures: list[Figure], amounts: Amounts) -> Figure | None:
    rates = [rate for rate in amounts.percentages if _TAX_RATES[0] <= rate <= _TAX_RATES[1]][:_MOST_ADDENDS]
    unit = Decimal(1).scaleb(-amounts.decimals)
    for gross in (figure for figure in figures if figure.value > value > 10 * unit):
        for tax in (gross.value * rate / (100 + rate) for rate in rates):
            if abs(tax - value) < unit or (abs(gross.value - value - tax) < unit and amounts.find(gross.value - value)):
                return gross
    return None


def _sum_of_its_column(value: Decimal, figures: list[Figure], sheet: Sheet) -> Figure | None:
    """Among the figures that end their lines, one that adds up those right above it."""
    column = list({sheet.line_start(figure.start): figure for figure in figures if figure.value}.values())
    sums: dict[int, Figure] = {}
    for index, whole in enumerate(column):
        left = whole.value
        for first in range(index - 1, max(-1, index - _MOST_ADDENDS), -1):
            left -= column[first].value
            if left == 0 and first < index - 1:
                sums |= dict.fromkeys(range(first, index), whole)
    wholes = [sums.get(index) for index, figure in enumerate(column) if figure.value == value]
    # A total and its rounding, or its small change, also add up.
    return wholes[-1] if wholes and wholes[-1] and value < wholes[-1].value * _LARGEST_SHARE else None
