from crossfoot.checks import PAYABLE_TYPES, Finding, Findings, check, flag, quote
from crossfoot.checks.history import History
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


def account_finding(history: History, account: str, fault: str, pattern: str, known: list[str]) -> Finding:
    field, header = "bank_account" if "/" in account else "iban", history.header
    is_extracted = account in header.accounts_with([])
    found = (header.written(field) if is_extracted else None) or show_account(account)
    start = f"the {'IBAN' if field == 'iban' else 'account'} is" if is_extracted else "the page also names the account"
    code, _, number = account.rpartition("/")
    if earlier := next((each for each in known if code and each.endswith(f"/{number}")), None):
        message = f"the bank's code is {code}, and was {earlier.partition('/')[0]} for the same account {number}"
        found, expected = show_account(account), show_account(earlier)
        return flag("bank_code", pattern, message, expected=expected, found=found)
    latest, message = show_account(known[-1]) if known else None, f"{start} {quote(found)}, {fault}"
    return flag(field, pattern, message, expected=latest, found=found)
