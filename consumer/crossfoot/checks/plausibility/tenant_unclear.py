from typing import Any

from crossfoot.checks import PAYABLE_TYPES, Findings, Subject, check, flag, quote
from crossfoot.text.names import tenant_key


@check(document_types=PAYABLE_TYPES)
def tenant_unclear(subject: Subject[Any]) -> Findings:
    """The event has a `tenant_id` and no `tenant`, or its tenant differs only in case or spacing from the policy's.

    It would be judged by another tenant's rules and books. Discard it and send it again.

    Cannot see: a tenant that is left out or misspelt in another way, which is `tenant_unknown`'s.
    """
    event, listed = subject.event, subject.policy.tenants
    if event.notes.has_only_a_tenant_id:
        return [flag(None, "tenant_id", 'the event has "tenant_id", and the field is "tenant"')]
    alike = () if event.tenant in listed else (name for name in listed if tenant_key(name) == tenant_key(event.tenant))
    if known := next(iter(alike), None):
        message = f'the tenant is "{quote(event.tenant)}", and the policy has "{quote(known)}"'
        return [flag(None, "tenant_respelt", message, expected=known, found=event.tenant)]
    return []
