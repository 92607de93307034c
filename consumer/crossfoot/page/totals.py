"""Which of a page's figures is the total of the bill.

A page may label several figures as totals: of the goods, with tax, after rounding, of a tax summary. They are read in
order, and a later one takes over only for a reason that the page shows.
"""

from collections.abc import Sequence
from decimal import Decimal
from itertools import pairwise

from crossfoot.page.amount_labels import TOTALS
from crossfoot.page.amounts import Amounts, Figure
from crossfoot.page.currencies import Currencies

_PAYMENTS = ("tendered", "change", "prepaid", "withheld")
_SIGNS = {"tax": (1,), "charge": (1,), "discount": (-1,), "rounding": (1, -1)}
_MOST_STEPS = 6


def in_one_currency(figures: Sequence[Figure], currencies: Currencies) -> list[Figure]:
    """Without the totals that convert an earlier one into another currency."""
    totals = [figure for figure in figures if figure.role in TOTALS]
    if len({figure.value for figure in totals}) < 2:
        return list(figures)
    marks = {figure.start: codes for figure in totals if (codes := currencies.beside(figure.start, figure.end))}
    first = next(iter(marks.values()), frozenset())
    return [figure for figure in figures if figure.start not in marks or marks[figure.start] & first]


def labelled_total(figures: Sequence[Figure]) -> Figure | None:
    """Among labelled figures, the total that no later one supersedes."""
    total, since = None, list[Figure]()
    for figure in figures:
        # "Balance" is too common a word to count among others that are not known.
        is_a_total = figure.role in TOTALS and (figure.is_exact or figure.role != "amount_due")
        if is_a_total and figure.value and (total is None or _supersedes(figure, total, since)):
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


def unlabelled_total(figures: Sequence[Figure]) -> Figure | None:
    """On a receipt with no "Total": a subtotal that is paid to the penny."""
    paid = {figure.value for figure in figures if figure.role == "tendered"}
    return next((figure for figure in figures if figure.role == "subtotal" and figure.value in paid), None)


def rivals(figure: Figure, total: Figure, amounts: Amounts) -> bool:
    """Whether a figure has a claim of its own beside the one that the labels pick, so that the page settles nothing."""
    if figure.role not in (None, "tendered", *TOTALS):
        return False
    if not figure.is_exact and amounts.labels(total.value, "tendered"):
        return False
    if figure.role in TOTALS and not total.is_exact and _has_decimals(figure) and not _has_decimals(total):
        return True  # "Total cartons 200"
    if figure.is_exact and (figure.role, total.role) == ("grand_total", "amount_due"):
        return True  # what is due may include other bills
    return _is_labelled_as_well(figure, total, amounts) or follows_from(figure, total, amounts)


def _is_labelled_as_well(figure: Figure, total: Figure, amounts: Amounts) -> bool:
    """A label with an unknown word, as in "Total insured", overrules a plain one only if the sums lead to it."""
    return figure.is_exact and figure.role in TOTALS and not (total.is_exact or follows_from(total, figure, amounts))


def follows_from(figure: Figure, total: Figure, amounts: Amounts) -> bool:
    """Sums need no vocabulary: "Total 180.00", two words that are not listed, 43.20 and 223.20."""
    is_larger = figure.value > total.value
    if is_larger and total.role == "total" and amounts.labels(figure.value - total.value, "tax", "charge"):
        return True
    between = [each for each in amounts.figures if total.end <= each.start < figure.start]
    if len(between) > 2 * _MOST_STEPS:
        return False
    if is_larger:
        steps = [each for each in between if each.role not in (*_PAYMENTS, "count")]
    else:
        steps = [each for each in between if _may_be_deducted(each, figure, amounts)]
    gaps = {Decimal(0)}
    for step in steps[-_MOST_STEPS:]:
        gaps |= {gap + step.value for gap in gaps}
    return abs(figure.value - total.value) in gaps


def _may_be_deducted(step: Figure, result: Figure, amounts: Amounts) -> bool:
    if step.role is None or (step.role == "total" and not step.is_exact):  # "Total" of something that is not listed
        return (result.is_exact and result.role in TOTALS) or amounts.is_negative(step) is True
    return step.role in ("discount", "rounding")


def _supersedes(later: Figure, total: Figure, between: list[Figure]) -> bool:
    is_paid = any(figure.role in _PAYMENTS for figure in between)
    if later.value == total.value:
        return later.is_exact and (total.role == "total" or not total.is_exact)
    if _leads_to(total.value, between, later.value):
        return later.is_exact or not is_paid
    if _has_decimals(total) and not _has_decimals(later):
        return later.is_exact and not total.is_exact  # a bare number among prices is a count or a code
    if later.is_exact != total.is_exact:
        return later.is_exact and (later.value > total.value or not is_paid)
    if later.value < total.value:
        return (total.role, later.role) == ("total", "grand_total") and not is_paid
    if later.role == "grand_total" or total.role == "amount_due":  # a balance may be announced at the head
        return True
    is_carried_over = any(figure.role == "count" and figure.value == later.value - total.value for figure in between)
    return total.role == "total" and not is_paid and not is_carried_over


def _has_decimals(figure: Figure) -> bool:
    return "." in str(figure.value)


def _leads_to(start: Decimal, steps: list[Figure], end: Decimal) -> bool:
    """Whether some of the taxes, charges, discounts and roundings between two totals account for the difference."""
    reached = {start}
    for step in steps:
        reached |= {value + sign * step.value for value in reached for sign in _SIGNS.get(step.role or "", ())}
    return end in reached
