from decimal import Decimal

from crossfoot.checks.frame import Findings, Subject, check
from crossfoot.checks.page.findings import amount_finding, shown
from crossfoot.messages.invoice import Invoice
from crossfoot.page import Page
from crossfoot.page.figures import Figure
from crossfoot.page.meanings import ROLES_OF_FIELD, AmountRole
from crossfoot.page.sums import ZERO

# The labels that rule a field out. Others may be fair: a "Total" of the lines, a deposit that was "Paid".
_RIVALS: dict[str, tuple[AmountRole, ...]] = {
    "subtotal": ("tax", "discount", "rounding"),
    "tax": ("subtotal", "discount", "charge", "prepaid", "withheld", "grand_total", "amount_due"),
    "discount": ("subtotal", "tax", "charge", "withheld"),
    "charges": ("subtotal", "tax", "discount", "prepaid", "withheld", "arrears"),
    "prepaid": ("tax", "charge"),
}
_LARGE = ("subtotal", "grand_total", "amount_due")


@check()
def amount_role_mismatch(subject: Subject[Invoice]) -> Findings:
    """The subtotal, tax, discount, charges or prepayment is printed under the label of something else, or only in
    another currency. Or the prepayment is that of an earlier bill, or a credit brought forward is none.

    The sums still tie when the subtotal and the tax change places, or when shipping is booked as tax.

    Cannot see: the role of a figure without a known label.
    """
    page, invoice = subject.page, subject.document
    if page is None:
        return None
    results = [
        _converted(page, field, value, invoice.currency) or _of(page, field, value, abs(invoice.total))
        for field in _RIVALS
        if (value := getattr(invoice, field))
    ]
    results.append(_of_the_account(page, invoice))
    told = [findings for findings in results if findings is not None]
    return [finding for findings in told for finding in findings] if told else None


def _of_the_account(page: Page, invoice: Invoice) -> Findings:
    """Each of these lowers what is paid, and no sum betrays it if the amount due is left out or follows it."""
    prepaid, balance = abs(invoice.prepaid or ZERO), invoice.previous_balance or ZERO
    if balance < 0 and (places := page.amounts.find(balance)):
        if balance not in page.statement.account.brought_forward and not any(map(page.amounts.is_negative, places)):
            fault = "is not a credit on the page"
            return [amount_finding(page, "previous_balance", balance, fault, "sign_flipped", places[-1])]
    elif prepaid and not balance and page.statement.account.settles_an_earlier_bill(prepaid):
        due = page.statement.due or page.statement.total
        is_printed = invoice.amount_due is not None and page.amounts.labels(invoice.amount_due, "amount_due")
        if due and due.value > abs(invoice.total) - prepaid and not is_printed:
            fault, places = "is the payment of an earlier bill on the page", page.amounts.find(prepaid)
            return [amount_finding(page, "prepaid", prepaid, fault, "earlier_payment_as_prepaid", places[-1])]
    return None


def _converted(page: Page, field: str, value: Decimal, currency: str | None) -> Findings:
    """A tax is often printed a second time, in the currency in which it is declared."""
    figures = page.amounts.find(value)
    marks = [page.currencies.beside(figure.start, figure.end) for figure in figures]
    if not (currency and marks and all(codes and currency not in codes for codes in marks)):
        return None
    if currency not in page.currencies.priced_in:
        return None  # the currency itself is in doubt
    fault = f"is printed only in {min(marks[-1])}, and the document is in {currency}"
    return [amount_finding(page, field, value, fault, "other_currency", figures[-1])]


def _of(page: Page, field: str, value: Decimal, total: Decimal) -> Findings:
    own = page.amounts.find(value)
    labelled = [figure for figure in own if figure.is_exact]
    if any(figure.role in ROLES_OF_FIELD[field] for figure in labelled):
        return []
    if not labelled or not all(figure.role in _RIVALS[field] for figure in labelled):
        return None
    # A skewed scan shifts the labels by a row, and no tax is most of a total.
    is_large = 2 * abs(value) > total
    if is_large if field == "subtotal" else field == "tax" and not is_large and labelled[-1].role in _LARGE:
        return None
    rival, better = labelled[-1], _only(page, *ROLES_OF_FIELD[field])
    if better is None and len(labelled) < len(own):
        return None
    fault = f"is labelled as {rival.role} on the page"
    fault += f", which gives {shown(page, better)} for it" if better else ""
    return [amount_finding(page, field, value, fault, f"{rival.role}_as_{field}", rival, better)]


def _only(page: Page, role: AmountRole) -> Figure | None:
    figures = {figure.value: figure for figure in page.amounts.labelled(role) if figure.is_exact and figure.value}
    return figures.popitem()[1] if len(figures) == 1 else None
