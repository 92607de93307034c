"""What became of each reading: what a person said of it, and where its document stands now."""

import sqlite3
from collections.abc import Iterator
from typing import Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from crossfoot.books.lifecycle import moved_on
from crossfoot.books.tallies import is_confirmation
from crossfoot.register.books import Document
from crossfoot.register.journal import Entry

Said = Literal["confirmed", "corrected", "superseded", "discarded", "voided"]
"""Superseded: the booking was amended to the values of a later reading."""

_TABLES = """
CREATE TABLE documents (tenant, document_id, body, UNIQUE (tenant, document_id));
CREATE TABLE rulings (tenant, reading, said, entry, UNIQUE (tenant, reading));
"""
_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(Document).decode


class Ruling(NamedTuple):
    said: Said
    entry: Entry
    """Of the decision."""


class Hindsight:
    """Follows the journal by the register's own rules. It may join after the start of a document's life."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._db = database
        database.executescript(_TABLES)

    def follow(self, entry: Entry) -> None:
        if entry.result != "applied" or entry.document_id is None:
            return
        before = self.document(entry.tenant, entry.document_id) or Document()
        if entry.kind != "reading" and not _knows_what_is_answered(entry, before):
            return
        for reading, said in _rulings_in(entry, before):
            # Confirming a booking that was corrected earlier does not make its reading right.
            verb = "INSERT OR IGNORE" if said == "confirmed" else "REPLACE"
            self._db.execute(f"{verb} INTO rulings VALUES (?, ?, ?, ?)", (entry.tenant, reading, said, entry.to_json()))
        after = moved_on(before, entry) if entry.verdict or before.booking else replace(before, open=None)
        for version in filter(None, (after.booking, after.open)):
            version.json, version.claim = b"", None  # the bulk of a document, and nobody asks for it here
        self._db.execute("REPLACE INTO documents VALUES (?, ?, ?)", (entry.tenant, entry.document_id, _encode(after)))

    def document(self, tenant: str, document_id: str) -> Document | None:
        """Without its values."""
        query = "SELECT body FROM documents WHERE tenant = ? AND document_id = ?"
        row = self._db.execute(query, (tenant, document_id)).fetchone()
        return _decode(row[0]) if row else None

    def ruling_on(self, tenant: str, reading: int) -> Ruling | None:
        """The last word on the reading whose case has this offset."""
        query = "SELECT said, entry FROM rulings WHERE tenant = ? AND reading = ?"
        row = self._db.execute(query, (tenant, reading)).fetchone()
        return Ruling(row[0], Entry.from_json(row[1])) if row else None


def _knows_what_is_answered(entry: Entry, before: Document) -> bool:
    """The reading may be from before we joined, and then a broken one since only seems to be open."""
    if before.open and before.open.status == "reject":
        return entry.decision is not None and entry.decision.verdict_id == before.open.verdict_id
    return bool(before.open or before.booking)


def _rulings_in(entry: Entry, before: Document) -> Iterator[tuple[int, Said]]:
    if entry.decision is None:
        return
    waiting, booking = before.open, before.booking
    # Discarding a review that a replay has just booked voids the booking.
    outcome = "void" if entry.verdict and entry.verdict.action == "void" else entry.decision.outcome
    if waiting and outcome != "void":
        yield waiting.case, "discarded" if outcome == "discard" else _right_or_not(is_confirmation(entry))
    if booking and outcome == "void":
        yield booking.case, "voided"
    elif booking and outcome != "discard":
        yield booking.case, "superseded" if waiting and entry.verdict else _right_or_not(entry.verdict is None)


def _right_or_not(right: bool) -> Said:
    return "confirmed" if right else "corrected"
