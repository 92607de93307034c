from crossfoot.checks import Findings, check, flag
from crossfoot.checks.history import History
from crossfoot.messages.invoice import COLLECTED, PaymentMethod


@check(document_types=["invoice"], asks_for_a_look=True)
def payment_method_changed(history: History) -> Findings:
    """The page, the list of suppliers and the supplier's last bill disagree on who moves the money.

    The page asks for a transfer where the list has a direct debit, or the other way round; or the last bill collected
    itself, and this one does not say so. An answer to the first holds for later bills that say the same. For a
    supplier that collects without saying so, put `payment_method` on the list.

    Cannot see: a mandate that has ended, where neither the page nor the list shows it.
    """
    payment, stated = history.facts.payment, history.stated_method
    if payment is None or not (payment.listed or payment.last):
        return None
    if stated == "paid" or history.is_answered:
        return []
    if history.is_against_the_list:
        other, pattern = f"the list of suppliers has {_words(payment.listed)}", "not_as_listed"
    elif payment.last in COLLECTED and history.payment_method not in COLLECTED and not payment.listed:
        other, pattern = f"the supplier's last bill was paid by {_words(payment.last)}", "no_longer_collected"
    else:
        return []
    own = "does not say how it is paid" if stated == "unstated" else f"is paid by {_words(stated)}"
    outcome = "nothing is paid" if history.payment_method in COLLECTED else "the ledger pays it"
    message = f"this bill {own}, and {other}; as it stands, {outcome}"
    return [flag("payment_method", pattern, message)]


def _words(method: PaymentMethod | None) -> str:
    return (method or "").replace("_", " ")
