"""tax = the sum of each line's amount x its rate; where lines have no rates, no more than the net amount can bear"""

from collections.abc import Callable
from decimal import Decimal

from crossfoot.checks.arithmetic import HUNDRED, ONE, ZERO, Route, first_tie, tax_lines
from crossfoot.checks.arithmetic.branches import coarse_rounding, rounding_shared_out, sign_on_result_only
from crossfoot.checks.arithmetic.figures import Figures
from crossfoot.checks.arithmetic.included_tax import HIGHEST_RATE, rounding_slack, slack_for_unknown_lines, tax_in_lines

_LARGEST_PROMPT_PAYMENT_DISCOUNT = 5


def tax_mismatch(figures: Figures) -> list[Route] | None:
    """A tax line is not its base times its rate, or the tax is not what the tax lines or the lines' rates give.

    Where the extraction has neither bases nor line rates, it fails only on a tax that the net amount cannot bear.

    Cannot see: whether the rate is the lawful one for the goods, or a tax that is too low where no base is given.
    """
    has_breakdown = bool(figures.invoice.tax_lines)
    routes = tax_lines.prove_tax_lines(figures) + tax_lines.prove_tax_sum(figures) if has_breakdown else []
    # These lean on the subtotal, the tax lines and the total, and would only echo a fault in them.
    if not figures.failed("line_sum_mismatch") and all(route.ties for route in routes):
        routes += _prove_line_rates(figures)
        if has_breakdown and not figures.failed("total_mismatch"):
            routes += tax_lines.prove_untaxed_base(figures)
    return routes or None


def _prove_line_rates(figures: Figures) -> list[Route]:
    tax = figures.tax
    if tax is None:
        return []
    taxes = [amount * line.tax_rate for line, amount in figures.priced_lines if line.tax_rate is not None]
    if not taxes:
        return _above_ceiling(figures)
    value = tax_in_lines(figures) if tax_lines.has_gross_lines(figures) else sum(taxes) / HUNDRED
    plain = Route(tax.field, tax.value, value, (), figures.product_slack, "the lines' rates give")
    return [figures.prove(plain, BRANCHES if _breakdown_has_line_rates(figures) else (tax_rounded_per_line,))]


def _breakdown_has_line_rates(figures: Figures) -> bool:
    """A line's rate that the tax lines lack, alone or as their sum, is misread, and nothing may excuse it."""
    listed = [each.rate for each in figures.invoice.tax_lines if each.rate is not None]
    finer = [tax_lines.rate_before_rounding(rate) for rate in listed]
    known = {total for rates in (listed, finer) for total in (*rates, *(2 * rate for rate in rates), sum(rates))}
    rates = {line.tax_rate for line, _ in figures.priced_lines if line.tax_rate}
    return not listed or all(rate in known or tax_lines.rate_before_rounding(rate) in known for rate in rates)


def _above_ceiling(figures: Figures) -> list[Route]:
    """Part of a purchase may be exempt, so a rate without a base says only how much the tax can be at most."""
    invoice, tax = figures.invoice, figures.tax
    if tax is None or any(each.base is not None for each in invoice.tax_lines):
        return []
    rates = [each.rate for each in invoice.tax_lines]
    rate = sum((abs(each) for each in rates if each), ZERO) if rates and all(rates) else HUNDRED
    sizes = [abs(amount) for _, amount in figures.priced_lines]
    net = max(sum(sizes, ZERO), abs(figures.net.value if figures.net else invoice.total - tax.value))
    most = ((net + abs(invoice.charges or ZERO)) * rate / HUNDRED).copy_sign(tax.value)
    if abs(tax.value) <= abs(most) or abs(tax.value - most) <= slack_for_unknown_lines(figures, tax.value):
        return []
    route = Route(tax.field, tax.value, most, (), figures.product_slack, "the net amount can bear at most")
    applied = (
        sum(way(abs(each)) for each in rates if each)
        for way in (tax_lines.rate_before_rounding, tax_lines.rate_from_gross)
    )
    return (
        [] if coarse_rounding(figures, route) or first_tie(route.scaled(each / rate) for each in applied) else [route]
    )


def reverse_charge(figures: Figures, route: Route) -> Route | None:
    """Some rates are named and not charged: those whose tax lines have no amount, or all of them."""
    if not route.stated:
        return tax_lines.reverse_charge(figures, route)
    waived = [
        each.base * each.rate for each in figures.invoice.tax_lines if each.base and each.rate and not each.amount
    ]
    return route.shifted(-sum(waived) / HUNDRED) if waived else None


def further_taxes(figures: Figures, route: Route) -> Route | None:
    """The breakdown has the lines' rates and others besides, such as a levy, or it splits one rate in two."""
    listed = figures.invoice.tax_lines
    of_lines = {line.tax_rate for line, _ in figures.priced_lines if line.tax_rate is not None}
    if not of_lines - {ZERO} <= {each.rate for each in listed} or of_lines == {ZERO}:
        return None
    further = [each.amount for each in listed if each.amount and each.rate not in of_lines]
    if len(of_lines) == 1 and len(listed) > 1 and len({(each.rate, each.base) for each in listed}) == 1:
        return route.scaled(ZERO + len(listed))
    return route.shifted(sum(further, ZERO)) if further else None


def base_partly_untaxed(figures: Figures, route: Route) -> Route | None:
    """The breakdown moves part of a rate's base to an untaxed line, as Belgian invoices do with an early discount.

    A part that is exactly one line is taken for that line's rate, misread.
    """
    untaxed = [each.base for each in figures.invoice.tax_lines if each.base and not each.rate and not each.amount]
    moved = sum(untaxed, ZERO) - sum(amount for line, amount in figures.priced_lines if not line.tax_rate)
    if not untaxed or any(amount == moved for _, amount in figures.priced_lines):
        return None
    return first_tie(route.shifted(-moved * rate / HUNDRED) for rate in figures.rates)


def base_after_prompt_payment_discount(figures: Figures, route: Route) -> Route | None:
    """In some countries tax is due on the amount less a discount for early payment, which the page offers."""
    if figures.page is None or not figures.invoice.tax_lines:
        return None
    offers = (each for each in figures.page.amounts.percentages if 0 < each <= _LARGEST_PROMPT_PAYMENT_DISCOUNT)
    return first_tie(route.scaled(1 - offer / HUNDRED) for offer in sorted(offers))


def unrated_parts(figures: Figures, route: Route) -> Route | None:
    """A discount, a charge, a deposit or a line without a rate is taxed at some rate up to the highest."""
    invoice = figures.invoice
    parts = [amount for line, amount in figures.priced_lines if line.tax_rate is None]
    parts += [invoice.charges or ZERO, -(invoice.prepaid or ZERO), -(invoice.discount or ZERO)]
    if "lines_before_discount" in figures.taken:
        parts.append(-figures.line_discounts)
    if figures.taken & {"deduction_by_size", "credit_signs"}:
        parts += [-part for part in parts]
    share = max(figures.rates, default=HIGHEST_RATE) / HUNDRED
    reach = sum((abs(part) * share for part in parts if part * route.gap > 0), ZERO)
    return route.within(rounding_slack(figures) + reach) if reach else None


def tax_rounded_per_line(figures: Figures, route: Route) -> Route | None:
    """Each line's tax is rounded. A tax line proved so has shown it; otherwise the drift is slight or repeated."""
    if "tax_rounded_per_line" in figures.taken:
        units = sum(max(abs(line.quantity or ZERO), ONE) for line, _ in figures.priced_lines)
        return route.within(figures.unit * units)
    inexact = sum(1 for line, amount in figures.priced_lines if amount * (line.tax_rate or 0) / HUNDRED % figures.unit)
    drifts = tax_lines.rounding_drifts(figures, figures.priced_lines, tax_lines.has_gross_lines(figures))
    return route.within(route.slack + figures.unit * inexact / 2) or first_tie(map(route.shifted, drifts))


def rate_rounded(figures: Figures, route: Route) -> Route | None:
    """The lines' rates are given to two decimals, and the tax is worked out from the full ones."""
    return _at_rates(figures, route, tax_lines.rate_before_rounding)


def tax_from_gross(figures: Figures, route: Route) -> Route | None:
    """The tax is worked back from the gross amounts by rounded factors."""
    return _at_rates(figures, route, tax_lines.rate_from_gross)


def _at_rates(figures: Figures, route: Route, applied: Callable[[Decimal], Decimal]) -> Route | None:
    gross = tax_lines.has_gross_lines(figures)
    moves = {rate: tax_lines.share_of(applied(rate), gross) - tax_lines.share_of(rate, gross) for rate in figures.rates}
    shift = sum((amount * moves[line.tax_rate] for line, amount in figures.priced_lines if line.tax_rate), ZERO)
    return route.shifted(shift).within(route.slack)


BRANCHES = (
    sign_on_result_only,
    reverse_charge,
    further_taxes,
    tax_rounded_per_line,
    coarse_rounding,
    rounding_shared_out,
    rate_rounded,
    tax_from_gross,
    unrated_parts,
    base_partly_untaxed,
    base_after_prompt_payment_discount,
)
