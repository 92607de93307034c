"""Selects the documents that get a second reading or a critic."""

from crossfoot.checks.catalog import document_checks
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
        or (risky.unchecked_role and _has_unchecked_role(verdict, settings))
        or _sample_position(verdict) < risky.sample
    )


def _is_large(verdict: Verdict, settings: SecondPass) -> bool:
    header = verdict.header
    limit = for_currency(settings.risky.above, header.currency)
    return limit is not None and header.total is not None and header.total.copy_abs() > limit


def _has_unchecked_role(verdict: Verdict, settings: SecondPass) -> bool:
    results = [(each.role_of, verdict.checks.get(each.name)) for each in document_checks() if each.role_of]
    skipped = {name for name, result in results if result == "skipped"}
    checked = {name for name, result in results if result in ("passed", "failed")}
    return any(verdict.document.get(name) for name in settings.fields if name in skipped - checked)


def _sample_position(verdict: Verdict) -> float:
    """A number in [0, 1) from the document's id, so that a retry selects the same and a larger sample only adds."""
    return int(jsontext.digest("second pass", verdict.tenant, verdict.document_id)[:12], 16) / 16**12
