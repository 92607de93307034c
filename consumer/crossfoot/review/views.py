"""The Flask application: its routes, and the handlers for the lists, a document and its decision."""

import logging
import math
import secrets
from functools import partial
from typing import Any

from flask import Flask, abort, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from pydantic import ValidationError
from werkzeug.exceptions import HTTPException, ServiceUnavailable

from crossfoot.books.listing import DocumentKey
from crossfoot.books.store import ReadModel
from crossfoot.errors import CrossfootError
from crossfoot.messages.decision import Decision
from crossfoot.messages.event import DEFAULT_TENANT, PAYABLE_TYPES
from crossfoot.messages.finding import findings_of
from crossfoot.register.journal import Entry
from crossfoot.review import queue, wording
from crossfoot.review.access import Access
from crossfoot.review.activity import Own, Presence, own_decisions, refused_since, remember_own_decisions
from crossfoot.review.client import KafkaClient
from crossfoot.review.deciding import ACTS, Question, TypedValues, decision_from, edits_in, is_outdated
from crossfoot.review.detail import DocumentDetail, document_detail, editable_fields
from crossfoot.review.form import PAYMENT_CHOICES, input_text, label_of, with_edits
from crossfoot.review.guard import PLAIN_TEXT, Guard
from crossfoot.review.queue import Selection
from crossfoot.review.screen import NotApplied, document_screen, draft_texts, findings_on_screen, twins_now
from crossfoot.review.source import BooksSource
from crossfoot.service.stages.intake import MAX_MESSAGE_BYTES
from crossfoot.text.limits import MAX_TEXT_CHARACTERS

log = logging.getLogger(__name__)

OUTCOME_SECONDS = 3.0
_ENVELOPE_BYTES = 4096  # the case that carries a decision to the register adds this at most
_STATUS = {"stale": 409, "twin_changed": 409, "unsent": 503}


def make_app(source: BooksSource, kafka: KafkaClient, access: Access) -> Flask:
    app = Flask(__package__)
    app.config["MAX_FORM_MEMORY_SIZE"] = None  # a form may have thousands of lines, and the server limits the body
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.globals.update(longest_text=MAX_TEXT_CHARACTERS, payable_types=PAYABLE_TYPES, access=access)
    app.jinja_env.globals.update(payment_choices=PAYMENT_CHOICES)
    app.jinja_env.filters.update(label=label_of, input_text=input_text)
    app.jinja_env.filters.update({each.__name__: each for each in wording.FILTERS})
    Guard(app, access, kafka)
    views = Views(source, kafka, access)
    app.get("/")(views.queue)
    app.get("/document")(views.document)
    app.post("/document")(views.decide)
    app.get("/outcome")(views.outcome)
    app.get("/next")(views.next)
    app.get("/meaning")(views.meaning)
    app.post("/preview")(views.preview)
    app.add_url_rule("/healthz", "healthz", lambda: _probe(source.is_alive(), "the journal is no longer followed"))
    app.add_url_rule("/readyz", "readyz", lambda: _probe(source.ready.is_set(), "catching up with the journal"))
    app.register_error_handler(HTTPException, _error_page)
    app.register_error_handler(CrossfootError, lambda error: _error_page(ServiceUnavailable(f"{error}.")))
    app.after_request(partial(remember_own_decisions, access))

    @app.before_request
    def wait_for_the_books() -> None:
        if hasattr(views, request.endpoint or ""):
            if not source.ready.is_set():
                abort(503, "The page is catching up with the journal.")
            # The screen before may have come from another replica, which was further on in the journal.
            if "done" in request.args:
                source.wait_for(_decision_before, OUTCOME_SECONDS)

    return app


def _decision_before(books: ReadModel) -> Entry | None:
    tenant, document_id, decision_id = (request.args.get(name, "") for name in ("done_for", "done_on", "done"))
    return books.decision_entry(tenant, document_id, decision_id) if g.person.role_for(tenant) else None


def _probe(healthy: bool, fault: str) -> ResponseReturnValue:
    return ("ok\n", 200, PLAIN_TEXT) if healthy else (f"{fault}\n", 503, PLAIN_TEXT)


def _error_page(error: HTTPException) -> ResponseReturnValue:
    return render_template("error.html", error=error), error.code or 500


class Views:
    def __init__(self, source: BooksSource, kafka: KafkaClient, access: Access) -> None:
        self._source, self._kafka, self._access, self._presence = source, kafka, access, Presence()

    def queue(self) -> ResponseReturnValue:
        selection = _selection()
        self._presence.note(g.person.name, None)
        with self._source.books() as books:
            count = sum(books.count_listings(selection.query).values())
            pages = max(1, math.ceil(count / queue.PAGE_ROWS))
            page = min(max(request.args.get("page", 1, type=int), 1), pages)
            return render_template(
                "queue.html",
                rows=queue.rows(books, selection, page),
                elsewhere=queue.count_elsewhere(books, selection, count),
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
        selection, place, key = _selection(), request.args.get("place", 0.0, type=float), _requested_key()
        with self._source.books() as books:
            taken = self._presence.of_colleagues(g.person.name) | self._kafka.waiting_decisions(books)
            following = queue.next_after(books, selection, place, key, taken)
        arguments = selection.arguments(**_done(key, request.args.get("decision")))
        if following is None:
            return redirect(url_for("queue", **arguments), 303)
        return redirect(url_for("document", tenant=following[0], id=following[1], **arguments), 303)

    def meaning(self) -> ResponseReturnValue:
        """Says how a value that is being typed will be read."""
        with self._source.books() as books:
            page = self._detail(_requested_key(), books).page
        given = request.args
        meaning = TypedValues(page, given.get("currency")).read(given["path"], given["text"], given.get("was", ""))
        if isinstance(meaning, Question):
            return {"text": " or ".join(map(wording.value, meaning.options)) + "?"}
        return {"text": "" if meaning == given["text"] else f"= {wording.value(meaning)}"}

    def preview(self) -> ResponseReturnValue:
        """Returns the parts of the screen that follow the form's edits."""
        key = _requested_key()
        with self._source.books() as books:
            detail, refusal = self._detail(key, books), _refusal_on_screen(key, books)
            edits, _ = edits_in(request.form, detail.verdict, detail.fields, detail.page)
            findings = findings_on_screen(detail.verdict, refusal.findings if refusal else [])
            twins = twins_now(findings, key[0], with_edits(detail.fields, edits), books)
        texts = draft_texts(detail, edits, request.form.getlist("confirmed_account"))
        return {"texts": texts, "twins": {name: each.rows for name, each in twins.items()}}

    def decide(self) -> ResponseReturnValue:
        key, form = _requested_key(), request.form
        if g.person.role_for(key[0]) == "viewer":
            abort(403, "You may see this tenant's documents, and not decide on them.")
        if (act := "withdraw" if "lesson" in form else form.get("act")) not in ACTS:
            abort(400, "The form does not say what to do.")
        entry = self._source.wait_for(lambda books: books.verdict_entry(*key, form["verdict"]), OUTCOME_SECONDS)
        if not entry or not (verdict := entry.verdict):
            abort(409, "This version of the document is not known here yet. Reload to try again.")
        with self._source.books() as books:
            edits, questions = dict[str, Any](), list[Question]()
            if act in ("accept", "override"):
                fields, page = editable_fields(verdict, self._kafka), self._detail(key, books).page
                edits, questions = edits_in(form, verdict, fields, page)
            try:
                decision = decision_from(form, act, verdict, edits, g.person)
            except ValidationError as error:
                abort(422, "; ".join(finding.message for finding in findings_of(error, "the decision")))
            answered, refusal = books.decision_entry(*key, decision.decision_id), _refusal_on_screen(key, books)
            twins = twins_now(findings_on_screen(verdict, refusal.findings if refusal else []), key[0], {}, books)
            fault = None
            if is_outdated(decision, form.get("changes", -1, type=int), books):
                fault = NotApplied("stale", "", decision, questions=questions)
            elif form.get("twin_changes", -1, type=int) < sum(each.changes for each in twins.values()):
                fault = NotApplied("twin_changed", "", decision, questions=questions)
        if not answered and (fault := fault or self._send(decision, questions)):
            return self._document(key, fault.after(refusal)), _STATUS.get(fault.reason, 422)
        return redirect(_same_document("outcome", decision=decision.decision_id), 303)

    def outcome(self) -> ResponseReturnValue:
        key, decision_id = _requested_key(), request.args["decision"]
        entry = self._source.wait_for(lambda books: books.decision_entry(*key, decision_id), OUTCOME_SECONDS)
        if entry is None:
            return render_template("pending.html", selection=_selection(), name=key), 202
        if entry.refusal and not entry.to_approve:
            return self._document(key, NotApplied.of(entry))
        if "place" in request.args and not (entry.decision and entry.decision.withdraws):
            return self.next()
        return redirect(_same_document("document", **_done(key, decision_id)), 303)

    def _send(self, decision: Decision, questions: list[Question]) -> NotApplied | None:
        if questions:
            return NotApplied("unclear", "", decision, questions=questions)
        if len(decision.to_json()) > MAX_MESSAGE_BYTES - _ENVELOPE_BYTES:
            return NotApplied("malformed", "these edits are too long for one decision", decision)
        own_decisions().append(Own(decision.tenant, decision.document_id, decision.decision_id))
        try:
            self._kafka.send(decision)
        except CrossfootError as error:
            log.warning("a decision was not delivered: %s", error)
            return NotApplied("unsent", str(error), decision)
        log.info("decision sent", extra={"decision_id": decision.decision_id, "outcome": decision.outcome})
        return None

    def _detail(self, key: DocumentKey, books: ReadModel) -> DocumentDetail:
        return document_detail(key, books, self._kafka) or abort(404, "There is no such document.")

    def _document(self, key: DocumentKey, not_applied: NotApplied | None = None) -> str:
        selection = _selection()
        with self._source.books() as books:
            detail = self._detail(key, books)
            not_applied = not_applied or _left_open(detail)
            own = own_decisions()  # its refusals are on the screen now
            own[:] = [each for each in own if each[:2] != key or not books.decision_entry(*each)]
            screen = document_screen(
                detail, not_applied, books, self._access.originals, every_line="every_line" in request.args
            )
            layout = self._layout(books, selection)
        self._presence.note(g.person.name, key)
        return render_template(
            "document.html",
            role=g.person.role_for(key[0]),
            here=selection.arguments(tenant=key[0], id=key[1]),
            place=selection.sort_value(detail.listing),
            in_queue=detail.listing.waiting and selection.is_queue,
            # After a doubtful delivery the same form must give the same decision.
            nonce=request.form["nonce"] if not_applied and not_applied.reason == "unsent" else secrets.token_hex(16),
            **screen,
            **layout,
        )

    def _layout(self, books: ReadModel, selection: Selection) -> dict[str, Any]:
        """Returns the values that `base.html` needs."""
        done = _decision_before(books)
        done = done if done and (done.result == "applied" or done.to_approve) else None
        refused = [(each, books.listing(each.tenant, each.document_id or "")) for each in refused_since(books)]
        return {
            "selection": selection,
            "counts": queue.waiting_counts(books, selection),
            "colleagues": self._presence.of_colleagues(g.person.name),
            "sent": self._kafka.waiting_decisions(books),
            "done": done,
            "done_row": books.listing(done.tenant, done.document_id or "") if done else None,
            "refused": [(entry, row) for entry, row in refused if row],
            "disconnected": not self._source.connected,
        }


def _left_open(detail: DocumentDetail) -> NotApplied | None:
    """What a person comes back to: their own refused decision, or else a colleague's that waits for approval."""
    if "afresh" in request.args:
        return None
    entry = detail.last_refusal(g.person.name)
    if entry and entry.decision:
        is_news = Own(entry.tenant, entry.decision.document_id, entry.decision.decision_id) in own_decisions()
        latest = next(each for each in detail.history if each is entry or each.result == "applied" or each.to_approve)
        is_current = entry.decision.verdict_id == detail.verdict.verdict_id
        if is_current and entry.to_approve and latest.decision and latest.decision.outcome == "decline":
            return NotApplied("declined", "", entry.decision)
        if entry.refusal != "approval_needed" and (is_news or (latest is entry and is_current)):
            return NotApplied.of(entry)
    return NotApplied.of(detail.request) if detail.request else None


def _refusal_on_screen(key: DocumentKey, books: ReadModel) -> Entry | None:
    return books.decision_entry(*key, request.form["refusal"]) if "refusal" in request.form else None


def _selection() -> Selection:
    return Selection.of(request.args, g.person.tenants)


def _requested_key() -> DocumentKey:
    """Every route that is about a document comes through here. Another tenant's is as one that does not exist."""
    tenant, document_id = request.args.get("tenant", DEFAULT_TENANT), request.args["id"]
    if not g.person.role_for(tenant):
        abort(404, "There is no such document.")
    return tenant, document_id


def _done(key: DocumentKey, decision_id: str | None) -> dict[str, str]:
    return {"done_for": key[0], "done_on": key[1], "done": decision_id} if decision_id else {}


def _same_document(endpoint: str, **more: str) -> str:
    tenant, document_id = _requested_key()
    place = request.args.get("place")
    return url_for(endpoint, **_selection().arguments(tenant=tenant, id=document_id, place=place, **more))
