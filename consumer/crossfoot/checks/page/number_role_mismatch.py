from functools import partial

from crossfoot.checks.frame import Findings, Subject, check
from crossfoot.checks.page.evidence import shown, text_finding
from crossfoot.messages.finding import Finding
from crossfoot.messages.invoice import Invoice
from crossfoot.page import Page
from crossfoot.page.field_labels import NumberRole
from crossfoot.page.sheet import Place

_MOST_PLACES = 20


@check(role_of="invoice_number")
def number_role_mismatch(subject: Subject[Invoice]) -> Findings:
    """The invoice number is printed, but as an order, customer or other number; or the order number is not one.

    A receipt that has no number of its own may go by its order number. A quote's number is not tested. The order
    number fails where it is labelled as the document's own or as the customer number.

    Cannot see: the role of a number that has no known label, on a page that labels no invoice number either.
    """
    page, invoice = subject.page, subject.document
    if page is None:
        return None
    given = subject.event.document_type
    number = None if given == "quote" else _of_invoice(page, invoice, given)
    order = _of_order(page, invoice.purchase_order) if invoice.purchase_order else []
    return [*(number or []), *order] if order else number


def _of_invoice(page: Page, invoice: Invoice, given: str) -> Findings:
    number = invoice.invoice_number
    places = page.identifiers.find(number)[:_MOST_PLACES] if number else []
    if not number or not places:
        return None
    roles = [page.identifiers.role(place) for place in places]
    if given == "credit_note" and (own := _other_credit_note_number(page, places)):
        return [_finding(page, number, places, roles, own)]
    if "own" in roles:
        return []
    announced = page.identifiers.announced()
    is_announced = any(place.start < each.end and each.start < place.end for place in places for each in announced)
    if (is_announced and len(announced) == 1) or (roles[0] == "plain" and not (announced and announced[0] < places[0])):
        return []
    if given == "credit_note" and {"order", "other"}.isdisjoint(roles):
        return None  # its "Invoice no." may be that of the invoice that it corrects
    if announced and not is_announced:
        return [_finding(page, number, places, roles, announced)]
    if given == "receipt" or "plain" in roles:
        return None
    if None not in roles or (number == invoice.purchase_order and (len(places) == 1 or "order" in roles)):
        return [_finding(page, number, places, roles, [])]
    return None


def _other_credit_note_number(page: Page, places: list[Place]) -> list[Place]:
    """What stands under "Credit note no." outranks the number of the invoice that is corrected."""
    is_its_own = partial(page.identifiers.is_the_number_of, "credit_note")
    own = list(filter(is_its_own, page.identifiers.announced()))
    is_among = any(place.start < each.end and each.start < place.end for place in places for each in own)
    return [] if is_among or any(map(is_its_own, places)) else own


def _finding(
    page: Page, number: str, places: list[Place], roles: list[NumberRole | None], announced: list[Place]
) -> Finding:
    better = shown(page, announced[0]) if len(announced) == 1 else None
    is_the_order = "order" in roles
    fault = "is the order number on the page" if is_the_order else "numbers something else on the page"
    fault += f', whose own number is "{better}"' if better else ""
    pattern = "order_as_invoice_number" if is_the_order else "other_number_as_invoice_number"
    place = places[roles.index("order") if is_the_order else 0]
    return text_finding(page, "invoice_number", number, fault, pattern, place, better)


def _of_order(page: Page, order: str) -> list[Finding]:
    places = page.identifiers.find(order)
    if places and all(page.identifiers.is_the_number_of("buyer", place) for place in places):
        fault = "is the customer number on the page"
        return [text_finding(page, "purchase_order", order, fault, "customer_number_as_order", places[0])]
    if not places or any(page.identifiers.role(place) != "own" for place in places):
        return []
    fault = "is the document's own number on the page"
    return [text_finding(page, "purchase_order", order, fault, "invoice_number_as_order", places[0])]
