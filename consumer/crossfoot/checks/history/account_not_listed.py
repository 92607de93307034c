from crossfoot.checks import PAYABLE_TYPES, Findings, check
from crossfoot.checks.history import History
from crossfoot.checks.history.iban_changed import account_finding
from crossfoot.text.accounts import is_among


@check(document_types=PAYABLE_TYPES, asks_for_a_look=True)
def account_not_listed(history: History) -> Findings:
    """The supplier is on the tenant's list, and the document names an account that the list does not give for it.

    Booking the document does not change the list.

    Cannot see: a wrong account on the list.
    """
    listed = history.facts.listed
    if not listed or listed.status == "unknown" or not history.accounts:
        return None
    fault = "which the list of suppliers does not give for this one"
    unlisted = [account for account in history.accounts if not is_among(account, listed.accounts)]
    return [account_finding(history, account, fault, "unlisted_account", listed.accounts) for account in unlisted]
