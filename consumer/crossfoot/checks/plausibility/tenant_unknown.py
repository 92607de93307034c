from difflib import get_close_matches
from typing import Any

from crossfoot.checks import PAYABLE_TYPES, Findings, Subject, check, flag, quote
from crossfoot.text.names import tenant_key


@check(document_types=PAYABLE_TYPES)
def tenant_unknown(subject: Subject[Any]) -> Findings:
    """The policy names its tenants, and the event has another tenant or none.

    Its books would be apart from theirs, so the list of suppliers and the search for duplicates would pass it by.
    Discard it and send it again. A platform whose tenants are not all in the policy turns this check off.

    Cannot see: a bill that is sent under another of the listed tenants; `buyer_mismatch` looks for that.
    """
    tenant, listed = subject.event.tenant, subject.policy.tenants
    if not listed:
        return None
    if tenant in listed or tenant_key(tenant) in map(tenant_key, listed):  # the latter is `tenant_unclear`'s
        return []
    nearest = "".join(f'; the nearest is "{quote(each)}"' for each in get_close_matches(tenant, listed, n=1))
    message = f'the policy has no tenant "{quote(tenant)}"{nearest}'
    return [flag(None, "unlisted_tenant", message, found=tenant)]
