"""Writes Crossfoot's messages as Avro."""

import io
from collections.abc import Callable
from datetime import datetime
from typing import Any

import fastavro

from crossfoot.kafka.codec.schemas import (
    EXTRACTED,
    JSON_TEXT,
    MARK,
    NAMESPACE,
    OTHER_FIELDS,
    Schema,
    avro_schema,
    full_name,
)
from crossfoot.messages.event import Event
from crossfoot.messages.extraction import DOCUMENT_MODELS
from crossfoot.messages.values import Model
from crossfoot.messages.verdict import Verdict
from crossfoot.text import jsontext

Convert = Callable[[Any], Any]
"""From a value as its model dumps it to the value as fastavro takes it."""

_NULL = ("null", None)


class AvroWriter:
    """Names the branch of every union, because fastavro would otherwise find it by validating each in turn."""

    def __init__(self, model: type[Model]) -> None:
        self.schema = avro_schema(model)
        self._parsed = fastavro.parse_schema(self.schema)
        self._records: dict[str, Convert] = {}
        self._convert = self._converter(self.schema)

    def write(self, prefix: bytes, message: Model) -> bytes:
        fields = message.model_dump()
        if isinstance(message, Event) and not isinstance(message.extraction, str | None):
            fields["extraction"] = _json_text(message.extraction)
        elif isinstance(message, Verdict):
            fields["document"] = self._document(message)
        record = io.BytesIO()
        record.write(prefix)
        fastavro.schemaless_writer(record, self._parsed, self._convert(fields))
        return record.getvalue()

    def _document(self, verdict: Verdict) -> tuple[str, Any]:
        if verdict.document is None:
            return _NULL
        if verdict.status == "reject":
            return "string", _json_text(verdict.document)
        name = full_name(DOCUMENT_MODELS[verdict.document_type])
        return name, self._records[name](verdict.document)

    def _converter(self, schema: Schema) -> Convert:
        if isinstance(schema, str):
            return self._records.get(schema, _plain)
        if isinstance(schema, list):
            return self._union(schema)
        if schema == JSON_TEXT:
            return _json_text
        if schema["type"] == "array":
            item = self._converter(schema["items"])
            return lambda items: [item(each) for each in items]
        if schema["type"] == "map":
            entry = self._converter(schema["values"])
            return _plain if entry is _plain else lambda entries: {key: entry(each) for key, each in entries.items()}
        self._records[_branch_name(schema)] = self._record(schema)
        return self._records[_branch_name(schema)]

    def _union(self, branches: list[Schema]) -> Convert:
        convert, *documents = (self._converter(branch) for branch in branches[1:])
        if documents:
            return _plain  # `_document` has chosen
        name = _branch_name(branches[1])
        return lambda value: _NULL if value is None else (name, convert(value))

    def _record(self, schema: Schema) -> Convert:
        converters = {field["name"]: self._converter(field["type"]) for field in schema["fields"]}
        if schema.get(MARK) != EXTRACTED:
            return lambda fields: {name: convert(fields[name]) for name, convert in converters.items()}
        absent = dict.fromkeys(converters, _NULL)
        other_fields = converters.pop(OTHER_FIELDS)
        # A version that did not know a field yet may have stored any JSON under its name.
        texts = {field["name"] for field in schema["fields"] if field["type"] == ["null", "string"]}

        def extracted(fields: dict[str, Any]) -> dict[str, Any]:
            record, others = absent.copy(), {}
            for name, value in fields.items():
                if name in converters and (isinstance(value, str) if name in texts else value is not None):
                    record[name] = converters[name](value)
                else:
                    others[name] = value
            if others:
                record[OTHER_FIELDS] = other_fields(others)
            return record

        return extracted


def _branch_name(schema: Schema) -> str:
    if isinstance(schema, str):
        return schema
    return f"{NAMESPACE}.{schema['name']}" if schema["type"] == "record" else str(schema["type"])


def _plain(value: Any) -> Any:
    return value.isoformat().replace("+00:00", "Z") if type(value) is datetime else value


def _json_text(value: Any) -> str:
    return jsontext.render(value).decode()
