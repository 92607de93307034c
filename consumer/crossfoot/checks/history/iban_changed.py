from crossfoot.checks.frame import Findings, check
from crossfoot.checks.history.accounts import account_finding
from crossfoot.checks.history.facts import History
from crossfoot.messages.event import PAYABLE_TYPES
from crossfoot.messages.finding import quote
from crossfoot.text.accounts import is_among, show_account


@check(document_types=PAYABLE_TYPES, asks_for_a_look=True)
def iban_changed(history: History) -> Findings:
    """The document names an account that none of the supplier's booked documents does.

    A forged invoice is often a true one with another account. Every IBAN and domestic account on the page counts,
    extracted or not, but not the buyer's own in a direct debit. A new supplier with much the same name as a known one
    is held to that one's accounts. Once the document is booked, its accounts are known.
    A list of suppliers takes the place of this check.

    Cannot see: a wrong account on a supplier's first document.
    """
    supplier = history.facts.supplier
    if not history.accounts or not supplier or history.facts.listed:
        return None
    if not supplier.ibans and not supplier.named_no_account:
        return None
    whose = f'"{quote(supplier.near_name)}", whose name is much like it, has' if supplier.near_name else None
    known = show_account(supplier.ibans[-1]) if supplier.ibans else "none"
    fault = "but " + (whose or "this supplier's earlier documents name") + f" {known}"
    new = [account for account in history.accounts if not is_among(account, supplier.ibans)]
    return [account_finding(history, account, fault, "new_account", supplier.ibans) for account in new]
