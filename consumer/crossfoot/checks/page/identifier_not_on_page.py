from crossfoot.checks import Findings, Invoice, Subject, check
from crossfoot.checks.page import missing_identifier


@check()
def identifier_not_on_page(subject: Subject[Invoice]) -> Findings:
    """An account, a tax id or the purchase order is not printed whole.

    Spaces, punctuation and line wraps do not matter, nor does the country in front of a tax id.

    Cannot see: an account that is printed as the page's own but belongs to a fraudster; `iban_changed` looks for that.
    """
    page, invoice = subject.page, subject.document
    if page is None:
        return None
    sought = (
        ("iban", invoice.iban, page.identifiers.find_iban),
        ("bank_account", invoice.bank_account, page.identifiers.find_tax_id),
        ("bank_code", invoice.bank_code, page.identifiers.find_tax_id),
        ("supplier_tax_id", invoice.supplier_tax_id, page.identifiers.find_tax_id),
        ("customer_tax_id", invoice.customer_tax_id, page.identifiers.find_tax_id),
        ("purchase_order", invoice.purchase_order, page.identifiers.find),
    )
    if not any(value for _, value, _ in sought):
        return None
    return [missing_identifier(page, field, value) for field, value, find in sought if value and not find(value)]
