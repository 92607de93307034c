"""What becomes of a replay's request. It may book what is still in review, and never undoes what was decided."""

from crossfoot.checks.history.facts import Facts
from crossfoot.judge import judge
from crossfoot.messages.replay import ReplayRequest
from crossfoot.messages.verdict import Verdict
from crossfoot.policy import Policy
from crossfoot.register.books import Document
from crossfoot.register.cases import ReplayCase
from crossfoot.register.history import facts_for_machine, weigh_history
from crossfoot.register.journal import Entry, entry_for
from crossfoot.register.rules.context import Context, Refused
from crossfoot.register.rules.readings import is_sampled
from crossfoot.second_pass import advance
from crossfoot.text import jsontext


def decide_replay(case: ReplayCase, context: Context) -> Entry:
    request = case.request
    entry = entry_for(
        case, context.offset, context.now, kind="replay", result="applied", document_id=request.document_id
    )
    entry.replay = request
    verdict_id = jsontext.digest("replay", request.tenant, request.replaces, request.policy, request.action)
    if context.books.has_judged(request.tenant, request.document_id, verdict_id):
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
            verdict, entry.facts = _book(request, document, policy, context)
        else:
            verdict = _audit(request, document, context)
    except Refused as refused:
        entry.result, entry.refusal = "refused", refused.refusal
        entry.message, entry.findings = str(refused), refused.findings
        return entry
    verdict.verdict_id, verdict.decided_by, verdict.replaces = verdict_id, "replay", request.replaces
    verdict.source, verdict.decided_at, verdict.source_text = case.source, context.now, None
    entry.verdict, entry.fingerprints = verdict, [verdict_id]
    entry.audit = request.action == "audit" or is_sampled(verdict, policy)
    return entry


def _book(request: ReplayRequest, document: Document, policy: Policy, context: Context) -> tuple[Verdict, Facts]:
    review = document.open
    if not review or review.verdict_id != request.replaces or review.status != "review":
        raise Refused("stale", "the review is no longer open")
    reading = context.reading_at(review.case)
    event = reading.event() if reading else None
    if not reading or not event:
        raise Refused("not_allowed", "retention has removed the reading")
    verdict = advance(event, judge(event, policy, context.now), policy, reading.answers, context.now)
    if not isinstance(verdict, Verdict):
        raise Refused("not_allowed", "the policy needs a model answer that was never recorded")
    if verdict.status == "accept":
        facts = facts_for_machine(verdict, document, context.offset, context.books)
        weigh_history(verdict, facts, policy)
        if not verdict.deciding_findings:
            verdict.accept(document.revision + 1)
            return verdict, facts
    raise Refused("override_needed", "the document does not pass today", verdict.deciding_findings)


def _audit(request: ReplayRequest, document: Document, context: Context) -> Verdict:
    booking = document.booking
    if not booking or booking.verdict_id != request.replaces or booking.reviewed:
        raise Refused("stale", "a person has decided on the document since")
    if document.audit:
        raise Refused("not_allowed", "the document is already open for audit")
    reading = context.reading_at(booking.case)
    return Verdict(
        verdict_id="",
        event_id=reading.draft.event_id if reading else None,
        document_id=request.document_id,
        tenant=request.tenant,
        document_type=booking.document_type,
        status="review",
        document=booking.values,
        findings=request.findings,
        checks={finding.check: "failed" for finding in request.findings},
        metadata=reading.draft.metadata if reading else None,
        policy=request.policy,
        decided_at=context.now,
    )
