from crossfoot.checks import Findings, Invoice, Subject, check, flag, quote
from crossfoot.checks.page import shown
from crossfoot.messages.invoice import NOT_OWED, PAYMENT_METHODS, PaymentMethod
from crossfoot.page.payment import Stated, card_slip, method_named, said_to_be_paid, stated_payment
from crossfoot.page.sums import ZERO
from crossfoot.page.vocabulary import vocabulary_with
from crossfoot.text.folding import fold

_NAMES = {"transfer": "transfer", "direct_debit": "direct debit", "card": "card", "paid": "an earlier payment"}


@check(document_types=["invoice"], asks_for_a_look=True)
def payment_unclear(subject: Subject[Invoice]) -> Findings:
    """The page may mean that the supplier collects the money, or the extraction's `payment_method` is not the page's.

    A bill that collects itself is paid twice if the ledger pays it too, and one that does not is never paid if the
    ledger waits. Confirming books it as the finding says; correct `payment_method` to say otherwise.

    Cannot see: a statement in words that are not in the vocabulary.
    """
    page, stated, extracted = subject.page, subject.once(stated_method), extracted_method(subject)
    if stated is None and extracted is None:
        return None
    is_collected = stated is not None and stated.is_clear and stated.method in NOT_OWED
    if _is_prepaid(subject.document):
        return []
    if page and stated and not stated.is_clear:
        fault, pattern = f'the page says "{shown(page, stated)}", which leaves open who moves the money', "unclear"
    elif extracted and (extracted in NOT_OWED) != is_collected:
        says = f'says "{shown(page, stated)}"' if page and stated else "does not say so"
        fault, pattern = f"the extraction has payment by {_NAMES[extracted]}, and the page {says}", "not_the_pages"
    else:
        return []
    is_owed = method_of(subject) not in NOT_OWED
    outcome = "the ledger pays it, unless the list says otherwise" if is_owed else "nothing is paid"
    given, span = subject.document.payment_method, page.span(stated) if page and stated else None
    message = f"{fault}; as it stands, {outcome}"
    return [flag("payment_method", pattern, message, found=quote(given) if given else None, span=span)]


def method_of(subject: Subject[Invoice]) -> PaymentMethod:
    """How the document itself says that it is paid."""
    if subject.event.document_type != "invoice":
        return "paid" if subject.event.document_type == "receipt" else "unstated"
    stated = subject.once(stated_method)
    method = extracted_method(subject) or (stated.method if stated and stated.is_clear else None)
    return "paid" if _is_prepaid(subject.document) else method or "unstated"


def stated_method(subject: Subject[Invoice]) -> Stated | None:
    """What the page says. A bare "Paid" may head a column, so it is unclear where a sum is asked for."""
    if (page := subject.page) is None:
        return None
    is_asked_for = any(each.value and each.is_exact for each in page.amounts.labelled("amount_due"))
    if paid := page.titles.payment:
        return Stated("paid", paid.start, paid.end)
    if paid := next((each for each in page.titles.stamps if each.kind == "settled" and each.is_heading), None):
        return Stated("paid", paid.start, paid.end, is_clear=not is_asked_for)
    is_forbidden = any(each.kind == "do_not_pay" for each in page.titles.stamps)
    for said in said_to_be_paid(page):
        row = page.grid.row_at(said.start)
        sums = {each.value for each in page.amounts.figures if said.start <= each.start < row.end}
        if sums <= {abs(subject.document.total)} and not page.statement.account.balances:
            return said._replace(is_clear=is_forbidden or not is_asked_for)
    slip = card_slip(page)
    return stated_payment(page) or (slip and slip._replace(is_clear=not is_asked_for))


def extracted_method(subject: Subject[Invoice]) -> PaymentMethod | None:
    """The extraction may have one of Crossfoot's words, or the page's own. Other text says nothing."""
    given = subject.document.payment_method
    if not isinstance(given, str) or given == "unstated":
        return None
    vocabulary = vocabulary_with(subject.policy.vocabulary)
    return given if given in PAYMENT_METHODS else method_named(fold(given).replace("_", " "), vocabulary)


def _is_prepaid(invoice: Invoice) -> bool:
    is_settled = invoice.amount_due == 0 or abs(invoice.prepaid or ZERO) >= invoice.total
    return invoice.total > 0 and is_settled and not invoice.previous_balance
