"""The backup file: gzipped JSON Lines, with a header, one line for each record, and a checksum of all that.

    {"format": "crossfoot-backup", "format_version": 1, ...}
    {"entry": {...}, "case": {...}}        in each tenant's order; the case is null once it has expired
    {"key": "policy/...", "value": ...}    what the catalog holds that is not about the topics
    {"entries": 2, "sha256": "..."}

Entries and cases are kept as they were stored, but for the entry's place in the topics, which a restore gives anew.
"""

import hashlib
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import groupby, islice
from pathlib import Path
from typing import Any, BinaryIO, Literal

import msgspec
from isal import igzip, isal_zlib
from msgspec import Raw, Struct

from crossfoot.books.queries import ReadModel
from crossfoot.errors import CrossfootError
from crossfoot.messages.decision import Erasure
from crossfoot.messages.verdict import Source
from crossfoot.register.cases import Arrival
from crossfoot.register.journal import Entry, entry_for
from crossfoot.text import jsontext

FORMAT_VERSION = 1
_OPENING = b'{"format":"crossfoot-backup",'
_LONGEST_LINE_BYTES = 64 * 1024 * 1024
_ROWS_IN_AN_ENTRY = 5000
_NULL = Raw(b"null")
_top_level = msgspec.json.Decoder(dict[str, Raw]).decode


class Preamble(Struct, kw_only=True):
    format: Literal["crossfoot-backup"] = "crossfoot-backup"
    format_version: int = FORMAT_VERSION
    version: str
    """Of Crossfoot."""
    taken_at: datetime
    """What was decided before this is in the backup."""
    partitions: int
    inputs: list[str]
    """The names of the input topics."""
    catalog: str = ""
    """The name of the catalog topic. Version 2.0 wrote none."""


class SavedEntry(Struct):
    entry: Raw
    case: Raw

    @classmethod
    def of(cls, entry: bytes, case: bytes | None) -> "SavedEntry":
        fields = {name: value for name, value in _top_level(entry).items() if name not in ("case", "sequence")}
        return cls(Raw(msgspec.json.encode(fields)), Raw(case) if case else _NULL)

    def entry_at(self, offset: int) -> bytes:
        """As it is stored when it and its case both stand at this offset."""
        return msgspec.json.encode(_top_level(self.entry) | {"case": offset, "sequence": offset + 1})

    @property
    def stored_case(self) -> bytes | None:
        return None if self.case == _NULL else bytes(self.case)


class SavedValue(Struct):
    key: str
    value: Raw


class Trailer(Struct):
    entries: int
    sha256: str


_KINDS: dict[bytes, type[SavedEntry | SavedValue | Trailer]] = {
    b'{"entry"': SavedEntry,
    b'{"key":"': SavedValue,
    b'{"entrie': Trailer,
}


def entries_to_save(books: ReadModel, now: datetime) -> Iterator[tuple[SavedEntry, bool]]:
    """Yields the entries of books that keep their cases, each with whether it has lost its page.

    Erased entries have left tombstones and charges against orders. Further entries at the end carry those.
    """
    for outline, stored, case in books.entries_with_cases():
        body = stored
        if outline.kind == "erasure" and (entry := Entry.from_json(stored)).erasure:
            if not entry.erasure.of:
                continue  # an earlier backup's, which those at the end replace
            entry.erasure.is_carried_out = True
            body = entry.to_json()
        yield SavedEntry.of(body, case), case is None and outline.kind == "reading" and outline.verdict is not None
    for tenant, rows in groupby(books.tombstones(), lambda row: row[0]):
        while tombstones := {keyed.hex(): revision for _, keyed, revision in islice(rows, _ROWS_IN_AN_ENTRY)}:
            yield _carrying(Erasure(erasure_id=min(tombstones), remains=tombstones), tenant, now), False
        orders = books.order_balances(tenant)
        while balances := {row_id.hex(): invoiced for row_id, invoiced in islice(orders, _ROWS_IN_AN_ENTRY)}:
            yield _carrying(Erasure(erasure_id=min(balances), order_balances=balances), tenant, now), False


def _carrying(erasure: Erasure, tenant: str, now: datetime) -> SavedEntry:
    erasure.is_carried_out, source = True, Source(topic="crossfoot backup", partition=0, offset=0)
    arrival = Arrival(tenant=tenant, source=source, received_at=now)
    return SavedEntry.of(entry_for(arrival, 0, now, kind="erasure", result="applied", erasure=erasure).to_json(), None)


def write_backup(path: Path, header: Preamble, records: Iterable[SavedEntry | SavedValue]) -> Trailer:
    """The file appears whole or not at all, and never in the place of another."""
    checksum, entries = hashlib.sha256(), 0
    with _new_file(path) as file, igzip.GzipFile("", "wb", fileobj=file) as packed:

        def write(record: Struct) -> None:
            line = msgspec.json.encode(record) + b"\n"
            checksum.update(line)
            packed.write(line)

        write(header)
        for record in records:
            write(record)
            entries += isinstance(record, SavedEntry)
        trailer = Trailer(entries, checksum.hexdigest())
        write(trailer)
    return trailer


class Backup:
    """A backup that has been read through once and found whole."""

    def __init__(self, path: Path, progress: Callable[[float], None]) -> None:
        self._path = path
        records = self._read(progress)
        header = next(records)
        assert isinstance(header, Preamble)
        self.header = header
        self.values: dict[str, Any] = {}
        self.erasure_ids: set[str] = set()
        for record in records:
            if isinstance(record, Trailer):
                self.trailer = record
            elif isinstance(record, SavedValue):
                self.values[record.key] = jsontext.parse_trusted(record.value)
            elif isinstance(record, SavedEntry) and (erasure := _top_level(record.entry).get("erasure")):
                self.erasure_ids.add(jsontext.parse_trusted(erasure)["erasure_id"])

    def records(self, progress: Callable[[float], None]) -> Iterator[SavedEntry]:
        for record in self._read(progress):
            if isinstance(record, SavedEntry):
                yield record
            elif isinstance(record, Trailer) and record != self.trailer:
                raise CrossfootError(f"{self._path} was changed while it was read")

    def _read(self, progress: Callable[[float], None]) -> Iterator[Preamble | SavedEntry | SavedValue | Trailer]:
        try:
            with self._path.open("rb") as file, igzip.GzipFile(fileobj=file) as packed:
                size = os.fstat(file.fileno()).st_size
                line = packed.readline(_LONGEST_LINE_BYTES)
                yield self._header(line)
                checksum = hashlib.sha256(line)
                while line := packed.readline(_LONGEST_LINE_BYTES):
                    record: SavedEntry | SavedValue | Trailer = msgspec.json.decode(line, type=_KINDS[line[:8]])
                    if isinstance(record, Trailer):
                        if record.sha256 != checksum.hexdigest() or packed.read(1):
                            break
                        yield record
                        return
                    checksum.update(line)
                    progress(file.tell() / size)
                    yield record
        except (igzip.BadGzipFile, EOFError, isal_zlib.error, ValueError, KeyError, RecursionError):  # type: ignore[misc]
            pass
        except OSError as error:
            raise CrossfootError(f"cannot read {self._path}: {error.strerror}") from None
        raise CrossfootError(f"{self._path} is damaged, cut off, or no backup of Crossfoot's: it fails its checksum")

    def _header(self, line: bytes) -> Preamble:
        if not line.startswith(_OPENING):
            raise CrossfootError(f"{self._path} is not a backup of Crossfoot's")
        if bytes(_top_level(line)["format_version"]) != b"%d" % FORMAT_VERSION:
            raise CrossfootError(f"{self._path} was written by a later version of Crossfoot")
        return msgspec.json.decode(line, type=Preamble)


@contextmanager
def _new_file(path: Path) -> Iterator[BinaryIO]:
    try:
        if path.exists():
            raise CrossfootError(f"{path} exists; give the backup a file name of its own")
        descriptor, partial = tempfile.mkstemp(".partial", f".{path.name}.", path.parent)  # for its owner alone
        try:
            with os.fdopen(descriptor, "wb") as file:
                yield file
                file.flush()
                os.fsync(descriptor)
            Path(partial).rename(path)
        finally:
            Path(partial).unlink(missing_ok=True)
    except OSError as error:
        raise CrossfootError(f"cannot write {path}: {error.strerror}") from None
