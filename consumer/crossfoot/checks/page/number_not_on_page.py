from crossfoot.checks import Findings, Invoice, Subject, check
from crossfoot.checks.page import missing_identifier


@check()
def number_not_on_page(subject: Subject[Invoice]) -> Findings:
    """The invoice number is not printed whole.

    A wrong number hides a duplicate. Case, spaces and punctuation do not matter, but every letter and digit does:
    2041 is not found in HC-2041, nor 42 in 0042.

    Cannot see: a number that lacks only its last group after a space.
    """
    page, number = subject.page, subject.document.invoice_number
    if page is None or not number:
        return None
    return [] if page.identifiers.find(number) else [missing_identifier(page, "invoice_number", number)]
