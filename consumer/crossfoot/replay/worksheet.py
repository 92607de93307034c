"""The outcomes of a replay, a row to each reading. They wait on disk, so memory does not grow with history."""

import sqlite3
from collections.abc import Iterator, Sequence
from datetime import datetime
from decimal import Decimal

import msgspec
from msgspec import Struct

from crossfoot.inquiry.scope import text_in
from crossfoot.messages.finding import Finding, quote
from crossfoot.messages.verdict import Verdict, payable_of
from crossfoot.replay.rejudge import Judged, Outcome, Reading
from crossfoot.text import jsontext
from crossfoot.text.names import name_key

_FINDINGS_KEPT = 20


class Trial(Struct, array_like=True):
    """What one policy makes of a reading."""

    outcome: Outcome
    values: bytes | None
    """The document, if the policy reads it otherwise than it was read: by `fields`, or by a revision."""


class Particulars(Struct, array_like=True):
    supplier: str | None
    currency: str | None
    payable: Decimal | None
    findings_before: list[bytes]
    findings_after: list[bytes]


class Row(Struct, array_like=True):
    tenant: str
    document_id: str
    case: int
    received_at: datetime | None
    before: Outcome
    trials: list[Trial]
    """First under the new policy, then under each of a sweep's."""
    particulars: Particulars

    @property
    def after(self) -> Outcome:
        return self.trials[0].outcome

    @property
    def changed(self) -> bool:
        return self.before != self.after and "undetermined" not in (self.before, self.after)


_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(Row).decode


def row_of(reading: Reading, before: Judged, trials: Sequence[Judged]) -> Row:
    old, new = before.verdict, trials[0].verdict
    readable = old if new.status == "reject" else new
    supplier = text_in(readable.document, "supplier_name")
    particulars = Particulars(
        supplier and quote(supplier),
        text_in(readable.document, "currency"),
        None if readable.status == "reject" else payable_of(readable.document_type, readable.document),
        _stored_findings(old),
        _stored_findings(new),
    )
    tried = [
        Trial(outcome, None if verdict.document == old.document else jsontext.render(verdict.document))
        for outcome, verdict in trials
    ]
    return Row(old.tenant, old.document_id, reading.case, reading.received_at, before.outcome, tried, particulars)


def findings_in(stored: list[bytes]) -> list[Finding]:
    return [Finding.from_json(each) for each in stored]


def _stored_findings(verdict: Verdict) -> list[bytes]:
    """The first of each check comes first, so that no check is lost with the rest."""
    findings = verdict.deciding_findings
    firsts = list({finding.check: finding for finding in reversed(findings)}.values())[::-1]
    others = [finding for finding in findings if finding not in firsts]
    return [finding.to_json() for finding in firsts + others[: max(0, _FINDINGS_KEPT - len(firsts))]]


class Worksheet:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._db = database
        database.executescript(
            "CREATE TABLE outcomes (body); CREATE TABLE changes (supplier, tenant, document_id, body)"
        )

    def add(self, row: Row) -> None:
        body = _encode(row)
        self._db.execute("INSERT INTO outcomes VALUES (?)", (body,))
        if row.changed:
            self._db.execute(
                "INSERT INTO changes VALUES (?, ?, ?, ?)", (supplier_key(row), row.tenant, row.document_id, body)
            )

    def rows(self) -> Iterator[Row]:
        return self._select("SELECT body FROM outcomes")

    def changes(self) -> Iterator[Row]:
        """A supplier's come together."""
        return self._select("SELECT body FROM changes ORDER BY supplier, rowid")

    def last_changes(self) -> Iterator[Row]:
        """One for each document, however often it was read."""
        return self._select("SELECT body, max(rowid) FROM changes GROUP BY tenant, document_id")

    def _select(self, query: str) -> Iterator[Row]:
        return (_decode(columns[0]) for columns in self._db.execute(query))


def supplier_key(row: Row) -> str:
    return name_key(row.particulars.supplier or "")
