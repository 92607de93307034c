"""Explains one contender by another, where what lies between them is printed elsewhere on the page."""

from itertools import combinations, pairwise

from crossfoot.page.figures import Figure
from crossfoot.page.statement.contenders import CASH_ROUNDING, Contenders
from crossfoot.page.sums import Sum, sums_of_some

_MOST_SUMS = 80


def in_one_currency(contenders: Contenders, sums: list[Figure]) -> list[Figure]:
    """The last sums of the page, without those that convert another into a second currency."""
    sums = sums[-_MOST_SUMS:]
    if len({figure.value for figure in sums}) < 2:
        return sums
    for one, other in pairwise(sums) if contenders.amounts.rates_of_exchange else ():
        if one.label == other.label and one.value != other.value and _is_at_a_printed_rate(contenders, one, other):
            contenders.explain(other, "converted")
    marks = [(figure, contenders.currencies.beside(figure.start, figure.end)) for figure in sums]
    marked = [mark for mark in marks if mark[1]]
    if len({codes for _, codes in marked}) < 2:
        return [figure for figure in sums if figure.value not in contenders.explained]
    first = max(marked, key=lambda mark: _as_the_bills_own(contenders, mark[0]))[1]
    own = {figure.value for figure, codes in marks if codes & first}
    for figure, codes in marks:
        if codes and figure.value not in own:
            contenders.explain(figure, "converted")
    return [figure for figure in sums if figure.value not in contenders.explained]


def _as_the_bills_own(contenders: Contenders, figure: Figure) -> tuple[bool, bool, bool]:
    """A bill is in the currency that it asks for; or else in that of a plain total which its lines add up to."""
    is_plain = figure.is_a_plain_total
    return is_plain and figure.role == "amount_due", is_plain, is_plain and contenders.is_confirmed(figure)


def compare(contenders: Contenders) -> None:
    left, account = contenders.left(), contenders.account
    open_pairs = [{each.start.value, each.result.value} for each in contenders.open]
    for small, large in combinations(left, 2):
        gap, follows = large.value - small.value, small.start > large.start
        if contenders.are_alike(small.value, large.value) or {small.value, large.value} in open_pairs:
            continue
        is_due = small.role == "amount_due" and contenders.is_firm(small)
        if gap in account.brought_forward:
            contenders.settle(Sum(small, (), (), large), "with_arrears")
        elif (is_due or (follows and -gap in account.brought_forward)) and (steps := account.deducting(gap)):
            contenders.settle(Sum(large, (), steps, small), "amount_due")
        elif _is_a_part(contenders, small, large, left):
            contenders.explain(small, "part")
        elif follows and contenders.is_firm(small) and gap in account.sums_of(("discount",)):
            contenders.explain(large, "part")
        elif _is_at_a_printed_rate(contenders, small, large) and any(map(contenders.is_marked, (small, large))):
            own = max(small, large, key=lambda each: (each.role == "amount_due", contenders.rank(each), -each.start))
            contenders.explain(small if own is large else large, "converted")


def _is_a_part(contenders: Contenders, small: Figure, large: Figure, others: list[Figure]) -> bool:
    """Whether taxes, charges or the totals of other sections lead from one contender to a larger one."""
    gap, is_due = large.value - small.value, small.role == "amount_due" and contenders.is_firm(small)
    if is_due and not contenders.is_firm(large):
        return False
    if gap in contenders.account.sums_of(("tax", "charge")) or contenders.is_with_tax(small, large):
        return True
    sections = [each.value for each in others if each is not small and each.value <= gap]
    if is_due:  # of a schedule of instalments, not of a deposit
        return len(sections) > 1 and gap in sums_of_some(sections)
    return gap in sums_of_some(sections) or contenders.amounts.labels(gap, "subtotal")


def _is_at_a_printed_rate(contenders: Contenders, one: Figure, other: Figure) -> bool:
    pairs, rates = ((one.value, other.value), (other.value, one.value)), contenders.amounts.rates_of_exchange
    return any(abs(amount * rate - result) <= CASH_ROUNDING for amount, result in pairs if result for rate in rates)
