from crossfoot.checks import PAYABLE_TYPES, Findings, Invoice, Page, Subject, check
from crossfoot.checks.page import shown, text_finding
from crossfoot.checks.page.payment_unclear import method_of
from crossfoot.messages.invoice import NOT_OWED
from crossfoot.page.titles import Title

_HEAD_ROWS = 25


@check(document_types=PAYABLE_TYPES, asks_for_a_look=True)
def marked_not_payable(subject: Subject[Invoice]) -> Findings:
    """A title, a stamp or a notice says that the document is a reminder or a draft, is cancelled, or is not to be paid.
    So does a receipt for money received that is given as an invoice.

    Such a page has the number and the total of a true bill. Small print that only mentions these words passes. So does
    "paid" or "do not pay" on a receipt or a credit note, or on a bill that is paid or collects itself.

    Cannot see: a stamp that is not in the page text, or whose words are not in the vocabulary.
    """
    page, given = subject.page, subject.event.document_type
    if page is None:
        return None
    is_due = subject.document.total > 0 and (subject.document.amount_due is None or subject.document.amount_due > 0)
    is_owed = given == "invoice" and is_due and method_of(subject) not in NOT_OWED
    stamp = next((stamp for stamp in page.titles.stamps if _counts(stamp, page, given, is_owed=is_owed)), None)
    title = page.titles.title
    if stamp is None and title and title.kind == "receipt" and is_owed:
        stamp = title._replace(kind="settled") if page.mentions("settled") and not page.mentions("invoice") else None
    if stamp is None:
        return []
    fault = f'does not fit the page, which says "{shown(page, stamp)}"'
    return [text_finding(page, "document_type", given, fault, stamp.kind, stamp)]


def _counts(stamp: Title, page: Page, given: str, *, is_owed: bool) -> bool:
    row = page.grid.row_index(stamp.start)
    if stamp.kind in ("settled", "do_not_pay"):
        return is_owed and stamp.kind == "do_not_pay"  # `payment_unclear` weighs the other
    # A till voids single items, and a credit note tells of the invoice that it cancels.
    is_in_the_head = row < _HEAD_ROWS and not any(map(page.grid.is_priced, range(row)))
    if stamp.kind == "cancelled" and given == "credit_note":
        return False
    # A reader gives a stamp last. Elsewhere "Reminder" heads some small print, and "Second draft" is an item.
    is_last = row == len(page.grid.rows) - 1 and not page.grid.after(stamp.end).strip(" *!")
    names_itself = "this" in page.vocabulary.read(page.grid.text[stamp.start : stamp.end], ("this",))
    is_a_stamp = is_last or page.printed(stamp).isupper() or names_itself
    return is_in_the_head or (given == "invoice" and (is_a_stamp or stamp.kind == "cancelled"))
