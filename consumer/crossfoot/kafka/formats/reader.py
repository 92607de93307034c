"""Reads an Avro record, under anyone's schema, as the values that its JSON would have given.

fastavro alone would round decimals, return floats, overflow the stack on a deep record and count through a billion
nulls. So it is given a rewritten schema, which has the same encoding but no recursion, and whose logical types are
the conversions of `values`.
"""

import io
from typing import Any

import fastavro
from fastavro.schema import to_parsing_canonical_form

from crossfoot.kafka.formats.avro_schema import MARK, Schema
from crossfoot.kafka.formats.values import TOO_DEEP, with_conversion
from crossfoot.text.jsontext import Undecodable
from crossfoot.text.limits import MAX_NESTING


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
