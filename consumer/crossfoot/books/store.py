"""The books in the hands of their writer.

What is posted stays in memory until `commit` writes it in one short transaction, so a writer that freezes holds no
lock. As the only writer of its tenants, it may remember what it has read.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import datetime
from decimal import Decimal
from itertools import chain
from typing import Any, TypeVar, get_args

from crossfoot.books.feedback import FeedbackKind, Tally
from crossfoot.books.listing import DocumentKey, Listing
from crossfoot.books.position import Position, StoredEntry
from crossfoot.books.queries import EACH_SIDE, MOST_LINKED, ClaimPlace, Filter, Link, ReadModel
from crossfoot.books.rows import (
    bucket_of,
    compressed,
    digest,
    id_of,
    indexed,
    packed,
    record_at,
    row_of,
    to_text,
    unpacked,
)
from crossfoot.books.sql import Fenced, StoreDamaged, StoreError, Transaction, Writable
from crossfoot.register.books import Claimant, ClaimState, Decided, Document, ListEntry, OrderBalance, Supplier
from crossfoot.register.journal import Entry

__all__ = ["CLAIM_STATES", "Filter", "ReadModel", "StoreDamaged", "StoreError", "WriteModel"]

T = TypeVar("T")

CLAIM_STATES: tuple[ClaimState, ...] = get_args(ClaimState)
_MOST_REMEMBERED = 20_000
_REPLACING = "DO UPDATE SET body = excluded.body"


class _Changes:
    """The rows that have been posted and not yet committed."""

    def __init__(self) -> None:
        self.entries: list[StoredEntry] = []
        self.by_document: dict[tuple[str, str | None], list[Entry]] = defaultdict(list)
        self.bodies: dict[str, dict[bytes, bytes | None]] = {"documents": {}, "records": {}}
        """By table and id. Here and among the claims, None takes a row out."""
        self.claims: dict[bytes, dict[ClaimPlace, bytes | None]] = defaultdict(dict)
        self.listings: dict[bytes, tuple[int, list[Listing]]] = {}
        self.listed_before: list[bytes] = []
        self.fingerprints: set[bytes] = set()
        self.links: dict[tuple[bytes, bytes, bytes], bytes] = {}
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
        db.insert("listings", ((key, number, *row_of(each)) for key, (number, found) in listings for each in found))
        claims = [(key, *place, body) for key, places in self.claims.items() for place, body in places.items()]
        db.run_for_each(
            "DELETE FROM claims WHERE (id, party, state, rank, document) = (%s, %s, %s, %s, %s)",
            [row[:-1] for row in claims if row[-1] is None],
        )
        db.insert("claims", (row for row in claims if row[-1]), f"(id, party, state, rank, document) {_REPLACING}")
        for table, rows in self.bodies.items():
            db.run_for_each(f"DELETE FROM {table} WHERE id = %s", [(key,) for key, body in rows.items() if not body])
            db.insert(table, (row for row in rows.items() if row[1]), f"(id) {_REPLACING}")
        db.insert("fingerprints", zip(self.fingerprints), "DO NOTHING")
        db.insert("links", ((*key, value) for key, value in self.links.items()), "DO NOTHING")
        db.insert("facets", ((digest(whose), name, to_text(value)) for whose, name, value in self.facets), "DO NOTHING")
        keeping = "(id) DO UPDATE SET revision = excluded.revision WHERE excluded.revision > erased.revision"
        db.insert("erased", ((key, *rest) for key, rest in self.tombstones.items()), keeping)
        for row, overrules in self.feedback:
            overruling = "(id, reading_case) DO UPDATE SET said = excluded.said, sequence = excluded.sequence"
            db.insert("feedback", [row], overruling if overrules else "DO NOTHING")
        adding = "(partition, measure, bucket, label, hit) DO UPDATE SET count = tallies.count + excluded.count"
        db.insert("tallies", ((*tally, count) for tally, count in self.tallies.items()), adding)


class WriteModel(ReadModel):
    """What the projection writes to. The rules see a write at once. Lists, counts and histories wait for `commit`."""

    keeps_lists = True
    """Only the review page reads them, so a command's scratch books go without."""

    cases_ahead = 0
    """How many cases `read_ahead` wants to hear of at once."""

    def __init__(self, db: Writable, epoch: int | None = 0) -> None:
        """It can commit only while the partition has this epoch. None is for a dry run."""
        super().__init__(db)
        self._writable, self.epoch = db, epoch
        self.reload()

    def reload(self) -> None:
        """Starts again from what is committed now."""
        self.rollback()
        self._positions = self.positions()

    def rollback(self) -> None:
        self._changes = _Changes()
        self._known: dict[Hashable, Any] = {}
        """What the store held when it was asked, with the records that were committed since."""
        self._new_links: dict[str, list[Link]] = defaultdict(list)
        """By tenant and in order: those added since `_known` was empty. Only an erasure ever takes one out."""
        self._documents: dict[bytes, bytes | None] = {}
        self._claims_ahead: dict[bytes, dict[ClaimPlace, bytes]] = {}

    def close(self) -> None:
        self.rollback()

    def close_cleanly(self) -> None:
        self.close()

    def observer(self) -> AbstractContextManager[ReadModel]:
        """Yields the committed books, to any thread."""
        return nullcontext(ReadModel(self._writable))

    def read_ahead(self, documents: Iterable[DocumentKey], claim_keys: Iterable[tuple[str, str]]) -> None:
        """Hears what will be looked up next. Only a store on another machine gains from that."""

    def confirm(self) -> None:
        """Raises `DatabaseDown` if the store has lost a commit. A file cannot fail over to an older copy."""

    def position(self, partition: int) -> Position | None:
        return self._positions.get(partition)

    @property
    def uncommitted(self) -> list[StoredEntry]:
        return self._changes.entries

    def commit(self, *positions: Position) -> None:
        """Raises `Fenced`, and writes nothing, if another process has moved one of these partitions."""
        with self.writing(*positions):
            pass

    @contextmanager
    def writing(self, *positions: Position, is_long: bool = False) -> Iterator[Transaction]:
        """Yields the transaction that moves the books to these positions. It ends by writing all that was posted."""
        with self._writable.transaction_on(positions[0].partition, is_long=is_long) as db:
            for position in positions:
                self._move_to(position, db)
            yield db
            self._changes.write(db)
        self._positions |= {each.partition: each for each in positions}
        changes, self._changes = self._changes, _Changes()
        self._known.update(chain(changes.bodies["records"].items(), dict.fromkeys(changes.facets).items()))
        for key in changes.bodies["documents"]:
            self._documents.pop(key, None)
        for key in changes.claims:
            self._claims_ahead.pop(key, None)
        if len(self._known) + len(self._documents) + sum(map(len, self._new_links.values())) > _MOST_REMEMBERED:
            self.rollback()

    def append(self, stored: StoredEntry) -> None:
        """Starts the posting of an entry. The writes that follow belong to its partition."""
        entry = stored.entry
        self._changes.entries.append(stored)
        self._changes.by_document[entry.tenant, entry.document_id].append(entry)
        self._put_facet(entry.tenant, "tenant", entry.tenant)

    def put(self, tenant: str, key: str, value: Document | Supplier | ListEntry | OrderBalance | Decided) -> None:
        self.put_row(*record_at(type(value), tenant, key), value)

    def put_row(self, table: str, row_id: bytes, value: object) -> None:
        """None takes the row out."""
        self._changes.bodies[table][row_id] = None if value is None else packed(value)

    def put_order_balance(self, row_id: bytes, invoiced: dict[str, Decimal]) -> None:
        body = self._body("records", row_id)
        self.put_row("records", row_id, OrderBalance(unpacked(body, OrderBalance).json if body else None, invoiced))

    def put_listings(self, key: DocumentKey, listings: list[Listing], *, is_new: bool) -> None:
        """Replaces the document's earlier rows."""
        changes, summary = self._changes, listings[0].summary
        changes.listings[id_of(*key)] = changes.entries[-1].partition, listings
        if not is_new:
            changes.listed_before.append(id_of(*key))
        for name, value in (("currency", summary.currency), *(("check", each) for each in summary.checks)):
            self._put_facet(key[0], name, value)

    def put_feedback(self, reading_case: int, said: FeedbackKind, decision: StoredEntry, *, overrule: bool) -> None:
        """Earlier feedback on the reading stays, unless `overrule` is set."""
        self._changes.feedback.append(((_owner(decision), reading_case, said, decision.sequence), overrule))

    def file(self, tenant: str, claimants: Iterable[Claimant]) -> None:
        """Puts each claim under all its keys."""
        for each in claimants:
            self._put_claim(tenant, each, packed(each))

    def unfile(self, tenant: str, claimants: Iterable[Claimant]) -> None:
        for each in claimants:
            self._put_claim(tenant, each, None)

    def link(self, tenant: str, links: Iterable[tuple[str, str]]) -> None:
        """Adds keys and values to the index."""
        new = self._new_links[tenant]
        for link in ((indexed(key.encode()), value.encode()) for key, value in links):
            at = bisect_left(new, link)
            if new[at : at + 1] != [link]:
                new.insert(at, link)
                self._changes.links.setdefault((digest(tenant), link[0], indexed(link[1])), link[1])

    def put_fingerprints(self, tenant: str, document_id: str, fingerprints: list[str]) -> None:
        self._changes.fingerprints.update(id_of(tenant, document_id) + digest(each) for each in fingerprints)

    def put_tombstones(self, tenant: str, tombstones: Iterable[tuple[bytes, int]]) -> None:
        """Takes keyed digests, each with a revision. Where two documents leave one digest, the higher stays."""
        kept = self._changes.tombstones
        for keyed, revision in tombstones:
            row = to_text(tenant), revision
            kept[digest(tenant) + keyed] = max(row, kept.get(digest(tenant) + keyed, row))
            self._known[tenant, "has erased"] = True

    def flush(self, db: Transaction) -> None:
        """Within `writing`, writes what has been posted so far."""
        self._changes.write(db)
        self.rollback()

    def count(self, moment: datetime, tallies: Iterable[Tally]) -> None:
        partition, bucket = self._changes.entries[-1].partition, bucket_of(moment)
        for measure, label, hit in tallies:
            self._changes.tallies[partition, measure, bucket, label, hit] += 1

    def case(self, partition: int, offset: int) -> bytes | None:
        posted = (each.case for each in self._changes.entries if each.entry.case == offset)
        return next(posted, None) or super().case(partition, offset)

    def verdict_entry(self, tenant: str, document_id: str, verdict_id: str) -> Entry | None:
        posted = self._changes.by_document.get((tenant, document_id), ())
        found = next((each for each in posted if each.verdict and each.verdict.verdict_id == verdict_id), None)
        return super().verdict_entry(tenant, document_id, verdict_id) or found

    def decisions_on(self, tenant: str, document_id: str) -> Iterator[Entry]:
        posted = [each for each in self._changes.by_document.get((tenant, document_id), ()) if each.decision_id]
        return chain(reversed(posted), super().decisions_on(tenant, document_id))

    def listing(self, tenant: str, document_id: str) -> Listing | None:
        posted = self._changes.listings.get(id_of(tenant, document_id))
        return posted[1][0] if posted else super().listing(tenant, document_id)

    def has_judged(self, tenant: str, document_id: str, fingerprint: str) -> bool:
        is_posted = id_of(tenant, document_id) + digest(fingerprint) in self._changes.fingerprints
        return is_posted or super().has_judged(tenant, document_id, fingerprint)

    def has_erased(self, tenant: str) -> bool:
        return self._remembered((tenant, "has erased"), super().has_erased, tenant)

    def _move_to(self, position: Position, db: Transaction) -> None:
        partition, held = position.partition, self._positions.get(position.partition)
        if held is None:
            db.run("INSERT INTO positions (partition, epoch) VALUES (%s, 0) ON CONFLICT DO NOTHING", partition)
        moving = "UPDATE positions SET sequence = %s, body = %s WHERE partition = %s AND epoch = %s AND sequence = %s"
        if not db.run(moving, position.sequence, packed(position), partition, self.epoch, held.sequence if held else 0):
            raise Fenced(f"another replica has taken partition {partition} of the books")

    def _body(self, table: str, row_id: bytes) -> bytes | None:
        if row_id in (posted := self._changes.bodies[table]):
            return posted[row_id]
        known: dict[Any, bytes | None] = self._known if table == "records" else self._documents
        if row_id not in known:
            known[row_id] = super()._body(table, row_id)
        return known[row_id]

    def _claims(self, key_id: bytes, parties: Sequence[str]) -> dict[ClaimPlace, bytes]:
        stored = self._claims_ahead[key_id] if key_id in self._claims_ahead else super()._claims(key_id, parties)
        posted = self._changes.claims.get(key_id)
        return {place: body for place, body in (stored | posted).items() if body} if posted else stored

    def _links_at(self, tenant: str, key: bytes) -> list[Link]:
        stored, new = self._remembered((tenant, key), super()._links_at, tenant, key), self._new_links[tenant]
        added = new[bisect_left(new, (key,)) : bisect_left(new, (key + b"\0",))]
        return sorted({*stored, *added[:MOST_LINKED]})[:MOST_LINKED] if added else stored

    def _links_around(self, tenant: str, key: bytes) -> list[Link]:
        stored = self._remembered((tenant, key, "around"), super()._links_around, tenant, key)
        return _around(sorted({*stored, *_around(self._new_links[tenant], key)}), key)

    def _remembered(self, key: Hashable, fetch: Callable[..., T], *arguments: object) -> T:
        if key not in self._known:
            self._known[key] = fetch(*arguments)
        value: T = self._known[key]
        return value

    def _put_claim(self, tenant: str, claimant: Claimant, body: bytes | None) -> None:
        whose = CLAIM_STATES.index(claimant.state), claimant.rank, digest(claimant.document_id)
        for key, party in claimant.claim.places:
            self._changes.claims[id_of(tenant, key)][digest(party), *whose] = body

    def _put_facet(self, tenant: str, name: str, value: str) -> None:
        if (tenant, name, value) not in self._known:
            self._changes.facets.add((tenant, name, value))


def _around(links: list[Link], key: bytes) -> list[Link]:
    """Returns the next few from the key on, and then the few before it, backwards."""
    at = bisect_left(links, (key,))
    return links[at : at + EACH_SIDE] + links[max(0, at - EACH_SIDE) : at][::-1]


def _entry_row(stored: StoredEntry) -> tuple[Any, ...]:
    entry, verdict = stored.entry, stored.entry.verdict
    answers = entry.erasure.erasure_id if entry.erasure else entry.decision_id
    return (
        stored.partition,
        stored.sequence,
        _owner(stored),
        entry.kind,
        digest(answers) if answers else None,
        digest(verdict.verdict_id) if verdict else None,
        entry.received_at.timestamp() if entry.kind == "reading" and verdict else None,
        entry.decided_at.timestamp(),
        verdict is not None and verdict.status == "reject",
        compressed(stored.body),
    )


def _case_row(stored: StoredEntry) -> tuple[Any, ...] | None:
    entry = stored.entry
    if not stored.case or entry.kind != "reading" or entry.result == "repeated":
        return None
    return stored.partition, entry.case, _owner(stored), entry.decided_at.timestamp(), compressed(stored.case)


def _owner(stored: StoredEntry) -> bytes:
    return id_of(stored.entry.tenant, stored.entry.document_id or "")
