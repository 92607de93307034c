"""What a shared database adds to the books: one owner for each partition, reading ahead, and noticing a failover."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from crossfoot.books.listing import DocumentKey
from crossfoot.books.postgres.connection import ANSWER_SECONDS, Database, writer_name
from crossfoot.books.queries import ClaimPlace, ReadModel
from crossfoot.books.rows import id_of
from crossfoot.books.sql import DatabaseDown, Fenced
from crossfoot.books.store import WriteModel

_CLAIMS_READ_AHEAD = 8
FIRST_CLAIMS = (
    f"SELECT * FROM claims WHERE id = wanted ORDER BY party, state, rank, document LIMIT {_CLAIMS_READ_AHEAD}"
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


class Store(WriteModel):
    """One partition's books, for the owner that has this epoch."""

    cases_ahead = 64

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

    def read_ahead(self, documents: Iterable[DocumentKey], claim_keys: Iterable[tuple[str, str]]) -> None:
        """Fetches in two requests what would otherwise take a dozen for each reading."""
        ids = [id_of(*key) for key in documents]
        claims: dict[bytes, dict[ClaimPlace, bytes]] = {id_of(*key): {} for key in claim_keys}
        with self._database.session() as db:
            found = db.rows_for_each("SELECT id, body FROM documents WHERE id = wanted LIMIT 1", ids)
            for key, *place, body in db.rows_for_each(FIRST_CLAIMS, [*claims]):
                claims[key][tuple(place)] = body
        self._documents = dict.fromkeys(ids) | dict(found)
        self._claims_ahead = {key: found for key, found in claims.items() if len(found) < _CLAIMS_READ_AHEAD}

    def confirm(self) -> None:
        """After a failover to a standby that lagged, what was just read lacks the latest bookings."""
        ours, held = self.position(self.partition), self.positions().get(self.partition)
        if ours and (held is None or held.sequence < ours.sequence):
            raise DatabaseDown(f"{self._database} has lost its latest entries, which are loaded again from the journal")
