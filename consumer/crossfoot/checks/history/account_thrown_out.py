from crossfoot.checks import PAYABLE_TYPES, Findings, check
from crossfoot.checks.history import History
from crossfoot.checks.history.iban_changed import account_finding


@check(document_types=PAYABLE_TYPES, asks_for_a_look=True)
def account_thrown_out(history: History) -> Findings:
    """An account stood on a document that a person discarded or voided, under whatever name, and is not known as this
    supplier's.

    Cannot see: a forger's next account.
    """
    if not history.accounts:
        return None
    return [
        account_finding(history, account, f"as on document {document_id}, which was thrown out", "suspect_account", [])
        for account, document_id in history.facts.thrown_out.items()
    ]
