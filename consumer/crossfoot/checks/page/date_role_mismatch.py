from crossfoot.checks import Findings, Invoice, Subject, check
from crossfoot.checks.page import role_findings
from crossfoot.checks.page.evidence import is_proven, standing

_OF_ISSUE = {
    "due": ("is the due date on the page", "due_date_as_invoice_date"),
    "other": ("dates an order, a delivery or the like on the page", "other_date_as_invoice_date"),
    "outranked": ("is another date on the page", "other_date_as_invoice_date"),
}
_OF_PAYMENT = {"other": ("is another date on the page", "other_date_as_due_date")}


@check()
def date_role_mismatch(subject: Subject[Invoice]) -> Findings:
    """The invoice date is printed, but as the order, delivery or due date; or the due date is another date.

    A date yields to one with a plainer label. Between dates without labels, the later of two that lie the terms of
    payment apart is the due date, and a till's date is the one with a time of day.

    Cannot see: which is which among other dates that have no known label.
    """
    page, issued, due = subject.page, subject.document.invoice_date, subject.document.due_date
    if page is None:
        return None
    findings = (
        role_findings(page, "invoice_date", issued, subject.once(standing, "invoice_date"), _OF_ISSUE, "own date") or []
    )
    if due:
        findings += role_findings(page, "due_date", due, page.date_roles.of_payment(due), _OF_PAYMENT, "due date") or []
    return findings or ([] if is_proven(subject, "invoice_date") else None)
