from functools import partial

from crossfoot.checks.frame import Findings, Subject, check
from crossfoot.checks.page.findings import role_finding
from crossfoot.checks.page.roles import role_result, standing, with_more
from crossfoot.messages.invoice import Invoice

_OF_ISSUE = {
    "label_due": ("is the due date on the page", "due_date_as_invoice_date"),
    "label_other": ("dates an order, a delivery or the like on the page", "other_date_as_invoice_date"),
    "bias": ("is another date on the page", "other_date_as_invoice_date"),
}
_OF_PAYMENT = {"bias": ("is another date on the page", "other_date_as_due_date")}


@check(role_of="invoice_date")
def date_role_mismatch(subject: Subject[Invoice]) -> Findings:
    """The invoice date is printed, but as the order, delivery or due date; or the due date is another date.

    Labels count most, then the order of the dates, a time of day, and the terms of payment that lie between two.

    Cannot see: which is which among dates that have no known label and no telling order.
    """
    invoice = subject.document
    issue = partial(role_finding, "invoice_date", invoice.invoice_date, _OF_ISSUE, "own date")
    payment = partial(role_finding, "due_date", invoice.due_date, _OF_PAYMENT, "due date")
    # A bill that names no later day is due at once.
    due = standing(subject, "due_date")
    is_open = due and not due.better and invoice.due_date == invoice.invoice_date
    return with_more(
        role_result(subject, "invoice_date", issue), None if is_open else role_result(subject, "due_date", payment)
    )
