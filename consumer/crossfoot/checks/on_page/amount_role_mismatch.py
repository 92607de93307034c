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
    findings, is_told = [], False
    for field, role in _ROLES.items():
        value: Decimal | None = getattr(invoice, field)
        own = page.amounts.find(value) if value else []
        labelled = [figure for figure in own if figure.is_exact]
        if not value or any(figure.role == role for figure in labelled):
            is_told = is_told or bool(value)
        elif labelled and all(figure.role in _RIVALS[field] for figure in labelled):
            better = _only(page, role)
            if better is None and len(labelled) < len(own):
                continue
            fault = f"is labelled as {labelled[-1].role} on the page"
            fault += f", which gives {shown(page, better)} for it" if better else ""
            findings.append(
                amount_finding(page, field, value, fault, f"{labelled[-1].role}_as_{field}", labelled[-1], better)
            )
    return findings if findings or is_told else None


def _only(page: Page, role: Role) -> Figure | None:
    figures = {figure.value: figure for figure in page.amounts.labelled(role) if figure.is_exact and figure.value}
    return figures.popitem()[1] if len(figures) == 1 else None
