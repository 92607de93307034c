from functools import partial

from crossfoot.checks.frame import Findings, Subject, check
from crossfoot.checks.page.findings import role_finding
from crossfoot.checks.page.roles import role_result, with_more
from crossfoot.messages.invoice import Invoice

_OF_INVOICE = {
    "label_order": ("is the order number on the page", "order_as_invoice_number"),
    "prefix_order": ("is the order number on the page", "order_as_invoice_number"),
    "bias": ("numbers something else on the page", "other_number_as_invoice_number"),
}
_OF_ORDER = {
    "label_buyer": ("is the customer number on the page", "customer_number_as_order"),
    "label_own": ("is the document's own number on the page", "invoice_number_as_order"),
    "label_own_title": ("is the document's own number on the page", "invoice_number_as_order"),
    "bias": ("numbers something else on the page", "other_number_as_order"),
}


@check(role_of="invoice_number")
def number_role_mismatch(subject: Subject[Invoice]) -> Findings:
    """The invoice number is printed, but as an order, customer, article or other number; or the order's is not one.

    A quote's number is not tested.

    Cannot see: the role of a plausible number without a known label, on a page that labels no invoice number either.
    """
    invoice = subject.document
    own = partial(role_finding, "invoice_number", invoice.invoice_number, _OF_INVOICE, "own number")
    order = partial(role_finding, "purchase_order", invoice.purchase_order, _OF_ORDER, "order number")
    result = None if subject.event.document_type == "quote" else role_result(subject, "invoice_number", own)
    return with_more(result, role_result(subject, "purchase_order", order))
