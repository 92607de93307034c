"""The records that a journal entry gives rise to on the outgoing topics."""

from collections.abc import Callable

from crossfoot.errors import CrossfootError
from crossfoot.kafka.stage import Output
from crossfoot.messages.decision import DecisionResult
from crossfoot.messages.event import Event
from crossfoot.messages.finding import quote
from crossfoot.messages.verdict import Verdict
from crossfoot.register.journal import Entry
from crossfoot.service.stages.context import StageContext
from crossfoot.service.stages.fitting import ever_shorter

_RESULT_FINDINGS, _RESULT_CHARACTERS = 20, 4000


class Publisher:
    def __init__(self, shared: StageContext) -> None:
        self._topics, self._layout, self._codec = shared.cluster.topics, shared.layout, shared.codec()

    def outputs_of(self, entry: Entry, event: Callable[[], Event | None]) -> list[Output]:
        """`event` is asked only for what a person will read. Raises `Unavailable` while the registry is down."""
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
        for version in ever_shorter(verdict):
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
