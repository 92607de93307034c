"""The request handlers for the lists, a document and its decision."""

import logging
import math
import secrets
from dataclasses import dataclass, field
from typing import Any

from flask import abort, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from pydantic import ValidationError

from crossfoot.books.listing import DocumentKey
from crossfoot.books.store import ReadModel
from crossfoot.errors import CrossfootError
from crossfoot.messages.decision import Decision
from crossfoot.messages.event import DEFAULT_TENANT
from crossfoot.messages.finding import Finding, findings_of
from crossfoot.review import queue
from crossfoot.review.annotations import annotate, segments
from crossfoot.review.client import KafkaClient
from crossfoot.review.deciding import ACTS, decision_from, is_outdated
from crossfoot.review.detail import document_detail, editable_fields
from crossfoot.review.follower import Follower
from crossfoot.review.form import build_form
from crossfoot.review.presence import Presence
from crossfoot.review.queue import Selection
from crossfoot.stream.stages.forward import MAX_MESSAGE_BYTES

log = logging.getLogger(__name__)

OUTCOME_SECONDS = 3.0
_ENVELOPE_BYTES = 4096  # the case that carries a decision to the register adds this at most


@dataclass
class NotApplied:
    """Why a decision changed nothing. The reviewer gets their form back."""

    reason: str
    message: str
    decision: Decision | None
    findings: list[Finding] = field(default_factory=list)


class Views:
    def __init__(self, follower: Follower, kafka: KafkaClient) -> None:
        self._follower, self._kafka, self._presence = follower, kafka, Presence()

    def queue(self) -> ResponseReturnValue:
        selection = Selection.of(request.args)
        self._presence.note(g.reviewer, None)
        with self._follower.books() as books:
            count = sum(books.count_listings(selection.query).values())
            pages = max(1, math.ceil(count / queue.PAGE_ROWS))
            page = min(max(request.args.get("page", 1, type=int), 1), pages)
            return render_template(
                "queue.html",
                rows=books.listings(selection.query, queue.PAGE_ROWS, skip=(page - 1) * queue.PAGE_ROWS),
                count=count,
                page=page,
                pages=pages,
                choices=queue.choices(books, selection),
                **self._layout(books, selection),
            )

    def document(self) -> ResponseReturnValue:
        return self._document(_requested_key())

    def next(self) -> ResponseReturnValue:
        """Redirects to the document after this one, or back to the queue."""
        selection, place = Selection.of(request.args), request.args.get("place", 0.0, type=float)
        with self._follower.books() as books:
            key = queue.next_after(books, selection, place, _requested_key(), self._presence.of_colleagues(g.reviewer))
        arguments = selection.arguments(done=request.args.get("decision"))
        target = url_for("document", tenant=key[0], id=key[1], **arguments) if key else url_for("queue", **arguments)
        return redirect(target, 303)

    def decide(self) -> ResponseReturnValue:
        key, form = _requested_key(), request.form
        if form["act"] not in ACTS:
            abort(400, "The form does not say what to do.")
        with self._follower.books() as books:
            entry = books.verdict_entry(*key, form["verdict"])
            if not entry or not entry.verdict:
                abort(409, "The verdict that this form answers is not known here. Reload to try again.")
            try:
                decision = decision_from(form, entry.verdict, editable_fields(entry.verdict, self._kafka), g.reviewer)
            except ValidationError as error:
                abort(422, "; ".join(finding.message for finding in findings_of(error, "the decision")))
            answered = books.decision_entry(decision.decision_id)
            outdated = is_outdated(decision, form.get("changes", -1, type=int), books)
        if not answered:
            if outdated:
                return self._document(key, NotApplied("stale", "", decision)), 409
            if not_applied := self._send(decision):
                return self._document(key, not_applied), 503 if not_applied.reason == "unsent" else 422
        return redirect(_same_document("outcome", decision=decision.decision_id), 303)

    def outcome(self) -> ResponseReturnValue:
        decision_id = request.args["decision"]
        entry = self._follower.wait_for(lambda books: books.decision_entry(decision_id), OUTCOME_SECONDS)
        if entry is None:
            return render_template("pending.html", selection=Selection.of(request.args), name=_requested_key()), 202
        if entry.refusal:
            return self._document(
                _requested_key(), NotApplied(entry.refusal, entry.message, entry.decision, entry.findings)
            )
        if "place" in request.args:
            return self.next()
        return redirect(_same_document("document", done=decision_id), 303)

    def _send(self, decision: Decision) -> NotApplied | None:
        if len(decision.to_json()) > MAX_MESSAGE_BYTES - _ENVELOPE_BYTES:
            return NotApplied("malformed", "these edits are too long for one decision", decision)
        try:
            self._kafka.send(decision)
        except CrossfootError as error:
            log.warning("a decision was not delivered: %s", error)
            return NotApplied("unsent", str(error), decision)
        log.info("decision sent", extra={"decision_id": decision.decision_id, "outcome": decision.outcome})
        return None

    def _document(self, key: DocumentKey, not_applied: NotApplied | None = None) -> str:
        selection = Selection.of(request.args)
        with self._follower.books() as books:
            detail = document_detail(key, books, self._kafka) or abort(404, "There is no such document.")
            layout = self._layout(books, selection)
        self._presence.note(g.reviewer, key)
        verdict, decision = detail.verdict, not_applied.decision if not_applied else None
        # Edits to another version of the document are listed, not entered: its lines may be others.
        kept = not_applied if decision and decision.verdict_id == verdict.verdict_id and not detail.closed else None
        edits = decision.corrections if decision and kept else {}
        findings = kept.findings if kept and kept.findings else verdict.findings
        wanted = None if "every_line" in request.args else [finding.field or "" for finding in findings]
        form = build_form(detail.fields, verdict.document_type, edits, wanted)
        annotations = annotate(findings, detail.page, form.paths, edits if kept and kept.findings else {})
        in_queue = detail.listing.waiting and selection.is_queue
        return render_template(
            "document.html",
            detail=detail,
            form=form,
            annotations=annotations,
            segments=segments(detail.page, annotations),
            not_applied=not_applied,
            kept=kept,
            here=selection.arguments(tenant=key[0], id=key[1]),
            place=selection.sort_value(detail.listing),
            in_queue=in_queue,
            # After a doubtful delivery the same form must give the same decision.
            nonce=request.form["nonce"] if not_applied and not_applied.reason == "unsent" else secrets.token_hex(16),
            **layout,
        )

    def _layout(self, books: ReadModel, selection: Selection) -> dict[str, Any]:
        """Returns the values that `base.html` needs."""
        done = books.decision_entry(request.args["done"]) if "done" in request.args else None
        done = done if done and done.result == "applied" else None
        return {
            "selection": selection,
            "counts": queue.waiting_counts(books, selection),
            "colleagues": self._presence.of_colleagues(g.reviewer),
            "done": done,
            "done_row": books.listing(done.tenant, done.document_id or "") if done else None,
            "disconnected": not self._follower.connected,
        }


def _requested_key() -> DocumentKey:
    return request.args.get("tenant", DEFAULT_TENANT), request.args["id"]


def _same_document(endpoint: str, **more: str) -> str:
    tenant, document_id = _requested_key()
    place = request.args.get("place")
    return url_for(endpoint, **Selection.of(request.args).arguments(tenant=tenant, id=document_id, place=place, **more))
