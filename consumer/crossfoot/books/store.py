"""The books in the hands of their writer.

What is posted stays in memory until `commit` writes it in one short transaction, so a writer that freezes holds no
lock. As the only writer of its tenants, it may remember what it has read.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import datetime
from decimal import Decimal
from itertools import chain
from typing import Any, get_args

from msgspec.structs import replace

from crossfoot.books.feedback import FeedbackKind, Tally
from crossfoot.books.listing import DocumentKey, Listing
from crossfoot.books.position import Position, StoredEntry
from crossfoot.books.queries import EACH_SIDE, MOST_LINKED, Filter, Link, ReadModel
from crossfoot.books.rows import (
    Changes,
    FilingPlace,
    bucket_of,
    digest,
    id_of,
    indexed,
    keyed_digests,
    packed,
    range_of,
    record_at,
    to_text,
    unpacked,
)
from crossfoot.books.sql import Fenced, StoreDamaged, StoreError, Transaction, Writable
from crossfoot.register.books import BillState, Decided, Document, FiledBill, ListEntry, OrderBalance, Supplier
from crossfoot.register.cases import ReadingCase
from crossfoot.register.journal import Entry
from crossfoot.register.similar_bills import MOST_COMPARED

__all__ = ["BILL_STATES", "Filter", "ReadModel", "StoreDamaged", "StoreError", "WriteModel"]

BILL_STATES: tuple[BillState, ...] = get_args(BillState)
_MOST_REMEMBERED = 20_000
_BILLS_OF_A_PARTY = (
    "SELECT party, state, rank, document, body FROM claims WHERE party = wanted AND id = %s"
    f" ORDER BY state, rank LIMIT {2 * MOST_COMPARED}"
)


class WriteModel(ReadModel):
    """What the projection writes to. The rules see a write at once. Lists, counts and histories wait for `commit`."""

    keeps_lists = True
    """Only the review page and an erasure read them. Without them, the queue can still be counted."""
    keeps_duplicate_keys = True
    """Only the rules and an erasure read them."""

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
        self._changes = Changes()
        self._known: dict[Hashable, Any] = {}
        """What the store held when it was asked, with the records that were committed since."""
        self._new_links: dict[str, list[Link]] = defaultdict(list)
        """By tenant and in order: those added since `_known` was empty. Only an erasure ever takes one out."""
        self._documents: dict[bytes, bytes | None] = {}
        self._bills_ahead: dict[bytes, dict[FilingPlace, bytes]] = {}

    def close(self) -> None:
        self.rollback()

    def close_cleanly(self) -> None:
        self.close()

    def observer(self) -> AbstractContextManager[ReadModel]:
        """Yields the committed books, to any thread."""
        return nullcontext(ReadModel(self._writable))

    def read_ahead(self, documents: Iterable[DocumentKey], readings: Iterable[ReadingCase] = ()) -> None:
        """Hears what will be looked up next. Only a store on another machine gains from that."""

    def read_suppliers_ahead(self, entries: Iterable[Entry]) -> None:
        """Lets a store on another machine fetch the suppliers of these entries in one request."""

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
        changes, self._changes = self._changes, Changes()
        self._known.update(chain(changes.bodies["records"].items(), dict.fromkeys(changes.facets).items()))
        for key in changes.bodies["documents"]:
            self._documents.pop(key, None)
        for key in changes.bills:
            self._bills_ahead.pop(key, None)
        if len(self._known) + len(self._documents) + sum(map(len, self._new_links.values())) > _MOST_REMEMBERED:
            self.rollback()

    def append(self, stored: StoredEntry) -> None:
        """Starts the posting of an entry. The writes that follow belong to its partition."""
        entry = stored.entry
        self._changes.entries.append(stored)
        self._changes.by_document[entry.tenant, entry.document_id].append(entry)
        self._put_facet(entry.tenant, "tenant", entry.tenant)

    def put(self, tenant: str, key: str, value: Document | Supplier | ListEntry | OrderBalance | Decided) -> None:
        table, row_id = record_at(type(value), tenant, key)
        self._changes.bodies[table][row_id] = packed(value)

    def remove(self, tenant: str, key: str, kind: type[Supplier | Decided]) -> None:
        self._changes.bodies["records"][record_at(kind, tenant, key)[1]] = None

    def put_order_balance(self, row_id: bytes, invoiced: dict[str, Decimal]) -> None:
        body = self._body("records", row_id)
        balance = OrderBalance(unpacked(body, OrderBalance).json if body else None, invoiced)
        self._changes.bodies["records"][row_id] = packed(balance)

    def put_listings(self, key: DocumentKey, listings: list[Listing], *, is_new: bool) -> None:
        """Replaces the document's earlier rows."""
        self._changes.listings[id_of(*key)] = self._changes.entries[-1].partition, listings
        if not is_new:
            self._changes.listed_before.append(id_of(*key))
        if summary := listings[0].summary if listings else None:
            for name, value in (("currency", summary.currency), *(("check", each) for each in summary.checks)):
                self._put_facet(key[0], name, value)

    def put_feedback(self, reading_case: int, said: FeedbackKind, decision: StoredEntry, *, overrule: bool) -> None:
        """Earlier feedback on the reading stays, unless `overrule` is set."""
        owner = id_of(decision.entry.tenant, decision.entry.document_id or "")
        self._changes.feedback.append(((owner, reading_case, said, decision.sequence), overrule))

    def file(self, tenant: str, filed_bills: Iterable[FiledBill]) -> None:
        """Puts each bill under all its keys."""
        for each in filed_bills:
            self._put_bill(tenant, each, packed(each))

    def unfile(self, tenant: str, filed_bills: Iterable[FiledBill]) -> None:
        for each in filed_bills:
            self._put_bill(tenant, each, None)

    def link(self, tenant: str, links: Iterable[tuple[str, str]]) -> None:
        """Adds keys and values to the index."""
        new = self._new_links[tenant]
        for key, value in links:
            link = indexed(key.encode()), value.encode()
            at = bisect_left(new, link)
            if new[at : at + 1] != [link]:
                new.insert(at, link)
                self._changes.links.setdefault((tenant, link[0]), []).append(link[1])
                if (known := self._known.get((tenant, link[0]))) is not None:
                    known[:] = sorted({*known, link[1]})[:MOST_LINKED]

    def put_fingerprints(self, tenant: str, document_id: str, fingerprints: list[str]) -> None:
        self._changes.fingerprints.update(id_of(tenant, document_id) + digest(each) for each in fingerprints)

    def put_tombstones(self, tenant: str, tombstones: dict[bytes, int]) -> None:
        """Takes keyed digests, each with a revision. Where two documents leave one digest, the higher stays."""
        kept = self._changes.tombstones
        for keyed, revision in tombstones.items():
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
        return next(iter(posted[1]), None) if posted else super().listing(tenant, document_id)

    def order(self, tenant: str, key: str) -> OrderBalance | None:
        return self._get(tenant, key, OrderBalance)

    def decided(self, tenant: str, decision_id: str) -> Decided | None:
        return self._get(tenant, decision_id, Decided)

    def has_judged(self, tenant: str, document_id: str, fingerprint: str) -> bool:
        row_id, query = id_of(tenant, document_id) + digest(fingerprint), "SELECT 1 FROM fingerprints WHERE id = %s"
        return row_id in self._changes.fingerprints or bool(self._db.rows(query, row_id))

    def keys_in_use(self, tenant: str, keys: Iterable[str]) -> set[str]:
        start, ahead, posted = digest(tenant), self._bills_ahead, self._changes.bills
        by_id = {start + digest(key): key for key in keys}
        unknown = [each for each in by_id if each not in ahead]
        stored = self._db.rows_for_each("SELECT id FROM claims WHERE id = wanted LIMIT 1", unknown)
        return {key for each, key in by_id.items() if each in posted or ahead.get(each) or (each,) in stored}

    def filed_bills(self, tenant: str, key: str, parties: Sequence[str]) -> Iterator[FiledBill]:
        key_id, names = id_of(tenant, key), {digest(party): party for party in parties}
        if (stored := self._bills_ahead.get(key_id)) is None:
            stored = {row[:4]: row[4] for row in self._db.rows_for_each(_BILLS_OF_A_PARTY, [*names], key_id)}
        bills = (stored | self._changes.bills.get(key_id, {})).items()
        found = [(*place[1:3], body, names[place[0]]) for place, body in bills if body and place[0] in names]
        for *_, body, party in sorted(found):
            yield replace(unpacked(body, FiledBill), party=party)

    def linked(self, tenant: str, *keys: str) -> list[str]:
        known, wanted = self._known, [(tenant, indexed(key.encode())) for key in keys]
        if missing := [each[1] for each in wanted if each not in known]:
            for key, values in self._links_at(tenant, missing).items():
                if posted := self._changes.links.get((tenant, key)):
                    values[:] = sorted({*values, *posted})[:MOST_LINKED]
                known[tenant, key] = values
        return [value.decode() for each in wanted for value in known[each]]

    def has_erased(self, tenant: str) -> bool:
        if (key := (tenant, "has erased")) not in self._known:
            query = "SELECT 1 FROM erased WHERE id BETWEEN %s AND %s LIMIT 1"
            self._known[key] = self._db.rows(query, *range_of(digest(tenant)))
        return bool(self._known[key])

    def erased(self, tenant: str, marks: Sequence[str]) -> dict[str, int]:
        by_id = {digest(tenant) + each: mark for mark, each in keyed_digests(self.erasure_key, tenant, marks).items()}
        rows = self._db.rows("SELECT id, revision FROM erased WHERE id = ANY(%s)", [*by_id])
        return {by_id[each]: revision for each, revision in rows}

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

    def _links_around(self, tenant: str, key: bytes) -> list[Link]:
        new, asked = self._new_links[tenant], (tenant, key, "around")
        merged, links = self._known.get(asked) or (-1, super()._links_around(tenant, key))
        if merged != len(new):
            links = _around(sorted({*links, *_around(new, key)}), key)
            self._known[asked] = len(new), links
        return list(links)

    def _put_bill(self, tenant: str, filed: FiledBill, body: bytes | None) -> None:
        whose = BILL_STATES.index(filed.state), filed.rank, digest(filed.document_id)
        bills, start = self._changes.bills, digest(tenant)
        for key, party in filed.bill.places:
            bills[start + digest(key)][digest(party), *whose] = body

    def _put_facet(self, tenant: str, name: str, value: str) -> None:
        if (tenant, name, value) not in self._known:
            self._changes.facets.add((tenant, name, value))


def _around(links: list[Link], key: bytes) -> list[Link]:
    """Returns the next few from the key on, and then the few before it, backwards."""
    at = bisect_left(links, (key,))
    return links[at : at + EACH_SIDE] + links[max(0, at - EACH_SIDE) : at][::-1]
