"""Drops the pages that the policy no longer wants kept. Each statement commits by itself, so no lock is held."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from crossfoot.books.lifecycle import without_page
from crossfoot.books.postgres.connection import LONG_SECONDS, Connection, Database
from crossfoot.books.rows import DIGEST_BYTES, compressed, decompressed, digest
from crossfoot.policy import Policy
from crossfoot.register.journal import Entry

_ROWS_AT_ONCE = 500
# A person cannot review without the page.
_DUE = (
    f"partition = %s AND decided_at < %s AND (substring(id FOR {DIGEST_BYTES}) = ANY(%s)) = %s"
    " AND NOT EXISTS (SELECT FROM listings WHERE listings.id = old.id AND waiting IS NOT NULL)"
    f" LIMIT {_ROWS_AT_ONCE}"
)


def drop_old_pages(database: Database, partition: int, policy: Policy, now: datetime) -> Iterator[int]:
    """Yields how many it has dropped, a batch at a time."""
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
