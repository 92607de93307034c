"""How the books are written as rows. PostgreSQL's index takes no long key, and its text takes no NUL."""

import hmac
import json
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import datetime
from functools import cache, lru_cache
from hashlib import blake2b
from typing import Any, TypeVar

import msgspec
from isal import isal_zlib

from crossfoot.books.listing import Listing, Summary
from crossfoot.books.position import StoredEntry
from crossfoot.books.sql import StoreDamaged, Transaction
from crossfoot.errors import CrossfootError
from crossfoot.register.books import Decided, Document, ListEntry, OrderBalance, Supplier
from crossfoot.register.journal import Entry
from crossfoot.text import jsontext

T = TypeVar("T")
FilingPlace = tuple[bytes, int, int, bytes]
"""Under one key: the party, the state, the rank and the document."""

DIGEST_BYTES = 12
_KEYED_DIGEST_BYTES = 16
_LONGEST_LINK_BYTES = 1000
_ESCAPE = "\uffff"
_STORED_NAMES: dict[type, str] = {
    Supplier: "Supplier",
    ListEntry: "ListEntry",
    OrderBalance: "OrderBalance",
    Decided: "Decided",
}
"""Stored ids are made of these words, so they stay when a class is renamed."""
# Every time zone is a whole number of quarter hours from UTC, so any zone's day is a run of buckets.
_BUCKET_SECONDS = 900
_REPLACING = "DO UPDATE SET body = excluded.body"
_encode = msgspec.msgpack.Encoder().encode
_decoder: Any = cache(msgspec.msgpack.Decoder)


@lru_cache(maxsize=4096)
def digest(text: str) -> bytes:
    return blake2b(text.encode(errors="surrogatepass"), digest_size=DIGEST_BYTES).digest()


def keyed_digests(key: bytes | None, tenant: str, marks: Iterable[str]) -> dict[str, bytes]:
    """Returns what stands for each mark of an erased document. The key is in Kafka's catalog, not in the books."""
    if key is None:
        raise CrossfootError(
            "the books hold erased bookings, and the catalog has lost the key that finds them. Restore a backup"
        )
    return {mark: hmac.digest(key, jsontext.render([tenant, mark]), "sha256")[:_KEYED_DIGEST_BYTES] for mark in marks}


def id_of(tenant: str, key: str) -> bytes:
    return digest(tenant) + digest(key)


def range_of(start: bytes) -> tuple[bytes, bytes]:
    """Returns the least and the greatest id that begin with these bytes."""
    return start, start + b"\xff" * 3 * DIGEST_BYTES


def record_at(kind: type, tenant: str, key: str) -> tuple[str, bytes]:
    """Returns the table and the id under which a record of this kind is kept."""
    if kind is Document:
        return "documents", id_of(tenant, key)
    return "records", id_of(tenant, f"{_STORED_NAMES[kind]} {key}")


def indexed(text: bytes) -> bytes:
    """Cuts a link's key or value to what an index takes."""
    return text[:_LONGEST_LINK_BYTES]


def to_text(text: str) -> str:
    r"""
    >>> [from_text(to_text(each)) == each for each in ("a\0", "\uffff0", "\uffff\0")]
    [True, True, True]
    """
    return text.replace(_ESCAPE, _ESCAPE + "1").replace("\0", _ESCAPE + "0")


def from_text(text: str) -> str:
    return text.replace(_ESCAPE + "0", "\0").replace(_ESCAPE + "1", _ESCAPE)


def _row_of(listing: Listing) -> list[Any]:
    values = (*listing[:-1], *listing.summary[:-1], json.dumps(listing.summary.checks))
    return [to_text(each) if isinstance(each, str) else each for each in values]


def listing_of(row: tuple[Any, ...]) -> Listing:
    values: list[Any] = [from_text(each) if isinstance(each, str) else each for each in row]
    summary = Summary._make((*values[6:-1], json.loads(values[-1])))
    return Listing._make((*values[:2], bool(values[2]), *values[3:6], summary))


def bucket_of(moment: datetime) -> int:
    return int(moment.timestamp()) // _BUCKET_SECONDS


def packed(value: object) -> bytes:
    # A database checks its structure and not its content, so each row carries a checksum of its own.
    body = _encode(value)
    return zlib.crc32(body).to_bytes(4) + body


def unpacked(row: object, kind: type[T]) -> T:
    if not isinstance(row, bytes) or row[:4] != zlib.crc32(row[4:]).to_bytes(4):
        raise StoreDamaged("a row of the books does not match its checksum")
    value: T = _decoder(kind).decode(row[4:])
    return value


def compressed(body: bytes) -> bytes:
    """Returns zlib's format, which ISA-L writes four times as fast."""
    return isal_zlib.compress(body)


def decompressed(body: bytes) -> bytes:
    try:
        return isal_zlib.decompress(body)
    except (isal_zlib.error, TypeError):  # type: ignore[misc]  # its stub takes the class for an instance
        raise StoreDamaged("an entry of the books does not match its checksum") from None


class Changes:
    """The rows that have been posted and not yet committed."""

    def __init__(self) -> None:
        self.entries: list[StoredEntry] = []
        self.by_document: dict[tuple[str, str | None], list[Entry]] = defaultdict(list)
        self.bodies: dict[str, dict[bytes, bytes | None]] = {"documents": {}, "records": {}}
        """By table and id. Here and among the bills, None takes a row out."""
        self.bills: dict[bytes, dict[FilingPlace, bytes | None]] = defaultdict(dict)
        self.listings: dict[bytes, tuple[int, list[Listing]]] = {}
        self.listed_before: list[bytes] = []
        self.fingerprints: set[bytes] = set()
        self.links: dict[tuple[str, bytes], list[bytes]] = {}
        self.facets: set[tuple[str, str, str]] = set()
        self.feedback: list[tuple[tuple[object, ...], bool]] = []
        self.tombstones: dict[bytes, tuple[str, int]] = {}
        self.tallies: Counter[tuple[object, ...]] = Counter()

    def write(self, db: Transaction) -> None:
        db.insert("entries", map(_entry_row, self.entries))
        db.insert("cases", filter(None, map(_case_row, self.entries if db.keeps_cases else ())))
        if self.listed_before:
            db.run("DELETE FROM listings WHERE id = ANY(%s)", self.listed_before)
        listings = self.listings.items()
        db.insert("listings", ((key, number, *_row_of(each)) for key, (number, found) in listings for each in found))
        bills = [(key, *place, body) for key, places in self.bills.items() for place, body in places.items()]
        db.run_for_each(
            "DELETE FROM claims WHERE (id, party, state, rank, document) = (%s, %s, %s, %s, %s)",
            [row[:-1] for row in bills if row[-1] is None],
        )
        db.insert("claims", (row for row in bills if row[-1]), f"(id, party, state, rank, document) {_REPLACING}")
        for table, rows in self.bodies.items():
            db.run_for_each(f"DELETE FROM {table} WHERE id = %s", [(key,) for key, body in rows.items() if not body])
            db.insert(table, (row for row in rows.items() if row[1]), f"(id) {_REPLACING}")
        db.insert("fingerprints", zip(self.fingerprints), "DO NOTHING")
        links = ((digest(whose), key, indexed(each), each) for (whose, key), new in self.links.items() for each in new)
        db.insert("links", links, "DO NOTHING")
        db.insert("facets", ((digest(whose), name, to_text(value)) for whose, name, value in self.facets), "DO NOTHING")
        keeping = "(id) DO UPDATE SET revision = excluded.revision WHERE excluded.revision > erased.revision"
        db.insert("erased", ((key, *rest) for key, rest in self.tombstones.items()), keeping)
        for row, overrules in self.feedback:
            overruling = "(id, reading_case) DO UPDATE SET said = excluded.said, sequence = excluded.sequence"
            db.insert("feedback", [row], overruling if overrules else "DO NOTHING")
        adding = "(partition, measure, bucket, label, hit) DO UPDATE SET count = tallies.count + excluded.count"
        db.insert("tallies", ((*tally, count) for tally, count in self.tallies.items()), adding)


def _entry_row(stored: StoredEntry) -> tuple[Any, ...]:
    entry, verdict = stored.entry, stored.entry.verdict
    answers = entry.erasure.erasure_id if entry.erasure else entry.decision_id
    return (
        stored.partition,
        stored.sequence,
        id_of(entry.tenant, entry.document_id or ""),
        entry.kind,
        digest(answers) if answers else None,
        digest(verdict.verdict_id) if verdict else None,
        entry.received_at.timestamp() if entry.kind == "reading" and verdict else None,
        entry.decided_at.timestamp(),
        verdict is not None and verdict.status == "reject",
        compressed(stored.body),
    )


def _case_row(stored: StoredEntry) -> tuple[Any, ...] | None:
    entry, owner = stored.entry, id_of(stored.entry.tenant, stored.entry.document_id or "")
    if not stored.case or entry.kind != "reading" or entry.result == "repeated":
        return None
    return stored.partition, entry.case, owner, entry.decided_at.timestamp(), compressed(stored.case)
