"""What a person needs in order to book past findings: to have seen them, a reason, and perhaps a second person."""

from itertools import groupby
from operator import attrgetter

from crossfoot.checks.catalog import BANK_CHANGES, CONTROLS, all_checks
from crossfoot.checks.history.facts import Facts
from crossfoot.checks.history.payee_changed import payee_changed
from crossfoot.messages.decision import Decision
from crossfoot.messages.draft import Draft
from crossfoot.messages.finding import Finding
from crossfoot.register.books import Approval, Document
from crossfoot.register.journal import Entry
from crossfoot.register.rules.context import Context, Refused
from crossfoot.register.shown import never_shown, not_on_the_verdict
from crossfoot.text.names import identifier_key


def clear(draft: Draft, facts: Facts, document: Document, entry: Entry, context: Context) -> Approval | None:
    """Raises `Refused` unless the entry's decision may book the draft. Returns the request that it approves, if any."""
    decision, findings = entry.decision, draft.deciding_findings
    assert decision is not None
    answered = context.books.verdict_entry(decision.tenant, decision.document_id, decision.verdict_id)
    new = not_on_the_verdict(findings, facts, answered)
    overridden = [each for each in findings if each in new or not all_checks()[each.check].asks_for_a_look]
    shown = _each_check_first(sorted(findings, key=lambda each: (each not in new, each not in overridden)))
    news = [each for each in new if not _is_their_own_doing(each, decision, answered)]
    if news and (unseen := never_shown(news, facts, decision, document, context.books)):
        message = f"checks fail that the verdict did not show ({_names(unseen)}); look at them, then give an override"
        raise Refused("override_needed", message, shown)
    if overridden and not decision.override:
        message = f"checks still fail ({_names(overridden)}); correct more, or give an override"
        raise Refused("override_needed", message, shown)
    if _lacks_confirmation(findings, decision):
        raise Refused("override_needed", "a new bank account must be confirmed, with a reason", shown)
    # Correcting the supplier to the new payee's name takes the finding away, and not the change.
    had_another_payee = document.open is not None and payee_changed.name in document.open.checks
    changes_bank = had_another_payee or any(each.check in BANK_CHANGES for each in findings)
    why = _why_a_second_person(draft, document, context, changes_bank=changes_bank, overrides=bool(overridden))
    return _approved(why, draft, document, entry, shown) if why else None


def _is_their_own_doing(finding: Finding, decision: Decision, answered: Entry | None) -> bool:
    """A tool may send an override together with a correction that it knows the page or the sums to contradict."""
    if decision.shown_refusals is not None or not (decision.corrections and decision.override):
        return False
    was_checked = answered is not None and answered.verdict is not None and answered.verdict.status != "reject"
    follows_from_it = was_checked and not all_checks()[finding.check].asks_for_a_look
    return finding.check not in CONTROLS and (follows_from_it or finding.field in decision.corrections)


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
    if booked := document.booking and document.booking.claim:  # an amendment takes this back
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
