from datetime import date

from crossfoot.checks import Finding, Findings, Invoice, Page, Subject, check
from crossfoot.checks.page import shown, text_finding
from crossfoot.page.dates import due_dates


@check()
def date_not_on_page(subject: Subject[Invoice]) -> Findings:
    """The invoice date or the due date is not printed, in figures or in words.

    A date such as 04/03/2026 is read in the order that the page's other dates, language, country or currency show,
    so a swapped day and month fail here. A due date may also follow from printed terms, such as "30 days", or
    be printed without its year.

    Cannot see: a swapped day and month on a page that breaks with its country's custom and has no date to show it,
    or a wrong month whose name is in no known language.
    """
    page, invoice = subject.page, subject.document
    issued, due = invoice.invoice_date, invoice.due_date
    if page is None or not (issued or due):
        return None
    findings = []
    if issued and not _is_printed(page, issued):
        findings.append(_finding(page, "invoice_date", issued))
    if due and not _is_printed(page, due) and not (issued and _follows(page, due, issued)):
        findings.append(_finding(page, "due_date", due))
    return findings


def _is_printed(page: Page, day: date) -> bool:
    return bool(page.dates.find(day)) or page.dates.may_spell(day)


def _follows(page: Page, due: date, issued: date) -> bool:
    is_within_a_year = 0 <= (due - issued).days < 365
    return due in due_dates(page.grid, issued) or (is_within_a_year and page.dates.has_without_its_year(due))


def _finding(page: Page, field: str, day: date) -> Finding:
    for printed in page.dates.all:
        if day in printed.ruled_out:
            meant = printed.days[0]
            pattern = "day_month_swapped" if meant.year == day.year else "day_year_swapped"
            fault = f"is not on the page, where {shown(page, printed)} means {meant}"
            return text_finding(page, field, day, fault, pattern, printed, str(meant))
    labelled = page.date_roles.proven("due" if field == "due_date" else "issue")
    if labelled is None:
        return text_finding(page, field, day, "is not on the page", "not_printed", None)
    meant = date.fromisoformat(labelled.value)
    patterns = {
        (meant.month, meant.day) == (day.month, day.day): "wrong_year",
        (meant.month, meant.day) == (day.day, day.month): "day_month_swapped",
    }
    fault = f"is not on the page, which gives {shown(page, labelled.place)}"
    return text_finding(page, field, day, fault, patterns.get(True, "not_printed"), labelled.place, labelled.value)
