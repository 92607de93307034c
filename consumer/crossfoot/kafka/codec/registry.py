"""The Schema Registry, through Confluent's client. Tells a record that names no schema from a registry that is down."""

import json
import logging
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn, TypeVar
from uuid import UUID

from confluent_kafka.schema_registry import Schema, SchemaRegistryClient
from confluent_kafka.schema_registry.error import SchemaRegistryError

from crossfoot.errors import CrossfootError
from crossfoot.kafka.cluster import RegistrySettings, Unavailable
from crossfoot.kafka.codec.reader import AvroReader
from crossfoot.text.jsontext import Undecodable

T = TypeVar("T")

# The caller retries, between polls. The client's own defaults would wait for ever.
_DEFAULTS = {"timeout": 2, "max.retries": 0}
_NUMERIC = re.compile(r"timeout|max\.retries|cache\.capacity|.*\.(ms|sec)")
_SECRET = re.compile(r".*(password|secret|token|user\.info)")
_URL = re.compile(r"(https?://)(?:[^/?#@\s]*@)?([^/?#@\s]+(?:/[^?#@\s]*)?)")
_SCHEMA_NOT_FOUND = 40403
_LARGEST_ID = 2**31 - 1
_DOUBT_SECONDS, _DOUBT_EVERY_SECONDS = 3.0, 60.0


class Registry:
    def __init__(self, settings: RegistrySettings) -> None:
        self.address = _without_credentials(settings.url)
        self._secrets = [str(value).strip() for key, value in settings.settings.items() if _SECRET.fullmatch(key)]
        self._readers: dict[int | UUID, AvroReader | None] = {}
        self._doubted_at = -_DOUBT_EVERY_SECONDS
        for client in ("httpx", "httpx2"):
            logging.getLogger(client).setLevel(logging.WARNING)  # it logs each URL, with any password in it
        try:
            given = {key: _typed(key, value) for key, value in settings.settings.items()}
            self._client = SchemaRegistryClient({**_DEFAULTS, **given, "url": settings.url})
        except (ValueError, TypeError, OSError) as error:
            what = "a certificate or key file cannot be used" if isinstance(error, OSError) else "a setting is wrong"
            raise CrossfootError(self._about(f"cannot be asked: {what}: {error}")) from None

    def reader_of(self, schema_id: int | UUID) -> AvroReader | None:
        """The reader of a schema's records. None for a JSON Schema, whose records are plain JSON."""
        if schema_id not in self._readers:
            self._readers[schema_id] = self._new_reader(schema_id)
        return self._readers[schema_id]

    def id_of(self, subject: str, avro_schema: dict[str, Any]) -> int:
        """Registers the schema only if it is not there, so that reading is permission enough where it is."""
        schema = Schema(json.dumps(avro_schema), "AVRO")
        with self._asking(f"to look up {subject}"):
            try:
                return _given(self._client.lookup_schema(subject, schema).schema_id)
            except SchemaRegistryError as error:
                if error.http_status_code != 404:
                    raise
        with self._asking(f"to register {subject}"):
            return _given(self._client.register_schema(subject, schema))

    def _new_reader(self, schema_id: int | UUID) -> AvroReader | None:
        if isinstance(schema_id, int) and not 0 < schema_id <= _LARGEST_ID:
            raise Undecodable(f"in Confluent framing, with the schema id {schema_id}, which no registry gives out")
        with self._asking(f"for schema {schema_id}"):
            schema = self._fetch(schema_id)
            kind = schema and (schema.schema_type or "AVRO")
            texts = list(self._with_references(schema, set())) if schema and kind == "AVRO" else []
        if schema is None:
            self._not_found(schema_id)
        if kind == "JSON":
            return None
        if kind != "AVRO":
            raise Undecodable(f"written with a {kind} schema, and only Avro and JSON are read")
        try:
            *references, own = map(json.loads, texts)
        except ValueError:
            raise Undecodable(f"written with schema {schema_id}, which is not valid JSON") from None
        return AvroReader(own, references)

    def _fetch(self, schema_id: int | UUID) -> Schema | None:
        try:
            if isinstance(schema_id, UUID):
                return self._client.get_schema_by_guid(str(schema_id))
            return self._client.get_schema(schema_id)
        except SchemaRegistryError as error:
            if error.http_status_code != 404:
                raise
            # Karapace, and a registry too old for GUIDs, say a bare 404. So does a proxy with nothing behind it.
            if error.error_code != _SCHEMA_NOT_FOUND and "AVRO" not in self._client.get_schema_types():
                raise
            return None

    def _not_found(self, schema_id: int | UUID) -> NoReturn:
        """A replica can lag behind a new schema, so it gets a moment. Once a minute only, or junk would stall us."""
        now = time.monotonic()
        if now - self._doubted_at >= _DOUBT_EVERY_SECONDS:
            self._doubted_at = now
        if now - self._doubted_at < _DOUBT_SECONDS:
            raise Unavailable(self._about(f"does not have schema {schema_id}, or not yet"))
        raise Undecodable(f"written with schema {schema_id}, which the Schema Registry does not have")

    def _with_references(self, schema: Schema, seen: set[tuple[str, int]]) -> Iterator[str]:
        """The text of each schema that this one needs, and then its own."""
        for reference in schema.references or ():
            if (version := (_given(reference.subject), _given(reference.version))) not in seen:
                seen.add(version)
                yield from self._with_references(self._client.get_version(*version, deleted=True).schema, seen)
        yield _given(schema.schema_str)

    @contextmanager
    def _asking(self, purpose: str) -> Iterator[None]:
        try:
            yield
        except SchemaRegistryError as error:
            status = error.http_status_code
            hint = "; check the credentials and their permissions" if status in (401, 403) else ""
            said = self._without_secrets(str(error.error_message))[:300]
            raise Unavailable(self._about(f"was asked {purpose}, and answered {status}: {said}{hint}")) from None
        except Exception as error:  # of the network, TLS, a token service, or an answer that is not a registry's
            self._client.clear_caches()  # or it would keep that answer
            problem = f"{type(error).__name__}: {error}"
            raise Unavailable(self._about(f"was asked {purpose}, and gave no usable answer ({problem})")) from None

    def _about(self, what: str) -> str:
        return f"the Schema Registry at {self.address} {self._without_secrets(what)}"

    def _without_secrets(self, text: str) -> str:
        for secret in filter(None, self._secrets):
            text = text.replace(secret, "[secret]")
        return text


def _without_credentials(urls: str) -> str:
    """
    >>> _without_credentials("https://ana:secret@one:8081, https://two/api")
    'https://one:8081,https://two/api'
    """
    matches = [_URL.fullmatch(url.strip()) for url in urls.split(",")]
    if not all(matches):
        raise CrossfootError(
            "the Schema Registry's address must be an http:// or https:// URL, with any password in it percent-encoded"
        )
    return ",".join(match[1] + match[2] for match in filter(None, matches))


def _typed(key: str, value: Any) -> Any:
    try:
        return float(value) if _NUMERIC.fullmatch(key) else value
    except ValueError:
        raise ValueError(f"{key} must be a number") from None


def _given(part: T | None) -> T:
    if part is None:
        raise ValueError("a part of the answer is missing")
    return part
