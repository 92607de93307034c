from functools import partial

from crossfoot.checks.frame import Findings, Subject, check
from crossfoot.checks.page.findings import amount_finding, shown
from crossfoot.checks.page.roles import role_result
from crossfoot.messages.finding import Finding
from crossfoot.messages.invoice import Invoice
from crossfoot.page import Page
from crossfoot.page.standing import Standing

_DESCRIPTIONS = {
    "subtotal": "the subtotal",
    "tax": "the tax",
    "tendered": "the sum handed over",
    "change": "the change",
    "amount_due": "what is left to pay",
    "discount": "a discount",
    "charge": "a charge",
    "prepaid": "a prepayment",
    "arrears": "what is owed from earlier bills",
    "rounding": "a rounding",
    "withheld": "what is withheld",
}


@check(role_of="total")
def total_role_mismatch(subject: Subject[Invoice]) -> Findings:
    """The total is printed, but the page's labels and sums speak clearly against it.

    The subtotal, the tax, a line or the cash tendered was taken for it. Either side of a cash rounding passes.
    Where the page speaks neither for nor against, this is skipped and `value_unproven` fails.

    Cannot see: a wrong figure that the page itself labels as its total.
    """
    return role_result(subject, "total", partial(_finding, subject.document))


def _finding(invoice: Invoice, page: Page, found: Standing) -> Finding:
    own = page.amounts.find(invoice.total) or page.amounts.find_but_for_a_space(invoice.total)
    figure = max(reversed(own), key=lambda each: (each.is_exact, each.role is not None and not each.is_in_a_table))
    role = figure.role if figure.role in _DESCRIPTIONS and not figure.is_in_a_table else "another_figure"
    total = page.total if found.better else None
    fault = f"is {_DESCRIPTIONS.get(role or '', 'another figure')} on the page"
    fault += f", whose total is {shown(page, total)}" if total else ""
    return amount_finding(page, "total", invoice.total, fault, f"{role}_as_total", figure, total)
