"""JSON in which a number is never a float.

>>> parse(b'{"total": 12345678901234567.89}')
{'total': Decimal('12345678901234567.89')}
>>> render(_)
b'{"total":12345678901234567.89}'
"""

import hashlib
import json
from decimal import Decimal
from typing import Any, NamedTuple

import msgspec

from crossfoot.text.limits import MAX_NESTING, MAX_RECORD_BYTES

_LONGEST_INTEGER = 4300  # characters: Python turns no more into an int, and so the parser does not


def _fraction(text: str) -> Decimal:
    """Refuses a number such as 111…1e0, which would be written back as an integer too long to be read."""
    number = Decimal(text)
    if len(text) > _LONGEST_INTEGER and number.as_tuple().exponent == 0 and len(str(number)) > _LONGEST_INTEGER:
        raise OverflowError
    return number


_decoder = msgspec.json.Decoder(float_hook=_fraction)
_encoder = msgspec.json.Encoder(decimal_format="number")
_sorting_encoder = msgspec.json.Encoder(decimal_format="number", order="sorted")

parse_trusted = _decoder.decode
render = _encoder.encode


class Undecodable(ValueError):
    """These bytes will never be a message, however often they are tried."""


class Limits(NamedTuple):
    size_bytes: int
    nesting: int


INPUT = Limits(MAX_RECORD_BYTES, MAX_NESTING)
OUR_OWN = Limits(8 * MAX_RECORD_BYTES, 2 * MAX_NESTING)
"""A verdict wraps input that was itself within the limits, and so may exceed them."""


def parse(text: bytes, limits: Limits = INPUT) -> Any:
    """Parse JSON from outside, within the limits."""
    refuse_unusable_size(text, limits)
    try:
        value = _decoder.decode(text.removeprefix(b"\xef\xbb\xbf"))
    except RecursionError:
        raise Undecodable(f"nested more than {limits.nesting} levels deep") from None
    except UnicodeDecodeError:
        raise Undecodable("not UTF-8 text") from None
    except ArithmeticError:
        raise Undecodable("JSON with a number that is out of range") from None
    except msgspec.DecodeError as error:
        raise Undecodable(f"not valid JSON: {str(error).removeprefix('JSON is malformed: ')}") from None
    if text.count(b"{") + text.count(b"[") > limits.nesting:
        refuse_deep_nesting(value, limits)
    return value


def parse_stored(text: bytes) -> Any:
    """As `parse_trusted`. An integer too long to be read, which version 1.0 could store, becomes a string."""
    try:
        return _decoder.decode(text)
    except msgspec.ValidationError:
        return json.loads(text, parse_float=Decimal, parse_int=_integer_or_text)


def _integer_or_text(digits: str) -> int | str:
    return int(digits) if len(digits) <= _LONGEST_INTEGER else digits


def refuse_unusable_size(record: bytes, limits: Limits) -> None:
    if not record:
        raise Undecodable("empty")
    if len(record) > limits.size_bytes:
        raise Undecodable(f"{len(record):,} bytes long, and the limit is {limits.size_bytes:,}")


def refuse_deep_nesting(value: Any, limits: Limits = INPUT) -> None:
    level = [value]
    for _ in range(limits.nesting + 1):
        containers = [item for item in level if isinstance(item, dict | list)]
        if not containers:
            return
        level = [child for item in containers for child in (item.values() if isinstance(item, dict) else item)]
    raise Undecodable(f"nested more than {limits.nesting} levels deep")


def digest(*parts: Any) -> str:
    """A name for these values that does not depend on the order of an object's keys.

    Stored ids are made with it, so its output may never change.

    >>> digest({"a": 1, "b": 2}) == digest({"b": 2, "a": 1})
    True
    """
    return hashlib.sha256(_sorting_encoder.encode(parts)).hexdigest()[:32]
