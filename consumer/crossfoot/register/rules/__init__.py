"""The register's rules: a pure function from a case and the books to a journal entry.

| the document is      | another reading         | confirm, correct       | discard           | void    |
|----------------------|-------------------------|------------------------|-------------------|---------|
| unknown              | judged                  | refused                | refused           | refused |
| in review, or broken | judged, and replaces it | book                   | to reject         | refused |
| booked               | to review, as proposal  | amend, if it changes   | ends the proposal | void    |
| discarded or voided  | to review               | book, once in review   | refused           | refused |

`reopen` takes a discarded or voided document back to review, and `decline` ends a request for approval.
Another bill under a known id is not another reading: `filing` makes it a document of its own.
"""

from typing import assert_never

from crossfoot.judge.salvage import reject_record, salvaged_names, unusable
from crossfoot.messages.draft import Draft
from crossfoot.register.books import Context
from crossfoot.register.cases import (
    Case,
    DecisionCase,
    ErasureCase,
    MalformedCase,
    OrderCase,
    PastBookingCase,
    ReadingCase,
    ReplayCase,
    SupplierCase,
    document_id_of,
)
from crossfoot.register.journal import NO_DOCUMENT, Entry, entry_for
from crossfoot.register.rules.decisions import decide_decision
from crossfoot.register.rules.readings import decide_reading, decide_replay
from crossfoot.text import jsontext

__all__ = ["Context", "decide", "give_up_on"]


def decide(case: Case, context: Context) -> Entry:
    match case:
        case ReadingCase():
            return decide_reading(case, context)
        case DecisionCase():
            return decide_decision(case, context)
        case ReplayCase():
            return decide_replay(case, context)
        case OrderCase():
            return entry_for(case, context.offset, context.now, kind="order", result="applied", order=case.order)
        case SupplierCase():
            return entry_for(
                case, context.offset, context.now, kind="supplier", result="applied", supplier=case.supplier
            )
        case PastBookingCase():
            return _decide_past_booking(case, context)
        case ErasureCase():
            return entry_for(case, context.offset, context.now, kind="erasure", result="applied", erasure=case.erasure)
        case MalformedCase():
            return entry_for(
                case,
                context.offset,
                context.now,
                kind=case.meant_as,
                result="refused",
                refusal="malformed",
                document_id=case.document_id,
                decision_id=case.decision_id,
                message="; ".join(finding.message for finding in case.findings),
                findings=case.findings,
            )
    assert_never(case)


def _decide_past_booking(case: PastBookingCase, context: Context) -> Entry:
    """A file may be loaded twice."""
    fingerprint = jsontext.digest(case.past_booking.model_dump(exclude_defaults=True))
    entry = entry_for(case, context.offset, context.now, kind="past_booking", result="repeated")
    if not context.books.has_judged(case.tenant, NO_DOCUMENT, fingerprint):
        entry.result, entry.past_booking, entry.fingerprints = "applied", case.past_booking, [fingerprint]
    return entry


def give_up_on(case: Case, fault: str, context: Context) -> Entry:
    """The reject or refusal of a case that could not be carried through. It holds little but ids, and leaves the books.

    Nothing counts as judged, so the same message can be sent again once the fault is mended.
    """
    problem = unusable(fault)
    kind = case.meant_as if case.kind == "malformed" else case.kind
    entry = entry_for(case, context.offset, context.now, kind=kind, result="refused", message=str(problem))
    entry.document_id = document_id_of(case)
    if isinstance(case, ReadingCase):
        names = salvaged_names(dict(case.provisional))
        draft = Draft.reopening(reject_record(None, names, problem, str(case.source), context.policy, context.now))
        draft.verdict_id, draft.source = jsontext.digest("failed", case.record_id, context.offset), case.source
        entry.verdict, entry.event_id = draft.reject(), draft.event_id
        return entry
    entry.refusal, entry.findings = "malformed", problem.findings
    if case.kind == "decision":
        entry.decision_id = case.decision.decision_id
    elif case.kind == "replay":
        entry.replay = case.request.model_copy(update={"findings": []})
    elif case.kind == "malformed":
        entry.decision_id = case.decision_id
    return entry
