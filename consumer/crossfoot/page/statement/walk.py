"""Follows the page's arithmetic on from each sum, and names each stretch by the labels and signs of its steps."""

from crossfoot.page.figures import Figure
from crossfoot.page.meanings import SUMS, TOTALS, AmountRole
from crossfoot.page.statement.contenders import FIRM, LOOSE, Contenders
from crossfoot.page.sums import PAYMENTS, Sum, has_role

_MOST_SUMS = 160
_SETTLING: frozenset[AmountRole] = PAYMENTS | {"arrears"}


def follow(contenders: Contenders, starts: list[Figure]) -> None:
    seen: set[int] = set()
    for first in starts:
        chain, start = list[Sum](), first
        while start.value and start.start not in seen and len(seen) < _MOST_SUMS:
            seen.add(start.start)
            if (found := contenders.sums.continuing(start) or _unsigned_deduction(contenders, start)) is None:
                break
            chain.append(found)
            start = found.result
        # What is taken off before tax is worked out lowers the bill itself, as an earlier stage does.
        taxed = max((at for at, each in enumerate(chain) if has_role(each.added, "tax")), default=-1)
        for at, each in enumerate(chain):
            _name(contenders, each, is_before_tax=at < taxed)


def _unsigned_deduction(contenders: Contenders, start: Figure) -> Sum | None:
    """Figures that add up to the total before them are its breakdown, if anything shows that."""
    found = contenders.sums.parted(start) if start.is_a_plain_total and not contenders.is_a_receipt else None
    if found is None:
        return None
    steps, rest = found.taken_off, found.result
    if has_role(steps, *SUMS, "tax") or rest.role in (*PAYMENTS, "subtotal", "tax", "charge"):
        return None
    if rest.is_a_plain_total:
        return found
    parts = (*steps, rest)
    are_lines = all(contenders.amounts.find(each.value)[0].start < start.start for each in parts)
    is_a_tax = any(contenders.is_with_tax(each, start) for each in parts)
    has_words = rest.role is None and all(each.label and each.label.position == "left" for each in parts)
    are_instalments = len({each.value for each in parts}) == 1
    return found if has_words and not (are_lines or is_a_tax or are_instalments) else None


def _name(contenders: Contenders, found: Sum, *, is_before_tax: bool) -> None:
    """Decides whether a sum leads to the total, or on from it."""
    start, result = found.start, found.result
    roles = {_role_of(contenders, step, found) for step in found.steps}
    is_plain = start.is_exact and (result.role or (start.label and start.label.position in ("left", "stacked")))
    rank = FIRM if is_plain or contenders.is_firm(start) else LOOSE
    earlier = contenders.explained.get(start.value)
    if earlier == "conditional" or _is_conditional(contenders, found):
        places = contenders.amounts.find(result.value)
        others = (each for each in places if each.start != result.start)
        if not any(each.is_a_plain_total or (each.is_a_total and each.start < start.start) for each in others):
            contenders.explain(result, "conditional")
    elif earlier in ("amount_due", "with_arrears"):
        contenders.settle(found, earlier)
    elif roles == {"rounding"} and found.steps[0].value * 10 < start.value:
        contenders.rounded.add(frozenset({start.value, result.value}))
        contenders.enter(result, rank)
    elif not result.value and "discount" not in roles:
        contenders.enter(start, rank)
        contenders.settle(found, "amount_due")
    elif roles & _SETTLING and not is_before_tax and not _is_struck_after(contenders, found):
        if roles - _SETTLING - {None, "rounding"} and not (start.is_exact and start.role == "grand_total"):
            _enter_its_own(contenders, found)
        else:
            contenders.enter(start, FIRM if result.role == "amount_due" and result.is_known else rank)
        contenders.settle(found, "with_arrears" if "arrears" in roles else "amount_due")
    elif (
        found.added and not (start.is_exact or result.is_exact) and "grand_total" in contenders.exact_roles(start.value)
    ):
        contenders.explain(result, "with_arrears")  # a row of a summary adds earlier bills to this one
    elif (
        (None in roles or (result.role is None and len(roles) > 1))
        and not is_before_tax
        and _may_settle(contenders, found)
    ):
        contenders.open.append(found)
        contenders.enter(result, FIRM)
    elif not (result.role == "tendered" and None in roles) and not _comes_back(contenders, found):
        _lead_to(contenders, found, LOOSE if result.role == "subtotal" else rank)
        payments = [each for each in found.taken_off if each.role in ("prepaid", "withheld")]
        contenders.taken_before += [] if is_before_tax else payments


def _lead_to(contenders: Contenders, found: Sum, rank: int) -> None:
    contenders.results.add(found.result.value)
    contenders.enter(found.result, rank)
    adds_a_balance = found.result.role == "amount_due" and contenders.amounts.labels(found.start.value, "arrears")
    for part in (found.start, *(step for step in found.added if step.role in TOTALS)):
        is_this_bills = part != found.start and "grand_total" in contenders.exact_roles(part.value)
        is_this_bills = is_this_bills and (adds_a_balance or not found.result.is_exact)
        if part.value != found.result.value and not is_this_bills:
            contenders.explain(part, "part")


def _enter_its_own(contenders: Contenders, found: Sum) -> None:
    """Where tax and payments stand in one sum, the total is what the sum comes to without the payments."""
    own = found.start.value + sum(step.value for step in found.added if step.role not in _SETTLING)
    own -= sum(step.value for step in found.taken_off if step.role not in _SETTLING)
    contenders.explain(found.start, "part")
    for figure in contenders.amounts.find(own)[-1:]:
        contenders.enter(figure, FIRM)


def _role_of(contenders: Contenders, step: Figure, found: Sum) -> AmountRole | None:
    """Between a total and what is due, another balance or a dated figure is an earlier bill or a payment."""
    if step.role == "arrears" and contenders.amounts.labels(step.value, "aside"):
        return "subtotal"  # carried over from the page before
    if step.role == "prepaid" and step in found.added:
        return "arrears" if found.start.is_a_total else "charge"
    if step.role == "tax" and step in found.taken_off and found.start.role == "grand_total":
        return "withheld"  # the buyer pays it to the state
    is_on_account = found.start.is_a_plain_total and found.result.role == "amount_due"
    if is_on_account and (step.role == "amount_due" or (step.role is None and contenders.amounts.is_dated(step))):
        return "arrears" if step in found.added else "prepaid"
    return step.role


def _is_conditional(contenders: Contenders, found: Sum) -> bool:
    """Whether a sum is what early or late payment or a tip would make of the bill."""
    start, figures = found.start, (*found.steps, found.result)
    is_plain = start.role == "grand_total" and start.is_exact and start.label and start.label.position == "left"
    is_bare = is_plain and not any(each.label for each in figures)
    if is_bare or found.result.role == "aside":
        return True
    if has_role(found.steps, *_SETTLING):
        return False
    steps_are, result_is = (all(map(contenders.amounts.is_aside, each)) for each in (found.steps, [found.result]))
    if found.result.is_a_plain_total:
        return steps_are and contenders.amounts.are_in_one_row(found.steps[-1], found.result)
    return steps_are or result_is


def _is_struck_after(contenders: Contenders, found: Sum) -> bool:
    """Whether the page's only total comes after a deposit or a withholding, and is labelled as the bill's own."""
    start, result = found.start, found.result
    is_its_own = result.is_exact and result.role in ("grand_total", "total")
    is_the_first = start.role == "subtotal" or (contenders.is_a_receipt and not start.is_exact)
    return is_its_own and is_the_first and not has_role(found.steps, "arrears")


def _may_settle(contenders: Contenders, found: Sum) -> bool:
    """Whether a step in unknown words may as well be a payment or an old balance as a part of this bill."""
    start, result = found.start, found.result
    is_plain = start.is_a_plain_total or (start.is_known and start.role == "grand_total" and not start.is_in_a_table)
    if contenders.is_a_receipt or not is_plain or (result.is_exact and result.role == "grand_total"):
        return False
    if found.taken_off:
        return has_role(found.taken_off, None) or result.role is None
    return not (contenders.is_with_tax(start, result) or has_role(found.added, "tax"))


def _comes_back(contenders: Contenders, found: Sum) -> bool:
    """Whether the page ends on the start again, after a result that it does not call a total."""
    later = (each for each in contenders.amounts.find(found.start.value) if each.start > found.result.start)
    return not found.result.is_exact and any(each.is_a_plain_total for each in later)
