"""line amount = quantity x unit price / base quantity - discount + charges"""

from collections.abc import Callable
from decimal import Decimal
from functools import wraps

from crossfoot.checks import MAX_FINDINGS_PER_CHECK
from crossfoot.checks.arithmetic import HUNDRED, ONE, ZERO, Operand, Route, explore, first_tie, terms_of
from crossfoot.checks.arithmetic.branches import (
    coarse_rounding,
    deduction_by_size,
    has_low_value_unit,
    sign_on_result_only,
)
from crossfoot.checks.arithmetic.figures import Branch, Figures, product_of
from crossfoot.checks.arithmetic.included_tax import HIGHEST_RATE
from crossfoot.checks.arithmetic.rows import Row, RowNumber, holds, without
from crossfoot.page.text import cached_property

_PRICE_BASES = frozenset(map(Decimal, (10, 12, 100, 1000)))
_LEAST_QUANTITY_DECIMALS = Decimal("0.01")
_LONGEST_PERIOD = 366
_MOST_RATES = 12
_USUAL_RATES = range(5, 28)
_MOST_PERCENTAGES = 4
_TARIFF_DIGIT = Decimal("0.00001")
_MOST_TARIFF_PARTS = 4


class UntiedLine:
    """A line that has a quantity, a price and an amount, and does not plainly tie."""

    def __init__(self, figures: Figures, index: int) -> None:
        self.figures, self.path = figures, f"line_items[{index}]"
        self.item = item = figures.invoice.line_items[index]
        self.quantity, self.price, self.amount = item.quantity or ZERO, item.unit_price or ZERO, item.amount or ZERO

    def plain_route(self) -> Route:
        item, path, base = self.item, self.path, self.item.price_base_quantity or ONE
        terms = (
            Operand(f"{path}.quantity", self.quantity, self.price / base),
            Operand(f"{path}.unit_price", self.price, self.quantity / base),
            *terms_of((f"{path}.discount", item.discount, -ONE), (f"{path}.charges", item.charges, ONE)),
        )
        value = product_of(item) or ZERO
        return Route(f"{path}.amount", self.amount, value, terms, self.figures.product_slack, "quantity and price give")

    @cached_property
    def rows(self) -> list[Row]:
        """The rows that print the quantity, price and amount as extracted, each without those three."""
        around = self.figures.rows(self.amount)
        if abs(self.quantity) != 1 and around.reach_of(self.quantity) > around.reach_of(self.price):
            return []
        rows = [without(row, self.price) for row in around.holding(self.price)]
        return [without(row, self.quantity) for row in rows if abs(self.quantity) == 1 or holds(row, self.quantity)]

    @cached_property
    def beside(self) -> set[Decimal]:
        """The other values in those rows."""
        return {number.value for row in self.rows for number in row}


def line_product_mismatch(figures: Figures) -> list[Route] | None:
    """A line's amount is not its quantity times its unit price, less its discount, plus its charges.

    It is the only second route to a quantity or a price. A discount printed only as a percentage, a price per 100,
    a rounded price and an amount with tax are allowed for where the line's own row shows them.

    Cannot see: a quantity and a price that changed places, or a line that lacks one of the three figures.
    """
    routes, tested, slack = [], False, figures.product_slack
    known: dict[tuple[Decimal | None, ...], Route] = {}
    for index, item in enumerate(figures.invoice.line_items):
        if item.amount is None or (product := product_of(item)) is None:
            continue
        tested = True
        if abs(product - item.amount) <= slack:
            continue
        key = (product, item.quantity, item.unit_price, item.discount, item.charges, item.amount, item.tax_rate)
        if key in known:
            continue
        line = UntiedLine(figures, index)
        tried = explore(line, line.plain_route(), BRANCHES)
        if tried[-1].ties:
            known[key] = tried[-1]
            continue
        routes.append(tried[0])
        if len(routes) == MAX_FINDINGS_PER_CHECK:
            break
    return [*routes, *known.values()] if tested else None


def discount_taken_later(line: UntiedLine, route: Route) -> Route | None:
    """The line is shown before its discount, which the subtotal or the document's discount takes off."""
    figures = line.figures
    summed = abs(abs(figures.invoice.discount or ZERO) - abs(figures.line_discounts)) <= figures.tolerance
    deducted = summed and "discount_repeats_lines" not in figures.taken
    return route.without("discount") if deducted or "lines_before_discount" in figures.taken else None


def discount_per_unit(line: UntiedLine, route: Route) -> Route | None:
    """The discount is off the price of each unit, and the row prints it so."""
    discount = route.term("discount")
    if discount is None or abs(discount.value) not in line.beside:
        return None
    return route.with_weight(discount, -route.terms[1].weight * ONE.copy_sign(discount.value))


def price_base_in_row(line: UntiedLine, route: Route) -> Route | None:
    """The row prints the price as per 10, 12, 100 or 1,000, and the base quantity was not extracted."""
    if line.item.price_base_quantity not in (None, ONE) or not route.stated:
        return None
    product = line.quantity * line.price
    routes = (route.shifted(product / base - product) for base in sorted(_PRICE_BASES & line.beside))
    return first_tie(routes)


def period_in_row(line: UntiedLine, route: Route) -> Route | None:
    """The row prints a third factor, such as months or nights. Beside a quantity of one, that is the quantity."""
    periods = {number.value for row in line.rows for number in row if number.on_own_line and not number.is_percentage}
    whole = (period for period in sorted(periods) if 1 < period <= _LONGEST_PERIOD and not period % 1)
    return first_tie(route.scaled(period) for period in whole) if abs(line.quantity) != 1 else None


def percentage_in_row(line: UntiedLine, route: Route) -> Route | None:
    """The row prints a discount only as a percentage, or as two in succession, or a surcharge so."""
    discount = route.term("discount")
    before = route.without("discount") or route
    for row in line.rows:
        marked = [number.value for number in row if number.is_percentage][:_MOST_PERCENTAGES]
        factors = [1 - number.value / HUNDRED for number in row if _may_be_percentage(number)]
        if discount is not None:
            # An extractor may put the percentage itself in `discount`.
            factors = [1 - abs(discount.value) / HUNDRED] if abs(discount.value) in line.beside else []
        else:
            factors += [(1 - a / HUNDRED) * (1 - b / HUNDRED) for at, a in enumerate(marked) for b in marked[:at]]
            factors += [1 + value / HUNDRED for value in marked if value not in line.figures.rates]
        if tied := _tie_with_a_factor(line, before, factors):
            return tied
    return None


def adjustment_in_row(line: UntiedLine, route: Route) -> Route | None:
    """The row prints a discount or charge in money, and it was not extracted."""
    if line.item.discount or line.item.charges:
        return None
    gap = abs(route.gap)
    numbers = (number for row in line.rows for number in row if abs(number.value - gap) < line.figures.unit)
    for number in numbers:
        if not number.is_percentage and (number.on_own_line or line.figures.labels(number.value, "discount", "charge")):
            return route.shifted(route.gap)
    return None


def amount_includes_tax(line: UntiedLine, route: Route) -> Route | None:
    """The price is without tax and the amount with it: the row shows it, or the lines add up with tax."""
    figures = line.figures
    adds_up_with_tax = not figures.taken.isdisjoint({"lines_include_tax", "tax_included"})
    if not (line.rows if figures.page else adds_up_with_tax):
        return None
    rates = _rates(line)
    if adds_up_with_tax and line.item.tax_rate is None:
        rates += sorted(value for value in line.beside if value <= HIGHEST_RATE)[:_MOST_RATES]
    if not rates and figures.mentions("tax_included"):
        rates = list(map(Decimal, _USUAL_RATES))
    factors = [1 + rate / HUNDRED for rate in rates]
    discounts = sorted({number.value for row in line.rows for number in row if number.is_percentage})[:_MOST_RATES]
    return _tie_with_a_factor(
        line, route, factors + [each * (1 - off / HUNDRED) for each in factors for off in discounts]
    )


def price_includes_tax(line: UntiedLine, route: Route) -> Route | None:
    """The row prints the price with tax and the amount without."""
    factors = [HUNDRED / (HUNDRED + rate) for rate in _rates(line)] if line.rows else []
    return _tie_with_a_factor(line, route, factors)


def rounded_factors(line: UntiedLine, route: Route) -> Route | None:
    """The issuer multiplied by a price or a fractional quantity that has more decimals than are printed.

    The gap must be within half of the last printed digit. A page must print both factors. Without a page, a gap
    that a different whole quantity would close is taken for a misread quantity.
    """
    figures = line.figures
    if figures.page is not None:
        in_minor_units = line.price % figures.unit and figures.prints(line.price / figures.unit)  # as in 10.487c
        if not (figures.prints(line.price) or in_minor_units):
            return None
        if abs(line.quantity) != ONE and figures.omits(line.quantity):
            return None
    elif not route.terms[0].weight or not (route.gap / route.terms[0].weight) % 1:
        return None
    return route.within(route.slack + _hidden_by_rounding(line, route))


def tariff_in_parts(line: UntiedLine, route: Route) -> Route | None:
    """A price of five or more decimals is the sum of a tariff's parts, each of which is multiplied out and rounded.

    The row must print the quantity, the price and the amount, so that none of them is misread.
    """
    figures = line.figures
    if _last_digit(line.price) > _TARIFF_DIGIT or abs(route.gap) > figures.unit * _MOST_TARIFF_PARTS / 2:
        return None
    rows = (
        row for price in (line.price, line.price / figures.unit) for row in figures.rows(line.amount).holding(price)
    )
    return route.within(abs(route.gap)) if any(holds(row, line.quantity) for row in rows) else None


def _may_be_percentage(number: RowNumber) -> bool:
    """A column of percentages may have the sign in its heading only."""
    return 0 < number.value <= HUNDRED and (number.is_percentage or number.on_own_line)


def _hidden_by_rounding(line: UntiedLine, route: Route) -> Decimal:
    quantity, price = route.terms[:2]
    coarsest = ONE if has_low_value_unit(line.figures) else line.figures.unit
    hidden = abs(price.weight) * min(_last_digit(price.value), coarsest) / 2 if price.value else ZERO
    if quantity.value % 1:
        hidden += abs(quantity.weight) * min(_last_digit(quantity.value), _LEAST_QUANTITY_DECIMALS) / 2
    return hidden


def _last_digit(number: Decimal) -> Decimal:
    return ONE.scaleb(int(number.as_tuple().exponent))


def _tie_with_a_factor(line: UntiedLine, route: Route, factors: list[Decimal]) -> Route | None:
    """The route at the first factor that ties, allowing for a unit price that was rounded on the way."""
    per_unit = min(abs(route.terms[1].weight) * line.figures.unit / 2, abs(route.stated) / 1000)
    slack = route.slack + per_unit
    return next(
        (route.scaled(each).within(slack) for each in factors if abs(route.value * each - route.stated) <= slack), None
    )


def _rates(line: UntiedLine) -> list[Decimal]:
    """The line's own rate or, without one, those that the document states or implies."""
    figures = line.figures
    if line.item.tax_rate is not None:
        return [line.item.tax_rate] if line.item.tax_rate > 0 else []
    if figures.rates:
        return [rate for rate in figures.rates[:_MOST_RATES] if rate > 0]
    tax = figures.tax.value if figures.tax else ZERO
    net = figures.invoice.total - tax
    return [round(HUNDRED * tax / net, 1)] if tax * net > 0 else []


def _on_a_line(branch: Branch) -> Callable[[UntiedLine, Route], Route | None]:
    """A branch of the whole document's, under its own name."""
    return wraps(branch)(lambda line, route: branch(line.figures, route))


BRANCHES = (
    discount_taken_later,
    _on_a_line(deduction_by_size),
    discount_per_unit,
    _on_a_line(sign_on_result_only),
    _on_a_line(coarse_rounding),
    rounded_factors,
    tariff_in_parts,
    price_base_in_row,
    period_in_row,
    amount_includes_tax,
    percentage_in_row,
    price_includes_tax,
    adjustment_in_row,
)
