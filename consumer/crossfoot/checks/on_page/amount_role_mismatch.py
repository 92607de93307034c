from decimal import Decimal

from crossfoot.checks.frame import Findings, Subject, check
from crossfoot.checks.on_page.evidence import amount_finding, shown
from crossfoot.documents.invoice import Invoice
from crossfoot.page import Page
from crossfoot.page.amount_labels import Role
from crossfoot.page.amounts import Figure

_ROLES: dict[str, Role] = {
    "subtotal": "subtotal",
    "tax": "tax",
    "discount": "discount",
    "charges": "charge",
    "prepaid": "prepaid",
}
# Labels that another field's value may fairly stand under: a "Total" of the lines, a deposit that was "Paid".
_ALSO: dict[str, tuple[Role, ...]] = {
    "subtotal": ("total", "grand_total", "amount_due", "count", "tendered", "charge"),
    "tax": ("total", "count"),
    "discount": ("prepaid", "tendered", "rounding", "total"),
    "charges": ("rounding", "total"),
    "prepaid": ("tendered", "total", "grand_total", "amount_due", "discount"),
}


@check()
def amount_role_mismatch(subject: Subject[Invoice]) -> Findings:
    """The subtotal, tax, discount, charges or prepayment is printed only under the label of something else.

    The sums still tie when the subtotal and the tax change places, or when shipping is booked as tax.

    Cannot see: the role of a figure that is also printed without a label.
    """
    page, invoice = subject.page, subject.document
    if page is None:
        return None
    findings, is_told = [], False
    for field, role in _ROLES.items():
        value: Decimal | None = getattr(invoice, field)
        own = page.amounts.find(value) if value else []
        if any(figure.role == role for figure in own):
            is_told = True
        elif value and own and all(figure.is_exact and figure.role not in _ALSO[field] for figure in own):
            better = _only(page, role)
            fault = f"is labelled as {own[-1].role} on the page"
            fault += f", which gives {shown(page, better)} for it" if better else ""
            findings.append(amount_finding(page, field, value, fault, f"{own[-1].role}_as_{field}", own[-1], better))
    return findings if findings or is_told else None


def _only(page: Page, role: Role) -> Figure | None:
    figures = {figure.value: figure for figure in page.amounts.labelled(role) if figure.is_exact}
    return figures.popitem()[1] if len(figures) == 1 else None
