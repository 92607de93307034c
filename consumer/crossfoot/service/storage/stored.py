"""Reads the records that Crossfoot keeps for itself. One that cannot be read is never skipped.

A case of ours whose content cannot be read becomes a reject or a refusal. A record of a later format, or of
another program, stops the reader.
"""

import hashlib
from typing import Any, get_args

from pydantic import ValidationError

from crossfoot.errors import CrossfootError
from crossfoot.judge.salvage import reject_record, salvaged_id, salvaged_names, unusable
from crossfoot.kafka.reader import Record
from crossfoot.messages.finding import Invalid
from crossfoot.policy import Policy
from crossfoot.register.cases import Arrival, Case, CaseKind, MalformedCase, ReadingCase, read_case
from crossfoot.register.journal import Entry
from crossfoot.text import jsontext


class UnreadableCase(ValueError):
    pass


def case_of(record: Record) -> Case:
    try:
        return whole_case_of(record)
    except UnreadableCase:
        return stand_in_for(record, "the case that was stored for it cannot be read")


def whole_case_of(record: Record) -> Case:
    """Raises `UnreadableCase` where `case_of` would look for a stand-in."""
    try:
        return read_case(record.value or b"")
    except (ValueError, ArithmeticError, RecursionError) as error:
        if _is_of_a_later_format(error):
            raise _foreign(record, "a case") from None
        raise UnreadableCase from error


def stand_in_for(record: Record, fault: str) -> ReadingCase | MalformedCase:
    """A case that keeps only the ids of the stored one, and rejects or refuses its record."""
    try:
        stored = jsontext.parse_stored(record.value or b"")
        arrival = Arrival.model_validate(stored)
    except (ValueError, ArithmeticError, RecursionError):
        raise _foreign(record, "a case") from None
    kind = stored.get("meant_as", stored.get("kind"))
    if kind not in get_args(CaseKind) or "format_version" not in stored or "result" in stored:
        raise _foreign(record, "a case")
    if kind == "reading":
        return _rejecting(arrival, stored.get("draft"), record.value or b"", unusable(fault))
    message = stored.get("decision") or stored.get("request") or stored
    ids = {name: salvaged_id(message, name) for name in ("document_id", "decision_id")}
    return MalformedCase(**dict(arrival), **ids, meant_as=kind, findings=unusable(fault).findings)


def entry_of(record: Record) -> Entry:
    try:
        return Entry.from_json(record.value or b"")
    except (ValueError, ArithmeticError, RecursionError):
        raise _foreign(record, "a journal entry") from None


def _rejecting(arrival: Arrival, provisional: Any, stored: bytes, problem: Invalid) -> ReadingCase:
    names, policy = salvaged_names(provisional) | {"tenant": arrival.tenant}, Policy()
    reject = reject_record(None, names, problem, str(arrival.source), policy, arrival.received_at)
    reject = reject.model_copy(update={"policy": salvaged_id(provisional, "policy") or policy.digest})
    return ReadingCase(**dict(arrival), fingerprint=hashlib.sha256(stored).hexdigest()[:32], provisional=reject)


def _is_of_a_later_format(error: Exception) -> bool:
    """A part of a case has a version of its own, such as a decision or an answer."""
    return isinstance(error, ValidationError) and any(
        each["loc"][-1:] == ("format_version",) for each in error.errors()
    )


def _foreign(record: Record, kind: str) -> CrossfootError:
    return CrossfootError(f"{record.source} is not {kind} that this version of Crossfoot can read")
