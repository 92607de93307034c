"""Checks the host, origin and reviewer of every request, and handles signing in."""

import hashlib
import hmac
import logging
from datetime import timedelta
from urllib.parse import parse_qsl, urlencode

from flask import Flask, abort, g, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from werkzeug import Response

from crossfoot.review.access import Access, reviewer_name

log = logging.getLogger(__name__)

PROBES = ("healthz", "readyz")
PLAIN_TEXT = {"Content-Type": "text/plain; charset=utf-8"}
_SESSION = timedelta(hours=12)
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "form-action 'self'; frame-ancestors 'none'; base-uri 'none'; require-trusted-types-for 'script'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # under no-referrer a browser would not name the origin of our own forms
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """Sets `g.reviewer` for every request that it lets through to a document."""

    def __init__(self, app: Flask, access: Access) -> None:
        self._access = access
        app.before_request(self._admit)
        app.after_request(_with_headers)
        if access.token:
            app.config.update(
                # Made from the token, so that replicas share sessions and a new token ends them all.
                SECRET_KEY=hmac.digest(access.token.encode(), b"crossfoot review session", "sha256"),
                SESSION_COOKIE_NAME="crossfoot-review",
                SESSION_COOKIE_PATH=access.path_prefix or "/",
                SESSION_COOKIE_SAMESITE="Lax",
                SESSION_COOKIE_SECURE=(access.public_origin or "").startswith("https:"),
                PERMANENT_SESSION_LIFETIME=_SESSION,
            )
            app.add_url_rule("/sign-in", "sign_in", self._sign_in, methods=["GET", "POST"])
            app.add_url_rule("/sign-out", "sign_out", _sign_out, methods=["POST"])

    def _admit(self) -> ResponseReturnValue | None:
        if request.endpoint in PROBES:
            return None
        host = request.headers.get("Host", "")
        if not self._access.serves(host):
            return "This page is not served under that name. Its address is set with --public-url.\n", 421, PLAIN_TEXT
        reads = request.method in ("GET", "HEAD")
        if not reads and request.headers.get("Origin", "") not in self._own_origins(host):
            abort(403, "The form was not sent from this page, so nothing was done.")
        if request.endpoint in ("static", "sign_in"):
            return None
        g.reviewer = self._reviewer()
        if g.reviewer:
            return None
        if not reads:
            abort(403, "You are signed out, so nothing was done. Sign in in another tab, then reload this one.")
        return redirect(url_for("sign_in", then=request.query_string.decode(errors="replace") or None), 303)

    def _own_origins(self, host: str) -> set[str | None]:
        public = self._access.public_origin
        # The public name over plain HTTP is another origin, and not one to believe.
        return {public, f"http://{host}"} if Access().serves(host) else {public}

    def _reviewer(self) -> str | None:
        access = self._access
        if access.token:
            return session.get("reviewer")
        if not access.auth_header:
            return access.sole_reviewer
        if not access.trusts(request.remote_addr or ""):
            abort(403, f"This request came from {request.remote_addr}, which is not a --trusted-proxy.")
        # WSGI gives a header's bytes as Latin-1, and proxies write names in UTF-8.
        named = request.headers.get(access.auth_header, "").encode("latin-1").decode(errors="replace")
        return reviewer_name(named) or abort(403, f"The proxy named no reviewer in {access.auth_header}.")

    def _sign_in(self) -> ResponseReturnValue:
        if request.method != "POST":
            return render_template("sign_in.html")
        name = reviewer_name(request.form.get("name", ""))
        given, token = request.form.get("token", "").strip(), self._access.token or ""
        if not hmac.compare_digest(hashlib.sha256(given.encode()).digest(), hashlib.sha256(token.encode()).digest()):
            log.warning("sign-in refused", extra={"peer": request.remote_addr})
            return render_template("sign_in.html", fault="That is not the token."), 403
        if not name:
            return render_template("sign_in.html", fault="Give your name: it is recorded with each decision."), 422
        session.clear()
        session["reviewer"] = name
        # Only a query is carried through, so that a link can lead nowhere but to one of our own pages.
        then = dict(parse_qsl(request.args.get("then", "")))
        return redirect(f"{url_for('document' if 'id' in then else 'queue')}?{urlencode(then)}".rstrip("?"), 303)


def _sign_out() -> ResponseReturnValue:
    session.clear()
    return redirect(url_for("sign_in"), 303)


def _with_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    return response
