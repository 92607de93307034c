"""Each tax line's amount = base x rate (BR-CO-17), and tax = the sum of the tax lines (BR-CO-14)"""

from collections.abc import Callable, Iterator
from decimal import ROUND_DOWN, ROUND_HALF_EVEN, ROUND_HALF_UP, Decimal
from itertools import product

from crossfoot.checks import MAX_FINDINGS_PER_CHECK
from crossfoot.checks.arithmetic import HUNDRED, ONE, ZERO, Operand, Route, first_tie, terms_of
from crossfoot.checks.arithmetic.branches import coarse_rounding, sign_on_result_only, whole_units
from crossfoot.checks.arithmetic.figures import Figures, counted_tax_lines, tax_by_breakdown
from crossfoot.checks.arithmetic.included_tax import rounding_slack, slack_for_unknown_lines
from crossfoot.messages.invoice import LineItem


def prove_tax_lines(figures: Figures) -> list[Route]:
    routes, branched = [], 0
    for index, each in enumerate(figures.invoice.tax_lines):
        if each.rate is None or each.base is None or each.amount is None:
            continue
        path, share = f"tax_lines[{index}]", each.rate / HUNDRED
        terms = (Operand(f"{path}.base", each.base, share), Operand(f"{path}.rate", each.rate, each.base / HUNDRED))
        plain = Route(f"{path}.amount", each.amount, each.base * share, terms, figures.product_slack, "its rate gives")
        # A branch may go through all the lines, so only so many tax lines are given one.
        branched += not plain.ties
        routes.append(figures.prove(plain, BRANCHES if branched <= MAX_FINDINGS_PER_CHECK else ()))
    return routes


def prove_tax_sum(figures: Figures) -> list[Route]:
    invoice = figures.invoice
    breakdown = tax_by_breakdown(invoice)
    if invoice.tax is None or breakdown is None:
        return []
    amounts = ((f"tax_lines[{index}].amount", each.amount, ONE) for index, each in counted_tax_lines(invoice))
    plain = Route("tax", invoice.tax, breakdown.value, terms_of(*amounts), figures.tolerance, "the tax lines add up to")
    return [figures.prove(plain, SUM_BRANCHES)]


def prove_untaxed_base(figures: Figures) -> list[Route]:
    """No product proves a base that bears no tax. A breakdown that lists one is complete, so it must add up."""
    invoice, tax = figures.invoice, figures.tax
    untaxed = [index for index, each in enumerate(invoice.tax_lines) if each.base and each.amount == 0]
    bases = [each.base for each in invoice.tax_lines if each.base is not None]
    if not untaxed or tax is None or figures.net is None or len(bases) < len(invoice.tax_lines):
        return []
    net, discount, charges = figures.net.value, invoice.discount or ZERO, invoice.charges or ZERO
    stated = bases[untaxed[0]]
    if stated == sum(amount for line, amount in figures.priced_lines if not line.tax_rate):
        return []
    wholes = (invoice.total - tax.value, net - discount + charges, net - discount, net, invoice.total)
    # Two taxes may share a base, and an untaxed tax may stand on the whole.
    rests = (sum(bases) - stated, sum(set(bases)) - stated, ZERO)
    field, wording = f"tax_lines[{untaxed[0]}].base", "the other bases leave"
    routes = [
        Route(field, stated, whole.copy_sign(sum(bases, ZERO)) - rest, (), rounding_slack(figures), wording)
        for rest in rests
        for whole in wholes
    ]
    return [first_tie(routes) or routes[0]]


def base_includes_tax(figures: Figures, route: Route) -> Route | None:
    """The base is given with its tax, as on a till receipt: the total has no room for both."""
    rate = route.terms[1].value
    invoice = figures.invoice
    room = abs(invoice.total) - abs(sum((each.base or ZERO for each in invoice.tax_lines), ZERO))
    slack = figures.tolerance + abs(invoice.rounding or ZERO)
    tax = abs(figures.tax.value if figures.tax else route.stated)
    if rate <= 0 or not (abs(room) <= slack or (room > 0 and not tax - room <= slack)):
        return None
    return route.scaled(HUNDRED / (HUNDRED + rate))


def reverse_charge(figures: Figures, route: Route) -> Route | None:
    """A rate is named and no tax charged, because the buyer owes it or the seller is not registered.

    A page must not print the total that the tax would have made, unless it speaks of reverse charge.
    """
    with_tax = (figures.invoice.total + route.value).quantize(figures.unit, ROUND_HALF_UP)
    if route.stated or (figures.places(with_tax) and not figures.mentions("reverse_charge")):
        return None
    return route.shifted(-route.value)


def tax_rounded_per_line(figures: Figures, route: Route) -> Route | None:
    """The tax is worked out and rounded for each line, or each unit, and then added up."""
    base, rate = route.terms[0].value, route.terms[1].value
    if rate <= 0 or route.value * base < 0:
        return None
    lines = [(line, amount) for line, amount in figures.priced_lines if figures.rate_of(line) == rate]
    if not lines:
        # Nothing says which lines bear this rate, so their roundings cannot be repeated.
        return route.within(slack_for_unknown_lines(figures, base, route.stated))
    gross = "base_includes_tax" in route.branches or has_gross_lines(figures)
    # Tax rounded up out of a gross amount also lowers the base.
    spill = 1 + rate / HUNDRED if gross and "base_includes_tax" not in route.branches else ONE
    return first_tie(route.shifted(drift * spill) for drift in rounding_drifts(figures, lines, gross))


def has_gross_lines(figures: Figures) -> bool:
    """Whether the sums have shown that the lines' amounts hold their tax."""
    return bool(figures.taken & {"tax_included", "lines_include_tax"}) and "subtotal_includes_tax" not in figures.taken


def rounding_drifts(figures: Figures, lines: list[tuple[LineItem, Decimal]], gross: bool) -> Iterator[Decimal]:
    """Yields how far the tax moves under each way of rounding it for every line, or for every unit."""
    rated = [(line, amount, rate) for line, amount in lines if (rate := figures.rate_of(line)) and rate > 0]
    by_line = [(ONE, amount * share_of(rate, gross)) for _, amount, rate in rated]
    counts = [line.quantity or ONE for line, _, _ in rated]
    by_unit = [(count, tax / count) for count, (_, tax) in zip(counts, by_line, strict=True)]
    for taxes, mode in product((by_line, by_unit), (ROUND_HALF_UP, ROUND_HALF_EVEN, ROUND_DOWN)):
        yield sum((count * (tax.quantize(figures.unit, mode) - tax) for count, tax in taxes), ZERO)


def rate_before_rounding(rate: Decimal) -> Decimal:
    """Returns the rate that a rate of two decimals was shortened from. Finer rates go in fortieths or sixteenths.

    >>> [float(rate_before_rounding(Decimal(rate))) for rate in ("8.88", "9.97", "7.31", "8.25", "8.1")]
    [8.875, 9.975, 7.3125, 8.25, 8.1]
    """
    finer = (Decimal(round(rate * parts)) / parts for parts in (() if rate * 100 % 1 else (40, 16)))
    return next((each for each in finer if abs(each - rate) * 100 < 1), rate)


def rate_from_gross(rate: Decimal) -> Decimal:
    """Returns the rate that results if the tax is the gross amount times a factor of four decimals: 0.1304 for 15%."""
    factor = round(rate / (HUNDRED + rate), 4) if 0 < rate < HUNDRED else ZERO
    return HUNDRED * factor / (1 - factor) if factor else rate


def share_of(rate: Decimal, gross: bool) -> Decimal:
    """Returns the tax as a share of an amount, which may hold it."""
    return rate / (HUNDRED + rate if gross and rate > 0 else HUNDRED)


def rate_rounded(figures: Figures, route: Route) -> Route | None:
    """The rate is given to two decimals, and the tax is worked out from the full one."""
    return _at_rate(route, rate_before_rounding)


def tax_from_gross(figures: Figures, route: Route) -> Route | None:
    """The tax is worked back from the gross amount by a rounded factor."""
    return _at_rate(route, rate_from_gross)


def _at_rate(route: Route, applied: Callable[[Decimal], Decimal]) -> Route | None:
    rate, gross = route.terms[1].value, "base_includes_tax" in route.branches
    return route.scaled(share_of(applied(rate), gross) / share_of(rate, gross)).within(route.slack) if rate else None


def withholding_among_tax_lines(figures: Figures, route: Route) -> Route | None:
    """The breakdown also lists the tax that is withheld."""
    withheld = abs(figures.invoice.withheld or ZERO)
    term = next((term for term in route.terms if abs(term.value) == withheld), None)
    return term and route.with_weight(term, ZERO)


def taxes_summed_before_rounding(figures: Figures, route: Route) -> Route | None:
    """The tax of each rate is added up exactly, and rounded only to be printed."""
    exact = [each.base * each.rate / HUNDRED for each in figures.invoice.tax_lines if each.base and each.rate]
    if abs(route.gap) > figures.unit * len(exact) / 2:
        return None
    return route.shifted(sum(exact) - route.value).within(figures.product_slack)


BRANCHES = (
    sign_on_result_only,
    reverse_charge,
    base_includes_tax,
    coarse_rounding,
    rate_rounded,
    tax_from_gross,
    tax_rounded_per_line,
)
SUM_BRANCHES = (withholding_among_tax_lines, sign_on_result_only, taxes_summed_before_rounding, whole_units)
