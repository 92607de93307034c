"""The evidence that a document's amounts already hold their tax.

It must be strong: a subtotal misread as the total looks just like a total whose tax is included.
"""

from collections.abc import Iterable
from decimal import Decimal

from crossfoot.checks.arithmetic import HUNDRED, ZERO
from crossfoot.checks.arithmetic.figures import Figures
from crossfoot.checks.arithmetic.rows import is_in_foot
from crossfoot.checks.arithmetic.slack import Slack
from crossfoot.page.meanings import ROLES_OF_FIELD
from crossfoot.text.numbers import MONEY

HIGHEST_RATE = Decimal(27)  # Hungary's
_USUAL_RATES = tuple(Decimal(halves) / 2 for halves in range(1, 2 * int(HIGHEST_RATE) + 1))
_MOST_ROUNDINGS = 10
_ROWS_OF_TOTALS = 3  # the net amount, the tax and the total


def tax_is_included(figures: Figures) -> bool:
    """Whether the subtotal, or without one the sum of the lines, includes the tax."""
    if figures.net is None or figures.tax is None or not figures.tax.value or summary_is_a_line(figures):
        return False
    invoice, net, tax = figures.invoice, abs(figures.net.value), abs(figures.tax.value)
    discount, charges = abs(invoice.discount or ZERO), abs(invoice.charges or ZERO)
    sums = {net, net - discount, net - discount + charges}
    slack = rounding_slack(figures)
    bases = [each.base for each in invoice.tax_lines if each.base is not None]
    if bases and any(abs(abs(sum(bases, ZERO)) + tax - each) <= slack for each in sums):
        return True
    held = tax_in_lines(figures)
    if held and net and any(abs(abs(held) * each / net - tax) <= slack for each in sums):
        return True
    if figures.labels(net - discount + charges + tax, *ROLES_OF_FIELD["total"]):
        return False
    page = figures.page
    rates = figures.rates or (page and page.amounts.percentages) or _USUAL_RATES
    if _fits(sums, rates, tax, figures.product_slack):
        return figures.mentions("tax_included") and _fits(sums, _shares(rates), tax, slack)
    # Where goods are taxed at several rates no one rate fits, and the page's labels are all that there is.
    is_total = figures.prints(invoice.total) and any(abs(each - abs(invoice.total)) < 1 for each in sums)
    is_tax = invoice.tax_lines or figures.labels(tax, "tax") or figures.mentions("tax_included")
    return _fits(sums, _shares(rates), tax, slack) or bool(is_total and (is_tax or _has_its_net(figures, tax)))


def _has_its_net(figures: Figures, tax: Decimal) -> bool:
    """Whether the page prints the tax and the total less it, as a tax summary does."""
    net, lines = abs(figures.invoice.total) - tax, [abs(amount) for _, amount in figures.priced_lines]
    may_be_a_line = not lines or tax in lines  # two lines add up to the total as well
    return not may_be_a_line and tax * HUNDRED <= net * HIGHEST_RATE and figures.prints(tax) and figures.prints(net)


def summary_is_a_line(figures: Figures) -> bool:
    """Whether the row of the tax or the total was extracted as a line, which makes net lines look gross."""
    tax, total = figures.tax and figures.tax.value, figures.invoice.total
    for line, amount in figures.priced_lines:
        places = figures.places(amount) if amount in (tax, total) else []
        if amount == total and places and all(map(is_in_foot, places)) and figures.invoice.subtotal != total:
            return figures.places(figures.invoice.subtotal or ZERO) != []
        if amount == tax and (all(each.is_exact or each.role == "tax" for each in places) or line.quantity is None):
            return len(figures.priced_lines) > 1
    return False


def tax_in_lines(figures: Figures) -> Decimal:
    """The tax that the lines hold if their amounts include it."""
    rated = ((amount, figures.rate_of(line)) for line, amount in figures.priced_lines)
    return sum((amount * rate / (HUNDRED + rate) for amount, rate in rated if rate and rate > 0), ZERO)


def rounding_slack(figures: Figures) -> Slack:
    """How far a tax may drift when each line's share is rounded. Errors cancel, so it does not grow without end."""
    return figures.product_slack + figures.unit * min(len(figures.priced_lines), _MOST_ROUNDINGS) / 2


def slack_for_unknown_lines(figures: Figures, *printed: Decimal) -> Slack:
    """Returns how far a tax may drift over lines whose roundings cannot be repeated.

    Where none was extracted, the page must print the given figures, and its priced rows stand in for the lines.
    """
    if figures.priced_lines or figures.page is None or any(map(figures.omits, printed)):
        return rounding_slack(figures)
    rows = sum(1 for row in figures.page.grid.text.splitlines() if MONEY.search(row)) - _ROWS_OF_TOTALS
    return figures.product_slack.at_least(figures.unit * min(rows, _MOST_ROUNDINGS) / 2)


def _shares(rates: Iterable[Decimal]) -> list[Decimal]:
    """Each rate as a percentage of the amount with tax."""
    return [HUNDRED * rate / (HUNDRED + rate) for rate in rates if rate > 0]


def _fits(sums: Iterable[Decimal], rates: Iterable[Decimal], tax: Decimal, slack: Slack) -> bool:
    return any(abs(each * rate / HUNDRED - tax) <= slack for rate in rates for each in sums)
