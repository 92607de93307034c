from decimal import Decimal

from crossfoot.checks.frame import Findings, Subject, check
from crossfoot.checks.on_page.evidence import amount_finding, shown
from crossfoot.documents.invoice import Invoice
from crossfoot.page import Page
from crossfoot.page.amount_labels import TOTALS
from crossfoot.page.amounts import Figure
from crossfoot.page.totals import paid_less_change

_ZERO = Decimal(0)
_CASH_ROUNDING = Decimal("0.05")
_NEVER_THE_TOTAL = ("tax", "discount", "change", "rounding", "count", "withheld")


@check(role_of="total")
def total_role_mismatch(subject: Subject[Invoice]) -> Findings:
    """The total is printed, but the page gives another figure as its total.

    The subtotal, the tax, a line or the cash tendered was taken for it. Either side of a cash rounding passes, and so
    does a figure that equals the cash tendered less the change.

    Cannot see: the role of a figure on a page whose labels are missing or in no known language.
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
        if total and (_agrees(page, invoice, own, total) or _is_in_its_row(page, value, total)):
            return []
        total = next((figure for value in sorted(paid) for figure in page.amounts.find(value)), total)
    if _parts_come_to_it(page, invoice) and not any(figure.role in ("total", "subtotal") for figure in own):
        return None  # the arithmetic speaks for it and the labels against it
    figure = next((figure for figure in reversed(own) if figure.label), own[-1])
    if total is None and not all(each.is_exact and each.role in _NEVER_THE_TOTAL for each in own):
        return None
    role = "another_figure" if figure.role in (None, "total", "grand_total") else figure.role
    fault = f"is {_DESCRIPTIONS.get(role or '', 'another figure')} on the page"
    fault += f", whose total is {shown(page, total)}" if total else ""
    return [amount_finding(page, "total", invoice.total, fault, f"{role}_as_total", figure, total)]


def _agrees(page: Page, invoice: Invoice, own: list[Figure], total: Figure) -> bool:
    gap = abs(abs(invoice.total) - total.value)
    if gap <= _CASH_ROUNDING or any(figure.start == total.start for figure in own):
        return True
    roles_of_gap = {figure.role for figure in page.amounts.find(gap)}
    if "rounding" in roles_of_gap and gap * 10 < total.value:
        return True
    is_labelled = any(figure.is_exact and figure.role in TOTALS for figure in own) and "tax" not in roles_of_gap
    if is_labelled and total.role == "amount_due" and "count" in roles_of_gap:
        return True  # what is due includes a balance brought forward
    # The extraction knows that what is left to pay is not the total, and the arithmetic judges the difference.
    is_the_balance = invoice.amount_due is not None and abs(invoice.amount_due) == total.value
    settled = abs(invoice.prepaid or _ZERO) + abs(invoice.withheld or _ZERO)
    is_explained = gap in (settled, abs(settled - (invoice.rounding or 0)))
    return is_the_balance and (is_explained or is_labelled)


def _is_in_its_row(page: Page, value: Decimal, total: Figure) -> bool:
    """The last row of a tax summary has the net and the tax under "Total", with or without their sum."""
    end = page.sheet.line_end(total.start)
    row = [figure.value for figure in page.amounts.figures if total.start <= figure.start < end]
    return len(row) > 1 and value in (row[-1], sum(row)) and 2 * value > row[0]


def _parts_come_to_it(page: Page, invoice: Invoice) -> bool:
    if not (invoice.subtotal and invoice.tax and page.amounts.has(invoice.subtotal) and page.amounts.has(invoice.tax)):
        return False
    return invoice.subtotal + invoice.tax + (invoice.charges or 0) - abs(invoice.discount or _ZERO) == invoice.total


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
