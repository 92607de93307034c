"""Selects the documents that get a second reading or a critic."""

from crossfoot.messages.event import INVOICE_TYPES
from crossfoot.messages.verdict import Verdict
from crossfoot.policy.second_pass import Scope, SecondPass
from crossfoot.policy.section import for_currency
from crossfoot.text import jsontext


def is_in_scope(scope: Scope, verdict: Verdict, settings: SecondPass) -> bool:
    if scope != "risky":
        return scope == "all"
    risky = settings.risky
    return (
        verdict.document_type in risky.document_types
        or _is_large(verdict, settings)
        or (risky.unchecked_role and _has_unproven_value(verdict, settings))
        or _sample_position(verdict) < risky.sample
    )


def _is_large(verdict: Verdict, settings: SecondPass) -> bool:
    header = verdict.header
    limit = for_currency(settings.risky.above, header.currency)
    return limit is not None and header.total is not None and header.total.copy_abs() > limit


def _has_unproven_value(verdict: Verdict, settings: SecondPass) -> bool:
    if not verdict.evidence:  # a case that the first release left waiting has none
        return verdict.document_type in INVOICE_TYPES
    return any(each.level == "unproven" for name, each in verdict.evidence.items() if name in settings.fields)


def _sample_position(verdict: Verdict) -> float:
    """A number in [0, 1) from the document's id, so that a retry selects the same and a larger sample only adds."""
    return int(jsontext.digest("second pass", verdict.tenant, verdict.document_id)[:12], 16) / 16**12
