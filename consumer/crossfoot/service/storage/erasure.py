"""Erases a tenant or a document: a command asks for it, and the register carries it out."""

import secrets
import threading
import time
import uuid
from datetime import UTC, datetime, timedelta

from crossfoot.books.erasing import document_to_erase, documents_naming, erase, extent_of
from crossfoot.books.position import StoredEntry
from crossfoot.books.postgres.connection import LONG_SECONDS, Database
from crossfoot.books.store import ReadModel, WriteModel
from crossfoot.errors import CrossfootError
from crossfoot.kafka.catalog import LAYOUT, Catalog
from crossfoot.kafka.cluster import Cluster
from crossfoot.kafka.layout import partition_of, topic_settings
from crossfoot.kafka.sender import Sender
from crossfoot.messages.decision import Erasure
from crossfoot.messages.finding import quote
from crossfoot.messages.verdict import Source
from crossfoot.register.cases import ErasureCase
from crossfoot.service.notes import ERASURE_KEY, ERASURES, RecordedErasure, document_digest, erasure_key_in
from crossfoot.service.storage.backend import Books, Erased
from crossfoot.service.storage.journal import Cancelled

_A_CENTURY_MS = 100 * 365 * 24 * 3600 * 1000


def ask_for(
    cluster: Cluster, database: Database, snapshot: Books, tenant: str, document_id: str | None, erased_by: str | None
) -> Erased:
    """Has the register erase, and says what Kafka still holds. It is a dry run if `erased_by` is None."""
    with snapshot as books, database.session(LONG_SECONDS) as db, db.transaction():
        extent, has_tombstones = extent_of(db, tenant, document_id), any(books.tombstones())
        latest = next(books.history(tenant, document_id), None) if document_id is not None else None
        quoted_by = documents_naming(db, tenant, document_id) if document_id else []
    if not extent.entries:
        what = f'document "{quote(document_id)}" of the ' if document_id is not None else ""
        raise CrossfootError(f'the books have nothing of a {what}tenant "{quote(tenant)}"; it may be erased already')
    expiry = {name: _expiry(each) for name, each in topic_settings(cluster).items() if name != cluster.topics.catalog}
    if erased_by is not None:
        catalog = Catalog(cluster)
        _make_key(catalog, has_tombstones)
        erasure = Erasure(
            erasure_id=uuid.uuid4().hex,
            erased_by=erased_by,
            of="document" if latest else "tenant",
            document_entry=latest.sequence if latest else None,
        )
        layout = catalog.read().get(LAYOUT)
        assert layout is not None
        # The recorded number, since partitions that were added to the topic hold none of the tenant's history.
        _send(cluster, tenant, erasure, partition_of(tenant, layout["partitions"]))
        _wait_for(erasure, cluster, ReadModel(database))
    for_ever = [name for name, kept in expiry.items() if kept is None]
    last = None if for_ever else datetime.now(UTC) + max(filter(None, expiry.values()))
    return Erased(tenant, erased_by is None, *extent, last, for_ever, quoted_by)


def carry_out(catalog: Catalog, store: WriteModel, cancel: threading.Event, stored: StoredEntry) -> None:
    """Notes the erasure in the catalog, where a restore of an older backup finds it, and then carries it out."""

    def go_on() -> None:
        if cancel.is_set():
            raise Cancelled

    entry, recorded, document_id = stored.entry, catalog.read(), document_to_erase(stored, store)
    store.erasure_key = erasure_key_in(recorded)
    if entry.erasure and not recorded.get(key := ERASURES / entry.erasure.erasure_id):
        document = document_id and document_digest(store.erasure_key, entry.tenant, document_id)
        catalog.put(key, RecordedErasure(entry=entry.to_json().decode(), document=document))
    erase(stored, store, go_on)


def _make_key(catalog: Catalog, has_tombstones: bool) -> None:
    if erasure_key_in(catalog.read()) is None:
        if has_tombstones:
            raise CrossfootError("the catalog has lost the key of earlier erasures. Restore a backup")
        catalog.put(ERASURE_KEY / uuid.uuid4().hex, secrets.token_hex(32))


def _send(cluster: Cluster, tenant: str, erasure: Erasure, number: int) -> None:
    topic, source = cluster.topics.cases, Source(topic="crossfoot erase", partition=0, offset=0)
    case = ErasureCase(tenant=tenant, source=source, received_at=datetime.now(UTC), erasure=erasure)
    Sender(cluster, topic).deliver({tenant: case.to_json()}, number)


def _wait_for(erasure: Erasure, cluster: Cluster, books: ReadModel) -> None:
    deadline = time.monotonic() + cluster.wait_seconds
    while not books.erasure_entry(erasure.erasure_id):
        if time.monotonic() > deadline:
            raise CrossfootError(
                f"the erasure was sent, and is not done after {cluster.wait_seconds:g} s: the service is not running, "
                "is behind, or is still at it. It will be carried out. A dry run shows what is left"
            )
        time.sleep(0.1)


def _expiry(settings: dict[str, str]) -> timedelta | None:
    """How long a topic may keep a record that is written now: Kafka removes a segment only once it is closed."""
    retention_ms, segment_ms = int(settings["retention.ms"]), int(settings.get("segment.ms", 0))
    if "delete" not in settings["cleanup.policy"] or not 0 <= retention_ms < _A_CENTURY_MS:
        return None
    return timedelta(milliseconds=retention_ms + min(segment_ms, _A_CENTURY_MS))
