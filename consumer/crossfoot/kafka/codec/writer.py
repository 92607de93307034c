"""Writes Crossfoot's messages in Avro's binary encoding.

Each schema is turned into functions once. fastavro looks up every field's type for each record, and took twice
as long for a verdict.
"""

import struct
from collections.abc import Callable
from datetime import datetime
from functools import lru_cache
from itertools import starmap
from typing import Any

from crossfoot.kafka.codec.schemas import EXTRACTED, JSON_TEXT, MARK, NAMESPACE, OTHER_FIELDS, Schema, avro_schema
from crossfoot.messages.event import Event
from crossfoot.messages.extraction import DOCUMENT_MODELS
from crossfoot.messages.values import Model
from crossfoot.messages.verdict import Verdict
from crossfoot.text import jsontext

Encode = Callable[[Any], bytes]
"""Takes a value as its model dumps it."""

# A union starts with the number of its branch. In our schemas the first branch is always null.
_NULL, _SECOND_BRANCH = b"\x00", b"\x02"


class AvroWriter:
    def __init__(self, model: type[Model]) -> None:
        self.schema = avro_schema(model)
        self._named: dict[str, Encode] = dict(_PRIMITIVES)
        self._branches: dict[str, bytes] = {}
        """For each record that a verdict's document may be, its number in that union."""
        self._encode = self._encoder(self.schema)

    def write(self, message: Model) -> bytes:
        if isinstance(message, Verdict):
            return self._encode(message.model_dump(exclude={"document"}) | {"document": self._document(message)})
        fields = message.model_dump()
        if isinstance(message, Event) and not isinstance(message.extraction, str | None):
            fields["extraction"] = jsontext.render(message.extraction).decode()
        return self._encode(fields)

    def _document(self, verdict: Verdict) -> bytes:
        if verdict.document is None:
            return _NULL
        if verdict.status == "reject":
            return _SECOND_BRANCH + _json_text(verdict.document)
        name = DOCUMENT_MODELS[verdict.document_type].__name__
        return self._branches[name] + self._named[f"{NAMESPACE}.{name}"](verdict.document)

    def _encoder(self, schema: Schema) -> Encode:
        if isinstance(schema, str):
            return self._named[schema]
        if isinstance(schema, list):
            return self._union(schema)
        if schema == JSON_TEXT:
            return _json_text
        if schema["type"] == "array":
            item = self._encoder(schema["items"])
            return lambda items: _block(list(map(item, items)))
        if schema["type"] == "map":
            value = self._encoder(schema["values"])
            entry = _pair_of_strings if value is _string else lambda key, each: _string(key) + value(each)
            return lambda entries: _block(list(starmap(entry, entries.items())))
        fields = {field["name"]: self._encoder(field["type"]) for field in schema["fields"]}
        record = _extracted(schema, fields) if schema.get(MARK) == EXTRACTED else _record(fields)
        return self._named.setdefault(f"{NAMESPACE}.{schema['name']}", record)

    def _union(self, branches: list[Schema]) -> Encode:
        encode, *documents = (self._encoder(branch) for branch in branches[1:])
        if documents:
            self._branches = {branch["name"]: _long(number) for number, branch in enumerate(branches[2:], 2)}
            return bytes  # `_document` has encoded it
        return lambda value: _NULL if value is None else _SECOND_BRANCH + encode(value)


def _record(fields: dict[str, Encode]) -> Encode:
    return lambda values: b"".join([encode(values[name]) for name, encode in fields.items()])


def _extracted(schema: Schema, fields: dict[str, Encode]) -> Encode:
    """Encodes a record of which any optional field may be missing, and which may have fields of its own."""
    types = {field["name"]: field["type"] for field in schema["fields"]}
    absent: dict[str, Any] = {name: _NULL if isinstance(kind, list) else None for name, kind in types.items()}
    other_fields = fields.pop(OTHER_FIELDS)
    # A version that did not know a field yet may have stored any JSON under its name.
    texts = {name for name, kind in types.items() if kind == ["null", "string"]}

    def encode(values: dict[str, Any]) -> bytes:
        record, others = absent.copy(), {}
        for name, value in values.items():
            if name in fields and (isinstance(value, str) if name in texts else value is not None):
                record[name] = fields[name](value)
            else:
                others[name] = value
        record[OTHER_FIELDS] = other_fields(others or None)
        return b"".join(record.values())

    return encode


@lru_cache(1024)
def _long(number: int) -> bytes:
    """The sign in the lowest bit, and then seven bits to a byte.

    >>> [_long(number).hex() for number in (0, -1, 1, 64)]
    ['00', '01', '02', '8001']
    """
    if not -(2**63) <= number < 2**63:
        raise OverflowError("an Avro long has 64 bits")
    rest, encoded = (number << 1) ^ (number >> 63), bytearray()
    while rest > 0x7F:
        encoded.append(rest & 0x7F | 0x80)
        rest >>= 7
    return bytes([*encoded, rest])


def _string(text: str | datetime) -> bytes:
    encoded = (text.isoformat().replace("+00:00", "Z") if isinstance(text, datetime) else text).encode()
    return _long(len(encoded)) + encoded


@lru_cache(1024)  # every verdict has the same checks, each with one of three results
def _pair_of_strings(key: str, value: str) -> bytes:
    return _string(key) + _string(value)


def _json_text(value: Any) -> bytes:
    encoded = jsontext.render(value)
    return _long(len(encoded)) + encoded


def _block(items: list[bytes]) -> bytes:
    """An array or a map: a count and that many items, and then a count of zero."""
    return b"".join([_long(len(items)), *items, _long(0)]) if items else _long(0)


_PRIMITIVES: dict[str, Encode] = {
    "boolean": struct.Struct("?").pack,
    "double": struct.Struct("<d").pack,
    "long": _long,
    "string": _string,
}
