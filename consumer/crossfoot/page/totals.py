"""Which of the figures that a page labels as totals stands. That is the strongest feature of a total.

A page may label several figures as totals: of the goods, with tax, after rounding, of a tax summary. They are read in
order, and a later one takes over only for a reason that the page shows.
"""

from collections.abc import Sequence
from decimal import Decimal
from itertools import pairwise

from crossfoot.page.amounts import Figure
from crossfoot.page.currencies import Currencies
from crossfoot.page.grid import Grid
from crossfoot.page.meanings import TOTALS

_PAYMENTS = ("tendered", "change", "prepaid", "withheld")
_SIGNS = {"tax": (1,), "charge": (1,), "discount": (-1,), "rounding": (1, -1)}
_MOST_STEPS = 6
_WIDEST_OFFER = 60


def in_one_currency(figures: Sequence[Figure], currencies: Currencies) -> list[Figure]:
    """Without the totals that convert an earlier one into another currency."""
    totals = [figure for figure in figures if figure.role in TOTALS]
    if len({figure.value for figure in totals}) < 2:
        return list(figures)
    marks = {figure.start: codes for figure in totals if (codes := currencies.beside(figure.start, figure.end))}
    first = next(iter(marks.values()), frozenset())
    return [figure for figure in figures if figure.start not in marks or marks[figure.start] & first]


def without_suggestions(figures: Sequence[Figure], grid: Grid) -> list[Figure]:
    """Without the totals that a slip works out for each size of tip, as in "20% Tip 2.00 Total 12.00"."""
    in_a_row = (pair for pair in pairwise(figures) if grid.row_index(pair[0].start) == grid.row_index(pair[1].start))
    offers = {total.start for tip, total in in_a_row if tip.role == "charge" and total.role in TOTALS}
    offers = {start for start in offers if "%" in grid.before(start)[-_WIDEST_OFFER:]}
    return [figure for figure in figures if figure.start not in offers or len(offers) < 2]


def labelled_total(figures: Sequence[Figure]) -> Figure | None:
    """Among labelled figures, the total that no later one supersedes."""
    total, since = None, list[Figure]()
    workings = min((figure.start for figure in figures if figure.role in ("subtotal", "tax")), default=None)
    arrears = {figure.value for figure in figures if figure.role == "arrears" and figure.value}
    for figure in figures:
        # "Balance" is too common a word to count among others that are not known.
        is_a_total = figure.role in TOTALS and (figure.is_exact or figure.role != "amount_due")
        is_a_total = is_a_total and not (total and figure.value - total.value in arrears)
        is_the_bills_own = total is not None and figure.is_exact and total.value - figure.value in arrears
        if (
            is_a_total
            and figure.value
            and (total is None or is_the_bills_own or _supersedes(figure, total, since, workings))
        ):
            total, since = figure, []
        elif figure.value or figure.role == "change":
            since = [*since[-_MOST_STEPS:], figure]
    return total


def paid_less_change(figures: Sequence[Figure]) -> set[Decimal]:
    """What was handed over less what was handed back: a second route to the total that needs no "Total"."""
    money = [figure for figure in figures if figure.role in ("tendered", "change")]
    return {
        paid.value - change.value
        for paid, change in pairwise(money)
        if (paid.role, change.role) == ("tendered", "change") and paid.value > change.value
    }


def _supersedes(later: Figure, total: Figure, between: list[Figure], workings: int | None) -> bool:
    is_paid = any(figure.role in _PAYMENTS for figure in between)
    if later.value == total.value:
        return later.is_exact and (total.role == "total" or not total.is_exact)
    if _leads_to(total.value, between, later.value):
        return later.is_exact or not is_paid
    if _has_decimals(total) and not _has_decimals(later):
        # A bare number among prices is a count or a code.
        return later.is_exact and (not total.is_exact or (later.role == "grand_total" and later.value > total.value))
    if later.is_exact != total.is_exact:
        return later.is_exact and (later.value > total.value or not is_paid)
    if later.value < total.value:
        return total.role != later.role == "grand_total" and not is_paid and 2 * later.value > total.value
    is_announced = total.role == "amount_due" and (workings is None or total.start < workings)
    if later.role == "grand_total" or is_announced:  # a balance may stand at the head, before the sums that give it
        return True
    return total.role == "total" and not is_paid


def _has_decimals(figure: Figure) -> bool:
    return "." in str(figure.value)


def _leads_to(start: Decimal, steps: list[Figure], end: Decimal) -> bool:
    """Whether some of the taxes, charges, discounts and roundings between two totals account for the difference."""
    reached = {start}
    for step in steps:
        reached |= {value + sign * step.value for value in reached for sign in _SIGNS.get(step.role or "", ())}
    return end in reached
