"""The Schema Registry, through Confluent's client. Tells a record that names no schema from a registry that is down."""

import json
import logging
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, cast
from uuid import UUID

from confluent_kafka.schema_registry import Schema, SchemaRegistryClient
from confluent_kafka.schema_registry.error import SchemaRegistryError

from crossfoot.documents import jsontext
from crossfoot.errors import CrossfootError
from crossfoot.stream.formats.reader import AvroReader
from crossfoot.stream.formats.settings import RegistrySettings, Unavailable

# The caller retries, between polls. The client's own defaults would wait for ever.
_DEFAULTS = {"timeout": 2, "max.retries": 0}
_NUMERIC = (
    "timeout",
    "max.retries",
    "retries.wait.ms",
    "retries.max.wait.ms",
    "cache.capacity",
    "cache.latest.ttl.sec",
)
_SCHEMA_NOT_FOUND = 40403
_CREDENTIALS_IN_URL = re.compile(r"(?<=//)[^/,]*@")


class Registry:
    def __init__(self, settings: RegistrySettings) -> None:
        self._name = f"the Schema Registry at {_CREDENTIALS_IN_URL.sub('', settings.url)}"
        self._readers: dict[int | UUID, Callable[[bytes], Any]] = {}
        for client in ("httpx", "httpx2"):
            logging.getLogger(client).setLevel(logging.WARNING)  # it logs each URL, with any password in it
        try:
            given = {key: float(value) if key in _NUMERIC else value for key, value in settings.settings.items()}
            self._client = SchemaRegistryClient({**_DEFAULTS, **given, "url": settings.url})
        except (ValueError, TypeError, OSError) as error:
            problem = _CREDENTIALS_IN_URL.sub("", str(error))
            raise CrossfootError(f"the settings of {self._name} are not valid: {problem}") from None

    def read(self, schema_id: int | UUID, body: bytes) -> Any:
        """The message in a body that was written with this schema."""
        if schema_id not in self._readers:
            self._readers[schema_id] = self._reader_of(schema_id)
        return self._readers[schema_id](body)

    def id_of(self, subject: str, avro_schema: dict[str, Any]) -> int:
        """Registers the schema only if it is not there, so that reading is permission enough where it is."""
        schema = Schema(json.dumps(avro_schema), "AVRO")
        with self._asking(f"to look up {subject}"):
            try:
                return cast(int, self._client.lookup_schema(subject, schema).schema_id)
            except SchemaRegistryError as error:
                if error.http_status_code != 404:
                    raise
        with self._asking(f"to register {subject}"):
            return int(self._client.register_schema(subject, schema))

    def _reader_of(self, schema_id: int | UUID) -> Callable[[bytes], Any]:
        with self._asking(f"for schema {schema_id}"):
            schema = self._fetch(schema_id)
            kind = schema and (schema.schema_type or "AVRO")
            texts = list(self._with_references(schema, set())) if schema and kind == "AVRO" else []
        if schema is None:
            raise jsontext.Undecodable(f"written with schema {schema_id}, which the Schema Registry does not have")
        if kind == "JSON":
            return jsontext.parse
        if kind != "AVRO":
            raise jsontext.Undecodable(f"written with a {kind} schema, and only Avro and JSON are read")
        try:
            *references, own = map(json.loads, texts)
        except ValueError:
            raise jsontext.Undecodable(f"written with schema {schema_id}, which is not valid JSON") from None
        return AvroReader(own, references).read

    def _fetch(self, schema_id: int | UUID) -> Schema | None:
        try:
            if isinstance(schema_id, UUID):
                return self._client.get_schema_by_guid(str(schema_id))
            return self._client.get_schema(schema_id)
        except SchemaRegistryError as error:
            if error.http_status_code != 404:
                raise
            if error.error_code != _SCHEMA_NOT_FOUND:
                # A proxy with nothing behind it also says 404. Believe it only of a registry that otherwise answers.
                self._client.get_schema_types()
            return None

    def _with_references(self, schema: Schema, seen: set[tuple[str, int]]) -> Iterator[str]:
        """The text of each schema that this one needs, and then its own."""
        for reference in schema.references or ():
            if (version := cast("tuple[str, int]", (reference.subject, reference.version))) not in seen:
                seen.add(version)
                yield from self._with_references(self._client.get_version(*version, deleted=True).schema, seen)
        yield schema.schema_str or ""

    @contextmanager
    def _asking(self, purpose: str) -> Iterator[None]:
        try:
            yield
        except SchemaRegistryError as error:
            status = error.http_status_code
            hint = "; check the credentials and their permissions" if status in (401, 403) else ""
            said = str(error.error_message)[:300]
            raise Unavailable(f"{self._name}, asked {purpose}, answered {status}: {said}{hint}") from None
        except Exception as error:  # of the network, TLS, a token service, or an answer that is not a registry's
            problem = f"{type(error).__name__}: {error}"
            raise Unavailable(f"{self._name}, asked {purpose}, gave no usable answer ({problem})") from None
