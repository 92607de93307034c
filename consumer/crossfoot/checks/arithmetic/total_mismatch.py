"""total = subtotal - discount + charges + tax + rounding (BR-CO-13, BR-CO-15)"""

from crossfoot.checks.arithmetic import HUNDRED, LINES, ONE, ZERO, Operand, Route, sum_route, terms_of
from crossfoot.checks.arithmetic.branches import cash_rounding, cash_step, credit_signs, deduction_by_size, whole_units
from crossfoot.checks.arithmetic.figures import Figures
from crossfoot.checks.arithmetic.included_tax import rounding_slack, tax_is_included
from crossfoot.checks.arithmetic.line_sum_mismatch import lines_before_discount, summed_before_rounding

_WORDING = "the parts come to"


def total_mismatch(figures: Figures) -> list[Route] | None:
    """The total is not the subtotal, less the discount, plus charges, tax and rounding.

    A total of 1,248.00 under a subtotal of 10,400.00 and a tax of 2,080.00 fails, and if the page prints 12,480.00
    the finding suggests it. Without a subtotal the lines are added up.

    Cannot see: amounts that are all wrong by one factor, or totals that the extractor worked out instead of
    reading. The page checks catch those.
    """
    invoice, net = figures.invoice, figures.net
    if net is None:
        return _from_tax_bases(figures)
    # What the subtotal was shown to hold already is not counted twice.
    discount = None if "subtotal_after_discount" in figures.taken else invoice.discount
    charges = None if "subtotal_after_charges" in figures.taken else invoice.charges
    terms = (net, *terms_of(("discount", discount, -ONE), ("charges", charges, ONE)), *_tax_and_rounding(figures))
    plain = sum_route("total", invoice.total, terms, figures.tolerance, _WORDING)
    return [figures.prove(plain, BRANCHES)]


def _tax_and_rounding(figures: Figures) -> tuple[Operand, ...]:
    tax, rounding = figures.tax, figures.invoice.rounding
    terms = (tax,) if tax and tax.value and "subtotal_includes_tax" not in figures.taken else ()
    return (*terms, Operand("rounding", rounding)) if rounding and is_rounding(figures) else terms


def is_rounding(figures: Figures) -> bool:
    """Whether `rounding` is small enough to be one. Otherwise any difference could be explained away by it."""
    invoice = figures.invoice
    rounding = invoice.rounding or ZERO
    if abs(rounding) <= ONE:
        return True
    rounded = (invoice.total, invoice.total + rounding, invoice.amount_due or invoice.total)
    return any(abs(rounding) < cash_step(figures, amount) for amount in rounded) or figures.labels(rounding, "rounding")


def _from_tax_bases(figures: Figures) -> list[Route] | None:
    """With neither subtotal nor lines, the tax bases stand in. They may leave out what is exempt, or repeat."""
    tax_lines = figures.invoice.tax_lines
    bases = terms_of(*((f"tax_lines[{index}].base", each.base, ONE) for index, each in enumerate(tax_lines)))
    if not bases or figures.tax is None:
        return None
    route = sum_route("total", figures.invoice.total, bases + _tax_and_rounding(figures), figures.tolerance, _WORDING)
    return [route] if route.ties else None


def tax_included(figures: Figures, route: Route) -> Route | None:
    """The subtotal or the lines hold the tax already, and it is stated for information."""
    without_tax = route.without("tax", "tax_lines")
    is_net = "lines_include_tax" in figures.taken
    return without_tax if without_tax and not is_net and tax_is_included(figures) else None


def tax_from_line_rates(figures: Figures, route: Route) -> Route | None:
    """No tax is extracted, and the page prints none, but the lines have their rates."""
    if figures.tax is not None:
        return None
    rated = ((amount, figures.rate_of(line)) for line, amount in figures.priced_lines)
    tax = sum((amount * rate / HUNDRED for amount, rate in rated if rate), ZERO)
    return route.shifted(tax).within(rounding_slack(figures)) if tax and figures.omits(route.gap) else None


def discount_repeats_lines(figures: Figures, route: Route) -> Route | None:
    """The document's discount only sums up what the lines have each deducted."""
    discount = route.term("discount")
    if discount is None:
        return None
    if abs(abs(discount.value) - abs(figures.line_discounts)) <= figures.tolerance:
        return route.without("discount")
    # Or the lines are the subtotal, their negative ones are the discount, and the page states that sum apart.
    rebates = [amount for _, amount in figures.priced_lines if amount < 0]
    sums_rebates = route.term(LINES) is None and len(rebates) > 1 and -sum(rebates) == abs(discount.value)
    return route.without("discount") if sums_rebates and figures.labels(discount.value, "discount") else None


def rounding_after_total(figures: Figures, route: Route) -> Route | None:
    """As in EN 16931, rounding moves only the amount due. Without one, it must lead to a round figure."""
    invoice = figures.invoice
    rounded = invoice.total + (invoice.rounding or ZERO)
    if invoice.amount_due is None and cash_step(figures, rounded) <= abs(invoice.rounding or ZERO):
        return None
    return route.without("rounding")


def total_after_withholding(figures: Figures, route: Route) -> Route | None:
    """The page's only total is struck after the tax withheld."""
    terms = terms_of(("withheld", figures.invoice.withheld, -ONE))
    return route.plus(*terms) if terms and figures.omits(route.value) else None


def total_after_prepayment(figures: Figures, route: Route) -> Route | None:
    """The page's only total is struck after a deposit."""
    terms = terms_of(("prepaid", figures.invoice.prepaid, -ONE))
    return route.plus(*terms) if terms and figures.omits(route.value) else None


BRANCHES = (
    rounding_after_total,
    lines_before_discount,
    discount_repeats_lines,
    tax_included,
    total_after_withholding,
    total_after_prepayment,
    deduction_by_size,
    credit_signs,
    tax_from_line_rates,
    summed_before_rounding,
    whole_units,
    cash_rounding,
)
