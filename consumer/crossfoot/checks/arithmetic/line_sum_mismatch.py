"""subtotal = the sum of the line amounts (BR-CO-10)"""

from crossfoot.checks.arithmetic import HUNDRED, LINES, ONE, ZERO, Route, terms_of
from crossfoot.checks.arithmetic.branches import (
    coarse_rounding,
    credit_signs,
    deduction_by_size,
    rounding_shared_out,
    whole_units,
)
from crossfoot.checks.arithmetic.figures import Figures, product_of
from crossfoot.checks.arithmetic.included_tax import rounding_slack, summary_is_a_line, tax_in_lines


def line_sum_mismatch(figures: Figures) -> list[Route] | None:
    """The line amounts do not add up to the subtotal.

    This catches a line that was dropped, doubled, invented or misread. Without a subtotal, `total_mismatch` adds up
    the lines instead.

    Cannot see: a missing line of zero, two errors that cancel, or amounts given to the wrong descriptions.
    """
    subtotal, lines = figures.invoice.subtotal, figures.lines
    if subtotal is None or lines is None:
        return None
    plain = Route("subtotal", subtotal, lines.value, (lines,), figures.tolerance, "the lines add up to")
    return [figures.prove(plain, BRANCHES)]


def summed_before_rounding(figures: Figures, route: Route) -> Route | None:
    """The products are added up exactly, and each is rounded only to be printed."""
    lines = route.term(LINES)
    if lines is None:
        return None
    errors = (exact - amount for line, amount in figures.priced_lines if (exact := product_of(line)) is not None)
    drift = sum((error for error in errors if abs(error) < figures.unit), ZERO)
    return route.shifted(drift * lines.weight).within(figures.product_slack) if drift else None


def lines_before_discount(figures: Figures, route: Route) -> Route | None:
    """Each line is shown before its own discount, which is taken off in the sum."""
    lines = route.term(LINES)
    if lines is None or not figures.line_discounts:
        return None
    if any(line.discount and product_of(line) == amount for line, amount in figures.priced_lines):
        return None
    return route.shifted(-figures.line_discounts * lines.weight)


def subtotal_after_discount(figures: Figures, route: Route) -> Route | None:
    """The subtotal is struck after the document's discount. The total must then not deduct it again."""
    terms = terms_of(("discount", figures.invoice.discount, -ONE))
    return route.plus(*terms) if terms and _is_only_subtotal(figures) else None


def subtotal_after_charges(figures: Figures, route: Route) -> Route | None:
    """The subtotal is struck after the document's charges. The total must then not add them again."""
    terms = terms_of(("charges", figures.invoice.charges, ONE))
    return route.plus(*terms) if terms and _is_only_subtotal(figures) else None


def lines_include_tax(figures: Figures, route: Route) -> Route | None:
    """The lines are with tax and the subtotal without, so they differ by the tax: all of it, or the lines' share."""
    tax = figures.tax
    if tax is None or not tax.value or summary_is_a_line(figures):
        return None
    if figures.invoice.charges or figures.invoice.discount:
        held = tax_in_lines(figures)
        if held and (tied := route.shifted(-held).within(rounding_slack(figures))):
            return tied
    return route.plus(tax._replace(weight=-ONE))


def subtotal_includes_tax(figures: Figures, route: Route) -> Route | None:
    """The lines are without tax, and the figure that the page calls the subtotal is with it."""
    tax = figures.tax
    if tax is None or not tax.value or "lines_include_tax" in route.branches:
        return None
    before_rounding = route.stated != figures.invoice.total and figures.prints(route.stated)
    return route.plus(tax) if before_rounding or figures.labels(route.stated, "subtotal") else None


def net_from_gross(figures: Figures, route: Route) -> Route | None:
    """The lines with their tax make the total, and the subtotal is what a tax rounded to coins leaves of that."""
    total, tax = figures.invoice.total, figures.tax
    if tax is None or route.branches or route.stated + tax.value != total:
        return None
    gross = sum(
        (amount * (1 + (figures.rate_of(line) or ZERO) / HUNDRED) for line, amount in figures.priced_lines), ZERO
    )
    return coarse_rounding(figures, route) if abs(gross - total) <= rounding_slack(figures) else None


def _is_only_subtotal(figures: Figures) -> bool:
    """The page has the stated figure as its subtotal or its tax base, or does not print the sum of the lines."""
    subtotal, lines = figures.invoice.subtotal or ZERO, figures.lines
    bases = sum(each.base or ZERO for each in figures.invoice.tax_lines)
    is_base = subtotal == bases != figures.invoice.total and figures.prints(subtotal)
    return is_base or figures.labels(subtotal, "subtotal") or (lines is not None and figures.omits(lines.value))


BRANCHES = (
    lines_before_discount,
    subtotal_after_discount,
    subtotal_after_charges,
    deduction_by_size,
    credit_signs,
    lines_include_tax,
    subtotal_includes_tax,
    summed_before_rounding,
    whole_units,
    net_from_gross,
    rounding_shared_out,
)
