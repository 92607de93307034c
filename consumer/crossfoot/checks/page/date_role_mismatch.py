from datetime import date

from crossfoot.checks.frame import Findings, Subject, check
from crossfoot.checks.page.evidence import shown, text_finding
from crossfoot.messages.finding import Finding
from crossfoot.messages.invoice import Invoice
from crossfoot.page import Page
from crossfoot.page.dates import Labelled, PrintedDate
from crossfoot.page.field_labels import DateRole
from crossfoot.page.terms import by_the_terms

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
    issue = _of_issue(page, invoice, subject.event.document_type) if invoice.invoice_date else None
    payment = _of_payment(page, invoice.due_date, invoice.invoice_date) if invoice.due_date else []
    return [*(issue or []), *payment] if payment else issue


def _of_issue(page: Page, invoice: Invoice, given: str) -> Findings:
    day, dates = invoice.invoice_date, page.dates
    own = [(printed, role) for printed, role in dates.labelled if day in printed.days]
    if not own:
        return None
    roles, best = {role for _, role in own}, dates.of_issue
    if given == "credit_note" and (later := _later_date_above(page, own[0][0])):
        best = later
    elif best and day in best.days:
        return [] if roles & {"issue", "plain"} or len(dates.all) == len(own) else None
    elif best and not _gives_way(own, best, page, given):
        return None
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


def _later_date_above(page: Page, own: PrintedDate) -> PrintedDate | None:
    """A credit note gives its own date first, and then the earlier one of the invoice that it corrects."""
    above = (each for each, role in page.dates.labelled if role in ("issue", "plain") and each.start < own.start)
    return next((each for each in above if min(each.days) > max(own.days)), None)


def _gives_way(own: list[Labelled], best: PrintedDate, page: Page, given: str) -> bool:
    """Whether the page's likeliest date is shown well enough to overrule this one."""
    roles = {role for _, role in own}
    best_role = next(role for printed, role in page.dates.labelled if printed is best)
    if given == "credit_note" and not roles.isdisjoint({"issue", "plain", "unclear"}):
        return False  # its "Invoice date" may be that of the invoice that it corrects
    if given == "receipt" and any(_dates_the_sale(page, *each, best) for each in own):
        return False
    if best_role == "issue" or roles <= _FAULTS.keys() or "due" in roles:
        return True
    if best_role == "plain":
        return own[0][0].start > best.start or own[0][1] in _FAULTS
    are_both_stamps = best_role is None and page.dates.has_a_time(best) and page.dates.has_a_time(own[0][0])
    return not (are_both_stamps or page.dates.heads_a_row(best))


def _dates_the_sale(page: Page, printed: PrintedDate, role: DateRole | None, best: PrintedDate) -> bool:
    """A till's own stamp, ahead of the date of a permit in its footer, or the day on which the bill was paid."""
    if role is None:
        return printed.start < best.start and page.dates.has_a_time(printed)
    return role == "other" and page.dates.is_of_a_payment(printed)


def _of_payment(page: Page, day: date, issued: date | None) -> list[Finding]:
    own = [(printed, role) for printed, role in page.dates.labelled if day in printed.days]
    best = page.dates.of_payment or (by_the_terms(page.sheet, page.dates.all, day) if day == issued else None)
    if best is None or not own or any(role == "due" for _, role in own):
        return []
    if day > best.days[0] and page.dates.earns_a_discount(best):
        return []
    fault = f"is another date on the page, whose due date is {shown(page, best)}"
    return [text_finding(page, "due_date", day, fault, "other_date_as_due_date", own[0][0], best.iso)]
