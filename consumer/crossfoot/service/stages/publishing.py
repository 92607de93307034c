"""The records that a journal entry gives rise to on the outgoing topics."""

from collections.abc import Callable, Iterator
from itertools import groupby
from operator import attrgetter
from typing import Any

from crossfoot.errors import CrossfootError
from crossfoot.kafka.stage import Output
from crossfoot.messages.decision import DecisionResult
from crossfoot.messages.event import Event
from crossfoot.messages.finding import Finding, quote
from crossfoot.messages.verdict import Verdict
from crossfoot.register.journal import Entry
from crossfoot.service.stages import StageContext
from crossfoot.text import jsontext

_RESULT_FINDINGS, _RESULT_CHARACTERS = 20, 4000


class Publisher:
    def __init__(self, shared: StageContext) -> None:
        self._topics, self._layout, self._codec = shared.cluster.topics, shared.layout, shared.codec()

    def outputs_of(self, entry: Entry, event: Callable[[], Event | None]) -> list[Output]:
        """The records to publish. `event` gives the page for a review. Raises `Unavailable` if the registry is down."""
        outputs = []
        if verdict := entry.published_verdict:
            shown = _with_page(verdict, event()) if verdict.status == "review" else verdict
            outputs.append(self._verdict(self._topics.of(verdict.status), shown))
        if entry.audit and entry.verdict:
            outputs.append(self._verdict(self._topics.audit, _with_page(entry.verdict, event())))
        if entry.kind == "decision":
            outputs.append(self._result(entry.decision_result()))
        return outputs

    def _verdict(self, topic: str, verdict: Verdict) -> Output:
        room = self._layout.room(topic)
        for version in shortened_versions(verdict):
            value = self._codec.encode(topic, version)
            if len(value) <= room:
                return Output(topic, verdict.document_id, value)
        raise CrossfootError(f"{topic} has no room for even the shortest verdict: raise its max.message.bytes")

    def _result(self, result: DecisionResult) -> Output:
        topic = self._topics.decision_results
        result.findings, result.message = result.findings[:_RESULT_FINDINGS], result.message[:_RESULT_CHARACTERS]
        shorter: list[dict[str, object]] = [{}, {"findings": []}, {"findings": [], "message": quote(result.message)}]
        for cuts in shorter:
            value = self._codec.encode(topic, result.model_copy(update=cuts))
            if len(value) <= self._layout.room(topic):
                return Output(topic, result.document_id or str(result.source), value)
        raise CrossfootError(f"{topic} has no room for even the shortest result: raise its max.message.bytes")


def _with_page(verdict: Verdict, event: Event | None) -> Verdict:
    return (
        verdict.model_copy(update={"source_text": event.source_text, "source_url": event.source_url})
        if event
        else verdict
    )


_KEPT_FINDINGS = 10
_KEPT_UNCHECKED = 1000
_SMALL_METADATA_BYTES = 16 * 1024  # a ledger may route on it, so this much outlasts the lines


def shortened_versions(verdict: Verdict) -> Iterator[Verdict]:
    """The verdict, then versions of it that each give up more. What a ledger books goes last, and `payable` never."""
    yield verdict
    yield from _shortened(verdict, _cuts(verdict))


def journal_text(entry: Entry, room: int) -> bytes | None:
    """The entry as JSON of at most `room` bytes, or None if it takes more. What the books are made of is never cut."""
    return next((text for each in _shortened_entries(entry) if len(text := each.to_json()) <= room), None)


def _shortened_entries(entry: Entry) -> Iterator[Entry]:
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
