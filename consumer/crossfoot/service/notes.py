"""What the service notes in the catalog beside the topics: tenants, erasures, and how far each stage has got."""

import time
from contextlib import AbstractContextManager

from typing_extensions import TypedDict

from crossfoot.books.rows import keyed_digests
from crossfoot.kafka.catalog import Catalog, Key, Recorded
from crossfoot.process import repeating
from crossfoot.register.tombstones import id_mark
from crossfoot.text import jsontext
from crossfoot.text.names import tenant_key

REACHED = Key("reached", int)
_BURST, _SECONDS_EACH = 10, 60.0
TENANTS = Key("tenant", str)


class HighWater:
    """Notes how far a stage has got, for when its offsets or its records have expired."""

    def __init__(self, catalog: Catalog) -> None:
        self.noted: dict[str, int] = {}
        self._written: dict[str, int] = {}
        self._catalog, self._paid_until = catalog, 0.0

    def writing(self) -> AbstractContextManager[None]:
        return repeating("the note of progress", 1, self._write_if_due, last=self._write)

    def _write_if_due(self) -> None:
        """Writes each second at first and later once a minute, since every start reads the whole catalog."""
        now = time.monotonic()
        if self.noted != self._written and self._paid_until < now + _BURST * _SECONDS_EACH:
            self._paid_until = max(self._paid_until, now) + _SECONDS_EACH
            self._write()

    def _write(self) -> None:
        if (noted := dict(self.noted)) != self._written:
            recorded = self._catalog.read().under(REACHED)
            self._catalog.put_all(
                {REACHED / key: count for key, count in noted.items() if count > recorded.get(key, 0)}
            )
            self._written = noted


class RecordedErasure(TypedDict):
    entry: str
    """Its journal entry, which holds none of the data."""
    document: str | None
    """The keyed digest of the document's id."""


ERASURES = Key("erasure", RecordedErasure)
"""By their ids. They outlast the journal and the database, so that a restore of an older backup can repeat them."""
ERASURE_KEY = Key("erasure-key", str)
"""The key of the digests that erasures leave. Of several, the first holds."""
ENTRIES_REACHED = REACHED / "entries"
"""By partition, how many entries the journal has had."""


def erasure_key_in(recorded: Recorded) -> bytes | None:
    return bytes.fromhex(key) if (key := recorded.first(ERASURE_KEY)) else None


def document_digest(key: bytes | None, tenant: str, document_id: str) -> str:
    (keyed,) = keyed_digests(key, tenant, [id_mark(document_id)]).values()
    return keyed.hex()


class Tenants:
    """The tenants that any replica has seen. The catalog has them, since two spellings fall into two partitions."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._first: dict[str, str] = {}

    def all(self) -> list[str]:
        return list(self._catalog.read().under(TENANTS).values())

    def first_spelling(self, tenant: str) -> str:
        """Records the tenant, unless one whose name differs only in case or spacing came before it."""
        key = jsontext.digest(tenant_key(tenant))
        if key not in self._first:
            first = self._catalog.read().get(TENANTS / key)
            if first is None:
                self._catalog.put(TENANTS / key, tenant)
            self._first[key] = first or tenant
        return self._first[key]
