from crossfoot.checks.frame import Findings, Subject, check
from crossfoot.checks.page.findings import shown, text_finding
from crossfoot.messages.event import PAYABLE_TYPES
from crossfoot.messages.invoice import Invoice
from crossfoot.page import Page
from crossfoot.page.titles import Title

_HEAD_ROWS = 25


@check(document_types=PAYABLE_TYPES, asks_for_a_look=True)
def marked_not_payable(subject: Subject[Invoice]) -> Findings:
    """A title, a stamp or a notice says that the document is a reminder or a draft, is cancelled, or is not to be paid.
    So does an invoice that says how or when it was paid, and a receipt for money received that is given as an invoice.

    Such a page has the number and the total of a true bill. Small print that only mentions these words passes. So does
    "paid" or "do not pay" on a receipt or a credit note, or where the extraction says that nothing is due.

    Cannot see: a stamp that is not in the page text, or whose words are not in the vocabulary.
    """
    page, given = subject.page, subject.event.document_type
    if page is None:
        return None
    stamps = (stamp for stamp in page.titles.stamps if _counts(stamp, page, subject.document, given))
    stamp = next(stamps, None)
    if stamp is None and _is_owed(subject.document, given):
        stamp = page.titles.payment
    title = page.titles.title
    if stamp is None and title and title.kind == "receipt" and _is_owed(subject.document, given):
        stamp = title._replace(kind="settled") if page.mentions("settled") and not page.mentions("invoice") else None
    if stamp is None:
        return []
    fault = f'does not fit the page, which says "{shown(page, stamp)}"'
    return [text_finding(page, "document_type", given, fault, stamp.kind, stamp)]


def _counts(stamp: Title, page: Page, invoice: Invoice, given: str) -> bool:
    row = page.grid.row_index(stamp.start)
    if stamp.kind in ("settled", "do_not_pay"):
        return _is_owed(invoice, given) and (stamp.is_heading or stamp.kind != "settled")
    # A till voids single items, and a credit note tells of the invoice that it cancels.
    is_in_the_head = row < _HEAD_ROWS and not any(map(page.grid.is_priced, range(row)))
    if stamp.kind == "cancelled" and given == "credit_note":
        return False
    # A reader gives a stamp last. Elsewhere "Reminder" heads some small print, and "Second draft" is an item.
    is_last = row == len(page.grid.rows) - 1 and not page.grid.after(stamp.end).strip(" *!")
    is_a_stamp = (
        is_last
        or page.printed(stamp).isupper()
        or "this" in page.vocabulary.read(page.grid.text[stamp.start : stamp.end], ("this",))
    )
    return is_in_the_head or (given == "invoice" and (is_a_stamp or stamp.kind == "cancelled"))


def _is_owed(invoice: Invoice, given: str) -> bool:
    is_prepaid = invoice.prepaid is not None and abs(invoice.prepaid) >= invoice.total
    return given == "invoice" and invoice.total > 0 and invoice.amount_due != 0 and not is_prepaid
