from crossfoot.checks import Findings, check, flag, quote
from crossfoot.checks.history import History

_FAULTS = {
    "assignment": "the page says that the debt is owed to another",
    "notice": "the page says that the payment details have changed",
    "name": "the page asks for payment to another name",
    "address": "the page asks for payment to a new address",
    "account": "the page asks for payment to a new account",
}


@check(document_types=["invoice"], asks_for_a_look=True)
def payee_changed(history: History) -> Findings:
    """The page sends the money elsewhere than the supplier's booked documents did, or says that it goes elsewhere now.

    It has another payee or remittance address, a notice of assignment, a notice that the details have changed, or an
    account in a sentence. Each is raised once: what a booked document has said is known, so a standing footer passes.
    On a supplier's first document only a notice and another name count.

    Cannot see: a wrong address on a supplier's first document, or words that are not in the vocabulary.
    """
    if history.facts.new_payees is None:
        return None
    findings = []
    for payee in history.facts.new_payees:
        message = f'{_FAULTS[payee.kind]}: "{quote(payee.words)}"'
        findings.append(flag("supplier_name", f"new_{payee.kind}", message, found=payee.words, span=payee.span))
    return findings
