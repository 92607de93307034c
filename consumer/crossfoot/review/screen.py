"""Works out what a document's screen shows: findings, possible duplicates, the form, and edits not yet applied."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

from msgspec import ValidationError

from crossfoot.books.store import ReadModel
from crossfoot.checks.catalog import BANK_CHANGES
from crossfoot.checks.history.duplicate import similar_bill_named_by, with_state
from crossfoot.messages.copied import NUMBERS
from crossfoot.messages.decision import Decision
from crossfoot.messages.draft import Draft
from crossfoot.messages.finding import Finding, quote
from crossfoot.messages.paths import changes_between, leaves
from crossfoot.messages.verdict import Verdict
from crossfoot.policy import Policy
from crossfoot.register.books import Document
from crossfoot.register.history import weigh_history
from crossfoot.register.journal import Entry
from crossfoot.register.rules.decisions import accounts_named
from crossfoot.review import wording
from crossfoot.review.annotations import annotate, original_of, segments
from crossfoot.review.deciding import Question
from crossfoot.review.detail import DocumentDetail
from crossfoot.review.form import PAYMENT_CHOICES, build_form, input_text, label_of, with_edits
from crossfoot.text.numbers import number_readings

_COMPARED = (
    "supplier_name",
    "supplier_tax_id",
    "invoice_number",
    "invoice_date",
    "purchase_order",
    "iban",
    "bank_account",
    "currency",
    "subtotal",
    "tax",
    "total",
)
_MOST_TWINS = 5
_MOST_FURTHER_ROWS = 10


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

    def after(self, refusal: Entry | None) -> Self:
        """A decision that never reached the register leaves the findings of the earlier refusal on the screen."""
        return replace(self, findings=refusal.findings, refusal_id=refusal.decision_id) if refusal else self


class ComparedField(NamedTuple):
    label: str
    ours: str
    theirs: str
    differs: bool


class BillComparison(NamedTuple):
    state: str
    rows: list[ComparedField]
    changes: int

    @property
    def is_closed(self) -> bool:
        return self.state in ("voided", "discarded")


def findings_on_screen(verdict: Verdict, refused: Sequence[Finding]) -> list[Finding]:
    """A refused booking lists every finding. A refused discard or void lists only the copies that are gone."""
    if any(each.check != "previously_closed" or each.detected_pattern for each in refused):
        return list(refused)
    named = set(map(similar_bill_named_by, refused))
    return [*refused, *(each for each in verdict.findings if similar_bill_named_by(each) not in named)]


def draft_texts(detail: DocumentDetail, edits: Mapping[str, Any], ticked: Sequence[str]) -> dict[str, str]:
    """Returns the heading and the payment as the edits leave them."""
    fields = with_edits(detail.fields, edits)
    return {
        "supplier": quote(fields.get("supplier_name") or detail.listing.document_id),
        "number": quote(fields.get("invoice_number") or ""),
        "type": str(edits.get("document_type") or detail.document_type or "unknown type").replace("_", " "),
        "payment": "" if detail.closed else _payment(detail, fields, edits, ticked),
    }


def _payment(detail: DocumentDetail, fields: dict[str, Any], edits: Mapping[str, Any], ticked: Sequence[str]) -> str:
    verdict = detail.verdict
    if verdict.action and not edits:
        return wording.payment(verdict)
    draft = replace(Draft.reopening(verdict), document=fields)
    draft.document_type = edits.get("document_type") or draft.document_type
    with suppress(ValidationError, ValueError, ArithmeticError):  # a value cannot be read yet
        if detail.facts and not any(path.startswith("supplier_") for path in edits):
            weigh_history(draft, detail.facts, Policy(), accounts_named(ticked, draft, detail.facts))
        else:
            draft.pay_to = None
        chosen = edits.get("payment_method")
        draft.payment_method = chosen if chosen in PAYMENT_CHOICES else verdict.payment_method
        return wording.payment(draft.accept(1))
    return ""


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
    findings = findings_on_screen(verdict, kept.findings if kept else [])
    twins = twins_now(findings, verdict.tenant, with_edits(detail.fields, edits), books)
    findings = [_as_it_is_now(finding, twins) for finding in findings]
    wanted = None if every_line else [finding.field or "" for finding in findings]
    form = build_form(detail.fields, verdict.document_type, edits, wanted)
    annotations = annotate(findings, detail.page, form.paths, edits if kept and kept.findings else {})
    asked = {question.path for question in kept.questions} if kept else set()
    is_open = bool(detail.listing.waiting or (kept and kept.findings and decision and decision.outcome != "void"))
    return {
        "detail": detail,
        "form": form,
        "annotations": annotations,
        "segments": segments(detail.page, annotations),
        "twins": twins,
        "texts": draft_texts(detail, edits, (kept and decision and decision.confirmed_accounts) or ()),
        "to_attest": {each.found: each for each in findings if is_open and _is_a_bank_change(each)},
        "original": original_of(detail.event, origins, annotations, verdict.evidence),
        "not_applied": not_applied,
        "kept": kept,
        # These have been read once, and must not be read again in the page's notation.
        "settled_edits": {path: each for path, each in leaves(edits) if isinstance(each, str) and path not in asked},
    }


def _is_a_bank_change(finding: Finding) -> bool:
    return finding.check in BANK_CHANGES and bool(finding.found) and not finding.shadow


def _as_it_is_now(finding: Finding, twins: dict[str, BillComparison]) -> Finding:
    twin = twins.get(similar_bill_named_by(finding) or "")
    return finding.model_copy(update={"message": with_state(finding, twin.state)}) if twin else finding


def twins_now(
    findings: Iterable[Finding], tenant: str, fields: dict[str, Any], books: ReadModel
) -> dict[str, BillComparison]:
    """Compares a document with each possible duplicate that its findings name, as that is now, by its id."""
    ids = list(dict.fromkeys(filter(None, map(similar_bill_named_by, findings))))[:_MOST_TWINS]
    documents = {document_id: books.document(tenant, document_id) for document_id in ids}
    return {name: _similar_bill(each, fields) for name, each in documents.items() if each and each.versions}


def _similar_bill(document: Document, ours: dict[str, Any]) -> BillComparison:
    values = document.versions[0].values
    theirs = values if isinstance(values, dict) else {}
    changes = {change.field: change for change in changes_between(ours, theirs)}
    compared = [(name, *(input_text(each.get(name)) for each in (ours, theirs))) for name in _COMPARED]
    further = [(path, each.old or "", each.new or "") for path, each in changes.items() if path not in _COMPARED]
    rows = [
        ComparedField(label_of(path), quote(own), quote(other), path in changes and not _are_equal(path, own, other))
        for path, own, other in compared + further[:_MOST_FURTHER_ROWS]
        if own or other
    ]
    closed = "voided" if document.closed_by == "void" else "discarded"
    state = "booked" if document.booking else "in review" if document.open else closed
    return BillComparison(state, rows, document.changes)


def _are_equal(path: str, ours: str, theirs: str) -> bool:
    """A broken reading has its numbers as they came, such as 1,248.00 or 1248."""
    values = number_readings(ours) if path.rpartition(".")[2] in NUMBERS else []
    return ours == theirs or (len(values) == 1 and values == number_readings(theirs)[-1:])
