"""The queue, a document, and the deciding of it."""

import logging
import math
import secrets
from dataclasses import dataclass, field
from typing import Any

from flask import abort, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from pydantic import ValidationError

from crossfoot.errors import CrossfootError
from crossfoot.messages.decision import Decision
from crossfoot.messages.event import DEFAULT_TENANT
from crossfoot.messages.finding import Finding, findings_of
from crossfoot.register.journal import Entry
from crossfoot.review import queue
from crossfoot.review.courier import Courier
from crossfoot.review.deciding import ACTS, decision_from, is_outdated
from crossfoot.review.dossier import dossier_of, starting_fields
from crossfoot.review.evidence import remarks_on, stretches
from crossfoot.review.follower import Follower
from crossfoot.review.index import Index, reading
from crossfoot.review.presence import Presence
from crossfoot.review.queue import Name, Selection
from crossfoot.review.sheet import sheet_of
from crossfoot.stream.stages.forward import MAX_MESSAGE_BYTES

log = logging.getLogger(__name__)

OUTCOME_SECONDS = 3.0
_ENVELOPE_BYTES = 4096  # the case that carries a decision to the register adds this at most


@dataclass
class Setback:
    """Why a decision changed nothing. The reviewer gets their form back."""

    reason: str
    message: str
    decision: Decision | None
    findings: list[Finding] = field(default_factory=list)


class Views:
    def __init__(self, follower: Follower, courier: Courier) -> None:
        self._follower, self._courier, self._presence = follower, courier, Presence()

    def queue(self) -> ResponseReturnValue:
        selection = Selection.of(request.args)
        self._presence.note(g.reviewer, None)
        with reading(self._follower.path) as index:
            count = queue.count(index, selection)
            pages = max(1, math.ceil(count / queue.PAGE_ROWS))
            page = min(max(request.args.get("page", 1, type=int), 1), pages)
            return render_template(
                "queue.html",
                rows=queue.rows(index, selection, page),
                count=count,
                page=page,
                pages=pages,
                choices=queue.choices(index, selection),
                **self._frame(index, selection),
            )

    def document(self) -> ResponseReturnValue:
        return self._document(_name())

    def next(self) -> ResponseReturnValue:
        """On to the document after this one, or back to the queue."""
        selection, place = Selection.of(request.args), request.args.get("place", 0.0, type=float)
        with reading(self._follower.path) as index:
            name = queue.next_after(index, selection, place, _name(), self._presence.of_colleagues(g.reviewer))
        arguments = selection.arguments(done=request.args.get("decision"))
        target = url_for("document", tenant=name[0], id=name[1], **arguments) if name else url_for("queue", **arguments)
        return redirect(target, 303)

    def decide(self) -> ResponseReturnValue:
        name, form = _name(), request.form
        if form["act"] not in ACTS:
            abort(400, "The form does not say what to do.")
        with reading(self._follower.path) as index:
            state, entry = index.state(*name), index.entry_with(*name, form["verdict"])
            if not state or not entry or not entry.verdict:
                abort(409, "The verdict that this form answers is not known here. Reload to try again.")
            try:
                decision = decision_from(form, entry.verdict, starting_fields(entry.verdict, self._courier), g.reviewer)
            except ValidationError as error:
                abort(422, "; ".join(finding.message for finding in findings_of(error, "the decision")))
            answered = index.outcome(decision.decision_id)
        if not answered:
            if is_outdated(decision.verdict_id, form.get("stamp", -1, type=int), state):
                return self._document(name, Setback("stale", "", decision)), 409
            if setback := self._deliver(decision):
                return self._document(name, setback), 503 if setback.reason == "unsent" else 422
        return redirect(_same_document("outcome", decision=decision.decision_id), 303)

    def outcome(self) -> ResponseReturnValue:
        decision_id = request.args["decision"]
        entry = self._follower.wait_for(lambda: self._answer_to(decision_id), OUTCOME_SECONDS)
        if entry is None:
            return render_template("pending.html", selection=Selection.of(request.args), name=_name()), 202
        if entry.refusal:
            return self._document(_name(), Setback(entry.refusal, entry.message, entry.decision, entry.findings))
        if "place" in request.args:
            return self.next()
        return redirect(_same_document("document", done=decision_id), 303)

    def _deliver(self, decision: Decision) -> Setback | None:
        if len(decision.to_json()) > MAX_MESSAGE_BYTES - _ENVELOPE_BYTES:
            return Setback("malformed", "these edits are too long for one decision", decision)
        try:
            self._courier.deliver(decision)
        except CrossfootError as error:
            log.warning("a decision was not delivered: %s", error)
            return Setback("unsent", str(error), decision)
        log.info("decision sent", extra={"decision_id": decision.decision_id, "outcome": decision.outcome})
        return None

    def _answer_to(self, decision_id: str) -> Entry | None:
        with reading(self._follower.path) as index:
            return index.outcome(decision_id)

    def _document(self, name: Name, setback: Setback | None = None) -> str:
        selection = Selection.of(request.args)
        with reading(self._follower.path) as index:
            dossier = dossier_of(name, index, self._courier) or abort(404, "There is no such document.")
            frame = self._frame(index, selection)
        self._presence.note(g.reviewer, name)
        verdict, decision = dossier.verdict, setback.decision if setback else None
        # Edits to another version of the document are listed, not entered: its lines may be others.
        kept = setback if decision and decision.verdict_id == verdict.verdict_id and not dossier.closed else None
        edits = decision.corrections if decision and kept else {}
        findings = kept.findings if kept and kept.findings else verdict.findings
        wanted = None if "every_line" in request.args else [finding.field or "" for finding in findings]
        sheet = sheet_of(dossier.fields, verdict.document_type, edits, wanted)
        remarks = remarks_on(findings, dossier.page, sheet.paths, edits if kept and kept.findings else {})
        in_queue = dossier.row["waiting"] and selection.is_queue
        return render_template(
            "document.html",
            dossier=dossier,
            sheet=sheet,
            remarks=remarks,
            stretches=stretches(dossier.page, remarks),
            setback=setback,
            kept=kept,
            here=selection.arguments(tenant=name[0], id=name[1]),
            place=queue.place_of(dossier.row, selection),
            in_queue=in_queue,
            # After a doubtful delivery the same form must give the same decision.
            nonce=request.form["nonce"] if setback and setback.reason == "unsent" else secrets.token_hex(16),
            **frame,
        )

    def _frame(self, index: Index, selection: Selection) -> dict[str, Any]:
        """What every page shows around its own content."""
        done = index.outcome(request.args["done"]) if "done" in request.args else None
        done = done if done and done.result == "applied" else None
        return {
            "selection": selection,
            "counts": queue.waiting_counts(index, selection),
            "colleagues": self._presence.of_colleagues(g.reviewer),
            "done": done,
            "done_row": queue.row_of(index, (done.tenant, done.document_id or "")) if done else None,
            "out_of_touch": not self._follower.in_touch,
        }


def _name() -> Name:
    return request.args.get("tenant", DEFAULT_TENANT), request.args["id"]


def _same_document(endpoint: str, **more: str) -> str:
    tenant, document_id = _name()
    place = request.args.get("place")
    return url_for(endpoint, **Selection.of(request.args).arguments(tenant=tenant, id=document_id, place=place, **more))
