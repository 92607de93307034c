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

from crossfoot.judge.salvage import reject_record, salvaged_names, unusable
from crossfoot.messages.draft import Draft
from crossfoot.register.books import Context, Refused
from crossfoot.register.cases import Case, PastBookingCase, ReadingCase, document_id_of
from crossfoot.register.journal import NO_DOCUMENT, Entry
from crossfoot.register.rules.decisions import decide_decision
from crossfoot.register.rules.readings import decide_reading, decide_replay
from crossfoot.text import jsontext

__all__ = ["Context", "decide", "give_up_on"]


def decide(case: Case, context: Context) -> Entry:
    match case.kind:
        case "reading":
            return decide_reading(case, context)
        case "decision":
            return decide_decision(case, context)
        case "replay":
            return decide_replay(case, context)
        case "past_booking":
            return _decide_past_booking(case, context)
        case "order" | "supplier" | "erasure":  # the entry has the message under the same name as the case
            return context.entry_for(case, kind=case.kind, result="applied", **{case.kind: getattr(case, case.kind)})
        case "malformed":
            ids = {"document_id": case.document_id, "decision_id": case.decision_id}
            refused = Refused("malformed", "; ".join(finding.message for finding in case.findings), case.findings)
            return refused.note_in(context.entry_for(case, kind=case.meant_as, result="refused", **ids))


def _decide_past_booking(case: PastBookingCase, context: Context) -> Entry:
    """A file may be loaded twice."""
    fingerprint = jsontext.digest(case.past_booking.model_dump(exclude_defaults=True))
    entry = context.entry_for(case, kind="past_booking", result="repeated")
    if not context.books.has_judged(case.tenant, NO_DOCUMENT, fingerprint):
        entry.result, entry.past_booking, entry.fingerprints = "applied", case.past_booking, [fingerprint]
    return entry


def give_up_on(case: Case, fault: str, context: Context) -> Entry:
    """The reject or refusal of a case that could not be carried through. It holds little but ids, and leaves the books.

    Nothing counts as judged, so the same message can be sent again once the fault is mended.
    """
    problem = unusable(fault)
    kind = case.meant_as if case.kind == "malformed" else case.kind
    entry = context.entry_for(case, kind=kind, result="refused", message=str(problem))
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
