from decimal import Decimal

from crossfoot.checks.frame import Findings, Subject, check
from crossfoot.checks.page.evidence import amount_finding, shown
from crossfoot.checks.page.workings import parts_come_to_the_total
from crossfoot.messages.invoice import Invoice
from crossfoot.page import Page
from crossfoot.page.amount_labels import TOTALS
from crossfoot.page.amounts import Figure
from crossfoot.page.parts import is_in_its_row, whole_of
from crossfoot.page.totals import follows_from, paid_less_change, rivals

_ZERO = Decimal(0)
_CASH_ROUNDING = Decimal("0.05")
_NEVER_THE_TOTAL = ("tax", "discount", "change", "rounding", "count", "withheld")


@check(role_of="total")
def total_role_mismatch(subject: Subject[Invoice]) -> Findings:
    """The total is printed, but the page gives another figure as its total.

    The subtotal, the tax, a line or the cash tendered was taken for it. Either side of a cash rounding passes, and so
    does a figure that equals the cash tendered less the change. The check is skipped where the page's own figures
    lead from its "Total" to this one.

    Cannot see: on a page whose labels are missing or in no known language, a figure that no sum shows to be a part.
    """
    page, invoice = subject.page, subject.document
    own = page.amounts.find(invoice.total) if page else []
    if page is None or not own:
        return None
    total, value = page.total, abs(invoice.total)
    if total and total.is_exact and _agrees(page, invoice, own, total):
        return []
    paid = paid_less_change(page.amounts.labelled("tendered", "change"))
    if value in paid:
        return []
    if total is None or not total.is_exact:
        if total and (_agrees(page, invoice, own, total) or is_in_its_row(value, total, page.amounts, page.sheet)):
            return []
        total = next((figure for value in sorted(paid) for figure in page.amounts.find(value)), total)
    if parts_come_to_the_total(page, invoice) and not _is_a_step_towards(total, own, page):
        return None  # the arithmetic speaks for it and the labels against it
    if total and not paid and any(rivals(figure, total, page.amounts) for figure in own):
        return None
    figure = next((figure for figure in reversed(own) if figure.label), own[-1])
    if total is None and not all(each.is_exact and each.role in _NEVER_THE_TOTAL for each in own):
        return _by_arithmetic(page, invoice, figure)
    role = "another_figure" if figure.role in (None, "total", "grand_total", "count") else figure.role
    fault = f"is {_DESCRIPTIONS.get(role or '', 'another figure')} on the page"
    fault += f", whose total is {shown(page, total)}" if total else ""
    return [amount_finding(page, "total", invoice.total, fault, f"{role}_as_total", figure, total)]


def _by_arithmetic(page: Page, invoice: Invoice, figure: Figure) -> Findings:
    whole = whole_of(figure.value, page.amounts, page.sheet)
    if whole is None:
        return None
    fault = f"is only a part of {shown(page, whole)} on the page"
    return [amount_finding(page, "total", invoice.total, fault, "another_figure_as_total", figure)]


def _agrees(page: Page, invoice: Invoice, own: list[Figure], total: Figure) -> bool:
    gap = abs(abs(invoice.total) - total.value)
    if gap <= _CASH_ROUNDING or any(figure.start == total.start for figure in own):
        return True
    roles_of_gap = {figure.role for figure in page.amounts.find(gap)}
    if "rounding" in roles_of_gap and gap * 10 < total.value:
        return True
    is_labelled = any(figure.is_exact and figure.role in TOTALS for figure in own) and "tax" not in roles_of_gap
    if is_labelled and total.role == "amount_due" and "count" in roles_of_gap and "discount" not in roles_of_gap:
        return True  # what is due includes a balance brought forward
    # The extraction knows that what is left to pay is not the total, and the arithmetic judges the difference.
    is_the_balance = invoice.amount_due is not None and abs(invoice.amount_due) == total.value
    settled = abs(invoice.prepaid or _ZERO) + abs(invoice.withheld or _ZERO)
    is_explained = gap in (settled, abs(settled - (invoice.rounding or 0)))
    return is_the_balance and (is_explained or is_labelled)


def _is_a_step_towards(total: Figure | None, own: list[Figure], page: Page) -> bool:
    """The parts also come to a sum that the page goes on to add to."""
    if any(figure.role == "subtotal" for figure in own):
        return True
    sums = [figure for figure in own if figure.role == "total"]
    if not sums or total is None or total.role != "total":
        return bool(sums)
    return total.value < sums[0].value or any(follows_from(total, figure, page.amounts) for figure in sums)


_DESCRIPTIONS = {
    "subtotal": "the subtotal",
    "tax": "the tax",
    "tendered": "the sum handed over",
    "change": "the change",
    "amount_due": "what is left to pay",
    "discount": "a discount",
    "charge": "a charge",
    "prepaid": "a prepayment",
}
