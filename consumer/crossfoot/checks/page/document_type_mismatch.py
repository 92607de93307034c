from crossfoot.checks import Findings, Invoice, Page, Subject, check
from crossfoot.checks.page import shown, text_finding
from crossfoot.page.titles import Title


@check()
def document_type_mismatch(subject: Subject[Invoice]) -> Findings:
    """The page's title contradicts the document type: a credit note or a quote would be paid, or an invoice not.

    Invoices and receipts pass for each other, since both are paid. A credit note passes as an invoice with a negative
    total, and the reverse.

    Cannot see: the type of a page without a title, and a self-billed invoice that says only "credit note".
    """
    page, given = subject.page, subject.event.document_type
    title = _title_of(page, given) if page else None
    if page is None or title is None:
        return None
    if not _contradicts(page, title, given, subject.document):
        return []
    better = None if title.kind == "not_a_bill" else title.kind
    fault = f'does not fit the page, which is titled "{shown(page, title)}"'
    return [text_finding(page, "document_type", given, fault, f"{title.kind}_as_{given}", title, better)]


def _title_of(page: Page, given: str) -> Title | None:
    """A bare "Credit" may also be the terms, or a card slip's word. In capitals it outranks "Invoice no."."""
    title = page.titles.title
    credit = page.titles.bare_credit if given == "invoice" and not (title and title.is_heading) else None
    return credit if credit and (title is None or page.printed(credit).isupper()) else title


def _contradicts(page: Page, title: Title, given: str, invoice: Invoice) -> bool:
    if given == "quote":
        return title.kind != "not_a_bill"
    if title.kind == "not_a_bill":
        return True
    if given != "credit_note":
        return title.kind == "credit_note" and invoice.total > 0 and not page.mentions("self_billed")
    if title.kind == "credit_note" or page.mentions("credit_note"):
        return page.mentions("self_billed") and _is_printed_as_positive(page, invoice)
    return _is_printed_as_positive(page, invoice)


def _is_printed_as_positive(page: Page, invoice: Invoice) -> bool:
    return all(page.amounts.is_negative(figure) is False for figure in page.amounts.find(invoice.total)[-1:])
