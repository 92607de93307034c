"""The second-pass stage: calls the model for many documents at once, and commits them in their order."""

from collections.abc import Coroutine
from typing import TYPE_CHECKING, Any

from crossfoot.service.stages.context import StageContext
from crossfoot.service.stages.second_pass.metrics import ModelMetrics
from crossfoot.service.stages.second_pass.waiting import ModelOutcome, Waiting, WaitingStage

if TYPE_CHECKING:
    from crossfoot.second_pass.caller import Caller

_BACKLOG_PER_CALL = 16  # so that one slow reply at the head of a partition does not leave the other calls idle


class LiveStage(WaitingStage):
    name, lane = "second-pass", "live"

    def __init__(self, shared: StageContext, caller: "Caller | None", metrics: ModelMetrics) -> None:
        super().__init__(shared, caller, metrics)
        self.backlog = _BACKLOG_PER_CALL * self._settings.concurrency

    def work_on(self, waiting: Waiting, caller: "Caller") -> Coroutine[Any, Any, ModelOutcome]:
        deadline = waiting.since + self._settings.deadline_seconds
        return caller.complete(waiting.event, waiting.case.provisional, waiting.policy, waiting.case.answers, deadline)
