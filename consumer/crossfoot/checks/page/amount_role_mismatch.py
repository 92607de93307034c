from decimal import Decimal

from crossfoot.checks import Findings, Invoice, Page, Subject, check
from crossfoot.checks.page import amount_finding, shown
from crossfoot.checks.page.payment_unclear import stated_method
from crossfoot.messages.invoice import NOT_OWED
from crossfoot.page.figures import Figure
from crossfoot.page.meanings import ROLES_OF_FIELD, AmountRole
from crossfoot.page.sums import PAYMENTS, ZERO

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
    another currency. Or the page never takes the prepayment or withholding off this bill, or a credit brought
    forward is none.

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
    if subject.event.document_type == "invoice" and 0 < invoice.total >= (invoice.amount_due or ZERO):
        results += [_never_deducted(subject, page, field) for field in ("prepaid", "withheld")]
    told = [findings for findings in results if findings is not None]
    return [finding for findings in told for finding in findings] if told else None


def _never_deducted(subject: Subject[Invoice], page: Page, field: str) -> Findings:
    """Any printed figure ties as a deduction if the amount due is left out or follows it, and too little is paid."""
    invoice, amounts, statement = subject.document, page.amounts, page.statement
    value = abs(getattr(invoice, field) or ZERO)
    if not (places := amounts.find(value) if value else []):
        return None
    left = invoice.total - abs(invoice.prepaid or ZERO) - abs(invoice.withheld or ZERO)
    due, stated = statement.due, subject.once(stated_method)
    if due and statement.total and not statement.is_overpaid and left < due.value < statement.total.value:
        is_deducted = statement.are_alike(left, due.value) or invoice.amount_due == due.value
    else:
        is_deducted = _is_a_payment(page, value, places) or _is_struck(page, invoice, left)
        is_deducted = is_deducted or (not left and stated is not None and stated.method in NOT_OWED)
    fault = "is not taken off the total on the page"
    return [] if is_deducted else [amount_finding(page, field, value, fault, "not_deducted", places[-1])]


def _is_a_payment(page: Page, value: Decimal, places: list[Figure]) -> bool:
    amounts, statement = page.amounts, page.statement
    is_received = any(amounts.is_received(each) and not each.is_a_plain_total for each in places)
    is_a_step = value in statement.account.sums_of(("prepaid", "tendered", "withheld"))
    is_a_step = is_a_step or any(each.value == value for each in statement.deductions)
    return is_received or is_a_step or any(each.role in PAYMENTS or amounts.is_negative(each) for each in places)


def _is_struck(page: Page, invoice: Invoice, left: Decimal) -> bool:
    """Whether the page prints what a deduction leaves, and not as a sum that is owed on some condition."""
    due, places = page.statement.due, page.amounts.find(left)
    if due:
        return due.value == abs(left)
    if not left:
        is_stamped = any(each.kind == "settled" and each.is_heading for each in page.titles.stamps)
        return is_stamped or (page.mentions("settled") and not page.amounts.labels(invoice.total, "amount_due"))
    is_conditional = page.statement.explained.get(left) == "conditional" or all(each.role == "aside" for each in places)
    return invoice.amount_due == left and not is_conditional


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
        return None  # the currency itself is not proven
    fault = f"is printed only in {min(marks[-1])}, and the document is in {currency}"
    return [amount_finding(page, field, value, fault, "other_currency", figures[-1])]


def _of(page: Page, field: str, value: Decimal, total: Decimal) -> Findings:
    own = page.amounts.find(value)
    if not own and abs(value) in page.amounts.percentages and (better := _only(page, *ROLES_OF_FIELD[field])):
        fault = f"is a rate on the page, which gives {shown(page, better)} for it"
        return [amount_finding(page, field, value, fault, f"rate_as_{field}", better, better)]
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
