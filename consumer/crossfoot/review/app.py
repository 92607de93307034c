"""The Flask application: its routes, probes and error pages."""

from functools import partial

from flask import Flask, abort, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException, ServiceUnavailable

from crossfoot.errors import CrossfootError
from crossfoot.messages.event import PAYABLE_TYPES
from crossfoot.review import wording
from crossfoot.review.access import Access
from crossfoot.review.client import KafkaClient
from crossfoot.review.form import PAYMENT_CHOICES, input_text, label_of
from crossfoot.review.guard import PLAIN_TEXT, Guard
from crossfoot.review.own_decisions import remember_own_decisions
from crossfoot.review.source import BooksSource
from crossfoot.review.views import Views
from crossfoot.text.limits import MAX_TEXT_CHARACTERS

_CATCHING_UP = "The page is catching up with the journal."


def make_app(source: BooksSource, kafka: KafkaClient, access: Access) -> Flask:
    app = Flask(__package__)
    app.config["MAX_FORM_MEMORY_SIZE"] = None  # a form may have thousands of lines, and the server limits the body
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.globals.update(longest_text=MAX_TEXT_CHARACTERS, payable_types=PAYABLE_TYPES, access=access)
    app.jinja_env.globals.update(payment_choices=PAYMENT_CHOICES)
    app.jinja_env.filters.update(label=label_of, input_text=input_text)
    app.jinja_env.filters.update({each.__name__: each for each in wording.FILTERS})
    Guard(app, access, kafka)
    _add_probes(app, source)
    _add_error_pages(app)

    views = Views(source, kafka, access)
    app.get("/")(views.queue)
    app.get("/document")(views.document)
    app.post("/document")(views.decide)
    app.get("/outcome")(views.outcome)
    app.get("/next")(views.next)
    app.get("/meaning")(views.meaning)
    app.post("/preview")(views.preview)
    app.after_request(partial(remember_own_decisions, access))

    @app.before_request
    def refuse_until_ready() -> None:
        if hasattr(views, request.endpoint or "") and not source.ready.is_set():
            abort(503, _CATCHING_UP)

    return app


def _add_probes(app: Flask, source: BooksSource) -> None:
    @app.get("/healthz")
    def healthz() -> ResponseReturnValue:
        return _probe(source.is_alive(), "the journal is no longer followed")

    @app.get("/readyz")
    def readyz() -> ResponseReturnValue:
        return _probe(source.ready.is_set(), "catching up with the journal")


def _probe(healthy: bool, fault: str) -> ResponseReturnValue:
    return ("ok\n", 200, PLAIN_TEXT) if healthy else (f"{fault}\n", 503, PLAIN_TEXT)


def _add_error_pages(app: Flask) -> None:
    @app.errorhandler(HTTPException)
    def error_page(error: HTTPException) -> ResponseReturnValue:
        return render_template("error.html", error=error), error.code or 500

    @app.errorhandler(CrossfootError)
    def unavailable(error: CrossfootError) -> ResponseReturnValue:
        return error_page(ServiceUnavailable(f"{error}."))
