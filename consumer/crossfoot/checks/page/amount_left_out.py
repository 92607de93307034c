from collections.abc import Iterator
from decimal import Decimal
from itertools import pairwise

from crossfoot.checks.frame import Findings, Subject, check
from crossfoot.checks.page.findings import shown
from crossfoot.messages.finding import Finding
from crossfoot.messages.invoice import Invoice
from crossfoot.page import Page
from crossfoot.page.amounts import Figure
from crossfoot.page.meanings import TOTALS

_MOST_FIGURES = 12
_ZERO = Decimal(0)


@check(document_types=["invoice", "receipt"])
def amount_left_out(subject: Subject[Invoice]) -> Findings:
    """The page prints a deposit, a payment, a withholding, a second tax or arrears, and the extraction ignores it.

    Every extracted figure is then right, and the wrong sum would be paid: the total where less is due, or a total
    that holds an earlier bill. A figure counts only where the page's own sum shows that it changes what is owed.

    Cannot see: a deduction that the page states in a sentence, or whose result it does not print.
    """
    page, invoice = subject.page, subject.document
    if page is None or not invoice.total or not page.amounts.find(invoice.total):
        return None
    is_paid = subject.event.document_type == "receipt"
    found = (*(() if is_paid else _deductions(page, invoice)), *_arrears(page, invoice), *_taxes(page, invoice))
    return list({finding.field: finding for finding in reversed(found)}.values())


def _deductions(page: Page, invoice: Invoice) -> Iterator[Finding]:
    amounts, total = page.amounts, abs(invoice.total)
    after = amounts.find(total)[0].start
    owed = total - abs(invoice.prepaid or _ZERO) - abs(invoice.withheld or _ZERO)
    for due in amounts.labelled("amount_due")[-_MOST_FIGURES:]:
        is_known = invoice.amount_due is not None and abs(invoice.amount_due) == due.value
        if due.value >= owed or is_known or amounts.is_negative(due):
            continue
        between = [each for each in amounts.ending_rows if after < each.start < due.start]
        steps = sorted({*between, *amounts.labelled("prepaid", "tendered", "withheld")}, key=lambda each: each.start)
        steps = [each for each in steps if each.value and each.role not in (*TOTALS, *_NO_DEDUCTIONS)][-_MOST_FIGURES:]
        exact = [each for each in steps if each.value == owed - due.value]
        if exact or (steps and sum(each.value for each in steps) == total - due.value):
            step = (exact or steps)[-1]
            fault = f"the page takes off {shown(page, step)} and leaves {shown(page, due)} to pay"
            yield _finding(page, _FIELDS.get(step.role or "", "prepaid"), step, fault, "deduction_left_out")
    below = [each for each in amounts.ending_rows if each.start > after][:_MOST_FIGURES]
    for step, rest in pairwise(below if invoice.amount_due is None else ()):
        is_a_deduction = step.role in ("prepaid", "withheld") and rest.role not in ("change", "tax", "subtotal")
        if is_a_deduction and step.value and owed == total and abs(total - step.value) == rest.value:
            fault = f"the page takes off {shown(page, step)} and leaves {shown(page, rest)}"
            yield _finding(page, step.role or "", step, fault, "deduction_left_out")
    for step in amounts.labelled("withheld")[-_MOST_FIGURES:]:
        is_known = bool(invoice.withheld) or invoice.amount_due == total - step.value
        if step.value and not is_known and step.start > after and amounts.find(total - step.value):
            yield _finding(page, "withheld", step, f"the page withholds {shown(page, step)}", "deduction_left_out")


def _arrears(page: Page, invoice: Invoice) -> Iterator[Finding]:
    amounts, total = page.amounts, abs(invoice.total)
    payments = {_ZERO, *(each.value for each in amounts.labelled("tendered", "prepaid")[-_MOST_FIGURES:])}
    for earlier in amounts.labelled("arrears")[-_MOST_FIGURES:]:
        is_paid = amounts.labels(earlier.value, "tendered", "prepaid", "tax")
        for left in () if is_paid else sorted(earlier.value - payment for payment in payments):
            has_its_own = any(each.role in (*TOTALS, "subtotal") for each in amounts.find(total - left))
            if 0 < left < total and (has_its_own or any(line.amount == left for line in invoice.line_items)):
                fault = f"the total holds {left:f} from earlier bills, which would be paid twice"
                finding = _finding(page, "total", earlier, fault, "arrears_in_total")
                finding.found, finding.expected = f"{invoice.total:f}", f"{total - left:f}"
                finding.suggestion = finding.expected
                yield finding


def _taxes(page: Page, invoice: Invoice) -> Iterator[Finding]:
    """With a subtotal or lines, the extraction's own sum would show it."""
    tax, amounts = abs(invoice.tax or _ZERO), page.amounts
    if not tax or invoice.subtotal is not None or invoice.line_items:
        return
    steps = amounts.labelled("rounding", "charge", "discount")[-_MOST_FIGURES:]
    net = abs(invoice.total) - abs(invoice.charges or _ZERO) + abs(invoice.discount or _ZERO)
    nets = {net, *(net + sign * step.value for step in steps for sign in (1, -1))}

    def leaves_a_printed_net(whole_tax: Decimal) -> bool:
        return any(each > whole_tax and amounts.find(each - whole_tax) for each in nets)

    taxes = [each for each in amounts.labelled("tax") if each.value][-_MOST_FIGURES:]
    times = sum(each.value == tax for each in taxes)
    for other in () if leaves_a_printed_net(tax) else taxes:
        is_a_second = times > (other.value == tax) and leaves_a_printed_net(tax + other.value)
        is_the_whole = other.value > tax and amounts.find(other.value - tax) and leaves_a_printed_net(other.value)
        if is_a_second or is_the_whole:
            fault = f"the page has {'a second' if is_a_second else 'a whole'} tax of {shown(page, other)}"
            yield _finding(page, "tax", other, fault, "tax_left_out")


def _finding(page: Page, field: str, figure: Figure, fault: str, pattern: str) -> Finding:
    value = f"{figure.value:f}"
    message = fault if field == "total" else f"{fault}, which the extraction leaves out"
    suggestion = value if pattern == "deduction_left_out" else None
    return Finding(
        field=field,
        message=message,
        expected=value,
        span=page.span(figure),
        suggestion=suggestion,
        detected_pattern=pattern,
    )


_FIELDS = {"prepaid": "prepaid", "tendered": "prepaid", "withheld": "withheld"}
_NO_DEDUCTIONS = ("rounding", "change", "count", "subtotal", "arrears")
