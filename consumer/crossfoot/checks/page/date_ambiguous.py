from crossfoot.checks import Findings, Invoice, Subject, check
from crossfoot.checks.page import shown, text_finding


@check(asks_for_a_look=True)
def date_ambiguous(subject: Subject[Invoice]) -> Findings:
    """The invoice date is printed like 04/03/2026, and nothing shows whether the day or the month comes first.

    The page's other dates, language, country and currency are tried first, then `dates.order` in the policy.

    Cannot see: an ambiguous due date beside an invoice date that is not.
    """
    page, day = subject.page, subject.document.invoice_date
    printed = page.dates.find(day) if page and day else []
    if page is None or not printed:
        return None
    if not all(each.is_ambiguous for each in printed):
        return []
    others = " or ".join(str(other) for other in printed[0].days if other != day)
    fault = f"is printed as {shown(page, printed[0])}, which could also mean {others}"
    return [text_finding(page, "invoice_date", day, fault, "order_unknown", printed[0])]
