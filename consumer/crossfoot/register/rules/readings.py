"""What becomes of a reading."""

from functools import partial

from crossfoot.messages.verdict import Verdict
from crossfoot.policy import Policy
from crossfoot.register.books import Document, Latest
from crossfoot.register.cases import ReadingCase
from crossfoot.register.history import differences, facts_for_machine, weigh_history
from crossfoot.register.journal import Entry, entry_for
from crossfoot.register.rules.context import Context
from crossfoot.text import jsontext


def decide_reading(case: ReadingCase, context: Context) -> Entry:
    draft, books = case.draft, context.books
    ids = {"kind": "reading", "document_id": draft.document_id, "event_id": draft.event_id}
    entry = partial(entry_for, case, context.offset, context.now, **ids)
    fingerprints = [case.fingerprint, draft.verdict_id]
    document = books.document(case.tenant, draft.document_id)
    if document is None:
        document = Document()
    elif any(books.has_judged(case.tenant, draft.document_id, fingerprint) for fingerprint in fingerprints):
        return entry(result="repeated", message="this content was judged before")
    elif document.latest and _is_older(case, document.latest):
        return entry(result="late", message="a newer reading was judged before")
    elif document.booking and draft.status == "accept" and not differences(document.booking, draft):
        return entry(result="repeated", message="the document is booked with these values", fingerprints=fingerprints)

    verdict = draft.model_copy(update={"decided_at": context.now, "source": case.source})
    if verdict.status == "reject":
        return entry(result="applied", verdict=verdict, fingerprints=fingerprints)

    # Replicas differ while a new policy rolls out, and one verdict must not mix two policies.
    policy = context.policy_named(draft.policy) or context.policy
    facts = facts_for_machine(verdict, document, context.offset, books)
    weigh_history(verdict, facts, policy)
    verdict.replaces = document.open.verdict_id if document.open else None
    if verdict.deciding_findings or verdict.status == "review":
        verdict.send_to_review(page=None)
    else:
        verdict.accept(document.revision + 1)
    audit = verdict.status == "accept" and is_sampled(verdict, policy)
    return entry(result="applied", verdict=verdict, fingerprints=fingerprints, facts=facts, audit=audit)


def is_sampled(verdict: Verdict, policy: Policy) -> bool:
    """The draw depends on the document's name alone, so a retry draws the same and a higher rate only adds."""
    rate = policy.audit.rate
    return rate > 0 and int(jsontext.digest("audit", verdict.tenant, verdict.document_id)[:12], 16) < rate * 16**12


def _is_older(case: ReadingCase, latest: Latest) -> bool:
    extracted_at, source = case.draft.extracted_at, case.source
    if extracted_at and latest.extracted_at and extracted_at != latest.extracted_at:
        return extracted_at < latest.extracted_at
    # Without those times, the input's order tells: a reading that waited for the model can be overtaken.
    # The timestamps must agree, because offsets start again when a topic is made anew.
    same_partition = (source.topic, source.partition) == (latest.topic, latest.partition)
    overtaken = same_partition and source.offset < latest.offset and case.received_at <= latest.received_at
    return overtaken and case.draft.status != "reject"
