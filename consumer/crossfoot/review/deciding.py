"""Turns a submitted form into a decision."""

from collections.abc import Mapping
from typing import Any

from crossfoot.books.store import ReadModel
from crossfoot.messages.decision import Decision
from crossfoot.messages.verdict import Verdict
from crossfoot.review.form import corrections_in
from crossfoot.salvage import salvaged_type
from crossfoot.text import jsontext

ACTS = ("accept", "override", "discard", "void")


def decision_from(form: Mapping[str, str], verdict: Verdict, fields: dict[str, Any], reviewer: str) -> Decision:
    """The id is made from the form's nonce and what was decided, so a form sent twice is one decision."""
    act = form["act"]
    closes = act in ("discard", "void")
    corrections = {} if closes else corrections_in(form, fields, verdict.document_type)
    if lacks_type(verdict) and not closes:
        corrections["document_type"] = form.get("document_type") or None
    content = {
        "tenant": verdict.tenant,
        "document_id": verdict.document_id,
        "verdict_id": verdict.verdict_id,
        "reviewer": reviewer,
        "outcome": act if closes else "correct" if corrections else "confirm",
        "corrections": corrections,
        "override": form.get("override", "").strip() if act == "override" else None,
        "note": form.get("note", "").strip(),
    }
    return Decision.model_validate({"decision_id": jsontext.digest("page", form["nonce"], content), **content})


def lacks_type(verdict: Verdict) -> bool:
    """Whether the record named an unknown type. It is filed as an invoice, and may be a credit note."""
    return verdict.raw is not None and salvaged_type(verdict.document) is None


def is_outdated(decision: Decision, changes_seen: int, books: ReadModel) -> bool:
    """Whether the document has changed since its form was made.

    The register goes by the verdict alone, and a colleague's confirming an audit gives no new one.
    """
    key = decision.tenant, decision.document_id
    document, listing = books.document(*key), books.listing(*key)
    if document and document.booking and document.booking.overtook == decision.verdict_id:
        return False  # only a replay came between, and a person's decision wins over that
    return listing is not None and changes_seen < listing.changes
