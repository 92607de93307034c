"""Turns a submitted form into a decision."""

from typing import Any, TypeAlias

from werkzeug.datastructures import MultiDict

from crossfoot.books.store import ReadModel
from crossfoot.judge.salvage import salvaged_type
from crossfoot.messages.decision import Decision
from crossfoot.messages.event import INVOICE_TYPES
from crossfoot.messages.verdict import Verdict
from crossfoot.review.form import corrections_in
from crossfoot.review.people import Person
from crossfoot.review.typed import Question, TypedValues, read_corrections
from crossfoot.text import jsontext

ACTS = ("accept", "override", "discard", "void", "reopen", "decline", "withdraw")
Form: TypeAlias = "MultiDict[str, str]"


def edits_in(form: Form, verdict: Verdict, fields: dict[str, Any], page: str) -> tuple[dict[str, Any], list[Question]]:
    """Returns the corrections with each typed value read, and what must be asked before they are sent."""
    corrections, questions = corrections_in(form, fields, verdict.document_type), list[Question]()
    if verdict.document_type in INVOICE_TYPES:
        typed = TypedValues(page, (fields | corrections).get("currency"))
        corrections, questions = read_corrections(corrections, fields, form, typed)
    if lacks_type(verdict):
        corrections["document_type"] = form.get("document_type") or None
    return corrections, questions


def decision_from(form: Form, act: str, verdict: Verdict, corrections: dict[str, Any], person: Person) -> Decision:
    """Its id is made from the form's nonce and what was decided, so a form sent twice is one decision."""
    content = {
        "tenant": verdict.tenant,
        "document_id": verdict.document_id,
        "verdict_id": verdict.verdict_id,
        "reviewer": person.name,
        "role": person.role_for(verdict.tenant),
        "outcome": "correct" if corrections else "confirm" if act in ("accept", "override", "withdraw") else act,
        "corrections": corrections,
        "override": form.get("override", "").strip() if act == "override" else None,
        "note": form.get("note", "").strip(),
        "confirmed_accounts": form.getlist("confirmed_account"),
        "shown_refusals": form.getlist("shown"),
        "withdraws": form.getlist("lesson") or None,
    }
    decision_id = jsontext.digest("page", form["nonce"], content)
    return Decision.model_validate({"decision_id": decision_id, **content})


def lacks_type(verdict: Verdict) -> bool:
    """Whether the record named an unknown type. It is filed as an invoice, and may be a credit note."""
    return verdict.raw is not None and salvaged_type(verdict.document) is None


def is_outdated(decision: Decision, changes_seen: int, books: ReadModel) -> bool:
    """Whether the document has changed since its form was made.

    The register goes by the verdict alone, and a colleague's confirming an audit gives no new one.
    """
    document = books.document(decision.tenant, decision.document_id)
    if document and document.booking and document.booking.overtook == decision.verdict_id:
        return False  # only a replay came between, and a person's decision wins over that
    return document is not None and changes_seen < document.changes
