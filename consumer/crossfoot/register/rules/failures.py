"""What becomes of a case that the register could not carry through."""

from crossfoot.judge.salvage import reject_record, salvaged_names, unusable
from crossfoot.messages.draft import Draft
from crossfoot.register.cases import Case, ReadingCase, document_id_of
from crossfoot.register.journal import Entry, entry_for
from crossfoot.register.rules.context import Context
from crossfoot.text import jsontext


def give_up_on(case: Case, fault: str, context: Context) -> Entry:
    """A reject or a refusal that holds little but ids, and neither reads nor changes the books.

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
