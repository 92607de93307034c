from crossfoot.checks import PAYABLE_TYPES, Findings, check, flag, quote
from crossfoot.checks.history import History


@check(document_types=PAYABLE_TYPES)
def tenant_lookalike(history: History) -> Findings:
    """The tenant has no bookings, and its name differs only in case or spacing from one that was seen before it.

    Its books would be apart from the other's, so a bill could be paid in both. Discard it and send it again.

    Cannot see: a tenant that is misspelt in another way.
    """
    if not (known := history.facts.similar_tenant):
        return []
    message = f'the tenant differs only in case or spacing from "{quote(known)}", whose books are not searched for it'
    return [flag(None, "tenant_respelt", message, expected=known)]
