from collections.abc import Iterator
from decimal import Decimal

from crossfoot.checks import Finding, Findings, Invoice, Page, Subject, check, flag
from crossfoot.checks.page import amount_finding, shown
from crossfoot.checks.page.payment_unclear import method_of
from crossfoot.checks.page.total_role_mismatch import proven_total
from crossfoot.page.figures import Figure
from crossfoot.page.sums import ZERO, sums_of_some

_LEFT_OUT = "deduction_left_out"
_MOST_FIGURES = 12
_FIELDS = {"withheld": "withheld", "arrears": "previous_balance"}


@check(document_types=["invoice", "receipt"])
def amount_left_out(subject: Subject[Invoice]) -> Findings:
    """The page prints a deposit, a payment, a withholding, a second tax or arrears, and the extraction ignores it.

    Every extracted figure is then right, and the wrong sum would be paid: the total where less is due, or a total
    that holds an earlier bill. A figure counts where the page's own sum shows that it changes what is owed, or where
    a sentence says that it was received.

    Cannot see: a payment that is stated in words that are not in the vocabulary, with no balance after it.
    """
    page, invoice = subject.page, subject.document
    if page is None or not invoice.total or not page.amounts.find(invoice.total):
        return None
    is_paid = subject.event.document_type == "receipt"
    found = (*(() if is_paid else _deductions(subject, page)), *_arrears(page, invoice), *_taxes(page, invoice))
    return list({finding.field: finding for finding in reversed(found)}.values())


def _deductions(subject: Subject[Invoice], page: Page) -> Iterator[Finding]:
    invoice, statement, total = subject.document, page.statement, abs(subject.document.total)
    if not any(statement.are_alike(each.value, total) for each in statement.rivals):
        return
    if not (invoice.prepaid or invoice.withheld or invoice.discount or invoice.line_items):
        yield from (_left_out(page, step, f"the page takes off {shown(page, step)}") for step in statement.taken_before)
    owed = total - abs(invoice.prepaid or ZERO) - abs(invoice.withheld or ZERO)
    owed += min(invoice.previous_balance or ZERO, ZERO)
    owed = owed if invoice.amount_due is None else min(owed, abs(invoice.amount_due))
    if (due := statement.due) is None:
        is_paid = method_of(subject) == "paid"
        for step in statement.account.unanswered(total) if owed == total and invoice.total > 0 else ():
            if not (is_paid and step.value == total and step.role == "tendered" and not step.is_exact):
                yield _left_out(page, step, f"the page takes off {shown(page, step)}")
        return
    left = -due.value if statement.is_overpaid and invoice.total > 0 else due.value
    is_stated = invoice.amount_due is not None and abs(invoice.amount_due) == -left
    if left > owed == total and not statement.account.balances:  # the page asks for more, as for a new retainer
        paid = (each for each in statement.deductions if each.role == "prepaid")
        yield from (_left_out(page, step, f"the page takes off {shown(page, step)}") for step in paid)
    elif left < owed and statement.total and not (statement.are_alike(left, owed) or is_stated):
        if only := next((each for each in statement.deductions if each.value == owed - left), None):
            yield _left_out(page, only, f"the page takes off {shown(page, only)} and leaves {left:f} to pay")
        else:
            fault = f"the page leaves {left:f} to pay, and the extraction {owed:f}"
            yield flag("amount_due", _LEFT_OUT, fault, expected=f"{left:f}", span=page.span(due))


def _left_out(page: Page, step: Figure, fault: str) -> Finding:
    field = _FIELDS.get(step.role or "", "prepaid")
    value = f"{-step.value if step.role == 'arrears' else step.value:f}" if step.role else None
    message = f"{fault}, which the extraction leaves out"
    return flag(field, _LEFT_OUT, message, expected=value, span=page.span(step), suggestion=value)


def _arrears(page: Page, invoice: Invoice) -> Iterator[Finding]:
    statement, total = page.statement, abs(invoice.total)
    if statement.explained.get(total) == "with_arrears" and (own := proven_total(page)) and own.value < total:
        fault = f"holds {total - own.value:f} from earlier bills, which would be paid twice"
        at = next(iter(statement.account.balances), None)
        yield amount_finding(page, "total", invoice.total, fault, "arrears_in_total", at, own)


def _taxes(page: Page, invoice: Invoice) -> Iterator[Finding]:
    """With a subtotal or lines, the extraction's own sum would show it."""
    tax, amounts = abs(invoice.tax or ZERO), page.amounts
    if not tax or invoice.subtotal is not None or invoice.line_items:
        return
    steps = amounts.labelled("rounding", "charge", "discount")[-_MOST_FIGURES:]
    net = abs(invoice.total) - abs(invoice.charges or ZERO) + abs(invoice.discount or ZERO)
    nets = {net, *(net + sign * step.value for step in steps for sign in (1, -1))}
    in_parts = sums_of_some(each.value for each in amounts.figures if each.role == "subtotal")

    def leaves_a_printed_net(whole_tax: Decimal) -> bool:
        return any(net > 0 and (amounts.find(net) or net in in_parts) for net in (each - whole_tax for each in nets))

    taxes = [each for each in amounts.figures if each.role == "tax" and each.value][-_MOST_FIGURES:]
    times = sum(each.value == tax for each in taxes)
    for other in () if leaves_a_printed_net(tax) else taxes:
        is_a_second = times > (other.value == tax) and leaves_a_printed_net(tax + other.value)
        is_the_whole = other.value > tax and amounts.find(other.value - tax) and leaves_a_printed_net(other.value)
        if is_a_second or is_the_whole:
            kind, whole = ("a second", tax + other.value) if is_a_second else ("a whole", other.value)
            message = f"the page has {kind} tax of {shown(page, other)}, which the extraction leaves out"
            yield flag("tax", "tax_left_out", message, expected=f"{whole:f}", span=page.span(other))
