"""Works out a reading's result under another policy from its journal entry alone, wherever that is certain.

Each table of the policy is accounted for here. One that is not named, such as one that is added later, is taken to
reach every page, and so is any doubt: the result is then None, and the reading is judged in full.
"""

from decimal import Decimal
from functools import partial
from typing import Any, cast

from crossfoot.checks import Subject, run_checks
from crossfoot.checks.catalog import DOCUMENT_CHECKS, HISTORY_CHECKS, all_checks, document_checks
from crossfoot.checks.history import Facts, History
from crossfoot.checks.page.evidence import PROVING_CHECKS
from crossfoot.messages.event import Event
from crossfoot.messages.finding import Finding
from crossfoot.messages.header import Header
from crossfoot.messages.invoice import Invoice
from crossfoot.messages.verdict import Verdict
from crossfoot.policy import OF_THE_SERVICE, Policy, Tenant
from crossfoot.register.journal import Entry
from crossfoot.reports.replay.rejudge import Judged
from crossfoot.text import jsontext
from crossfoot.version import VERSION

_RUN_AGAIN = {
    "amount_above_limit": "review",
    "supplier_pinned": "review",
    "duplicate": "duplicates",
    "supplier_unreliable": "supplier_history",
    "purchase_order_unknown": "purchase_orders",
    "purchase_order_mismatch": "tolerance",
}
"""The checks that need only a document's header and its recorded facts, each with the table that it reads."""
_COMPARED_FOR_EACH_DOCUMENT = {"checks", "tolerance", "required", "evidence", "learning", "second_pass"}
_READ_BY_NO_CHECK = {"audit", "approval", "retention"}
_ACCOUNTED_FOR = {"tenants", *_RUN_AGAIN.values(), *_COMPARED_FOR_EACH_DOCUMENT, *_READ_BY_NO_CHECK}
_OF_HISTORY = frozenset(each.name for each in HISTORY_CHECKS)
_OF_DATES = ("date_ambiguous", "value_ambiguous")
"""The second raises the doubt that the first does not enforce."""


class PolicyChange:
    """The step from the policy that one tenant's readings were judged by to another."""

    def __init__(self, old: Policy, new: Policy, tenant: str) -> None:
        old, new = self._old, self._new = old.for_tenant(tenant), new.for_tenant(tenant)
        before, after = _tables(old, tenant), _tables(new, tenant)
        changed = {name for name in before if before[name] != after[name]}
        self._has_models = bool(old.second_pass.models or new.second_pass.models)
        self._modes = {name for name in old.checks | new.checks if old.mode_of(name) != new.mode_of(name)}
        self._reaches_every_page = (
            not changed <= _ACCOUNTED_FOR
            or document_checks() != DOCUMENT_CHECKS
            or (self._has_models and ("second_pass" in changed or not self._modes <= _OF_HISTORY))
        )
        self._turned_on = {name for name in self._modes if old.mode_of(name) == "off"}
        self._run_again = {name for name, table in _RUN_AGAIN.items() if table in changed or name in self._turned_on}

    def result_of(self, entry: Entry) -> Judged | None:
        """Returns what `rejudge` would, or None if only the page can tell."""
        verdict = entry.verdict
        if self._reaches_every_page or not verdict or not entry.tolerances or not self._is_whole(verdict):
            return None
        if verdict.status == "reject":
            return Judged.of(verdict)
        header = verdict.header
        if not entry.facts or self._reaches_the_page(entry, verdict, header):
            return None
        findings = self._findings(verdict, header, entry.facts)
        if any(map(_has_crashed, findings)):
            return None
        if self._has_models and _before_history(findings) != _before_history(verdict.findings):
            return None  # they decide what a model is asked
        deciding = [each for each in findings if not each.shadow]
        return Judged("review" if deciding else "accept", deciding, verdict.document)

    def _is_whole(self, verdict: Verdict) -> bool:
        """Whether the verdict holds all that this version's own checks found in the document as it was read."""
        may_be_revised = self._old.second_pass.revision.mode != "off" and _before_history(verdict.findings)
        return (
            verdict.version == VERSION
            and verdict.checks.keys() <= all_checks().keys()
            and not (verdict.shortened or verdict.changes or may_be_revised or (self._has_models and verdict.dismissed))
            and not any(map(_has_crashed, verdict.findings))
        )

    def _reaches_the_page(self, entry: Entry, verdict: Verdict, header: Header) -> bool:
        old, new, currency, total = self._old, self._new, header.currency, header.total or Decimal(0)
        assert entry.tolerances
        assert entry.facts
        (lowest, beyond), tolerance = entry.tolerances, new.tolerance_for(currency, total)
        if not lowest <= tolerance < beyond and tolerance != old.tolerance_for(currency, total):
            return True
        if any(name in verdict.checks and name not in _RUN_AGAIN for name in self._turned_on):
            return True
        if entry.facts.dismissed and old.learning.covers(currency, total) != new.learning.covers(currency, total):
            return True
        has_doubts = verdict.dismissed or any(each.check in _OF_DATES for each in verdict.findings)
        if has_doubts and _OF_DATES[0] in self._modes:
            return True
        kind = verdict.document_type
        unproven = partial(_to_prove, verdict, header)
        return old.required.of(kind) != new.required.of(kind) or unproven(old) != unproven(new)

    def _findings(self, verdict: Verdict, header: Header, facts: Facts) -> list[Finding]:
        new, checks = self._new, all_checks()
        findings = [
            each.model_copy(update={"shadow": mode == "shadow"}) if each.check in self._modes else each
            for each in verdict.findings
            if each.check not in self._run_again and (mode := new.mode_of(each.check)) != "off"
        ]
        for name in self._run_again:
            subject: Any = History(header, verdict.document_type, facts, new)
            if name not in _OF_HISTORY:
                fields = ("supplier_name", "supplier_tax_id", "currency", "total")
                invoice = Invoice.model_construct(**{field: getattr(header, field) for field in fields})
                subject = Subject(cast(Event, None), invoice, new)
            findings += run_checks([checks[name]], subject, verdict.document_type, new)[1]
        return sorted(findings, key=lambda each: list(checks).index(each.check))


def _tables(policy: Policy, tenant: str) -> dict[str, bytes]:
    """Each table as text, since the order of words and the decimals of a limit can show in a finding."""
    tables = policy.model_dump(mode="json", exclude={"tenants": True, "second_pass": set(OF_THE_SERVICE)})
    tables["weights"] = tables["evidence"]["weights"]
    tables["the tenant"] = policy.tenant(tenant).model_dump(mode="json", include=set(Tenant.model_fields))
    tables["the tenants that it is not among"] = [] if tenant in policy.tenants else list(policy.tenants)
    return {name: jsontext.render(table) for name, table in tables.items()}


def _to_prove(verdict: Verdict, header: Header, policy: Policy) -> list[str]:
    """The fields on which `value_unproven` could fail."""
    return [
        field
        for field in policy.evidence.to_prove(header.currency, header.total or Decimal(0))
        if (known := verdict.evidence.get(field)) and (known.level != "proven" or known.by == "reviewer")
        if policy.mode_of(PROVING_CHECKS[field]) == "enforce"
    ]


def _before_history(findings: list[Finding]) -> list[Finding]:
    return [each for each in findings if each.check not in _OF_HISTORY]


def _has_crashed(finding: Finding) -> bool:
    return finding.detected_pattern == "check_crashed"
