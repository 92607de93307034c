"""Escapes the characters that a terminal obeys or that reorder text: C0, DEL, C1 and the bidirectional controls."""

import re

_BEYOND_C0 = "\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069"
_IN_TEXT = re.compile(f"[\x00-\x1f{_BEYOND_C0}\ud800-\udfff]")
_IN_JSON = re.compile(f"[{_BEYOND_C0}]")


def escaped(text: str) -> str:
    r"""
    >>> print(escaped("a\x1b[2J\n\u202e"))
    a\x1b[2J\n\u202e
    """
    return _IN_TEXT.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def escaped_json(json: bytes) -> bytes:
    r"""JSON text with the same value. JSON itself escapes only C0.

    >>> print(escaped_json('"é\x9b"'.encode()).decode())
    "é\u009b"
    """
    if json.isascii() and b"\x7f" not in json:
        return json
    return _IN_JSON.sub(lambda match: f"\\u{ord(match[0]):04x}", json.decode()).encode()
