"""How ids and text are kept in PostgreSQL, whose index takes no long key and whose text takes no NUL."""

from functools import lru_cache
from hashlib import blake2b

DIGEST_BYTES = 12
LONGEST_LINK_BYTES = 1000
_ESCAPE = "\uffff"


def digest(text: str) -> bytes:
    return blake2b(text.encode(errors="surrogatepass"), digest_size=DIGEST_BYTES).digest()


tenant_id = lru_cache(maxsize=4096)(digest)


def id_of(tenant: str, key: str) -> bytes:
    return tenant_id(tenant) + digest(key)


def range_of(start: bytes) -> tuple[bytes, bytes]:
    """The least and the greatest id that begin so."""
    return start, start + b"\xff" * 3 * DIGEST_BYTES


def to_text(text: str) -> str:
    r"""
    >>> [from_text(to_text(each)) == each for each in ("a\0", "\uffff0", "\uffff\0")]
    [True, True, True]
    """
    return text.replace(_ESCAPE, _ESCAPE + "1").replace("\0", _ESCAPE + "0")


def from_text(text: str) -> str:
    return text.replace(_ESCAPE + "0", "\0").replace(_ESCAPE + "1", _ESCAPE)
