from crossfoot.checks.frame import Findings, Subject, check
from crossfoot.checks.on_page.evidence import shown, text_finding
from crossfoot.documents.finding import Finding
from crossfoot.documents.invoice import Invoice
from crossfoot.page import Page

_FAULTS = {"order": "is the order number on the page", "other": "numbers something else on the page"}


@check(role_of="invoice_number")
def number_role_mismatch(subject: Subject[Invoice]) -> Findings:
    """The invoice number is printed, but as an order, customer or other number; or the order number is not one.

    A receipt that has no number of its own may go by its order number. A quote's number is not tested.

    Cannot see: the role of a number that has no known label, on a page that labels no invoice number either.
    """
    page, invoice = subject.page, subject.document
    if page is None:
        return None
    given = subject.event.document_type
    number = None if given == "quote" else _of_invoice(page, invoice, given == "receipt")
    order = _of_order(page, invoice.purchase_order) if invoice.purchase_order else []
    return [*(number or []), *order] if order else number


def _of_invoice(page: Page, invoice: Invoice, is_receipt: bool) -> Findings:
    number, identifiers = invoice.invoice_number, page.identifiers
    places = identifiers.find(number) if number else []
    if not number or not places:
        return None
    roles = []
    for place in places:
        roles.append(identifiers.role(place))
        if roles[-1] == "own":
            return []
    announced = identifiers.announced()
    role = next((role for role in roles if role in _FAULTS), None)
    if any(place.start < each.end and each.start < place.end for place in places for each in announced):
        if len(announced) == 1:
            return []
        announced = []  # one of a row of numbers
    if roles[0] == "plain" and announced and places[0] < announced[0]:
        return []
    is_labelled_otherwise = role and "plain" not in roles and (None not in roles or number == invoice.purchase_order)
    if not announced and (is_receipt or not is_labelled_otherwise):
        if number == invoice.purchase_order and not is_receipt and len(places) == 1:
            fault = "is printed once, and is also given as the purchase order"
            return [text_finding(page, "invoice_number", number, fault, "order_as_invoice_number", places[0])]
        return [] if "plain" in roles else None
    better = shown(page, announced[0]) if len(announced) == 1 else None
    fault = _FAULTS.get(role or "", _FAULTS["other"]) + (f', whose own number is "{better}"' if better else "")
    pattern = "order_as_invoice_number" if role == "order" else "other_number_as_invoice_number"
    return [
        text_finding(page, "invoice_number", number, fault, pattern, places[roles.index(role) if role else 0], better)
    ]


def _of_order(page: Page, order: str) -> list[Finding]:
    places = page.identifiers.find(order)
    if not places or any(page.identifiers.role(place) != "own" for place in places):
        return []
    fault = "is the document's own number on the page"
    return [text_finding(page, "purchase_order", order, fault, "invoice_number_as_order", places[0])]
