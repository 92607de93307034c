from crossfoot.checks.frame import Findings, Subject, check
from crossfoot.checks.page.findings import missing_identifier
from crossfoot.messages.invoice import Invoice


@check()
def identifier_not_on_page(subject: Subject[Invoice]) -> Findings:
    """The IBAN, the supplier's tax id or the purchase order is not printed whole.

    Spaces, punctuation and line wraps do not matter, nor does the country in front of a tax id.

    Cannot see: an account that is printed as the page's own but belongs to a fraudster; `iban_changed` looks for that.
    """
    page, invoice = subject.page, subject.document
    if page is None or not (invoice.iban or invoice.supplier_tax_id or invoice.purchase_order):
        return None
    sought = (
        ("iban", invoice.iban, page.identifiers.find_iban),
        ("supplier_tax_id", invoice.supplier_tax_id, page.identifiers.find_tax_id),
        ("purchase_order", invoice.purchase_order, page.identifiers.find),
    )
    return [missing_identifier(page, field, value) for field, value, find in sought if value and not find(value)]
