"""Sessions of those who sign in with a token.

The cookie is signed with the person's token, so it holds on every replica and ends when that token changes.
"""

import hashlib
import hmac
import secrets
from datetime import timedelta
from typing import NamedTuple

from itsdangerous import BadData, URLSafeTimedSerializer

from crossfoot.review.access import Access

LIFETIME = timedelta(hours=12)


class Session(NamedTuple):
    name: str
    id: str


def name_for(token: str, typed_name: str, access: Access) -> str | None:
    """Whose token it is. The shared one is whoever's they say. None if it is nobody's."""
    tokens = access.people.tokens if access.people else {typed_name: access.token or ""}
    given = hashlib.sha256(token.encode()).digest()
    owners = [name for name, own in tokens.items() if hmac.compare_digest(given, hashlib.sha256(own.encode()).digest())]
    return owners[0] if owners else None


def new_cookie(name: str, access: Access) -> str:
    return _serializer(access.token_of(name) or "").dumps(Session(name, secrets.token_hex(16)))


def session_in(cookie: str, access: Access) -> Session | None:
    try:
        # The name says whose token must have signed it, and is believed only after that.
        match _serializer("").loads_unsafe(cookie)[1]:
            case [str(name), str()] if token := access.token_of(name):
                return Session(*_serializer(token).loads(cookie, max_age=int(LIFETIME.total_seconds())))
    except (BadData, RecursionError):
        pass
    return None


def _serializer(token: str) -> URLSafeTimedSerializer:
    return URLSafeTimedSerializer(token, "crossfoot review session", signer_kwargs={"digest_method": hashlib.sha256})
