"""Which findings a person was shown. Nobody books past any other."""

from collections.abc import Hashable, Iterable
from itertools import islice

from crossfoot.checks.catalog import BANK_CHANGES, CONTROLS
from crossfoot.checks.history.duplicate import twin_named_by
from crossfoot.checks.history.facts import Facts
from crossfoot.messages.decision import Decision
from crossfoot.messages.finding import Finding
from crossfoot.register.books import Books, Document
from crossfoot.register.journal import Entry
from crossfoot.text.names import identifier_key

_MOST_REFUSALS = 50


def not_on_the_verdict(findings: list[Finding], facts: Facts, answered: Entry | None) -> list[Finding]:
    return _without(findings, facts, [answered] if answered else [])


def never_shown(
    findings: list[Finding], facts: Facts, decision: Decision, document: Document, books: Books
) -> list[Finding]:
    """Those that no refusal has named to this person, and that the request which they would approve does not have."""
    request = document.approval.decision_id if document.approval else None
    earlier = islice(books.decisions_on(decision.tenant, decision.document_id), _MOST_REFUSALS)
    return _without(findings, facts, (each for each in earlier if _was_shown(each, decision, request)))


def _was_shown(entry: Entry, decision: Decision, request: str | None) -> bool:
    refused = entry.decision
    if refused is None or not entry.refusal or refused.verdict_id != decision.verdict_id:
        return False
    if decision.shown_refusals is not None:
        return refused.decision_id in decision.shown_refusals
    return refused.reviewer == decision.reviewer or refused.decision_id == request


def _without(findings: list[Finding], facts: Facts, entries: Iterable[Entry]) -> list[Finding]:
    known = {
        _identity(finding, entry.facts)
        for entry in entries
        for finding in (entry.verdict.deciding_findings if entry.verdict else entry.findings)
    }
    return [finding for finding in findings if _identity(finding, facts) not in known]


def _identity(finding: Finding, facts: Facts | None) -> Hashable:
    """A doubt stays the same when a correction changes its figures. Another account or twin is another finding."""
    if finding.check in BANK_CHANGES:
        return finding.check, identifier_key(finding.found or "")
    if twin_id := twin_named_by(finding):
        is_booked = any(twin.booked for twin in (facts.twins if facts else ()) if twin.document_id == twin_id)
        return finding.check, twin_id, is_booked
    return finding.check, finding.field, finding.detected_pattern if finding.check in CONTROLS else None
