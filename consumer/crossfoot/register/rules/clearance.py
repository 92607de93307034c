"""What a person needs in order to decide past findings: to have seen them, a reason, and perhaps a second person."""

from collections.abc import Hashable, Iterable
from itertools import groupby, islice
from operator import attrgetter

from crossfoot.checks.catalog import BANK_CHANGES, CONTROLS, all_checks
from crossfoot.checks.history import Facts
from crossfoot.checks.history.duplicate import similar_bill_named_by
from crossfoot.checks.history.payee_changed import payee_changed
from crossfoot.checks.history.previously_closed import previously_closed
from crossfoot.messages.decision import Decision
from crossfoot.messages.draft import Draft
from crossfoot.messages.finding import Finding
from crossfoot.register.books import Approval, Booking, Books, Context, Document, Refused, Version
from crossfoot.register.identity import identify
from crossfoot.register.journal import Entry
from crossfoot.register.similar_bills import similar_bills_of
from crossfoot.text.names import identifier_key

_MOST_REFUSALS = 50


def clear(draft: Draft, facts: Facts, document: Document, entry: Entry, context: Context) -> Approval | None:
    """Raises `Refused` unless the entry's decision may book the draft. Returns the request that it approves, if any."""
    decision, findings = entry.decision, draft.deciding_findings
    assert decision is not None
    answered = context.books.verdict_entry(decision.tenant, decision.document_id, decision.verdict_id)
    new = [
        each for each in _not_on_the_verdict(findings, facts, answered) if not _is_answered(each, decision, answered)
    ]
    overridden = [each for each in findings if each in new or not all_checks()[each.check].asks_for_a_look]
    shown = _each_check_first(sorted(findings, key=lambda each: (each not in new, each not in overridden)))
    if new and (unseen := _never_shown(new, facts, decision, document, context.books)):
        message = f"checks fail that the verdict did not show ({_names(unseen)}); look at them, then give an override"
        raise Refused("override_needed", message, shown)
    if overridden and not decision.override:
        message = f"checks still fail ({_names(overridden)}); correct more, or give an override"
        raise Refused("override_needed", message, shown)
    if _lacks_confirmation(findings, decision):
        raise Refused("override_needed", "a new bank account or payee must be confirmed, with a reason", shown)
    # Correcting the supplier to the new payee's name takes the finding away, and not the change.
    # A reopened document no longer has its former name, under which the account had changed.
    lasting = BANK_CHANGES if document.closed_by else {payee_changed.name}
    had_changed = document.open is not None and not lasting.isdisjoint(document.open.checks)
    changes_bank = had_changed or any(each.check in BANK_CHANGES for each in findings)
    why = _why_a_second_person(draft, document, context, changes_bank=changes_bank, overrides=bool(overridden))
    return _approved(why, draft, document, entry, shown) if why else None


def clear_closing(decision: Decision, document: Document, closing: Version, context: Context) -> None:
    """Raises `Refused` if every other copy of the bill is discarded or voided, and the person has not been told.

    Two people who each discard or void one of two copies would otherwise leave the bill unpaid.
    """
    books, tenant, bill = context.books, decision.tenant, closing.bill
    if bill is None:
        return
    answered = books.verdict_entry(tenant, decision.document_id, decision.verdict_id)
    named = map(similar_bill_named_by, answered.verdict.findings if answered and answered.verdict else ())
    identity = identify(tenant, bill, books)
    twins = similar_bills_of(tenant, decision.document_id, bill, context.offset, identity, books, lambda _: False)
    findings, closed = [], "voided" if isinstance(closing, Booking) else "discarded"
    for name in dict.fromkeys([*filter(None, named), *(t.document_id for t in twins if t.likeness != "other_number")]):
        other = books.document(tenant, name)
        if other is None or other.booking or other.open:  # the first was paid before, or booked and then erased
            return
        state = "voided" if other.closed_by == "void" else "discarded"
        message = f"document {name}, a copy of this bill, was {state}; if this one is {closed} too, neither is paid"
        findings.append(Finding(check=previously_closed.name, message=message, expected=name))
    if _never_shown(_not_on_the_verdict(findings, Facts(), answered), Facts(), decision, document, books):
        raise Refused("override_needed", "no other copy of this bill is left; look again, then decide", findings)


def _is_answered(finding: Finding, decision: Decision, answered: Entry | None) -> bool:
    """Whether the verdict asked how the bill is paid, and the person has said. The page need not agree with them."""
    asked = [each.field for each in answered.verdict.deciding_findings] if answered and answered.verdict else []
    return finding.field == "payment_method" and finding.field in asked and finding.field in decision.corrections


def _lacks_confirmation(findings: list[Finding], decision: Decision) -> bool:
    if decision.confirmed_accounts is None:
        return False
    confirmed = set(map(identifier_key, decision.confirmed_accounts if decision.override else ()))
    return any(each.check in BANK_CHANGES and identifier_key(each.found or "") not in confirmed for each in findings)


def _why_a_second_person(
    draft: Draft, document: Document, context: Context, *, changes_bank: bool, overrides: bool
) -> str | None:
    rules = context.policy.approval
    if rules is None:
        return None
    if changes_bank and rules.bank_changes:
        return "a bank change"
    amounts = [(draft.header.currency, draft.header.total)]
    if booked := document.booking and document.booking.bill:  # an amendment takes this back
        amounts.append((booked.currency, booked.payable))
    is_large = any(total is not None and rules.is_above_the_limit(currency, total) for currency, total in amounts)
    return "an override of this amount" if overrides and is_large else None


def _approved(why: str, draft: Draft, document: Document, entry: Entry, findings: list[Finding]) -> Approval:
    """The second person decides on the very same values. Other values are a new request."""
    request, decision = document.approval, entry.decision
    assert decision is not None
    if request is None or request.content != draft.verdict_id:
        entry.to_approve = draft.verdict_id
        raise Refused("approval_needed", f"{why} needs a second person, who decides the same", findings)
    if identifier_key(request.reviewer) == identifier_key(decision.reviewer) or decision.role == "reviewer":
        raise Refused("approval_needed", f"{why} waits for an approver other than {request.reviewer}", findings)
    return request


def _each_check_first(findings: list[Finding]) -> list[Finding]:
    """A result holds only the first findings, and must still name every check."""
    firsts = [next(of_one_check) for _, of_one_check in groupby(findings, attrgetter("check"))]
    return firsts + [each for each in findings if each not in firsts]


def _names(findings: list[Finding]) -> str:
    return ", ".join(dict.fromkeys(finding.check for finding in findings))


def _not_on_the_verdict(findings: list[Finding], facts: Facts, answered: Entry | None) -> list[Finding]:
    return _without(findings, facts, [answered] if answered else [])


def _never_shown(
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
    if twin_id := similar_bill_named_by(finding):
        is_booked = any(twin.booked for twin in (facts.twins if facts else ()) if twin.document_id == twin_id)
        return finding.check, twin_id, is_booked
    return finding.check, finding.field, finding.detected_pattern if finding.check in CONTROLS else None
