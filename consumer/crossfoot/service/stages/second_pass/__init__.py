"""Runs the two stages that call the model, within one day's budget. A policy that asks for none loads no SDK."""

import threading
import time
import uuid
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, ExitStack, suppress
from typing import TYPE_CHECKING, Any, Self

from confluent_kafka import KafkaException

from crossfoot.errors import CrossfootError
from crossfoot.kafka.assignment import Assignment
from crossfoot.kafka.catalog import Catalog, Key
from crossfoot.kafka.cluster import REQUEST_SECONDS, Partition
from crossfoot.kafka.loop import Loop
from crossfoot.kafka.reader import Reader
from crossfoot.kafka.stage import Checkpoint, Stage
from crossfoot.kafka.transactions import Transactions
from crossfoot.policy import Policy
from crossfoot.process import repeating
from crossfoot.second_pass.budget import Budget, today
from crossfoot.service.metrics import Metrics
from crossfoot.service.stages import StageContext
from crossfoot.service.stages.second_pass.batch import BatchStage
from crossfoot.service.stages.second_pass.waiting import LiveStage, ModelMetrics

if TYPE_CHECKING:
    from crossfoot.second_pass.caller import Caller


_TOKENS = Key("tokens", int)
_SHARE_EVERY_SECONDS = 10.0

_LOOK_EVERY_SECONDS = 5.0
_ANSWER_SECONDS = 3.0


class ModelStages(ExitStack):
    """Entering the block raises `CrossfootError` for a missing or wrong key, or a wrong model id."""

    def __init__(self, policy: Policy, chosen_stages: Collection[str], metrics: Metrics) -> None:
        super().__init__()
        self._settings, self._models, self._metrics = policy.second_pass, policy.models, ModelMetrics(metrics)
        self._kinds = [kind for kind in (LiveStage, BatchStage) if kind.name in chosen_stages]
        self._caller: Caller | None = None

    def __enter__(self) -> Self:
        if self._kinds and self._models:
            from crossfoot.second_pass.caller import Caller

            with ExitStack() as unless_sound:
                self._caller = unless_sound.enter_context(Caller(self._settings, self._metrics))
                self._caller.check(self._models)
                self.push(unless_sound.pop_all())
            self._metrics.follow(self._caller)
        return self

    def stages(self, shared: StageContext) -> Iterator[tuple[Stage, type[Loop]]]:
        """Yields each stage, with the kind of loop that it runs on."""
        if self._caller and self._settings.daily_tokens is not None:
            self.enter_context(shared_spending(self._caller.budget, shared.catalog))
        for kind in self._kinds:
            in_use = self._caller and (kind is LiveStage or self._settings.batch.in_use)
            stage = kind(shared, self._caller, self._metrics)
            self.enter_context(stage.high_water.writing())
            yield stage, Loop if in_use else StandbyLoop


def shared_spending(budget: Budget, catalog: Catalog) -> AbstractContextManager[None]:
    """Shares the day's spending through the catalog, so that the limit holds across replicas and restarts.

    Each process writes a key of its own, `tokens/DAY/NAME`, so none overwrites another's count.
    """
    name, written = uuid.uuid4().hex, budget.own

    def write() -> None:
        nonlocal written
        if (own := budget.own) != written:
            catalog.put(_TOKENS / own[0] / name, own[1])
            written = own

    def share() -> None:
        write()
        budget.elsewhere = _spent_by_others(catalog, name)

    share()
    return repeating("the sharing of the day's tokens", _SHARE_EVERY_SECONDS, share, last=write)


def _spent_by_others(catalog: Catalog, own_name: str) -> tuple[str, int]:
    """Removes the counts of earlier days on the way."""
    day, spent = today(), 0
    for key, tokens in catalog.read().under(_TOKENS).items():
        counted_on, _, name = key.partition("/")
        if counted_on < day:
            catalog.put(_TOKENS / key, None)
        elif counted_on == day and name != own_name:
            spent += tokens
    return day, spent


class _Drained(Exception):
    pass


class StandbyLoop(Loop):
    """The loop of a stage that the policy does not use. It has no consumer or producer until it finds work left over.

    It runs only when no other replica works on its topic, so a new policy can roll out safely.
    """

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._stopped, self._drained = threading.Event(), False
        self._partitions = self._cluster.partitions_of(self.stage.topics[0])
        self._worked_off: tuple[str, dict[Partition, int]] | None = None
        """The topic's id and ends when it was last found to hold nothing more."""

    def stop(self) -> None:
        super().stop()
        self._stopped.set()

    def lag(self, timeout_seconds: float = REQUEST_SECONDS) -> int | None:
        lag = super().lag(timeout_seconds)
        self._drained = lag == 0
        return lag

    def run(self) -> None:
        while self._stop_by is None:
            self.last_turn, self._drained, is_needed = time.monotonic(), False, False
            with suppress(KafkaException, CrossfootError):  # the lag's timestamp then shows that nobody can tell
                is_needed = self._is_left_over()
                self._metrics.lag_measured.set_to_current_time()
            if is_needed:
                self._log.info("working off what an earlier policy left")
                with suppress(_Drained):
                    super().run()
            self._stopped.wait(_LOOK_EVERY_SECONDS)

    def _turn(self, assignment: Assignment, transactions: Transactions) -> None:
        if self._drained and assignment.is_idle():
            raise _Drained
        super()._turn(assignment, transactions)

    def _is_left_over(self) -> bool:
        cluster, name, topic_id = self._cluster, self.stage.name, self._watch.ids[self.stage.topics[0]]
        ends = cluster.ends(self._partitions, timeout_seconds=_ANSWER_SECONDS)
        if (topic_id, ends) == self._worked_off or not any(ends.values()) or cluster.is_running(name, _ANSWER_SECONDS):
            return False
        starts: dict[Partition, int | None] = {}
        for partition, committed in cluster.committed(name, self._partitions).items():
            checkpoint = Checkpoint.of(committed, topic_id)
            starts[partition] = checkpoint.read_to if checkpoint else None
        beginnings = cluster.beginnings(starts, _ANSWER_SECONDS)
        if any(start is not None and start < beginnings[each] for each, start in starts.items()):
            return True  # to have the gap reported
        # Offsets cannot tell: what lies between may be only markers and aborted records.
        with Reader(cluster, starts, ends) as reader:
            if next(iter(reader), None):
                return True
        self._worked_off = topic_id, ends
        return False
