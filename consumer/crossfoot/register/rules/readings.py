"""What becomes of a reading: when it arrives, and when a replay asks for it to be judged again."""

from functools import partial
from itertools import takewhile

from crossfoot.checks.catalog import BANK_CHANGES
from crossfoot.checks.history import BookingFacts, Facts
from crossfoot.checks.history.page_facts import PageFacts
from crossfoot.judge import judge_for_register
from crossfoot.messages.decision import ReplayRequest
from crossfoot.messages.draft import Draft
from crossfoot.messages.finding import MAX_FINDINGS_PER_CHECK
from crossfoot.messages.verdict import Verdict
from crossfoot.policy import Policy
from crossfoot.register.bills import derived_id
from crossfoot.register.books import Books, Context, Document, Latest, Refused
from crossfoot.register.cases import ReadingCase, ReplayCase
from crossfoot.register.duplicate_keys import duplicate_keys_of
from crossfoot.register.history import differences, facts_about, similar_tenant, weigh_history
from crossfoot.register.journal import Entry, as_rejected
from crossfoot.register.rules.filing import candidates_for, choose
from crossfoot.register.tombstones import erased_revision, was_erased
from crossfoot.second_pass import advance
from crossfoot.text import jsontext
from crossfoot.version import VERSION


def decide_reading(case: ReadingCase, context: Context) -> Entry:
    first = case.provisional
    entry = partial(context.entry_for, case, kind="reading", event_id=first.event_id)
    candidates = candidates_for(case, context)
    for document_id, known in candidates.items():
        if known and _is_repeat(case, document_id, context.books):
            return entry(document_id=document_id, result="repeated", message="this content was judged before")
        if not known and _was_erased(case, document_id, context.books):
            return entry(event_id=None, result="repeated", message="this document was erased")
    document_id = choose(case, candidates, context)
    entry, document = partial(entry, document_id=document_id), candidates[document_id] or Document()
    fingerprints, draft = [_content_of(case), first.verdict_id], Draft.reopening(first)
    if document.latest and _is_late(case, document_id, document.latest, context.books):
        return entry(result="late", message="a newer reading was judged before", fingerprints=[_as_late(case)])
    if document.booking and first.status == "accept" and not differences(document.booking, draft):
        return entry(result="repeated", message="the document is booked with these values", fingerprints=fingerprints)

    draft.document_id, draft.decided_at, draft.source = document_id, context.now, case.source
    # A reject may have had this id: of this content under another policy, or of another record at this position.
    if len(candidates) > 1 and context.books.has_judged(case.tenant, first.document_id, as_rejected(first.verdict_id)):
        draft.verdict_id = derived_id(first.verdict_id, case.record_id)
    if first.status == "reject":
        return entry(result="applied", verdict=draft.reject(), fingerprints=fingerprints, tolerances=case.tolerances)

    # Replicas differ while a new policy rolls out, and one verdict must not mix two policies.
    policy = context.policy_named(first.policy) or context.policy
    draft.replaces = document.open.verdict_id if document.open else None
    page_facts = (
        case.page_facts if case.page_facts and not first.changes else _page_facts_of(case, first, policy, context)
    )
    verdict, facts = _settle_with_history(draft, case, first, page_facts, document, policy, context)
    audit = verdict.status == "accept" and _is_sampled(verdict, policy)
    if (first.version, first.policy) == (VERSION, policy.digest):
        entry = partial(entry, tolerances=case.tolerances)
    return entry(
        result="applied", verdict=verdict, fingerprints=fingerprints, facts=facts, page_facts=page_facts, audit=audit
    )


def _settle_with_history(
    draft: Draft,
    case: ReadingCase,
    first: Verdict,
    page_facts: PageFacts | None,
    document: Document,
    policy: Policy,
    context: Context,
) -> tuple[Verdict, Facts]:
    """`first` is the verdict without history, which only a dismissal can make milder."""
    facts = facts_about(draft, page_facts, document, case.page, context, by_a_person=False)
    facts.closed_by = document.closed_by
    facts.similar_tenant = similar_tenant(draft.tenant, context.first_spelling, policy, context.books)
    if document.booking:
        changes = differences(document.booking, draft)[:MAX_FINDINGS_PER_CHECK]
        facts.booking = BookingFacts(revision=document.revision, differences=changes)
    elif first.document_id != draft.document_id:
        facts.taken_id = first.document_id
    weigh_history(draft, facts, policy)
    if first.status == "review" and not draft.dismissed:
        return draft.send_to_review(None), facts
    return draft.settle(None, next_revision(draft, document, context.books)), facts


def next_revision(draft: Draft, document: Document, books: Books) -> int:
    return (document.revision or erased_revision(draft.tenant, draft.document_id, books)) + 1


def _was_erased(case: ReadingCase, document_id: str, books: Books) -> bool:
    """Reading the input again must not bring it back."""
    if not books.has_erased(case.tenant):
        return False
    bill = duplicate_keys_of(case.provisional.document_type, case.provisional.header)
    return was_erased(case.tenant, document_id, bill, _fingerprints_of(case), books)


def _page_facts_of(case: ReadingCase, first: Verdict, policy: Policy, context: Context) -> PageFacts | None:
    """Reads the page again, for a document that was revised or a case that has no page facts."""
    event = case.event()
    return judge_for_register(event, policy, context.now, first.document)[1] if event and event.source_text else None


def _is_sampled(verdict: Verdict, policy: Policy) -> bool:
    """The draw depends on the document's name alone, so a retry draws the same and a higher rate only adds."""
    rate = policy.for_tenant(verdict.tenant).audit.rate
    return rate > 0 and int(jsontext.digest("audit", verdict.tenant, verdict.document_id)[:12], 16) < rate * 16**12


def _content_of(case: ReadingCase) -> str:
    """Records without an id are not one document's, however alike their bytes."""
    return case.record_id if case.is_named_by_position else case.fingerprint


def _is_repeat(case: ReadingCase, document_id: str, books: Books) -> bool:
    return any(books.has_judged(case.tenant, document_id, each) for each in _fingerprints_of(case))


def _fingerprints_of(case: ReadingCase) -> list[str]:
    """Content that was rejected is a repeat only while it is rejected again: another policy may read it."""
    fingerprints = [case.fingerprint]
    if case.message is not None:  # otherwise the verdict's id is a position, which says nothing of content
        fingerprints.append(case.provisional.verdict_id)
    if case.provisional.status == "reject":
        fingerprints += map(as_rejected, {*fingerprints, _content_of(case)})
    return fingerprints


def _as_late(case: ReadingCase) -> str:
    """The record stays late when offsets are reset, and its content may still be sent again."""
    return f"late {case.record_id}"


def _is_late(case: ReadingCase, document_id: str, latest: Latest, books: Books) -> bool:
    extracted_at = case.provisional.extracted_at
    if extracted_at and latest.extracted_at and extracted_at != latest.extracted_at:
        return extracted_at < latest.extracted_at
    return _was_overtaken(case, latest) or books.has_judged(case.tenant, document_id, _as_late(case))


def _was_overtaken(case: ReadingCase, latest: Latest) -> bool:
    """A reading that waited for the model can reach the register after a later record of its partition."""
    source = case.source
    same_partition = (source.topic, source.partition) == (latest.topic, latest.partition)
    # Offsets start again when a topic is made anew, so the producer's clock and ours must both bear them out.
    checked_after = case.checked_at and latest.checked_at and case.checked_at > latest.checked_at
    came_before = case.received_at <= latest.received_at and not checked_after
    return same_partition and source.offset < latest.offset and came_before and case.provisional.status != "reject"


def decide_replay(case: ReplayCase, context: Context) -> Entry:
    """Judges again what is still open, and never undoes what was decided."""
    request = case.request
    entry = context.entry_for(case, kind="replay", result="applied", document_id=request.document_id, replay=request)
    if context.books.has_judged(request.tenant, request.document_id, _replay_id(request)):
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
        return refused.note_in(entry)
    entry.verdict, entry.fingerprints = verdict, [*entry.fingerprints, verdict.verdict_id]
    entry.audit = request.action == "audit" or (verdict.status == "accept" and _is_sampled(verdict, policy))
    return entry


def _replay_id(request: ReplayRequest) -> str:
    return jsontext.digest("replay", request.tenant, request.replaces, request.policy, request.action)


def _signed(draft: Draft, case: ReplayCase) -> Draft:
    draft.verdict_id, draft.document_id = _replay_id(case.request), case.request.document_id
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
    if _was_turned_down(case.request, context):
        raise Refused("not_allowed", "a person turned down a request to book the document")
    reading = context.reading_at(waiting.case)
    if not reading:
        raise Refused("not_allowed", "retention has removed the reading")
    event = reading.event()
    if not event:
        raise Refused("not_allowed", "the record is not an event, whatever the policy")
    checked, page_facts, _ = judge_for_register(event, policy, context.now)
    first = advance(event, checked, policy, reading.answers, context.now)
    if not isinstance(first, Verdict):
        raise Refused("not_allowed", "the policy needs a model answer that was never recorded")
    if first.status == "reject":
        raise Refused("not_allowed", "the policy cannot read the document", first.findings)
    draft = _signed(Draft.reopening(first), case)
    page_facts = _page_facts_of(reading, first, policy, context) if first.changes else page_facts
    verdict, facts = _settle_with_history(draft, reading, first, page_facts, document, policy, context)
    if waiting.status == "reject":
        entry.fingerprints = [reading.fingerprint, first.verdict_id]
    elif verdict.status == "review":
        raise Refused("override_needed", "the document does not pass today", verdict.deciding_findings)
    entry.facts, entry.page_facts = facts, page_facts
    return verdict


def _was_turned_down(request: ReplayRequest, context: Context) -> bool:
    """A person's no holds, through new readings too, until a person books or closes the document."""
    decisions = context.books.decisions_on(request.tenant, request.document_id)
    since = takewhile(lambda each: not each.verdict, decisions)
    return any(each.result == "applied" and each.decision and each.decision.outcome == "decline" for each in since)


def _audit(request: ReplayRequest, document: Document, context: Context) -> Draft:
    booking = document.booking
    if not booking or booking.verdict_id != request.replaces or booking.reviewed:
        raise Refused("stale", "a person has decided on the document since")
    if document.audit:
        raise Refused("not_allowed", "the document is already open for audit")
    if document.approval:  # any new verdict would end that request
        raise Refused("not_allowed", "an amendment of the document waits for a second person's approval")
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
