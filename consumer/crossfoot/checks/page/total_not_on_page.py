from crossfoot.checks import Finding, Findings, Invoice, Page, Subject, check
from crossfoot.checks.page import amount_finding, misreading, shown
from crossfoot.checks.page.amount_not_on_page import is_worked_out
from crossfoot.checks.page.total_role_mismatch import proven_total
from crossfoot.page.meanings import TOTALS
from crossfoot.text.currencies import minor_unit

_CREDITS = ("credit_note", "owed_back")


@check()
def total_not_on_page(subject: Subject[Invoice]) -> Findings:
    """The total is not printed as a whole figure, or is printed with the other sign.

    This catches a misread total, and one that the extractor worked out to make its sums tie. A page that prints
    only what is left to pay passes if that and the printed payments, withholdings or old balance give the total.
    A credit note may be printed with either sign. A printed `125.375` does not prove a total with three decimals,
    unless the currency has them.

    Cannot see: a figure that is already wrong in the page text, as after bad OCR.
    """
    page, invoice = subject.page, subject.document
    if page is None:
        return None
    if figures := page.amounts.find(invoice.total):
        if invoice.total % minor_unit(invoice.currency) and page.amounts.has(invoice.total * 1000):
            fault = "has more decimals than its currency, so the page's figure may be in thousands"
            return [amount_finding(page, "total", invoice.total, fault, "decimal_shifted", figures[-1])]
        return [] if subject.event.document_type == "credit_note" else _wrong_sign(page, invoice)
    if page.amounts.find_but_for_a_space(invoice.total) or _follows_from_amount_due(page, invoice):
        return []
    printed = proven_total(page)
    if printed is None:
        return [amount_finding(page, "total", invoice.total, "is not on the page", "not_printed", None)]
    pattern = misreading(invoice.total, printed.value) or "not_printed"
    fault = f"is not on the page, whose total is {shown(page, printed)}"
    return [amount_finding(page, "total", invoice.total, fault, pattern, printed, printed)]


def _follows_from_amount_due(page: Page, invoice: Invoice) -> bool:
    statement, total = page.statement, abs(invoice.total)
    due = statement.due
    if due and statement.rivals in ([], [due]) and due.value - total in statement.account.brought_forward:
        return True
    parts = [part for part in (invoice.amount_due, invoice.prepaid, invoice.withheld) if part]
    unprinted = [part for part in parts if not page.amounts.find(part)]
    is_in_parts = unprinted == [invoice.withheld] and is_worked_out(page, invoice, "withheld", abs(unprinted[0]))
    if not parts or (unprinted and not (is_in_parts and invoice.subtotal)):
        return False
    unrounded = [total - invoice.rounding] if invoice.rounding and abs(invoice.rounding) < 1 else []
    if statement.total and statement.total.value not in (*map(abs, parts), *unrounded):
        return False
    return sum(map(abs, parts)) - total in (0, invoice.rounding)


def _wrong_sign(page: Page, invoice: Invoice) -> list[Finding]:
    figures = page.amounts.find(invoice.total)
    figures = [figure for figure in figures if figure.role in TOTALS] or figures
    signs = {page.amounts.is_negative(figure) for figure in figures}
    labels = [page.vocabulary.read(each.label.text, _CREDITS) if each.label else () for each in figures]
    if all({*kinds} & {*_CREDITS} for kinds in labels) and not page.mentions("self_billed"):
        finding = amount_finding(page, "total", invoice.total, "is a credit on the page", "sign_flipped", figures[-1])
        return [finding] if invoice.total > 0 else []
    is_a_credit_note = page.titles.title is not None and page.titles.title.kind == "credit_note"
    if not invoice.total or signs != {invoice.total > 0} or (invoice.total < 0 and is_a_credit_note):
        return []
    fault = f"is printed {'with' if invoice.total > 0 else 'without'} a minus sign"
    finding = amount_finding(page, "total", invoice.total, fault, "sign_flipped", figures[-1])
    if (total := proven_total(page)) and total.value == abs(invoice.total):
        finding.expected = finding.suggestion = f"{-invoice.total:f}"
    return [finding]
