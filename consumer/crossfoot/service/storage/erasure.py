"""Asks the register to erase a tenant or a document, and says what Kafka still holds of it."""

import secrets
import time
import uuid
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from crossfoot.books.erasing import documents_naming, extent_of
from crossfoot.books.postgres.connection import LONG_SECONDS
from crossfoot.books.store import ReadModel
from crossfoot.errors import CrossfootError
from crossfoot.kafka.catalog import LAYOUT, Catalog
from crossfoot.kafka.cluster import Cluster
from crossfoot.kafka.layout import partition_of, topic_settings
from crossfoot.kafka.sender import Sender
from crossfoot.messages.decision import Erasure
from crossfoot.messages.finding import quote
from crossfoot.messages.verdict import Source
from crossfoot.register.cases import ErasureCase
from crossfoot.service.notes import ERASURE_KEY, erasure_key_in
from crossfoot.service.storage.postgres import PostgresBackend

_A_CENTURY_MS = 100 * 365 * 24 * 3600 * 1000


@dataclass
class Erased:
    tenant: str
    dry_run: bool
    documents: int
    bookings: int
    entries: int
    pages: int
    leaves_kafka_by: datetime | None
    """When the last copy will have expired. None if a topic keeps it for ever."""
    kept_for_ever_in: list[str]
    quoted_by: list[str]
    """Other documents, whose findings name this one."""
    format_version: int = 1


def erase(backend: PostgresBackend, tenant: str, document_id: str | None, erased_by: str, *, dry_run: bool) -> Erased:
    cluster = backend.cluster
    with backend.snapshot() as books, backend.database.session(LONG_SECONDS) as db, db.transaction():
        extent, has_tombstones = extent_of(db, tenant, document_id), any(books.tombstones())
        latest = next(books.history(tenant, document_id), None) if document_id is not None else None
        quoted_by = documents_naming(db, tenant, document_id) if document_id else []
    if not extent.entries:
        what = f'document "{quote(document_id)}" of the ' if document_id is not None else ""
        raise CrossfootError(f'the books have nothing of a {what}tenant "{quote(tenant)}"; it may be erased already')
    expiry = _expiry(cluster)
    if not dry_run:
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
        _wait_for(erasure, cluster, ReadModel(backend.database))
    for_ever = [name for name, kept in expiry.items() if kept is None]
    last = None if for_ever else datetime.now(UTC) + max(filter(None, expiry.values()))
    return Erased(tenant, dry_run, *extent, last, for_ever, quoted_by)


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


def _expiry(cluster: Cluster) -> dict[str, timedelta | None]:
    """How long each topic may keep a record that is written now: Kafka removes a segment only once it is closed."""
    return {
        name: None
        if "delete" not in settings["cleanup.policy"] or not 0 <= int(settings["retention.ms"]) < _A_CENTURY_MS
        else timedelta(
            milliseconds=int(settings["retention.ms"]) + min(int(settings.get("segment.ms", 0)), _A_CENTURY_MS)
        )
        for name, settings in topic_settings(cluster).items()
        if name != cluster.topics.catalog
    }
