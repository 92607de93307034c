"""Checks the host, origin and person of every request, and handles signing in and out.

A session's cookie is signed with the person's token, so it holds on every replica and ends when that token changes.
"""

import hashlib
import hmac
import logging
import secrets
from contextlib import suppress
from datetime import timedelta
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode

from flask import Flask, abort, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from itsdangerous import BadData, URLSafeTimedSerializer
from werkzeug import Response

from crossfoot.review.access import Access, Person, login_name, reviewer_name
from crossfoot.review.client import KafkaClient

log = logging.getLogger(__name__)

PROBES = ("healthz", "readyz")
PLAIN_TEXT = {"Content-Type": "text/plain; charset=utf-8"}
_COOKIE = "crossfoot-review"
_LIFETIME = timedelta(hours=12)
_CONTENT_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self' {originals}; "
    "frame-src {frames}; form-action 'self'; frame-ancestors 'none'; base-uri 'none'; "
    "require-trusted-types-for 'script'"
)
_HEADERS = {
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # under no-referrer a browser would not name the origin of our own forms
    "X-Content-Type-Options": "nosniff",
}


class _Session(NamedTuple):
    name: str
    id: str


class Guard:
    """Sets `g.person` for every request that it lets through to a document."""

    def __init__(self, app: Flask, access: Access, kafka: KafkaClient) -> None:
        self._access, self._kafka = access, kafka
        app.before_request(self._admit)
        app.after_request(self._with_headers)
        if access.signs_in:
            app.add_url_rule("/sign-in", "sign_in", self._sign_in, methods=["GET", "POST"])
            app.add_url_rule("/sign-out", "sign_out", self._sign_out, methods=["POST"])

    def _admit(self) -> ResponseReturnValue | None:
        if request.endpoint in PROBES:
            return None
        host = request.headers.get("Host", "")
        if not self._access.serves(host):
            return "This page is not served under that name. Its address is set with --public-url.\n", 421, PLAIN_TEXT
        reads = request.method in ("GET", "HEAD")
        if not reads and request.headers.get("Origin", "") not in self._own_origins(host):
            abort(403, "The form was not sent from this page, so nothing was done.")
        if request.endpoint in ("static", "sign_in", "sign_out"):
            return None
        g.person = self._person()
        if g.person and g.person.tenants == frozenset():
            abort(403, f"{g.person.name} has no role for any tenant. The access file gives roles.")
        if g.person:
            return None
        if not reads:
            abort(403, "You are signed out, so nothing was done. Sign in in another tab, then reload this one.")
        return redirect(url_for("sign_in", then=request.query_string.decode(errors="replace") or None), 303)

    def _own_origins(self, host: str) -> set[str | None]:
        public = self._access.public_origin
        # The public name over plain HTTP is another origin, and not one to believe.
        return {public, f"http://{host}"} if Access().serves(host) else {public}

    def _person(self) -> Person | None:
        access = self._access
        if access.signs_in:
            session = self._session()
            if session is None or self._kafka.has_ended(session.id):
                return None
            # A name that was only typed cannot be the second person.
            return access.person(session.name, "reviewer")
        if not access.auth_header:
            return access.person(reviewer_name(access.reviewer or "") or login_name(), "approver")
        if not access.trusts(request.remote_addr or ""):
            abort(403, f"This request came from {request.remote_addr}, which is not a --trusted-proxy.")
        name = reviewer_name(_header(access.auth_header))
        name = name or abort(403, f"The proxy named no reviewer in {access.auth_header}.")
        groups = map(str.strip, _header(access.groups_header).split(",")) if access.groups_header else ()
        return access.person(name, "approver", groups)

    def _sign_in(self) -> ResponseReturnValue:
        if request.method != "POST":
            return render_template("sign_in.html")
        name = self._owner_of(request.form.get("token", "").strip(), request.form.get("name", ""))
        if name is None:
            log.warning("sign-in refused", extra={"peer": request.remote_addr})
            return render_template("sign_in.html", fault="That is not the token."), 403
        if not (name := reviewer_name(name)):
            return render_template("sign_in.html", fault="Give your name: it is recorded with each decision."), 422
        # Only a query is carried through, so that a link can lead nowhere but to one of our own pages.
        then = dict(parse_qsl(request.args.get("then", "")))
        response = redirect(f"{url_for('document' if 'id' in then else 'queue')}?{urlencode(then)}".rstrip("?"), 303)
        cookie = _serializer(self._tokens(name)[name]).dumps(_Session(name, secrets.token_hex(16)))
        response.set_cookie(_COOKIE, cookie, **self._access.cookie_settings)
        return response

    def _sign_out(self) -> ResponseReturnValue:
        if session := self._session():
            self._kafka.end_session(session.id, _LIFETIME)
        response = redirect(url_for("sign_in"), 303)
        response.delete_cookie(_COOKIE, **self._access.cookie_settings)
        return response

    def _tokens(self, typed_name: str) -> dict[str, str]:
        """Returns the tokens by their owners. The shared token belongs to whatever name was typed."""
        return self._access.people.tokens if self._access.people else {typed_name: self._access.token or ""}

    def _owner_of(self, token: str, typed_name: str) -> str | None:
        given = hashlib.sha256(token.encode()).digest()
        digests = {name: hashlib.sha256(own.encode()).digest() for name, own in self._tokens(typed_name).items()}
        owners = [name for name, own in digests.items() if hmac.compare_digest(given, own)]
        return owners[0] if owners else None

    def _session(self) -> _Session | None:
        cookie = request.cookies.get(_COOKIE, "")
        with suppress(BadData, RecursionError):
            # The name says whose token must have signed it, and is believed only after that.
            match _serializer("").loads_unsafe(cookie)[1]:
                case [str(name), str()] if token := self._tokens(name).get(name):
                    return _Session(*_serializer(token).loads(cookie, max_age=int(_LIFETIME.total_seconds())))
        return None

    def _with_headers(self, response: Response) -> Response:
        originals = " ".join(self._access.originals)
        content_policy = _CONTENT_POLICY.format(originals=originals, frames=originals or "'none'")
        response.headers.update(_HEADERS | {"Content-Security-Policy": content_policy})
        response.headers.setdefault("Cache-Control", "no-store")
        return response


def _serializer(token: str) -> URLSafeTimedSerializer:
    return URLSafeTimedSerializer(token, "crossfoot review session", signer_kwargs={"digest_method": hashlib.sha256})


def _header(name: str) -> str:
    # WSGI gives a header's bytes as Latin-1, and proxies write names in UTF-8.
    return request.headers.get(name, "").encode("latin-1").decode(errors="replace")
