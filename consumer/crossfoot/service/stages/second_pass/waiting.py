"""The live stage, and all that the batch stage shares with it: a case waits while its answers are sought."""

import math
import time
from abc import abstractmethod
from collections.abc import Coroutine
from concurrent.futures import Future
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, Literal, get_args

from crossfoot.checks.model.second_pass_disagreement import second_pass_disagreement
from crossfoot.errors import CrossfootError
from crossfoot.judge import judge, read_event
from crossfoot.kafka.cluster import NoAnswer, Partition
from crossfoot.kafka.reader import Record
from crossfoot.kafka.stage import Checkpoint, Output
from crossfoot.kafka.transactions import Unanswered
from crossfoot.messages.answer import COMPARABLE_FIELDS, ENDINGS, TASKS, Answer, TokenCounts
from crossfoot.messages.event import Event
from crossfoot.policy import Policy
from crossfoot.register.cases import ReadingCase
from crossfoot.second_pass.course import Conclusion, RevisionResult, abandoned, conclude
from crossfoot.second_pass.requests import CAUSES, CallFailed, Request, Watcher
from crossfoot.service.metrics import Metrics
from crossfoot.service.notes import REACHED, HighWater
from crossfoot.service.stages import ENVIRONMENT, ServiceStage, StageContext
from crossfoot.service.storage.cases import stand_in_for, whole_case_of

if TYPE_CHECKING:
    from crossfoot.second_pass.caller import Caller


Lane = Literal["live", "batch"]
_LANES = get_args(Lane)

ModelOutcome = Conclusion | list[Answer]
"""The end of a case, or the answers so far of one that goes on to the live stage."""


class ModelMetrics(Watcher):
    """Calls and tokens are counted as they happen, and verdicts after their commit."""

    def __init__(self, metrics: Metrics) -> None:
        counter, gauge = metrics.counter, metrics.gauge
        self._calls = counter("model_calls", "Requests to the model, by how they ended.", task=TASKS, ending=ENDINGS)
        self._failures = counter("model_failures", "Attempts that the model's API did not answer.", cause=CAUSES)
        self._tokens = counter(
            "model_tokens", "Tokens paid for.", task=TASKS, kind=TokenCounts.model_fields, lane=_LANES
        )
        self._disagreements = counter(
            "field_disagreements", "Fields on which a second reading disagreed.", field=COMPARABLE_FIELDS
        )
        self._revisions = counter("revisions", "Documents whose revision was tried.", result=get_args(RevisionResult))
        self._available = gauge("model_available", "0 while calls to the model fail or the day's tokens are spent.")
        self._tokens_left = gauge("model_tokens_left", "Of second_pass.daily_tokens.")
        self._available.set(1)
        self._tokens_left.set(math.inf)
        self.waiting = gauge("second_pass_waiting", "Documents that this replica has in hand.", lane=_LANES)
        self.oldest = gauge("second_pass_oldest_seconds", "How long the oldest of them has waited.", lane=_LANES)

    def follow(self, caller: "Caller") -> None:
        self._available.set_function(lambda: caller.failing_since is None and caller.budget.left() > 0)
        self._tokens_left.set_function(caller.budget.left)

    def failed(self, failure: CallFailed) -> None:
        self._failures.labels(failure.cause).inc()

    def ended(self, answer: Answer) -> None:
        self._calls.labels(answer.task, answer.ending).inc()
        for kind, count in answer.tokens:
            self._tokens.labels(answer.task, kind, "batch" if answer.batched else "live").inc(count)

    def concluded(self, conclusion: Conclusion) -> None:
        if conclusion.revision:
            self._revisions.labels(conclusion.revision).inc()
        for finding in conclusion.verdict.findings:
            if finding.check == second_pass_disagreement.name and finding.field:
                self._disagreements.labels(finding.field).inc()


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
        return conclude(self.event, self.case.provisional, self.policy, answers, datetime.now(UTC))


_InHand = tuple[Waiting, Future[ModelOutcome] | None] | Exception
"""A case with the work on it, or the error that kept it from being admitted."""


class WaitingStage(ServiceStage):
    lane: Lane

    def __init__(self, shared: StageContext, caller: "Caller | None", metrics: ModelMetrics) -> None:
        """Without a caller, what an earlier policy left on the topic is passed on as unanswered."""
        super().__init__(shared, self.name)
        self._caller, self._metrics, self._settings = caller, metrics, shared.policy.second_pass
        self._in_hand: dict[Partition, dict[int, _InHand]] = {}
        self._processed: list[tuple[Record, ModelOutcome]] = []
        self._oldest: dict[Partition, float] = {}
        self.high_water, self._names = HighWater(shared.catalog), dict[Partition, str]()
        metrics.waiting.labels(self.lane).set_function(lambda: sum(map(len, list(self._in_hand.values()))))
        metrics.oldest.labels(self.lane).set_function(self._longest_wait_seconds)

    @abstractmethod
    def work_on(self, waiting: Waiting, caller: "Caller") -> Coroutine[Any, Any, ModelOutcome]:
        """What is to be done for the case, on the caller's thread."""

    def resume_from(self, partition: Partition, checkpoint: Checkpoint | None) -> Checkpoint | None:
        """Reading the topic again would pay for all of it again, so offsets that expired or were reset do not count."""
        name = self._names[partition] = f"{self._shared.cluster.topic_id(partition.topic)}/{partition.number}"
        offset = self._shared.catalog.read().get(REACHED / name) or 0
        if checkpoint and checkpoint.offset >= offset:
            self.high_water.noted[name] = checkpoint.offset
            return checkpoint
        return Checkpoint(offset, offset) if offset else None

    def admit(self, record: Record) -> None:
        held: _InHand
        try:
            waiting = self._waiting(record)
            held = waiting, self._caller.submit(self.work_on(waiting, self._caller)) if self._caller else None
        except ENVIRONMENT:
            raise
        except Exception as error:
            held = error
        self._in_hand.setdefault(record.partition, {})[record.offset] = held

    def process(self, record: Record) -> list[Output] | None:
        held = self._in_hand[record.partition][record.offset]
        if isinstance(held, Exception):
            return [self._rejecting(record, held)]
        waiting, future = held
        if future and not future.done():
            self._oldest[record.partition] = waiting.since
            return None
        self._oldest.pop(record.partition, None)
        try:
            outcome, output = self._finished(waiting, future)
        except Exception as error:
            return [self._rejecting(record, error)]
        self._processed.append((record, outcome))
        return [output]

    def committed(self) -> None:
        for record, outcome in self._processed:
            del self._in_hand[record.partition][record.offset]
            if name := self._names.get(record.partition):
                self.high_water.noted[name] = record.offset + 1
            if isinstance(outcome, Conclusion):
                self._metrics.concluded(outcome)
        self._processed.clear()
        super().committed()

    def aborted(self) -> None:
        self._processed.clear()
        super().aborted()

    def revoked(self, partition: Partition) -> None:
        self._oldest.pop(partition, None)
        for held in self._in_hand.pop(partition, {}).values():
            if isinstance(held, tuple) and (future := held[1]):
                future.cancel()

    def _waiting(self, record: Record) -> Waiting:
        case = whole_case_of(record)
        if not isinstance(case, ReadingCase) or case.message is None:
            raise CrossfootError(f"{record.source} is not a reading that waits for the second pass")
        event = read_event(case.message).received(case.received_at)
        # Replicas differ while a new policy rolls out, and one verdict must not mix two policies.
        try:
            policy = self._shared.catalog.policy(case.provisional.policy)
        except NoAnswer as trouble:  # a record is admitted only once, so it has to be read again
            raise Unanswered(str(trouble)) from None
        if policy is None:
            policy = self._shared.policy
            case.provisional, case.tolerances = judge(event, policy, datetime.now(UTC)), None
        return Waiting(record, case, event, policy)

    def _finished(self, waiting: Waiting, future: Future[ModelOutcome] | None) -> tuple[ModelOutcome, Output]:
        """If only the second pass fails, the checks' verdict stands and a person takes the model's place."""
        try:
            outcome = future.result() if future else _turned_off(waiting)
            output = self._output(waiting, outcome)
            if len(output.value) <= self._shared.layout.room(output.topic):
                return outcome, output
            fault = "its answers are too long to be stored"
        except Exception as error:
            fault = self.blame(error, waiting.record)
        outcome = abandoned(waiting.case.provisional, fault)
        output = self._output(waiting, outcome)
        if len(output.value) > self._shared.layout.room(output.topic):
            raise OverflowError("the case is too long to be stored")
        return outcome, output

    def _rejecting(self, record: Record, error: Exception) -> Output:
        case = stand_in_for(record, self.blame(error, record))
        if not isinstance(case, ReadingCase):
            raise CrossfootError(f"{record.source} is not a reading that waits for the second pass")
        self._processed.append((record, []))
        return self._shared.to_register(case)

    def _output(self, waiting: Waiting, outcome: ModelOutcome) -> Output:
        if isinstance(outcome, list):
            case = waiting.case.model_copy(update={"answers": outcome})
            return Output(self._shared.cluster.topics.second_pass, waiting.event.document_id, case.to_json())
        concluded = {"provisional": outcome.verdict.without_page(), "answers": outcome.answers}
        return self._shared.to_register(waiting.case.model_copy(update=concluded))

    def _longest_wait_seconds(self) -> float:
        now = time.time()
        return now - min(list(self._oldest.values()), default=now)


def _turned_off(waiting: Waiting) -> Conclusion:
    answers = list(waiting.case.answers)
    while isinstance(outcome := waiting.next_step(answers), list):
        answers += [request.unanswered("the second pass was turned off while it waited") for request in outcome]
    return outcome


_BACKLOG_PER_CALL = 16  # so that one slow reply at the head of a partition does not leave the other calls idle


class LiveStage(WaitingStage):
    name, lane = "second-pass", "live"

    def __init__(self, shared: StageContext, caller: "Caller | None", metrics: ModelMetrics) -> None:
        super().__init__(shared, caller, metrics)
        self.backlog = _BACKLOG_PER_CALL * self._settings.concurrency

    def work_on(self, waiting: Waiting, caller: "Caller") -> Coroutine[Any, Any, ModelOutcome]:
        deadline = waiting.since + self._settings.deadline_seconds
        return caller.complete(waiting.event, waiting.case.provisional, waiting.policy, waiting.case.answers, deadline)
