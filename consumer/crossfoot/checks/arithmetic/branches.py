"""The branches that several identities share: signs in every combination, and rounding to coins."""

from decimal import Decimal

from crossfoot.checks.arithmetic import DEDUCTIONS, LINES, ONE, Route
from crossfoot.checks.arithmetic.figures import SHORT_OF_A_STEP, Figures

_CENT = Decimal("0.01")
# The minor unit of these exists on paper only, and the whole unit is worth less than a cent.
_LOW_VALUE_CURRENCIES = frozenset(
    {"AMD", "COP", "CRC", "HUF", "IDR", "IQD", "IRR", "LAK", "LBP", "MNT", "PKR", "TZS", "UZS"}
)
# Where invoices are commonly rounded to the smallest coin.
_COIN = {
    **dict.fromkeys([*_LOW_VALUE_CURRENCIES, "BDT", "CZK", "INR", "KES", "LKR", "NOK", "RSD", "SEK", "TWD"], ONE),
    "DKK": Decimal("0.50"),
    "CHF": Decimal("0.05"),
}
_CASH_STEPS = tuple(map(Decimal, ("0.05", "0.1", "0.5", "1")))
_LOW_VALUE_CASH_STEPS = tuple(map(Decimal, (5, 10, 50, 100, 500, 1000)))
_LEAST_LOW_VALUE_TOTAL = 1000
_MOST_UNITS_LOST = 5


def deduction_by_size(figures: Figures, route: Route) -> Route | None:
    """A deduction is printed with a minus, or without one among negative amounts. Either way it lessens the sum."""
    rest = route.without(*DEDUCTIONS)
    if rest is None:
        return None
    turned = route
    for name in DEDUCTIONS:
        term = route.term(name)
        if term is None or term.value * term.weight * rest.value <= 0:
            continue
        if term.value < 0:
            as_printed = figures.prints_negative(term.value)
        else:
            as_printed = figures.prints(term.value) and (figures.is_credit or figures.prints_negative(route.stated))
        if as_printed and not figures.labels(term.value, "rounding"):
            turned = turned.with_weight(term, -term.weight)
    return None if turned is route else turned


def credit_signs(figures: Figures, route: Route) -> Route | None:
    """A credit note has a minus on some figures and not on others. Their sizes still add up."""
    if not route.terms or not figures.is_credit:
        return None
    direction = ONE.copy_sign(route.stated)
    turned = route
    for term in route.terms:
        if term.field not in ("rounding", "previous_balance"):
            sign = -direction if term.field in DEDUCTIONS else direction
            turned = turned.with_weight(term, sign * ONE.copy_sign(term.value))
        elif term.field == "rounding" and route.terms[0].value * direction < 0:
            turned = turned.with_weight(term, -term.weight)
    return None if turned.value == route.value else turned


def sign_on_result_only(figures: Figures, route: Route) -> Route | None:
    """The minus is on a product and not on its factors, or the reverse: on a credit note, or as the page has it."""
    if route.stated * route.value < 0 and (figures.is_credit or figures.prints_negative(route.stated)):
        return route.scaled(-ONE)
    return None


def coarse_rounding(figures: Figures, route: Route) -> Route | None:
    """A product is rounded to the coin in which the whole document is written: kronor, five centimes, two decimals."""
    step = ONE if has_low_value_unit(figures) else _COIN.get(figures.invoice.currency or "", _CENT)
    if step <= figures.unit or route.stated % step or figures.invoice.total % step:
        return None
    return route.within(step * SHORT_OF_A_STEP)


def rounding_shared_out(figures: Figures, route: Route) -> Route | None:
    """Where totals are rounded to whole units, the net and the tax take up the difference, and are printed so."""
    is_whole = _COIN.get(figures.invoice.currency or "") == ONE and not figures.invoice.total % ONE
    return route.within(ONE / 2) if is_whole and figures.places(route.stated) and not route.branches else None


def whole_units(figures: Figures, route: Route) -> Route | None:
    """Rupiah and their like are added up with their fractions and printed without: one unit for each figure cut."""
    if figures.unit == ONE or abs(route.gap) > _MOST_UNITS_LOST or not has_low_value_unit(figures):
        return None
    values = [term.value for term in route.terms if term.field != LINES]
    if route.term(LINES):
        values += [amount for _, amount in figures.priced_lines]
    if any(value % 1 for value in (route.stated, *values)):
        return None
    return route.within(Decimal(sum(1 for value in values if value % 10)))


def cash_rounding(figures: Figures, route: Route) -> Route | None:
    """The sum is rounded to coins, and the extraction has no `rounding`.

    The page must print the rounded figure. Unless the currency is customarily rounded so, it must also print the
    sum before rounding or the difference.
    """
    gap = abs(route.gap)
    if figures.invoice.rounding or gap >= cash_step(figures, route.stated) or not figures.prints(route.stated):
        return None
    coin = _COIN.get(figures.invoice.currency or "")
    customary = coin is not None and not route.stated % coin and gap <= coin / 2
    printed = figures.labels(gap, "rounding") or figures.labels(route.value, "total", "grand_total", "amount_due")
    # On a till receipt with nothing to add, the subtotal is the sum before rounding.
    printed = printed or (gap < _CASH_STEPS[0] and figures.labels(route.value, "subtotal"))
    return route.within(gap) if route.value % cash_step(figures, route.stated) and (customary or printed) else None


def cash_step(figures: Figures, amount: Decimal) -> Decimal:
    """The largest coin or note to which an amount may have been rounded."""
    steps = _CASH_STEPS + _LOW_VALUE_CASH_STEPS if figures.unit == ONE or has_low_value_unit(figures) else _CASH_STEPS
    return max((step for step in steps if not amount % step), default=figures.unit)


def has_low_value_unit(figures: Figures) -> bool:
    """Receipts in such a currency seldom name it; a large, whole total stands in for the name."""
    invoice = figures.invoice
    if invoice.currency is not None:
        return invoice.currency in _LOW_VALUE_CURRENCIES
    least = _LEAST_LOW_VALUE_TOTAL if invoice.total.as_tuple().exponent == 0 else 10 * _LEAST_LOW_VALUE_TOTAL
    return abs(invoice.total) >= least and not invoice.total % 1
