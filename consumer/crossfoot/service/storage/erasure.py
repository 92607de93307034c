"""Asks the register to erase a tenant or a document, and says what Kafka still holds of it."""

import secrets
import time
import uuid
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from crossfoot.books.postgres.erasing import documents_naming, extent_of
from crossfoot.books.postgres.queries import Queries
from crossfoot.errors import CrossfootError
from crossfoot.kafka.catalog import Catalog
from crossfoot.kafka.cluster import Cluster
from crossfoot.kafka.layout import partition_of, topic_settings
from crossfoot.kafka.sender import Sender
from crossfoot.messages.erasure import Erasure
from crossfoot.messages.finding import quote
from crossfoot.messages.verdict import Source
from crossfoot.register.cases import ErasureCase
from crossfoot.service.storage.database import ERASURE_KEY, erasure_key_in, shared_books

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


def erase(cluster: Cluster, tenant: str, document_id: str | None, erased_by: str, *, dry_run: bool) -> Erased:
    assert cluster.database is not None
    with shared_books(cluster) as books:
        extent, has_remains = extent_of(cluster.database, tenant, document_id), any(books.remains())
        latest = next(books.history(tenant, document_id), None) if document_id is not None else None
    if not extent.entries:
        what = f'document "{quote(document_id)}" of the ' if document_id is not None else ""
        raise CrossfootError(f'the books have nothing of a {what}tenant "{quote(tenant)}"; it may be erased already')
    expiry = _expiry(cluster)
    quoted_by = documents_naming(cluster.database, tenant, document_id) if document_id else []
    if not dry_run:
        _make_key(Catalog(cluster), has_remains)
        erasure = Erasure(
            erasure_id=uuid.uuid4().hex,
            erased_by=erased_by,
            of="document" if latest else "tenant",
            document_entry=latest.sequence if latest else None,
        )
        _send(cluster, tenant, erasure)
        _wait_for(erasure, cluster)
    for_ever = [name for name, kept in expiry.items() if kept is None]
    last = None if for_ever else datetime.now(UTC) + max(filter(None, expiry.values()))
    return Erased(tenant, dry_run, *extent, last, for_ever, quoted_by)


def _make_key(catalog: Catalog, has_remains: bool) -> None:
    if erasure_key_in(catalog.read()) is None:
        if has_remains:
            raise CrossfootError("the catalog has lost the key of earlier erasures. Restore a backup")
        catalog.put(ERASURE_KEY / uuid.uuid4().hex, secrets.token_hex(32))


def _send(cluster: Cluster, tenant: str, erasure: Erasure) -> None:
    topic, source = cluster.topics.cases, Source(topic="crossfoot erase", partition=0, offset=0)
    case = ErasureCase(tenant=tenant, source=source, received_at=datetime.now(UTC), erasure=erasure)
    Sender(cluster, topic).deliver({tenant: case.to_json()}, partition_of(tenant, len(cluster.partitions_of(topic))))


def _wait_for(erasure: Erasure, cluster: Cluster) -> None:
    assert cluster.database is not None
    books, deadline = Queries(cluster.database.session), time.monotonic() + cluster.wait_seconds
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
