"""Branches for signs, which issuers print in every combination."""

from crossfoot.checks.arithmetic.figures import Figures
from crossfoot.checks.arithmetic.routes import DEDUCTIONS, ONE, Route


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
