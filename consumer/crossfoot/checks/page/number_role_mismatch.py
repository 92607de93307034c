from crossfoot.checks import Findings, Invoice, Subject, check
from crossfoot.checks.page import role_findings
from crossfoot.checks.page.evidence import is_proven, standing

_OF_INVOICE = {
    "order": ("is the order number on the page", "order_as_invoice_number"),
    "other": ("numbers something else on the page", "other_number_as_invoice_number"),
}
_OF_ORDER = {
    "buyer": ("is the customer number on the page", "customer_number_as_order"),
    "own": ("is the document's own number on the page", "invoice_number_as_order"),
    "title": ("is the document's own number on the page", "invoice_number_as_order"),
    "tax_id": ("numbers something else on the page", "other_number_as_order"),
}


@check()
def number_role_mismatch(subject: Subject[Invoice]) -> Findings:
    """The invoice number is printed, but as an order, customer, article or other number; or the order's is not one.

    A code without the label of an invoice number yields to one that has it. A quote's number is not tested.

    Cannot see: the role of a plausible number without a known label, on a page that labels no invoice number either.
    """
    page, number, order = subject.page, subject.document.invoice_number, subject.document.purchase_order
    if page is None:
        return None
    found = None if subject.event.document_type == "quote" else subject.once(standing, "invoice_number")
    findings = role_findings(page, "invoice_number", number, found, _OF_INVOICE, "own number") or []
    if order:
        of_order = page.number_roles.of_order(order)
        findings += role_findings(page, "purchase_order", order, of_order, _OF_ORDER, "order number") or []
    return findings or ([] if found and is_proven(subject, "invoice_number") else None)
