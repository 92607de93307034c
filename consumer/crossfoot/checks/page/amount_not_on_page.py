from collections.abc import Iterator
from decimal import Decimal

from crossfoot.checks.frame import Findings, Subject, check
from crossfoot.checks.page.findings import amount_finding, misreading
from crossfoot.checks.page.workings import head_amounts, is_worked_out, unprinted_in_line
from crossfoot.messages.finding import MAX_FINDINGS_PER_CHECK, Finding
from crossfoot.messages.invoice import Invoice
from crossfoot.page import Page
from crossfoot.text.currencies import minor_unit

_MOST_CANDIDATES = 50
_SHIFTS = (-3, -2, -1, 1, 2, 3)


@check()
def amount_not_on_page(subject: Subject[Invoice]) -> Findings:
    """A subtotal, tax, discount, line amount, price or quantity is neither printed nor worked out from what is.

    Sums tie just as well when every figure is a hundred times too large, or when a line was invented to close a gap.
    Pages leave out what is obvious, so a zero, a quantity of one, the sum of printed lines or tax rows, and a line's
    price or amount that follows from its printed figures all pass.

    Cannot see: a wrong value that happens to be printed elsewhere on the page.
    """
    page, invoice = subject.page, subject.document
    head = head_amounts(invoice)
    if page is None or not (head or invoice.line_items or invoice.tax_lines):
        return None
    findings = []
    for field, value in _unprinted(page, invoice, head):
        findings.append(_finding(page, field, value))
        if len(findings) == MAX_FINDINGS_PER_CHECK:
            break
    return findings


def _unprinted(page: Page, invoice: Invoice, head: dict[str, Decimal]) -> Iterator[tuple[str, Decimal]]:
    has, unit = page.amounts.has, minor_unit(invoice.currency)
    for field, value in head.items():
        if value and not has(value) and not is_worked_out(page, invoice, field, abs(value)):
            yield field, value
    for index, line in enumerate(invoice.line_items):
        for name in unprinted_in_line(page, line, unit):
            yield f"line_items[{index}].{name}", getattr(line, name)
    for index, row in enumerate(invoice.tax_lines):
        if row.amount and not has(row.amount) and row.amount != invoice.tax:
            follows = row.base and row.rate and abs(row.base * row.rate / 100 - row.amount) < unit
            if not follows:
                yield f"tax_lines[{index}].amount", row.amount


def _finding(page: Page, field: str, value: Decimal) -> Finding:
    candidates = [figure for figure in page.amounts.labelled() if figure.role == field]
    slips = {figure.value: figure for figure in candidates[:_MOST_CANDIDATES] if misreading(value, figure.value)}
    near = slips or {figure.value: figure for shift in _SHIFTS for figure in page.amounts.find(value.scaleb(shift))}
    if len(near) != 1:
        return amount_finding(page, field, value, "is not on the page", "not_printed", None)
    printed, figure = near.popitem()
    pattern = misreading(value, printed) or "not_printed"
    return amount_finding(page, field, value, f"is not on the page, which has {printed:f}", pattern, figure, figure)
