"""Chooses the figures that could be the total, from the contenders that no sum and no other contender explains."""

from itertools import combinations

from crossfoot.page.figures import Figure
from crossfoot.page.statement.contenders import CASH_ROUNDING, FIRM, LOOSE, Contenders
from crossfoot.page.statement.walk import follow
from crossfoot.page.sums import PAYMENTS, Sum, sums_of_some

_MOST_TRIED = 4
_SMALLEST_BANKNOTE = 5
_MOST_SUMS = 80


def choose(contenders: Contenders, sums: list[Figure]) -> list[Figure]:
    """There are several where the page leaves it open. What it then asks for is noted as due."""
    _compare(contenders)
    _enter_what_was_paid(contenders)
    left = contenders.left()
    rivals = contenders.merged(_plainest(contenders, left) or _plausible(contenders, left))
    if not rivals:
        return _unlabelled(contenders, sums)
    if len(rivals) == 1:
        rivals += _larger_sum(contenders, rivals[0])
    opened = {each.value for found in contenders.open for each in (found.start, found.result)}
    if any(each.value in opened for each in rivals):
        rivals += [each for each in left if each.value in opened and each not in rivals]
    elif len(rivals) > 1 and not any(each.role == "amount_due" and each.is_exact for each in rivals):
        confirmed = [each for each in rivals if contenders.is_confirmed(each)]
        if len(confirmed) == 1 and (confirmed[0] is rivals[-1] or contenders.is_a_receipt):
            return confirmed
    if len(rivals) > 1:
        dues = [found.result for found in contenders.open] or [each for each in rivals if each.role == "amount_due"]
        contenders.due = contenders.due or (dues[-1] if dues else None)
        contenders.deductions += [step for found in contenders.open for step in found.taken_off]
    return rivals


def _enter_what_was_paid(contenders: Contenders) -> None:
    for value in contenders.account.paid_less_change:
        contenders.results.add(value)
        for figure in contenders.amounts.find(value)[-1:]:
            is_labelled = contenders.rank(figure) or contenders.amounts.labels(value, "subtotal")
            is_outranked = any(map(contenders.is_firm, contenders.left()))
            contenders.enter(figure, FIRM if is_labelled or not is_outranked else LOOSE)


def _plainest(contenders: Contenders, left: list[Figure]) -> list[Figure]:
    """ "Invoice total" or "Amount due" outranks a smaller "Total", unless the two are the stages of one contract."""
    firm = [each for each in left if contenders.is_firm(each)]
    if len(firm) < 2:
        return firm
    if plainest := [each for each in firm if contenders.rank(each) > FIRM]:
        largest = plainest[-1].value
        is_twice = len(plainest) == 1 and contenders.exact_roles(largest) >= {"grand_total", "amount_due"}
        stages = [each for each in firm if contenders.amounts.labels(each.value + largest, "aside")]
        firm = [each for each in firm if each in plainest + stages or (each.value > largest and not is_twice)]
    firm = [each for each in firm if contenders.is_money(each)] or firm
    settled = [each for each in firm if each.value in contenders.settled]
    return firm[firm.index(settled[0]) :] if len(settled) == 1 else firm


def _plausible(contenders: Contenders, loose: list[Figure]) -> list[Figure]:
    """Of figures with loose labels, those outside running text, that the page goes on from, and that are marked."""
    loose = [each for each in loose if not contenders.amounts.is_in_a_sentence(each)] or loose
    loose = [each for each in loose if each.value in contenders.settled] or loose
    loose = [each for each in loose if contenders.is_marked(each)] or loose
    return loose[-1:] if contenders.is_a_receipt and loose and loose[-1].role == "grand_total" else loose


def _larger_sum(contenders: Contenders, total: Figure) -> list[Figure]:
    """A label that is not beside its figure may be another's, so a larger sum without one is a rival."""
    amounts = contenders.amounts
    places = (each for each in amounts.find(total.value) if each.is_known and each.is_a_total)
    if any(each in amounts.sharing_a_label(each) for each in places):
        return []
    larger = {each.value: each for each in _prices(contenders) if each.value > total.value and not each.is_exact}
    largest = (larger[value] for value in sorted(larger, reverse=True)[:_MOST_TRIED])
    others = (each for each in largest if not contenders.are_alike(each.value, total.value))
    return list(filter(contenders.is_confirmed, others))[:1]


def _unlabelled(contenders: Contenders, sums: list[Figure]) -> list[Figure]:
    """Where no label is known, the total is the largest figure, if the page adds up to it or has no other."""
    amounts = contenders.amounts
    totals = [each for each in sums if each.is_exact and each.role in ("total", "grand_total")]
    if totals and not amounts.labelled("prepaid", "tendered"):
        return [] if any(each.value for each in totals) else totals[-1:]
    if not (prices := _prices(contenders)):
        return [each for each in sums if not each.value][-1:]
    largest = max(reversed(prices), key=lambda each: each.value)
    if _more_was_paid(contenders, largest):
        return []
    places = [each for each in prices if each.value == largest.value]
    if largest.role == "subtotal":
        stands_out = not any(each.value for each in amounts.labelled("tax"))
    else:  # on a receipt, a round figure may be the cash
        stands_out = contenders.is_a_receipt and largest.value % _SMALLEST_BANKNOTE != 0
    ends_the_page = len(places) > 1 and largest is prices[-1]
    if not (stands_out or ends_the_page or places == prices or contenders.is_confirmed(largest)):
        return []
    contenders.enter(largest, LOOSE)
    follow(contenders, [each for each in places if each.role not in PAYMENTS][-_MOST_TRIED:])
    return contenders.merged(contenders.left())


def _more_was_paid(contenders: Contenders, figure: Figure) -> bool:
    """Whether a larger payment brought no change, and so may be the total. A bare "Cash 20.00" does not count."""
    amounts = contenders.amounts
    larger = (each for each in amounts.labelled("tendered") if each.value > figure.value)
    paid = (amounts.is_received(each) or not (each.label and each.label.position == "left") for each in larger)
    return not amounts.labelled("change") and any(paid)


def _prices(contenders: Contenders) -> list[Figure]:
    """The figures that nothing shows to be cash, a count, an aside or another bill's."""
    amounts, has_change = contenders.amounts, bool(contenders.amounts.labelled("change"))

    def is_a_price(figure: Figure) -> bool:
        if figure.role == "tendered":
            return not has_change and figure.value % _SMALLEST_BANKNOTE != 0
        if figure.role in ("change", "count", "aside", "arrears"):
            return figure.is_in_a_table
        return figure.role is not None or not amounts.is_in_a_sentence(figure)

    figures = contenders.account.without_old_balances(amounts.figures)
    prices = [each for each in figures if each.value and each.value not in contenders.explained and is_a_price(each)]
    return [each for each in prices if contenders.is_money(each)] if any(map(amounts.has_cents, prices)) else prices


def in_one_currency(contenders: Contenders, sums: list[Figure]) -> list[Figure]:
    """The last sums of the page, without those that convert another into a second currency."""
    sums = sums[-_MOST_SUMS:]
    if len({figure.value for figure in sums}) < 2:
        return sums
    marks = [(figure, contenders.currencies.beside(figure.start, figure.end)) for figure in sums]
    marked = [mark for mark in marks if mark[1]]
    if len({codes for _, codes in marked}) < 2:
        return sums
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


def _compare(contenders: Contenders) -> None:
    """Explains one contender by another, where what lies between them is printed elsewhere on the page."""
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
        elif _is_at_a_printed_rate(contenders, small, large):
            own, other = sorted(
                (small, large), key=lambda each: (each.role != "amount_due", -contenders.rank(each), each.start)
            )
            if contenders.is_marked(own) or contenders.is_marked(other):
                contenders.explain(other, "converted")
            else:  # nothing tells which is in the bill's currency, so they are rivals
                contenders.enter(other, contenders.rank(own))


def _is_a_part(contenders: Contenders, small: Figure, large: Figure, others: list[Figure]) -> bool:
    """Whether taxes, charges or the totals of other sections lead from one contender to a larger one."""
    gap, is_due = large.value - small.value, small.role == "amount_due" and contenders.is_firm(small)
    if is_due and (not contenders.is_firm(large) or (small.is_exact and small.start > large.start)):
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
