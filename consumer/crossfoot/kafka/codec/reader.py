"""Reads an Avro record, under anyone's schema, as the values that its JSON would have given.

fastavro alone would round decimals, return floats, overflow the stack on a deep record and count through a billion
nulls. So it is given a rewritten schema, which has the same encoding but no recursion, and whose logical types are
the conversions of `values`.
"""

import base64
import io
import math
import struct
import uuid
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from typing import Any, NoReturn

import fastavro
from fastavro.read import LOGICAL_READERS
from fastavro.schema import to_parsing_canonical_form

from crossfoot.kafka.codec.schemas import EXTRACTED, MARK, OTHER_FIELDS, Schema
from crossfoot.text import jsontext
from crossfoot.text.jsontext import Undecodable
from crossfoot.text.limits import MAX_NESTING

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TICKS_PER_SECOND = {"millis": 10**3, "micros": 10**6, "nanos": 10**9}
_LONGEST_DECIMAL_BYTES = 128
_FLOAT_OVERFLOW = 2.0**128 - 2.0**103


def _decimal(unscaled: bytes, schema: Schema) -> Decimal:
    if len(unscaled) > _LONGEST_DECIMAL_BYTES:
        raise jsontext.Undecodable(f"not valid Avro: it has a decimal of {len(unscaled):,} bytes")
    return Decimal(f"{int.from_bytes(unscaled, signed=True)}E-{schema.get('scale', 0)}")


def _double(number: float, schema: Schema) -> Decimal | str:
    """The fewest digits that name this value: 0.1, not 0.1000000000000000055. JSON has no NaN, so that is text."""
    return Decimal(repr(number)) if math.isfinite(number) else repr(number)


def _float(number: float, schema: Schema) -> Decimal | str:
    for digits in range(1, 10):
        shorter = float(f"{number:.{digits}g}")
        if abs(shorter) < _FLOAT_OVERFLOW and struct.pack("f", shorter) == struct.pack("f", number):
            return _double(shorter, schema)
    return _double(number, schema)


def _bytes(content: bytes, schema: Schema) -> str:
    return base64.b64encode(content).decode()


def _uuid(content: bytes, schema: Schema) -> str:
    return str(uuid.UUID(bytes=content))


def _date(days: int, schema: Schema) -> str:
    try:
        return (date(1970, 1, 1) + timedelta(days=days)).isoformat()
    except OverflowError:
        return f"{days} days after 1970"  # no date, so the reject names the field and keeps the rest


def _timestamp(ticks: int, schema: Schema) -> str:
    name = schema["original"]
    unit = name.rpartition("-")[2]
    try:
        moment = _EPOCH + timedelta(microseconds=ticks * 10**6 // _TICKS_PER_SECOND[unit])
    except OverflowError:
        return f"{ticks} {unit} after 1970"
    return moment.isoformat().replace("+00:00", "" if name.startswith("local") else "Z")


def _json(text: str, schema: Schema) -> Any:
    try:
        return jsontext.parse(text.encode(), jsontext.OUR_OWN)
    except jsontext.Undecodable:
        return text  # metadata that is plain text is no reason to refuse an invoice


def _extracted(fields: dict[str, Any], schema: Schema) -> dict[str, Any]:
    others = fields.pop(OTHER_FIELDS, None) or {}
    return {**{name: value for name, value in fields.items() if value is not None}, **others}


def _too_deep(nothing: None, schema: Schema) -> NoReturn:
    raise jsontext.Undecodable(f"nested more than {MAX_NESTING} levels deep")


# By Avro type, and by logical type or Crossfoot's mark. Any other logical type is read as its underlying type.
_CONVERSIONS: dict[tuple[str, str | None], Callable[[Any, Schema], Any]] = {
    ("bytes", None): _bytes,
    ("fixed", None): _bytes,
    ("bytes", "decimal"): _decimal,
    ("fixed", "decimal"): _decimal,
    ("fixed", "uuid"): _uuid,
    ("double", None): _double,
    ("float", None): _float,
    ("int", "date"): _date,
    **{("long", f"{zone}timestamp-{unit}"): _timestamp for zone in ("", "local-") for unit in _TICKS_PER_SECOND},
    ("string", "json"): _json,
    ("record", EXTRACTED): _extracted,
    ("null", "too-deep"): _too_deep,
}


def with_conversion(schema: dict[str, Any]) -> Schema:
    """The schema of a primitive or named type, with our conversion in place of any logical type of its own."""
    kind, original = schema["type"], schema.get(MARK) or schema.get("logicalType")
    for form in (original, None):
        if (kind, form) in _CONVERSIONS:
            return schema | {"logicalType": f"crossfoot-{form}", "original": original}
    return {key: value for key, value in schema.items() if key != "logicalType"} if "name" in schema else kind


def _as_logical_reader(convert: Callable[[Any, Schema], Any]) -> Callable[[Any, Schema, Schema], Any]:
    return lambda value, writer_schema, reader_schema: convert(value, writer_schema)


LOGICAL_READERS.update(
    {f"{kind}-crossfoot-{form}": _as_logical_reader(convert) for (kind, form), convert in _CONVERSIONS.items()}
)
TOO_DEEP = with_conversion({"type": "null", MARK: "too-deep"})


def fingerprint(schema: Schema) -> bytes:
    """The eight bytes by which single-object encoding names a schema."""
    return bytes.fromhex(fastavro.schema.fingerprint(to_parsing_canonical_form(schema), "CRC-64-AVRO"))


class AvroReader:
    def __init__(self, schema: Schema, references: list[Schema] | None = None) -> None:
        """`references` define the names that the schema uses, each after those that it uses itself."""
        named: dict[str, Any] = {}
        try:
            for reference in references or ():
                fastavro.parse_schema(reference, named)
            self._schema = fastavro.parse_schema(_Rewriter(named).rewrite(fastavro.parse_schema(schema, named), 0))
        except Undecodable:
            raise
        except Exception as error:  # fastavro has no one error for a bad schema
            raise Undecodable(f"written with an Avro schema that is not valid: {error}") from None

    def read(self, body: bytes) -> Any:
        stream = io.BytesIO(body)
        try:
            message = fastavro.schemaless_reader(stream, self._schema, None)
        except Undecodable:
            raise
        except EOFError:
            raise Undecodable("truncated: its Avro ends before its schema does") from None
        except (ValueError, LookupError, ArithmeticError, TypeError):
            raise Undecodable("not valid Avro: it does not fit the schema that it names") from None
        if left_over := len(body) - stream.tell():
            raise Undecodable(f"not valid Avro: it ends with {left_over:,} bytes that its schema does not account for")
        return message


class _Rewriter:
    """Gives a named type a new name at each depth, which unrolls a recursive one as far as the limit on nesting."""

    def __init__(self, named: dict[str, Any]) -> None:
        self._named = named
        self._takes_bytes: dict[str, bool] = {}

    def rewrite(self, schema: Schema, depth: int) -> Schema:
        if isinstance(schema, list):
            return [self.rewrite(branch, depth) for branch in schema]
        if isinstance(schema, str):
            schema = self._named.get(schema, {"type": schema})
        kind = schema["type"]
        if kind in ("record", "array", "map") and depth >= MAX_NESTING:
            return TOO_DEEP
        if kind == "array":
            items = self.rewrite(schema["items"], depth + 1)
            if not self._is_bounded_by_bytes(items):
                raise Undecodable("written with an Avro schema that has an array of items which hold nothing")
            return {"type": kind, "items": items}
        if kind == "map":
            return {"type": kind, "values": self.rewrite(schema["values"], depth + 1)}
        return self._named_type(schema, depth) if kind in ("record", "enum", "fixed") else with_conversion(schema)

    def _named_type(self, schema: Schema, depth: int) -> Schema:
        name = f"level{depth}.{schema['name']}"
        if name in self._takes_bytes:
            return name
        kept = ("type", "symbols", "size", "logicalType", "scale", MARK)
        renamed = {key: schema[key] for key in kept if key in schema} | {"name": name}
        if schema["type"] == "record":
            types = {field["name"]: self.rewrite(field["type"], depth + 1) for field in schema["fields"]}
            renamed["fields"] = [{"name": field, "type": inner} for field, inner in types.items()]
            self._takes_bytes[name] = any(map(self._is_bounded_by_bytes, types.values()))
        else:
            self._takes_bytes[name] = schema.get("size") != 0
        return with_conversion(renamed)

    def _is_bounded_by_bytes(self, rewritten: Schema) -> bool:
        """Whether a record runs out before an absurd count of such values does."""
        if isinstance(rewritten, list) or rewritten is TOO_DEEP:
            return True
        name = rewritten if isinstance(rewritten, str) else rewritten.get("name", rewritten["type"])
        return self._takes_bytes.get(name, name != "null")
