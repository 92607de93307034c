"""What becomes of a reading."""

from functools import partial

from crossfoot.checks.history.facts import Facts
from crossfoot.checks.history.imprint import Imprint
from crossfoot.judge import judge_for_register
from crossfoot.messages.draft import Draft
from crossfoot.messages.verdict import Verdict
from crossfoot.policy import Policy
from crossfoot.register.books import Books, Document, Latest
from crossfoot.register.cases import ReadingCase
from crossfoot.register.claims import claim_of
from crossfoot.register.history import differences, facts_for_machine, similar_tenant, weigh_history
from crossfoot.register.ids import derived_id
from crossfoot.register.journal import Entry, as_rejected, entry_for
from crossfoot.register.rules.context import Context
from crossfoot.register.rules.filing import candidates_for, choose, comparing_with
from crossfoot.register.tombstones import erased_revision, was_erased
from crossfoot.text import jsontext
from crossfoot.version import VERSION


def decide_reading(case: ReadingCase, context: Context) -> Entry:
    first = case.provisional
    entry = partial(entry_for, case, context.offset, context.now, kind="reading", event_id=first.event_id)
    candidates = candidates_for(case, context)
    for document_id, known in candidates:
        if known and _is_repeat(case, document_id, context.books):
            return entry(document_id=document_id, result="repeated", message="this content was judged before")
        if not known and _was_erased(case, document_id, context.books):
            return entry(event_id=None, result="repeated", message="this document was erased")
    document_id, known = choose(case, candidates, context)
    entry, document = partial(entry, document_id=document_id), known or Document()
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
    imprint = case.imprint if case.imprint and not first.changes else imprint_behind(case, first, policy, context)
    verdict, facts = settle_with_history(draft, case, first, imprint, document, policy, context)
    audit = verdict.status == "accept" and is_sampled(verdict, policy)
    if (first.version, first.policy) == (VERSION, policy.digest):
        entry = partial(entry, tolerances=case.tolerances)
    return entry(
        result="applied", verdict=verdict, fingerprints=fingerprints, facts=facts, imprint=imprint, audit=audit
    )


def settle_with_history(
    draft: Draft,
    case: ReadingCase,
    first: Verdict,
    imprint: Imprint | None,
    document: Document,
    policy: Policy,
    context: Context,
) -> tuple[Verdict, Facts]:
    """`first` is the verdict without history, which only a dismissal can make milder."""
    comparing = comparing_with(draft, case.page, context)
    facts = facts_for_machine(draft, imprint, document, first.document_id, context.offset, context.books, comparing)
    facts.similar_tenant = similar_tenant(draft.tenant, context.first_spelling, policy, context.books)
    weigh_history(draft, facts, policy)
    stays = first.status == "review" and not draft.dismissed
    return draft.send_to_review(None) if stays else draft.settle(
        None, next_revision(draft, document, context.books)
    ), facts


def next_revision(draft: Draft, document: Document, books: Books) -> int:
    return (document.revision or erased_revision(draft.tenant, draft.document_id, books)) + 1


def _was_erased(case: ReadingCase, document_id: str, books: Books) -> bool:
    """Reading the input again must not bring it back."""
    if not books.has_erased(case.tenant):
        return False
    claim = claim_of(case.provisional.document_type, case.provisional.header)
    return was_erased(case.tenant, document_id, claim, _fingerprints_of(case), books)


def imprint_behind(case: ReadingCase, first: Verdict, policy: Policy, context: Context) -> Imprint | None:
    """Reads the page again, for a document that was revised or a case that has no imprint."""
    event = case.event()
    return judge_for_register(event, policy, context.now, first.document)[1] if event and event.source_text else None


def is_sampled(verdict: Verdict, policy: Policy) -> bool:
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
