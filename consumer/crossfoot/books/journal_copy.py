"""A command's temporary copy of the journal, which stands in for the books where there is no database.

Parsing and posting an entry costs more than replaying it. So entries are kept as they came, and a document's are
posted only when something is asked about that document.
"""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from crossfoot.books.feedback import Reading
from crossfoot.books.position import Outline, Position, StoredEntry, parsed_entry
from crossfoot.books.projection import post
from crossfoot.books.queries import ReadModel
from crossfoot.books.rows import digest, id_of
from crossfoot.books.scope import Scope
from crossfoot.books.sqlite import TABLES, Connection, temporary_database
from crossfoot.books.store import WriteModel
from crossfoot.register.books import Document
from crossfoot.register.journal import Entry

_COPY_TABLES = """
CREATE TABLE copied (partition, offset, tenant, id, is_reading, body, PRIMARY KEY (partition, offset));
CREATE INDEX copied_by_document ON copied (id, offset);
CREATE TABLE decided (id PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE posted (id PRIMARY KEY) WITHOUT ROWID
"""
_AT_ONCE = 200


class JournalCopy(ReadModel):
    """Answers only what the reports ask: the readings with their feedback, a document, and a verdict's entry."""

    def __init__(self, db: Connection, *, is_whole: bool) -> None:
        """Unless it `is_whole`, it starts in the middle of the journal."""
        super().__init__(db)
        self._file, self._books, self._is_whole = db, WriteModel(db), is_whole
        self._books.keeps_lists = False
        self._reading_count = 0

    def add(self, entries: Iterator[tuple[int, int, Outline, bytes]], scope: Scope) -> None:
        """Takes each entry's partition, offset, outline and bytes. Its readings are those in the scope's time."""
        while batch := list(islice(entries, _AT_ONCE)):
            rows, decided = [], []
            for partition, offset, outline, body in batch:
                key = id_of(outline.tenant, outline.document_id or "")
                is_read = bool(outline.kind == "reading" and outline.verdict) and scope.has_time(outline.received_at)
                rows.append((partition, offset, digest(outline.tenant), key, is_read, body))
                decided += [(key,)] if outline.kind == "decision" else []
                self._reading_count += is_read
            with self._file.transaction_on(0, is_long=False):
                self._file.insert("copied", rows)
                self._file.insert("decided", decided, "DO NOTHING")

    def entries_of(self, tenants: Collection[str], progress: Callable[[None], None]) -> Iterator[StoredEntry]:
        wanted = {*map(digest, tenants)}
        for *row, tenant in self._file.stream("SELECT partition, offset, body, tenant FROM copied ORDER BY 1, 2"):
            progress(None)
            if tenant in wanted:
                yield _stored(*row)

    def first_offset(self, partition: int) -> int:
        return self._file.rows("SELECT min(offset) FROM copied WHERE partition = %s", partition)[0][0] or 0

    def count_readings(self, scope: Scope) -> int:
        return self._reading_count

    def readings(self, scope: Scope) -> Iterator[Reading]:
        query = (
            "SELECT partition, offset, body, (SELECT id FROM decided WHERE id = copied.id) FROM copied"
            f" WHERE is_reading AND (partition, offset) > (%s, %s) ORDER BY 1, 2 LIMIT {_AT_ONCE}"
        )
        rows: list[Any] = [(-1, 0)]
        while rows := self._file.rows(query, *rows[-1][:2]):
            self._books.rollback()
            if decided := [key for key in dict.fromkeys(row[3] for row in rows) if key and self._post(key)]:
                with self._books.writing(Position(0, 0, 0, 0, 0)) as db:  # the copy has no position of its own
                    db.insert("posted", zip(decided))
            yield from (self._reading(partition, body, key) for partition, _, body, key in rows)

    def document(self, tenant: str, document_id: str) -> Document | None:
        return self._books_with(tenant, document_id).document(tenant, document_id)

    def verdict_entry(self, tenant: str, document_id: str, verdict_id: str) -> Entry | None:
        return self._books_with(tenant, document_id).verdict_entry(tenant, document_id, verdict_id)

    def _books_with(self, tenant: str, document_id: str) -> WriteModel:
        """Posts a document for one question. Committing it would cost more than posting it again."""
        self._books.rollback()
        self._post(id_of(tenant, document_id))
        return self._books

    def _post(self, key: bytes) -> bool:
        """Returns False if the document's entries were committed before."""
        query = "SELECT partition, offset, body FROM copied WHERE id = %s AND id NOT IN posted ORDER BY offset"
        for row in (rows := self._file.rows(query, key)):
            stored = _stored(*row)
            if self._is_whole or not _answers_earlier(stored.entry, self._books):
                post(stored, self._books, lookups=False)
        return bool(rows)


@contextmanager
def journal_copy(*, is_whole: bool) -> Iterator[JournalCopy]:
    with temporary_database(f"PRAGMA cache_size = -65536; {TABLES} {_COPY_TABLES}") as db:
        yield JournalCopy(db, is_whole=is_whole)


def _stored(partition: int, offset: int, body: bytes) -> StoredEntry:
    """Offsets serve as the sequence here, since only their order counts."""
    return StoredEntry(partition, offset + 1, parsed_entry(body), body, offset)


def _answers_earlier(entry: Entry, books: ReadModel) -> bool:
    """Whether the entry acts on a verdict from before the books' start. A reject since then only seems to be open."""
    if entry.kind == "reading" or entry.result != "applied" or entry.document_id is None:
        return False
    document = books.document(entry.tenant, entry.document_id)
    if document and document.open and document.open.status == "reject":
        answered = entry.decision.verdict_id if entry.decision else entry.replay and entry.replay.replaces
        return answered != document.open.verdict_id
    if entry.decision and entry.decision.outcome == "reopen":
        return not (document and document.closed)
    return not (document and (document.open or document.booking))
