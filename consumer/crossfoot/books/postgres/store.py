"""What a shared database adds to the books: an owner for each partition, reading ahead, failover and retention."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta

from crossfoot.books.lifecycle import without_page
from crossfoot.books.listing import DocumentKey
from crossfoot.books.postgres.connection import ANSWER_SECONDS, LONG_SECONDS, Connection, Database, writer_name
from crossfoot.books.queries import ReadModel
from crossfoot.books.rows import DIGEST_BYTES, FilingPlace, compressed, decompressed, digest, id_of, indexed, record_at
from crossfoot.books.sql import DatabaseDown, Fenced
from crossfoot.books.store import WriteModel
from crossfoot.policy import Policy
from crossfoot.register.books import Supplier
from crossfoot.register.cases import ReadingCase
from crossfoot.register.journal import Entry
from crossfoot.register.look_ahead import FirstQuestions, first_look_ups

_BILLS_READ_AHEAD = 8
FIRST_BILLS = f"SELECT * FROM claims WHERE id = wanted ORDER BY party, state, rank, document LIMIT {_BILLS_READ_AHEAD}"
_ROWS_AT_ONCE = 500
# A person cannot review without the page.
_DUE = (
    f"partition = %s AND decided_at < %s AND (substring(id FOR {DIGEST_BYTES}) = ANY(%s)) = %s"
    " AND NOT EXISTS (SELECT FROM listings WHERE listings.id = old.id AND waiting IS NOT NULL)"
    f" LIMIT {_ROWS_AT_ONCE}"
)


def take_over(database: Database, partition: int) -> int:
    """Ends any transaction of the last owner's, and returns an epoch under which only the caller can write."""
    database.rows(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
        " WHERE datname = current_database() AND usename = current_user AND application_name = %s",
        writer_name(partition),
    )
    raising = "INSERT INTO positions VALUES (%s, 1) ON CONFLICT (partition) DO UPDATE SET epoch = positions.epoch + 1"
    return int(database.rows(f"{raising} RETURNING epoch", partition)[0][0])


@contextmanager
def snapshot(database: Database, answer_seconds: float = ANSWER_SECONDS) -> Iterator[ReadModel]:
    """Yields the books as they are at one moment. Its searches need the bitmap scans that the register does without."""
    with database.session(answer_seconds) as db, db.transaction():
        db.run("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY; SET LOCAL enable_bitmapscan = on")
        yield ReadModel(db)


class PostgresStore(WriteModel):
    """One partition's books, for the owner that has this epoch."""

    def __init__(self, database: Database, partition: int, epoch: int) -> None:
        super().__init__(database, epoch)
        self._database, self.partition = database, partition
        if not database.rows("SELECT 1 FROM positions WHERE partition = %s AND epoch = %s", partition, epoch):
            raise Fenced(f"another replica has taken partition {partition} of the books")

    @contextmanager
    def observer(self) -> Iterator[ReadModel]:
        if fault := self._database.fault:
            raise DatabaseDown(fault)
        yield ReadModel(self._database, self.partition)

    def read_ahead(self, documents: Iterable[DocumentKey], readings: Iterable[ReadingCase] = ()) -> None:
        """Fetches in a few requests what would otherwise take a dozen for each reading."""
        ids, questions = [id_of(*key) for key in documents], defaultdict[str, FirstQuestions](FirstQuestions)
        bills: dict[bytes, dict[FilingPlace, bytes]] = {}
        for case in readings:
            with suppress(Exception):  # it fails again in its turn
                bills |= {id_of(case.tenant, key): {} for key in first_look_ups(case, questions[case.tenant])}
        with self._database.session() as db:
            found = db.rows_for_each("SELECT id, body FROM documents WHERE id = wanted LIMIT 1", ids)
            for key, *place, body in db.rows_for_each(FIRST_BILLS, [*bills]):
                bills[key][tuple(place)] = body
        self._documents = dict.fromkeys(ids) | dict(found)
        self._bills_ahead = {key: found for key, found in bills.items() if len(found) < _BILLS_READ_AHEAD}
        for tenant, asked in questions.items():
            self.linked(tenant, *asked.keys)
            keys = (indexed(key.encode()) for key in asked.keys_to_look_around)
            unknown = [key for key in keys if (tenant, key, "around") not in self._known]
            for key, links in self._links_around_each(tenant, unknown).items():
                self._known[tenant, key, "around"] = -1, links

    def read_suppliers_ahead(self, entries: Iterable[Entry]) -> None:
        named = ((each.tenant, each.verdict.supplier_id) for each in entries if each.verdict)
        ids = list({record_at(Supplier, tenant, name)[1] for tenant, name in named if name} - self._known.keys())
        with self._database.session() as db:
            found = db.rows_for_each("SELECT id, body FROM records WHERE id = wanted LIMIT 1", ids)
        self._known |= dict.fromkeys(ids) | dict(found)

    def confirm(self) -> None:
        """After a failover to a standby that lagged, what was just read lacks the latest bookings."""
        ours, held = self.position(self.partition), self.positions().get(self.partition)
        if ours and (held is None or held.sequence < ours.sequence):
            raise DatabaseDown(f"{self._database} has lost its latest entries, which are loaded again from the journal")


def drop_old_pages(database: Database, partition: int, policy: Policy, now: datetime) -> Iterator[int]:
    """Drops the pages that the policy no longer wants, and yields how many. Each batch commits, so no lock is held."""
    rules = [(policy.retention.page_days, list(policy.tenants), False)]
    rules += [(policy.for_tenant(name).retention.page_days, [name], True) for name in policy.tenants]
    for days, tenants, are_meant in rules:
        if days is not None:
            values = [partition, (now - timedelta(days=days)).timestamp(), list(map(digest, tenants)), are_meant]
            for drop in (_drop_cases, _drop_from_rejects):
                with database.session(LONG_SECONDS) as db:
                    while count := drop(db, values):
                        yield count


def _drop_cases(db: Connection, values: list[object]) -> int:
    query = f"DELETE FROM cases WHERE ctid = ANY(ARRAY(SELECT ctid FROM cases old WHERE {_DUE}))"
    return db.execute(query, values).rowcount


def _drop_from_rejects(db: Connection, values: list[object]) -> int:
    """The reject of a record that was no event holds the whole record."""
    rows = db.execute(f"SELECT partition, sequence, body FROM entries old WHERE has_page AND {_DUE}", values).fetchall()
    for partition, sequence, body in rows:
        entry = Entry.from_json(decompressed(body))
        assert entry.verdict is not None
        entry.verdict = entry.verdict.model_copy(update={"raw": None, "document": without_page(entry.verdict.document)})
        query = "UPDATE entries SET has_page = false, body = %s WHERE partition = %s AND sequence = %s"
        db.execute(query, [compressed(entry.to_json()), partition, sequence])
    return len(rows)
