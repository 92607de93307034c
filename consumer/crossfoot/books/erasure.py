"""The keyed digests that stand for erased documents. The key is in Kafka's catalog, and never beside them."""

import hmac
from collections.abc import Iterable, Iterator

from crossfoot.errors import CrossfootError
from crossfoot.register.books import Document
from crossfoot.register.claims import Claim
from crossfoot.register.journal import Entry
from crossfoot.register.remains import content_mark, marks_of_document, marks_of_paid
from crossfoot.text import jsontext

Remains = Iterator[tuple[bytes, int]]
"""Keyed digests, each with the last revision of its document."""
_DIGEST_BYTES = 16


def keyed_digests(key: bytes | None, tenant: str, marks: Iterable[str]) -> dict[str, bytes]:
    if key is None:
        raise CrossfootError(
            "the books hold erased bookings, and the catalog has lost the key that finds them. Restore a backup"
        )
    return {mark: hmac.digest(key, jsontext.render([tenant, mark]), "sha256")[:_DIGEST_BYTES] for mark in marks}


def remains_of(key: bytes | None, tenant: str, document_id: str, document: Document) -> Remains:
    marks = marks_of_document(document_id, document)
    return ((each, document.revision) for each in keyed_digests(key, tenant, marks).values())


def remains_of_entry(key: bytes | None, entry: Entry) -> Remains:
    marks = (content_mark(entry.document_id, each) for each in entry.judged if entry.document_id)
    return ((each, 0) for each in keyed_digests(key, entry.tenant, marks).values())


def remains_of_past_booking(key: bytes | None, tenant: str, claim: Claim) -> Remains:
    return ((each, 0) for each in keyed_digests(key, tenant, marks_of_paid(claim)).values())
