"""What each person is doing: which document they have open, and which of their decisions are still unanswered."""

import threading
import time
from base64 import urlsafe_b64decode, urlsafe_b64encode
from contextlib import suppress
from typing import NamedTuple

import msgspec
from flask import g, request
from werkzeug import Response

from crossfoot.books.listing import DocumentKey
from crossfoot.books.store import ReadModel
from crossfoot.register.journal import Entry
from crossfoot.review.access import Access
from crossfoot.text import jsontext

_REMEMBERED_SECONDS = 300
_COOKIE_BYTES = 3600
_KEPT_SECONDS = 7 * 24 * 3600


class Presence:
    """Who has which document open, so that colleagues do not work through the queue in step. It is no lock."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._open: dict[str, tuple[DocumentKey, float]] = {}

    def note(self, reviewer: str, key: DocumentKey | None) -> None:
        now = time.monotonic()
        with self._lock:
            self._open = {who: seen for who, seen in self._open.items() if who != reviewer and seen[1] > now}
            if key:
                self._open[reviewer] = key, now + _REMEMBERED_SECONDS

    def of_colleagues(self, reviewer: str) -> dict[DocumentKey, str]:
        now = time.monotonic()
        with self._lock:
            return {key: who for who, (key, until) in self._open.items() if who != reviewer and until > now}


class Own(NamedTuple):
    """A decision that this person has sent and not seen answered. A cookie has it, so that any replica can tell."""

    tenant: str
    document_id: str
    decision_id: str


def own_decisions() -> list[Own]:
    """Changing the list changes the cookie."""
    if "own" not in g:
        g.own = []
        with suppress(ValueError):
            g.own = msgspec.msgpack.decode(urlsafe_b64decode(request.cookies.get(_cookie_name(), "")), type=list[Own])
        g.own_before = list(g.own)
    own: list[Own] = g.own
    return own


def refused_since(books: ReadModel) -> list[Entry]:
    """Those that were refused, which stay until their document is opened. Other answered ones are forgotten."""
    refused, own = [], own_decisions()
    for each in list(own):
        entry = books.decision_entry(*each) if g.person.role_for(each.tenant) else None
        if entry and entry.refusal not in (None, "approval_needed"):
            refused.append(entry)
        elif entry:
            own.remove(each)
    return refused


def remember_own_decisions(access: Access, response: Response) -> Response:
    if "own" in g and g.own != g.own_before:
        own = g.own
        while len(value := urlsafe_b64encode(msgspec.msgpack.encode(own)).decode()) > _COOKIE_BYTES:
            own = own[1:]
        response.set_cookie(_cookie_name(), value, _KEPT_SECONDS if own else 0, **access.cookie_settings)
    return response


def _cookie_name() -> str:
    """People may share a browser."""
    return f"crossfoot-sent-{jsontext.digest(g.person.name)[:12]}"
