"""A finding on one of a document's bank accounts."""

from crossfoot.checks.history.facts import History
from crossfoot.messages.finding import Finding, quote
from crossfoot.text.accounts import show_account


def account_finding(history: History, account: str, fault: str, pattern: str, known: list[str]) -> Finding:
    field, header = "bank_account" if "/" in account else "iban", history.header
    is_extracted = account in header.accounts_with([])
    found = (header.written(field) if is_extracted else None) or show_account(account)
    start = f"the {'IBAN' if field == 'iban' else 'account'} is" if is_extracted else "the page also names the account"
    expected = show_account(known[-1]) if known else None
    message = f"{start} {quote(found)}, {fault}"
    return Finding(field=field, message=message, expected=expected, found=found, detected_pattern=pattern)
