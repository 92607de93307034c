"""A finding on one of a document's bank accounts."""

from crossfoot.checks.history.facts import History
from crossfoot.messages.finding import Finding, quote
from crossfoot.text.accounts import show_account


def account_finding(history: History, account: str, fault: str, pattern: str, known: list[str]) -> Finding:
    field, header = "bank_account" if "/" in account else "iban", history.header
    is_extracted = account in header.accounts_with([])
    found = (header.written(field) if is_extracted else None) or show_account(account)
    start = f"the {'IBAN' if field == 'iban' else 'account'} is" if is_extracted else "the page also names the account"
    code, _, number = account.rpartition("/")
    if earlier := next((each for each in known if code and each.endswith(f"/{number}")), None):
        message = f"the bank's code is {code}, and was {earlier.partition('/')[0]} for the same account {number}"
        found, expected = show_account(account), show_account(earlier)
        return Finding(field="bank_code", message=message, expected=expected, found=found, detected_pattern=pattern)
    latest, message = show_account(known[-1]) if known else None, f"{start} {quote(found)}, {fault}"
    return Finding(field=field, message=message, expected=latest, found=found, detected_pattern=pattern)
