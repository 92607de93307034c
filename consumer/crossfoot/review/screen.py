"""Works out what a document's screen shows: its findings, its form, and any edits that were not applied."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from crossfoot.books.store import ReadModel
from crossfoot.checks.history.duplicate import twin_named_by, with_state
from crossfoot.messages.decision import Decision
from crossfoot.messages.finding import Finding
from crossfoot.messages.paths import leaves
from crossfoot.register.journal import Entry
from crossfoot.review.annotations import annotate, segments
from crossfoot.review.detail import DocumentDetail
from crossfoot.review.form import build_form
from crossfoot.review.original import original_of
from crossfoot.review.twins import Twin, twins_now
from crossfoot.review.typed import Question


@dataclass
class NotApplied:
    """Why a decision changed nothing. The reviewer gets their form back."""

    reason: str
    message: str
    decision: Decision | None
    findings: list[Finding] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    refusal_id: str | None = None
    """The decision whose refusal has these findings."""

    @classmethod
    def of(cls, entry: Entry) -> Self:
        return cls(entry.refusal or "", entry.message, entry.decision, entry.findings, refusal_id=entry.decision_id)


def document_screen(
    detail: DocumentDetail,
    not_applied: NotApplied | None,
    books: ReadModel,
    origins: Sequence[str],
    *,
    every_line: bool,
) -> dict[str, Any]:
    """Returns the values that `document.html` needs."""
    verdict, decision = detail.verdict, not_applied.decision if not_applied else None
    # Edits to another version of the document are listed, not entered: its lines may be others.
    is_current = decision and decision.verdict_id == verdict.verdict_id and not detail.closed
    kept = not_applied if is_current else None
    edits = decision.corrections if decision and kept else {}
    findings = kept.findings if kept and kept.findings else verdict.findings
    twins = twins_now(findings, verdict.tenant, detail.fields, books)
    findings = [_as_it_is_now(finding, twins) for finding in findings]
    wanted = None if every_line else [finding.field or "" for finding in findings]
    form = build_form(detail.fields, verdict.document_type, edits, wanted)
    annotations = annotate(findings, detail.page, form.paths, edits if kept and kept.findings else {})
    asked = {question.path for question in kept.questions} if kept else set()
    is_open = bool(detail.listing.waiting or (kept and kept.findings))
    return {
        "detail": detail,
        "form": form,
        "annotations": annotations,
        "segments": segments(detail.page, annotations),
        "twins": twins,
        "new_accounts": list(dict.fromkeys(each.new_account for each in annotations if each.new_account and is_open)),
        "original": original_of(detail.event, origins, annotations, verdict.evidence),
        "not_applied": not_applied,
        "kept": kept,
        # These have been read once, and must not be read again in the page's notation.
        "settled_edits": {path: each for path, each in leaves(edits) if isinstance(each, str) and path not in asked},
    }


def _as_it_is_now(finding: Finding, twins: dict[str, Twin]) -> Finding:
    twin = twins.get(twin_named_by(finding) or "")
    return finding.model_copy(update={"message": with_state(finding, twin.state)}) if twin else finding
