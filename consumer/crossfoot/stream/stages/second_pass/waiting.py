"""What the two stages have in common: a case waits in its partition while its answers are sought off the loop."""

import logging
import time
from abc import abstractmethod
from collections.abc import Coroutine
from concurrent.futures import Future
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from crossfoot.errors import CrossfootError
from crossfoot.judge import judge
from crossfoot.messages.answer import Answer
from crossfoot.messages.event import Event
from crossfoot.policy import Policy
from crossfoot.register.cases import ReadingCase
from crossfoot.second_pass.course import Conclusion, abandoned, conclude
from crossfoot.second_pass.requests import Request
from crossfoot.stream.cluster import NoAnswer, Partition
from crossfoot.stream.reader import Record
from crossfoot.stream.stage import Output, Stage
from crossfoot.stream.stages.second_pass.metrics import Lane, ModelMetrics
from crossfoot.stream.stages.site import Site
from crossfoot.stream.stored import case_of
from crossfoot.stream.transactions import Unanswered

if TYPE_CHECKING:
    from crossfoot.second_pass.caller import Caller

log = logging.getLogger(__name__)

Outcome = Conclusion | list[Answer]
"""The end of a case, or the answers so far of one that goes on to the live stage."""


@dataclass
class Waiting:
    record: Record
    case: ReadingCase
    event: Event
    policy: Policy

    @property
    def since(self) -> float:
        """When it was put on the topic, so that a restart does not renew its deadline."""
        return self.record.time.timestamp()

    def next_step(self, answers: list[Answer]) -> Conclusion | list[Request]:
        return conclude(self.event, self.case.draft, self.policy, answers, datetime.now(UTC))


class WaitingStage(Stage):
    reads_own_topic = True
    lane: Lane

    def __init__(self, site: Site, caller: "Caller | None", metrics: ModelMetrics) -> None:
        """Without a caller, what an earlier policy left on the topic is passed on as unanswered."""
        self.topics = [site.cluster.topics.of(self.name)]
        self._site, self._caller, self._metrics = site, caller, metrics
        self._settings = site.policy.second_pass
        self._in_hand: dict[Partition, dict[int, tuple[Waiting, Future[Outcome] | None]]] = {}
        self._processed: list[tuple[Record, Outcome]] = []
        self._oldest: dict[Partition, float] = {}
        metrics.waiting.labels(self.lane).set_function(lambda: sum(map(len, list(self._in_hand.values()))))
        metrics.oldest.labels(self.lane).set_function(self._longest_wait_seconds)

    @abstractmethod
    def work_on(self, waiting: Waiting, caller: "Caller") -> Coroutine[Any, Any, Outcome]:
        """What is to be done for the case, on the caller's thread."""

    def admit(self, record: Record) -> None:
        case = case_of(record)
        if not isinstance(case, ReadingCase) or (event := case.event()) is None:
            raise CrossfootError(f"{record.source} is not a reading that waits for the second pass")
        # Replicas differ while a new policy rolls out, and one verdict must not mix two policies.
        try:
            policy = self._site.catalog.policy(case.draft.policy)
        except NoAnswer as trouble:  # a record is admitted only once, so it has to be read again
            raise Unanswered(str(trouble)) from None
        if policy is None:
            policy = self._site.policy
            case.draft = judge(event, policy, datetime.now(UTC))
        waiting = Waiting(record, case, event, policy)
        future = self._caller.submit(self.work_on(waiting, self._caller)) if self._caller else None
        self._in_hand.setdefault(record.partition, {})[record.offset] = waiting, future

    def process(self, record: Record) -> list[Output] | None:
        waiting, future = self._in_hand[record.partition][record.offset]
        if future and not future.done():
            self._oldest[record.partition] = waiting.since
            return None
        self._oldest.pop(record.partition, None)
        try:
            outcome = future.result() if future else _turned_off(waiting)
        except Exception as error:
            # A fault of ours that one record sets off must neither stop the partition nor let the document through.
            log.exception("the second pass failed", extra={"source": str(waiting.case.source)})
            outcome = abandoned(waiting.case.draft, f"Crossfoot failed on it with {type(error).__name__}")
        self._processed.append((record, outcome))
        return [self._output(waiting, outcome)]

    def committed(self) -> None:
        for record, outcome in self._processed:
            del self._in_hand[record.partition][record.offset]
            if isinstance(outcome, Conclusion):
                self._metrics.concluded(outcome)
        self._processed.clear()

    def aborted(self) -> None:
        self._processed.clear()

    def revoked(self, partition: Partition) -> None:
        self._oldest.pop(partition, None)
        for _, future in self._in_hand.pop(partition, {}).values():
            if future:
                future.cancel()

    def _output(self, waiting: Waiting, outcome: Outcome) -> Output:
        if isinstance(outcome, list):
            case = waiting.case.model_copy(update={"answers": outcome})
            return Output(self._site.cluster.topics.second_pass, waiting.event.document_id, case.to_json())
        draft = outcome.verdict.model_copy(update={"source_text": None})
        return self._site.to_register(waiting.case.model_copy(update={"draft": draft, "answers": outcome.answers}))

    def _longest_wait_seconds(self) -> float:
        now = time.time()
        return now - min(list(self._oldest.values()), default=now)


def _turned_off(waiting: Waiting) -> Conclusion:
    answers = list(waiting.case.answers)
    while isinstance(outcome := waiting.next_step(answers), list):
        answers += [request.unanswered("the second pass was turned off while it waited") for request in outcome]
    return outcome
