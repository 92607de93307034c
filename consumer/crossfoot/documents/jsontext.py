"""JSON in which a number is never a float.

>>> parse(b'{"total": 12345678901234567.89}')
{'total': Decimal('12345678901234567.89')}
>>> render(_)
b'{"total":12345678901234567.89}'
"""

import hashlib
from decimal import Decimal
from typing import Any

import msgspec

from crossfoot.documents.limits import MAX_NESTING, MAX_RECORD_BYTES

_decoder = msgspec.json.Decoder(float_hook=Decimal)
_encoder = msgspec.json.Encoder(decimal_format="number")
_sorting_encoder = msgspec.json.Encoder(decimal_format="number", order="sorted")

parse_trusted = _decoder.decode
render = _encoder.encode


class Undecodable(ValueError):
    """These bytes will never be a message, however often they are tried."""


def parse(text: bytes) -> Any:
    """Parse JSON from outside, within the limits."""
    refuse_unusable_size(text)
    try:
        value = _decoder.decode(text.removeprefix(b"\xef\xbb\xbf"))
    except RecursionError:
        raise Undecodable(f"nested more than {MAX_NESTING} levels deep") from None
    except UnicodeDecodeError:
        raise Undecodable("not UTF-8 text") from None
    except ArithmeticError:
        raise Undecodable("holds a number that is out of range") from None
    except msgspec.DecodeError as error:
        raise Undecodable(f"not valid JSON: {str(error).removeprefix('JSON is malformed: ')}") from None
    if text.count(b"{") + text.count(b"[") > MAX_NESTING:
        refuse_deep_nesting(value)
    return value


def refuse_unusable_size(record: bytes) -> None:
    if not record:
        raise Undecodable("empty")
    if len(record) > MAX_RECORD_BYTES:
        raise Undecodable(f"{len(record):,} bytes long, and the limit is {MAX_RECORD_BYTES:,}")


def refuse_deep_nesting(value: Any) -> None:
    level = [value]
    for _ in range(MAX_NESTING + 1):
        containers = [item for item in level if isinstance(item, dict | list)]
        if not containers:
            return
        level = [child for item in containers for child in (item.values() if isinstance(item, dict) else item)]
    raise Undecodable(f"nested more than {MAX_NESTING} levels deep")


def digest(*parts: Any) -> str:
    """A name for these values that does not depend on the order of an object's keys.

    Stored ids are made with it, so its output may never change.

    >>> digest({"a": 1, "b": 2}) == digest({"b": 2, "a": 1})
    True
    """
    return hashlib.sha256(_sorting_encoder.encode(parts)).hexdigest()[:32]
