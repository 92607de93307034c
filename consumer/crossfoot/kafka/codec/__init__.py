"""Between a Kafka record's bytes and a message. Every format is read; one is written.

| the record                                   | is                                               |
|----------------------------------------------|--------------------------------------------------|
| has the header `__value_schema_id`           | a bare body, under the registry's schema         |
| starts with `00` and a four-byte id          | Confluent framing, under the registry's schema   |
| starts with `C3 01` and a fingerprint        | Avro single-object encoding, under a schema ours |
| anything else                                | JSON                                             |
"""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, Literal, TypeVar
from uuid import UUID

from pydantic import ValidationError

from crossfoot.kafka.cluster import RegistrySettings
from crossfoot.kafka.codec.reader import AvroReader, fingerprint
from crossfoot.kafka.codec.schemas import MESSAGES, avro_schema, earlier_avro_schemas
from crossfoot.kafka.codec.writer import AvroWriter
from crossfoot.messages.values import Model
from crossfoot.text import jsontext
from crossfoot.text.jsontext import Undecodable

Format = Literal["avro", "json"]
GivenHeaders = Sequence[tuple[str, Any]] | Mapping[str, Any] | None
M = TypeVar("M", bound=Model)

_SINGLE_OBJECT = b"\xc3\x01"
_SINGLE_OBJECT_BYTES = 10
_BY_ID, _BY_GUID = b"\x00", b"\x01"
_PREFIX_BYTES = 5
_SCHEMA_HEADER = "__value_schema_id"


class Codec:
    """Blocks only when it first meets a registry's schema, and then for a few seconds at most."""

    def __init__(self, output_format: Format = "avro", registry: RegistrySettings | None = None) -> None:
        self.output_format = output_format
        self._prefixes: dict[tuple[str, type[Model]], bytes] = {}
        self._registry = None
        if registry:
            from crossfoot.kafka.codec.registry import Registry  # slow to import, and often not needed

            self._registry = Registry(registry)

    def decode(self, value: bytes | None, headers: GivenHeaders = None) -> Any:
        """The message as JSON would give it, with Decimal for a fraction.

        Raises `Undecodable` for a record that will never be readable, and `Unavailable` for one that may be later.
        """
        return self._decode(value, headers, jsontext.INPUT)

    def read_published(self, model: type[M], value: bytes | None, headers: GivenHeaders = None) -> M:
        """Reads a message that Crossfoot published, which may be larger than its input. Raises as `decode` does."""
        try:
            return model.model_validate(self._decode(value, headers, jsontext.OUR_OWN))
        except ValidationError:
            raise Undecodable("not a message that this version of Crossfoot wrote") from None

    def encode(self, topic: str, message: Model) -> bytes:
        """The record's value. Raises `Unavailable` until the registry has named the topic's schema."""
        if self.output_format == "json":
            return message.to_json()
        model = type(message)
        return _writer(model).write(self._prefix(topic, model), message)

    def _decode(self, value: bytes | None, headers: GivenHeaders, limits: jsontext.Limits) -> Any:
        if value is None:
            raise Undecodable("null")
        jsontext.refuse_unusable_size(value, limits)
        if headers and (named := dict(headers).get(_SCHEMA_HEADER)):
            reader, body = self._registered(_schema_id(named)), value
        elif value.startswith(_BY_ID):
            reader, body = self._registered(_schema_id(value[:_PREFIX_BYTES])), value[_PREFIX_BYTES:]
        elif value.startswith(_SINGLE_OBJECT):
            reader, body = _our_reader(value[:_SINGLE_OBJECT_BYTES]), value[_SINGLE_OBJECT_BYTES:]
        else:
            reader, body = None, value
        if reader is None:
            return jsontext.parse(body, limits)
        message = reader.read(body)
        jsontext.refuse_deep_nesting(message, limits)  # JSON text within it adds levels of its own
        return message

    def _prefix(self, topic: str, model: type[Model]) -> bytes:
        if (topic, model) not in self._prefixes:
            schema = _writer(model).schema
            if self._registry:
                self._prefixes[topic, model] = _BY_ID + self._registry.id_of(subject_of(topic), schema).to_bytes(4)
            else:
                self._prefixes[topic, model] = _SINGLE_OBJECT + fingerprint(schema)
        return self._prefixes[topic, model]

    def _registered(self, schema_id: int | UUID) -> AvroReader | None:
        if self._registry is None:
            raise Undecodable(f"in Confluent framing, with schema {schema_id}, and no Schema Registry is configured")
        return self._registry.reader_of(schema_id)


def subject_of(topic: str) -> str:
    return f"{topic}-value"


def _schema_id(marked: bytes) -> int | UUID:
    if marked.startswith(_BY_ID) and len(marked) == _PREFIX_BYTES:
        return int.from_bytes(marked[1:])
    if marked.startswith(_BY_GUID) and len(marked) == 17:
        return UUID(bytes=marked[1:])
    raise Undecodable("in Confluent framing, and its schema id is truncated or malformed")


_writer = cache(AvroWriter)


@cache
def _our_schemas() -> dict[bytes, dict[str, Any]]:
    schemas = [*earlier_avro_schemas(), *map(avro_schema, MESSAGES.values())]
    return {_SINGLE_OBJECT + fingerprint(schema): schema for schema in schemas}


@cache
def _our_reader(prefix: bytes) -> AvroReader:
    if len(prefix) < _SINGLE_OBJECT_BYTES:
        raise Undecodable("truncated: it ends within its schema's fingerprint")
    if prefix not in _our_schemas():
        raise Undecodable(f"Avro with the fingerprint {prefix[2:].hex()}, which is of no schema of Crossfoot's")
    return AvroReader(_our_schemas()[prefix])
