from crossfoot.checks.frame import Findings, check
from crossfoot.checks.history.facts import History
from crossfoot.messages.event import PAYABLE_TYPES
from crossfoot.messages.finding import Finding, quote
from crossfoot.text.names import identifier_key


@check(document_types=PAYABLE_TYPES, asks_for_a_look=True)
def iban_changed(history: History) -> Findings:
    """The supplier's booked documents name accounts, and this IBAN is none of them.

    A forged invoice is often a true one with another account. Once a document with the new IBAN is booked,
    the IBAN is known.

    Cannot see: a wrong account on the first of a supplier's documents that names one.
    """
    iban, supplier = history.header.iban, history.facts.supplier
    if not iban or not supplier or not supplier.ibans:
        return None
    if identifier_key(iban) in supplier.ibans:
        return []
    latest = supplier.ibans[-1]
    message = f"the IBAN is {quote(iban)}, but this supplier's booked documents name {latest}"
    return [Finding(field="iban", message=message, expected=latest, found=iban, detected_pattern="new_account")]
