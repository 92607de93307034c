"""Reads the records that Crossfoot keeps for itself. One that cannot be read is never skipped."""

from crossfoot.errors import CrossfootError
from crossfoot.register.cases import Case, read_case
from crossfoot.register.journal import Entry
from crossfoot.stream.reader import Record


def case_of(record: Record) -> Case:
    try:
        return read_case(record.value or b"")
    except ValueError:
        raise _foreign(record, "a case") from None


def entry_of(record: Record) -> Entry:
    try:
        return Entry.from_json(record.value or b"")
    except ValueError:
        raise _foreign(record, "a journal entry") from None


def _foreign(record: Record, kind: str) -> CrossfootError:
    return CrossfootError(f"{record.source} is not {kind} that this version of Crossfoot can read")
