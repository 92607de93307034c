from decimal import Decimal

from crossfoot.checks.frame import Findings, Subject, check
from crossfoot.checks.page.evidence import amount_finding, shown
from crossfoot.messages.invoice import Invoice
from crossfoot.page import Page
from crossfoot.page.amount_labels import ROLES_OF_FIELD, Role
from crossfoot.page.amounts import Figure

# The labels that rule a field out. Others may be fair: a "Total" of the lines, a deposit that was "Paid".
_RIVALS: dict[str, tuple[Role, ...]] = {
    "subtotal": ("tax", "discount", "rounding"),
    "tax": ("subtotal", "discount", "charge", "prepaid", "withheld", "grand_total", "amount_due"),
    "discount": ("subtotal", "tax", "charge"),
    "charges": ("subtotal", "tax", "discount", "prepaid"),
    "prepaid": ("tax", "charge"),
}


@check()
def amount_role_mismatch(subject: Subject[Invoice]) -> Findings:
    """The subtotal, tax, discount, charges or prepayment is printed under the label of something else.

    The sums still tie when the subtotal and the tax change places, or when shipping is booked as tax.

    Cannot see: the role of a figure without a known label.
    """
    page, invoice = subject.page, subject.document
    if page is None:
        return None
    results = [_of(page, field, value) for field in _RIVALS if (value := getattr(invoice, field))]
    told = [findings for findings in results if findings is not None]
    return [finding for findings in told for finding in findings] if told else None


def _of(page: Page, field: str, value: Decimal) -> Findings:
    own = page.amounts.find(value)
    labelled = [figure for figure in own if figure.is_exact]
    if any(figure.role in ROLES_OF_FIELD[field] for figure in labelled):
        return []
    if not labelled or not all(figure.role in _RIVALS[field] for figure in labelled):
        return None
    rival, better = labelled[-1], _only(page, *ROLES_OF_FIELD[field])
    if better is None and len(labelled) < len(own):
        return None
    fault = f"is labelled as {rival.role} on the page"
    fault += f", which gives {shown(page, better)} for it" if better else ""
    return [amount_finding(page, field, value, fault, f"{rival.role}_as_{field}", rival, better)]


def _only(page: Page, role: Role) -> Figure | None:
    figures = {figure.value: figure for figure in page.amounts.labelled(role) if figure.is_exact and figure.value}
    return figures.popitem()[1] if len(figures) == 1 else None
