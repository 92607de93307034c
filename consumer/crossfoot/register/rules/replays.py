"""What becomes of a replay's request. It judges again what is still open, and never undoes what was decided."""

from crossfoot.checks.catalog import BANK_CHANGES
from crossfoot.judge import judge
from crossfoot.messages.decision import ReplayRequest
from crossfoot.messages.draft import Draft
from crossfoot.messages.verdict import Verdict
from crossfoot.policy import Policy
from crossfoot.register.books import Document
from crossfoot.register.cases import ReplayCase
from crossfoot.register.journal import Entry, entry_for
from crossfoot.register.rules.context import Context, Refused
from crossfoot.register.rules.readings import imprint_behind, is_sampled, settle_with_history
from crossfoot.second_pass import advance
from crossfoot.text import jsontext


def decide_replay(case: ReplayCase, context: Context) -> Entry:
    request = case.request
    entry = entry_for(
        case, context.offset, context.now, kind="replay", result="applied", document_id=request.document_id
    )
    entry.replay = request
    if context.books.has_judged(request.tenant, request.document_id, _verdict_id(request)):
        entry.result, entry.message = "repeated", "this request was applied before"
        return entry
    try:
        document = context.books.document(request.tenant, request.document_id)
        policy = context.policy_named(request.policy)
        if document is None:
            raise Refused("unknown_document", "this tenant has no such document")
        if policy is None:
            raise Refused("malformed", f"policy {request.policy} is not recorded, or this version cannot read it")
        if request.action == "book":
            verdict = _judge_again(case, document, policy, entry, context)
        else:
            verdict = _signed(_audit(request, document, context), case).send_to_review(None)
    except Refused as refused:
        entry.result, entry.refusal = "refused", refused.refusal
        entry.message, entry.findings = str(refused), refused.findings
        return entry
    entry.verdict, entry.fingerprints = verdict, [*entry.fingerprints, verdict.verdict_id]
    entry.audit = request.action == "audit" or (verdict.status == "accept" and is_sampled(verdict, policy))
    return entry


def _verdict_id(request: ReplayRequest) -> str:
    return jsontext.digest("replay", request.tenant, request.replaces, request.policy, request.action)


def _signed(draft: Draft, case: ReplayCase) -> Draft:
    draft.verdict_id, draft.document_id = _verdict_id(case.request), case.request.document_id
    draft.decided_by, draft.replaces, draft.source = "replay", case.request.replaces, case.source
    return draft


def _judge_again(case: ReplayCase, document: Document, policy: Policy, entry: Entry, context: Context) -> Verdict:
    """An open review is booked or left. An open reject that the policy can read is booked or goes to review."""
    waiting = document.open
    if not waiting or waiting.verdict_id != case.request.replaces:
        raise Refused("stale", "the review is no longer open")
    approval = context.policy.approval
    if document.approval or (approval and approval.bank_changes and not BANK_CHANGES.isdisjoint(waiting.checks)):
        raise Refused("not_allowed", "the document needs a second person's approval")
    reading = context.reading_at(waiting.case)
    if not reading:
        raise Refused("not_allowed", "retention has removed the reading")
    event = reading.event()
    if not event:
        raise Refused("not_allowed", "the record is not an event, whatever the policy")
    first = advance(event, judge(event, policy, context.now), policy, reading.answers, context.now)
    if not isinstance(first, Verdict):
        raise Refused("not_allowed", "the policy needs a model answer that was never recorded")
    if first.status == "reject":
        raise Refused("not_allowed", "the policy cannot read the document", first.findings)
    draft, imprint = _signed(Draft.reopening(first), case), imprint_behind(reading, first, policy, context)
    verdict, facts = settle_with_history(draft, reading, first, imprint, document, policy, context)
    if waiting.status == "reject":
        entry.fingerprints = [reading.fingerprint, first.verdict_id]
    elif verdict.status == "review":
        raise Refused("override_needed", "the document does not pass today", verdict.deciding_findings)
    entry.facts, entry.imprint = facts, imprint
    return verdict


def _audit(request: ReplayRequest, document: Document, context: Context) -> Draft:
    booking = document.booking
    if not booking or booking.verdict_id != request.replaces or booking.reviewed:
        raise Refused("stale", "a person has decided on the document since")
    if document.audit:
        raise Refused("not_allowed", "the document is already open for audit")
    reading = context.reading_at(booking.case)
    return Draft(
        verdict_id="",
        event_id=reading.provisional.event_id if reading else None,
        document_id=request.document_id,
        tenant=request.tenant,
        document_type=booking.document_type,
        document=booking.values,
        findings=request.findings,
        checks={finding.check: "failed" for finding in request.findings},
        metadata=reading.provisional.metadata if reading else None,
        policy=request.policy,
        decided_at=context.now,
    )
