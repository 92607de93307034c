"""Shortens a verdict or a journal entry that is too large for its topic."""

from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter
from typing import Any

from crossfoot.messages.finding import Finding, quote
from crossfoot.messages.verdict import Verdict
from crossfoot.register.journal import Entry
from crossfoot.text import jsontext

_KEPT_FINDINGS = 10
_KEPT_UNCHECKED = 1000
_SMALL_METADATA_BYTES = 16 * 1024  # a ledger may route on it, so this much outlasts the lines


def ever_shorter(verdict: Verdict) -> Iterator[Verdict]:
    """The verdict, then versions of it that each give up more. What a ledger books goes last, and `payable` never."""
    yield verdict
    yield from _shortened(verdict, _cuts(verdict))


def journal_text(entry: Entry, room: int) -> bytes | None:
    """The entry as JSON of at most `room` bytes, or None if it takes more. What the books are made of is never cut."""
    return next((text for each in _ever_shorter_entries(entry) if len(text := each.to_json()) <= room), None)


def _ever_shorter_entries(entry: Entry) -> Iterator[Entry]:
    yield entry
    if entry.findings:
        yield entry.model_copy(update={"findings": _one_of_each_check(entry.findings)})
    for verdict in _shortened(entry.verdict, _journal_cuts(entry.verdict)) if entry.verdict else ():
        yield entry.model_copy(update={"verdict": verdict})


def _shortened(verdict: Verdict, cuts: Iterator[tuple[str, Any]]) -> Iterator[Verdict]:
    for field, value in cuts:
        if getattr(verdict, field) != value:
            shortened = list(dict.fromkeys([*verdict.shortened, field]))
            verdict = verdict.model_copy(update={field: value, "shortened": shortened})
            yield verdict


def _cuts(verdict: Verdict) -> Iterator[tuple[str, Any]]:
    if raw := verdict.raw:
        yield "raw", raw.model_copy(update={"base64": raw.base64[:1024], "truncated": raw.size > 768})
    yield "source_text", None
    yield "findings", verdict.findings[:_KEPT_FINDINGS]
    yield "unchecked", []
    yield "changes", verdict.changes[:_KEPT_FINDINGS]
    if len(jsontext.render(verdict.metadata)) > _SMALL_METADATA_BYTES:
        yield "metadata", None
    if isinstance(verdict.document, dict):
        head = {name: value for name, value in verdict.document.items() if _is_short(value)}
        yield "document", head
    yield "metadata", None
    yield "document", None
    yield "findings", []
    yield "evidence", {}
    yield "review", None
    yield "changes", []
    yield "checks", {}


def _journal_cuts(verdict: Verdict) -> Iterator[tuple[str, Any]]:
    yield "unchecked", verdict.unchecked[:_KEPT_UNCHECKED]
    yield "metadata", None  # the case has it
    yield "unchecked", []
    yield "findings", _one_of_each_check(verdict.findings)


def _one_of_each_check(findings: list[Finding]) -> list[Finding]:
    return [next(of_one_check) for _, of_one_check in groupby(findings, attrgetter("check"))]


def _is_short(value: Any) -> bool:
    return not isinstance(value, list | dict) and (not isinstance(value, str) or quote(value) == value)
