"""One partition's books, for its owner.

Nothing is written until Kafka has committed, and then in one short transaction, so an owner that freezes holds no lock
that its successor cannot take away. As the only writer of its tenants, it may remember what it has read.
"""

from bisect import bisect_left, insort
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import datetime
from functools import partial
from itertools import chain
from typing import Any, TypeVar

from crossfoot.books.feedback import Said
from crossfoot.books.listing import DocumentKey, Listing
from crossfoot.books.position import Position, StoredEntry
from crossfoot.books.postgres.changes import Changes
from crossfoot.books.postgres.connection import ANSWER_SECONDS, Connection, Database
from crossfoot.books.postgres.keys import digest, id_of, tenant_id
from crossfoot.books.postgres.queries import ClaimPlace, Link, Queries, link_key, record_at
from crossfoot.books.rows import bucket_of, packed, unpacked
from crossfoot.books.store import CLAIM_STATES, EACH_SIDE, MOST_LINKED, DatabaseDown, Fenced, Keyed, ReadModel
from crossfoot.books.tallies import Tally
from crossfoot.register.books import Claimant
from crossfoot.register.journal import Entry

T = TypeVar("T")

_MOST_REMEMBERED = 20_000
_CLAIMS_READ_AHEAD = 8
_READ_AHEAD = f"""
SELECT id, NULL::bytea, 0::int2, 0::int8, NULL::bytea, body FROM documents WHERE id = ANY(%b::bytea[]) UNION ALL
SELECT found.* FROM unnest(%b::bytea[]) wanted,
    LATERAL (SELECT * FROM claims WHERE id = wanted LIMIT {_CLAIMS_READ_AHEAD}) found
"""


def take_over(database: Database, partition: int) -> int:
    """Ends any transaction of the last owner's, and returns an epoch under which only the caller can write."""
    with database.session() as db:
        db.execute(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
            " WHERE datname = current_database() AND usename = current_user AND application_name = %s",
            [_writer_name(partition)],
        )
        raising = (
            "INSERT INTO positions VALUES (%s, 1) ON CONFLICT (partition) DO UPDATE SET epoch = positions.epoch + 1"
        )
        return int(db.execute(f"{raising} RETURNING epoch", [partition]).fetchall()[0][0])


class Store(Queries):
    """Implements `store.OwnedBooks`. Lists and counts see only what is committed."""

    def __init__(self, database: Database, partition: int, epoch: int | None) -> None:
        """Without an epoch it is for a dry run, and can never commit."""
        super().__init__(database.session, partition)
        self._database, self.partition = database, partition
        self.epoch = epoch
        rows = self._rows("SELECT body FROM positions WHERE partition = %s AND epoch = %s", partition, epoch)
        if epoch and not rows:
            raise self._fenced()
        self._position: Position | None = unpacked(rows[0][0], Position) if rows and rows[0][0] else None
        self._changes = Changes(partition)
        self._known: dict[Hashable, Any] = {}
        """What the database held when it was asked, with the records that were committed since."""
        self._new_links: dict[str, list[Link]] = {}
        """By tenant and in order: those added since `_known` was empty. Only an erasure ever takes one out."""
        self._documents_ahead: dict[bytes, bytes | None] = {}
        self._claims_ahead: dict[bytes, dict[ClaimPlace, bytes]] = {}

    def close(self) -> None:
        self.rollback()

    close_cleanly = close

    @contextmanager
    def observer(self) -> Iterator[ReadModel]:
        """Yields the committed books, to any thread."""
        if fault := self._database.fault:
            raise DatabaseDown(fault)
        yield Queries(self._database.session, self.partition)

    def position(self, partition: int) -> Position | None:
        return self._position

    def read_ahead(self, documents: Iterable[DocumentKey], claim_keys: Iterable[tuple[str, str]]) -> None:
        """Fetches in one request what would otherwise take a dozen for each reading."""
        ahead: dict[bytes, bytes | None] = dict.fromkeys(id_of(*key) for key in documents)
        claims: dict[bytes, dict[ClaimPlace, bytes]] = {id_of(*key): {} for key in claim_keys}
        for row_id, *place, body in self._rows(_READ_AHEAD, [*ahead], [*claims]):
            if place[0] is None:
                ahead[row_id] = body
            else:
                claims[row_id][tuple(place)] = body
        self._documents_ahead = ahead
        self._claims_ahead = {key: found for key, found in claims.items() if len(found) < _CLAIMS_READ_AHEAD}

    @contextmanager
    def writing(self, position: Position, answer_seconds: float = ANSWER_SECONDS) -> Iterator[Connection]:
        """A transaction that moves the books to this position, and ends with all that was posted."""
        with self._database.session(answer_seconds) as db, db.transaction():
            db.execute(
                f"SET LOCAL application_name = '{_writer_name(self.partition)}';"
                " SET LOCAL idle_in_transaction_session_timeout = '60s'"
            )
            moving = "UPDATE positions SET sequence = %s, body = %s WHERE (partition, epoch, sequence) = (%s, %s, %s)"
            values = [
                position.sequence,
                packed(position),
                self.partition,
                self.epoch,
                self._position.sequence if self._position else 0,
            ]
            if not db.execute(moving, values).rowcount:
                raise self._fenced()
            yield db
            self._changes.write(db)
        self._position = position

    def confirm(self) -> None:
        """After a failover to a standby that lagged, what was just read lacks the latest bookings."""
        held = self._rows("SELECT sequence FROM positions WHERE partition = %s", self.partition)
        if self._position and (not held or held[0][0] < self._position.sequence):
            raise DatabaseDown(f"{self._database} has lost its latest entries, which are loaded again from the journal")

    def commit(self, *positions: Position) -> None:
        (position,) = positions
        with self.writing(position):
            pass
        changes, self._changes = self._changes, Changes(self.partition)
        self._known.update(chain(changes.records.items(), changes.facets.items()))
        for key in changes.documents:
            self._documents_ahead.pop(key, None)
        for key in changes.claims:
            self._claims_ahead.pop(key, None)
        if len(self._known) + sum(map(len, self._new_links.values())) > _MOST_REMEMBERED:
            self.rollback()

    def rollback(self) -> None:
        self._changes = Changes(self.partition)
        self._known, self._new_links, self._documents_ahead, self._claims_ahead = {}, {}, {}, {}

    def savepoint(self) -> AbstractContextManager[None]:
        return self._changes.savepoint()

    def append(self, stored: StoredEntry) -> None:
        changes, key = self._changes, (stored.entry.tenant, stored.entry.document_id)
        changes.put(changes.entries, stored.sequence, stored)
        changes.put(changes.by_document, key, (*changes.by_document.get(key, ()), stored))
        self._put_facet(stored.entry.tenant, "tenant", stored.entry.tenant)

    def put(self, tenant: str, key: str, value: Keyed) -> None:
        table, row_id = record_at(type(value), tenant, key)
        self._changes.put(getattr(self._changes, table), row_id, packed(value))

    def drop(self, db: Connection, kind: type, tenant: str, key: str) -> None:
        """Within `writing`, for an erasure."""
        table, row_id = record_at(kind, tenant, key)
        getattr(self._changes, table).pop(row_id, None)
        db.execute(f"DELETE FROM {table} WHERE id = %s", [row_id])

    def put_listings(self, key: DocumentKey, listings: list[Listing], *, is_new: bool) -> None:
        changes, summary = self._changes, listings[0].summary
        changes.put(changes.listings, id_of(*key), listings)
        if not is_new:
            changes.put(changes.listed_before, id_of(*key), None)
        for name, value in (("currency", summary.currency), *(("check", each) for each in summary.checks)):
            self._put_facet(key[0], name, value)

    def put_feedback(self, reading_case: int, said: Said, decision: StoredEntry, *, overrule: bool) -> None:
        entry, feedback = decision.entry, self._changes.feedback
        row = id_of(entry.tenant, entry.document_id or ""), reading_case, said, decision.sequence, overrule
        self._changes.put(feedback, len(feedback), row)

    def file(self, tenant: str, claimants: Iterable[Claimant]) -> None:
        for each in claimants:
            self._put_claim(tenant, each, packed(each))

    def unfile(self, tenant: str, claimants: Iterable[Claimant]) -> None:
        for each in claimants:
            self._put_claim(tenant, each, None)

    def link(self, tenant: str, links: Iterable[tuple[str, str]]) -> None:
        new = self._new_links.setdefault(tenant, [])
        for link in ((link_key(key), value.encode()) for key, value in links):
            at = bisect_left(new, link)
            if new[at : at + 1] != [link]:
                insort(new, link)
                self._changes.put(self._changes.links, (tenant, *link), None)
                self._changes.on_undo(partial(new.remove, link))

    def put_fingerprints(self, tenant: str, document_id: str, fingerprints: list[str]) -> None:
        for each in fingerprints:
            self._changes.put(self._changes.fingerprints, id_of(tenant, document_id) + digest(each), None)

    def put_remains(self, tenant: str, remains: Iterable[tuple[bytes, int]]) -> None:
        for keyed, revision in remains:
            self._changes.put(self._changes.erased, tenant_id(tenant) + keyed, (tenant, revision))
        self._known[tenant, "has erased"] = True

    def count(self, moment: datetime, tallies: Iterable[Tally]) -> None:
        rows = [(measure, bucket_of(moment), label, hit) for measure, label, hit in tallies]
        self._changes.put(self._changes.tallies, len(self._changes.tallies), rows)

    def case(self, partition: int, offset: int) -> bytes | None:
        posted = (each.case for each in self._changes.entries.values() if each.entry.case == offset)
        return next(posted, None) or super().case(partition, offset)

    def verdict_entry(self, tenant: str, document_id: str, verdict_id: str) -> Entry | None:
        posted = (each for each in self._posted(tenant, document_id) if each.verdict)
        found = next((each for each in posted if each.verdict and each.verdict.verdict_id == verdict_id), None)
        return super().verdict_entry(tenant, document_id, verdict_id) or found

    def decisions_on(self, tenant: str, document_id: str) -> Iterator[Entry]:
        posted = [each for each in self._posted(tenant, document_id) if each.decision_id]
        return chain(reversed(posted), super().decisions_on(tenant, document_id))

    def listing(self, tenant: str, document_id: str) -> Listing | None:
        posted = self._changes.listings.get(id_of(tenant, document_id))
        return posted[0] if posted else super().listing(tenant, document_id)

    def has_judged(self, tenant: str, document_id: str, fingerprint: str) -> bool:
        is_posted = id_of(tenant, document_id) + digest(fingerprint) in self._changes.fingerprints
        return is_posted or super().has_judged(tenant, document_id, fingerprint)

    def has_erased(self, tenant: str) -> bool:
        return self._remembered((tenant, "has erased"), partial(super().has_erased, tenant))

    def _body(self, table: str, row_id: bytes) -> bytes | None:
        posted: bytes | None = getattr(self._changes, table).get(row_id)
        if posted or table == "records":
            return posted or self._remembered(row_id, partial(super()._body, table, row_id))
        if row_id not in self._documents_ahead:
            self._documents_ahead[row_id] = super()._body(table, row_id)
        return self._documents_ahead[row_id]

    def _claims(self, key_id: bytes, parties: list[bytes]) -> dict[ClaimPlace, bytes]:
        stored = self._claims_ahead[key_id] if key_id in self._claims_ahead else super()._claims(key_id, parties)
        return {place: body for place, body in (stored | self._changes.claims.get(key_id, {})).items() if body}

    def _links_at(self, tenant: str, key: bytes) -> list[Link]:
        stored = self._remembered((tenant, key), partial(super()._links_at, tenant, key))
        new = self._new_links.get(tenant, [])
        at = bisect_left(new, (key, b""))
        return sorted({*stored, *(link for link in new[at : at + MOST_LINKED] if link[0] == key)})[:MOST_LINKED]

    def _links_around(self, tenant: str, key: bytes) -> list[Link]:
        stored = self._remembered((tenant, key, "around"), partial(super()._links_around, tenant, key))
        links = sorted({*stored, *_around(self._new_links.get(tenant, []), key)})
        return _around(links, key)

    def _remembered(self, key: Hashable, fetch: Callable[[], T]) -> T:
        if key not in self._known:
            self._known[key] = fetch()
        value: T = self._known[key]
        return value

    def _posted(self, tenant: str, document_id: str) -> Iterator[Entry]:
        return (each.entry for each in self._changes.by_document.get((tenant, document_id), ()))

    def _put_claim(self, tenant: str, claimant: Claimant, body: bytes | None) -> None:
        changes, whose = (
            self._changes,
            (CLAIM_STATES.index(claimant.state), claimant.rank, digest(claimant.document_id)),
        )
        for key, party in claimant.claim.places:
            changes.put(changes.claims.setdefault(id_of(tenant, key), {}), (digest(party), *whose), body)

    def _put_facet(self, tenant: str, name: str, value: str) -> None:
        if (tenant, name, value) not in self._known:
            self._changes.put(self._changes.facets, (tenant, name, value), None)

    def _fenced(self) -> Fenced:
        return Fenced(f"another replica has taken partition {self.partition} of the books")


def _around(links: list[Link], key: bytes) -> list[Link]:
    """The next ones from the key on, and then those before it, backwards."""
    at = bisect_left(links, (key, b""))
    return links[at : at + EACH_SIDE] + links[max(0, at - EACH_SIDE) : at][::-1]


def _writer_name(partition: int) -> str:
    return f"crossfoot writing partition {partition:d}"
