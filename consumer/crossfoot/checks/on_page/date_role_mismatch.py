from datetime import date

from crossfoot.checks.frame import Findings, Subject, check
from crossfoot.checks.on_page.evidence import shown, text_finding
from crossfoot.documents.finding import Finding
from crossfoot.documents.invoice import Invoice
from crossfoot.page import Page

_FAULTS = {"due": "is the due date on the page", "other": "dates an order, a delivery or the like on the page"}


@check(role_of="invoice_date")
def date_role_mismatch(subject: Subject[Invoice]) -> Findings:
    """The invoice date is printed, but as the order, delivery or due date; or the due date is another date.

    "Invoice date" counts for more than "Date", and that for more than no label. Among equals the first counts.

    Cannot see: which is which among dates that have no known label.
    """
    page, invoice = subject.page, subject.document
    if page is None:
        return None
    issue = _of_issue(page, invoice) if invoice.invoice_date else None
    payment = _of_payment(page, invoice.due_date) if invoice.due_date else []
    return [*(issue or []), *payment] if payment else issue


def _of_issue(page: Page, invoice: Invoice) -> Findings:
    day, dates = invoice.invoice_date, page.dates
    own = [(printed, role) for printed, role in dates.labelled if day in printed.days]
    if not own:
        return None
    roles, best = {role for _, role in own}, dates.of_issue
    if best and day in best.days:
        return [] if roles & {"issue", "plain"} or len(dates.all) == len(own) else None
    rivals = [printed for printed, role in dates.labelled if role not in _FAULTS and day not in printed.days]
    if best is None and day == invoice.due_date:
        best = next((printed for printed in rivals if printed.days < own[0][0].days), None)
    if best is None and roles != {"due"} and not (rivals and roles <= _FAULTS.keys()):
        return None
    printed, role = next((each for each in own if each[1] in _FAULTS), own[0])
    fault = _FAULTS.get(role or "", "is another date on the page")
    fault += f", whose own date is {shown(page, best)}" if best else ""
    pattern = "due_date_as_invoice_date" if role == "due" else "other_date_as_invoice_date"
    return [text_finding(page, "invoice_date", day, fault, pattern, printed, best.iso if best else None)]


def _of_payment(page: Page, day: date) -> list[Finding]:
    own = [(printed, role) for printed, role in page.dates.labelled if day in printed.days]
    best = page.dates.of_payment
    if best is None or not own or any(role == "due" for _, role in own):
        return []
    fault = f"is another date on the page, whose due date is {shown(page, best)}"
    return [text_finding(page, "due_date", day, fault, "other_date_as_due_date", own[0][0], best.iso)]
