"""What the service notes in the catalog beside the topics: tenants, erasures, and how far each stage has got."""

import threading
import time
from contextlib import suppress

from typing_extensions import TypedDict

from crossfoot.books.rows import keyed_digests
from crossfoot.errors import CrossfootError
from crossfoot.kafka.catalog import Catalog, Key, Recorded
from crossfoot.register.tombstones import id_mark
from crossfoot.text import jsontext
from crossfoot.text.names import tenant_key

REACHED = Key("reached", int)
_BURST, _SECONDS_EACH = 10, 60.0
TENANTS = Key("tenant", str)


def reached(catalog: Catalog, name: str) -> int:
    return catalog.read().get(REACHED / name) or 0


class HighWater:
    """Writes each second at first, and once a minute under steady work, since every start reads the whole catalog."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog, self._lock, self._ending = catalog, threading.Lock(), threading.Event()
        self._unwritten: dict[str, int] = {}
        self._thread: threading.Thread | None = None

    def note(self, name: str, count: int) -> None:
        with self._lock:
            self._unwritten[name] = count
        if self._thread is None:
            self._thread = threading.Thread(target=self._run, name="high water", daemon=True)
            self._thread.start()

    def close(self) -> None:
        """Gives the last write a few seconds. It can be used again afterwards."""
        if self._thread:
            self._ending.set()
            self._thread.join(5)
            self._thread, self._ending = None, threading.Event()

    def _run(self) -> None:
        ending, paid_until = self._ending, 0.0
        while not ending.wait(1):
            now = time.monotonic()
            if self._unwritten and paid_until < now + _BURST * _SECONDS_EACH:
                paid_until = max(paid_until, now) + _SECONDS_EACH
                self._write()
        self._write()

    def _write(self) -> None:
        with self._lock:
            counts = dict(self._unwritten)
        with suppress(CrossfootError):  # the next turn tries again
            recorded = self._catalog.read().under(REACHED) if counts else {}
            self._catalog.put_all(
                {REACHED / key: count for key, count in counts.items() if count > recorded.get(key, 0)}
            )
            with self._lock:
                self._unwritten = {key: count for key, count in self._unwritten.items() if counts.get(key) != count}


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
