"""Runs the two stages that call the model, within one day's budget. A policy that asks for none loads no SDK."""

import logging
import threading
import time
import uuid
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING, Self

from confluent_kafka import ConsumerGroupTopicPartitions, KafkaException, TopicPartition

from crossfoot.errors import CrossfootError
from crossfoot.kafka.assignment import Assignment
from crossfoot.kafka.catalog import Catalog, Key
from crossfoot.kafka.cluster import REQUEST_SECONDS, Cluster, Partition
from crossfoot.kafka.layout import TopicSizes
from crossfoot.kafka.loop import Loop, StageMetrics
from crossfoot.kafka.reader import Reader
from crossfoot.kafka.stage import Checkpoint, Stage
from crossfoot.kafka.transactions import Transactions
from crossfoot.policy import Policy
from crossfoot.second_pass.budget import Budget, today
from crossfoot.service.metrics import Metrics
from crossfoot.service.stages import StageContext
from crossfoot.service.stages.second_pass.batch import BatchStage
from crossfoot.service.stages.second_pass.waiting import LiveStage, ModelMetrics
from crossfoot.service.watch import Watch

if TYPE_CHECKING:
    from crossfoot.second_pass.caller import Caller

log = logging.getLogger(__name__)


MODEL_STAGES = (LiveStage.name, BatchStage.name)

_TOKENS = Key("tokens", int)
SHARE_EVERY_SECONDS = 10.0
_LAST_WRITE_SECONDS = 5.0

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

    def loops(self, shared: StageContext, watch: Watch, instance_id: str) -> dict[str, Loop]:
        if self._caller and self._settings.daily_tokens is not None:
            self.enter_context(shared_spending(self._caller.budget, shared.catalog))
        loops = {}
        for kind in self._kinds:
            in_use = self._caller and (kind is LiveStage or self._settings.batch.in_use)
            stage, loop = kind(shared, self._caller, self._metrics), Loop if in_use else StandbyLoop
            loops[kind.name] = loop(
                stage, shared.cluster, shared.layout, watch, instance_id, shared.metrics.of_stage(stage.name)
            )
        return loops


@contextmanager
def shared_spending(budget: Budget, catalog: Catalog) -> Iterator[None]:
    """Each process writes a key of its own, `tokens/DAY/NAME`, so none overwrites another's count."""
    name, ending = uuid.uuid4().hex, threading.Event()

    def share() -> None:
        written, last = budget.own, False
        while not last:
            last = ending.wait(SHARE_EVERY_SECONDS)
            try:
                if (own := budget.own) != written:
                    catalog.put(_TOKENS / own[0] / name, own[1])
                    written = own
                if not last:
                    budget.elsewhere = _spent_by_others(catalog, name)
            except CrossfootError as error:
                log.warning("the day's tokens could not be shared: %s", error)

    budget.elsewhere = _spent_by_others(catalog, name)
    thread = threading.Thread(target=share, name="spending", daemon=True)
    thread.start()
    try:
        yield
    finally:
        ending.set()
        thread.join(_LAST_WRITE_SECONDS)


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
    """Runs an unused stage only when no other replica works on its topic, so a new policy can roll out safely."""

    def __init__(
        self, stage: Stage, cluster: Cluster, layout: TopicSizes, watch: Watch, instance_id: str, metrics: StageMetrics
    ) -> None:
        super().__init__(stage, cluster, layout, watch, instance_id, metrics)
        self._stopped, self._drained = threading.Event(), False
        self._partitions = cluster.partitions_of(stage.topics[0])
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
            self.last_turn, self._drained = time.monotonic(), False
            if self._is_needed():
                log.info("working off what an earlier policy left", extra={"stage": self.stage.name})
                with suppress(_Drained):
                    super().run()
            self._stopped.wait(_LOOK_EVERY_SECONDS)

    def _turn(self, assignment: Assignment, transactions: Transactions) -> None:
        if self._drained and assignment.is_idle():
            raise _Drained
        super()._turn(assignment, transactions)

    def _is_needed(self) -> bool:
        group = f"{self._cluster.topics.prefix}.{self.stage.name}"
        try:
            needed = self._is_left_over(group)
        except (KafkaException, CrossfootError) as failure:
            log.debug("the backlog could not be told: %s", failure, extra={"stage": self.stage.name})
            return False
        self._metrics.lag_measured.set_to_current_time()
        return needed

    def _is_left_over(self, group: str) -> bool:
        topic_id = self._watch.ids[self.stage.topics[0]]
        ends = self._cluster.ends(self._partitions, timeout_seconds=_ANSWER_SECONDS)
        if (
            (topic_id, ends) == self._worked_off
            or not any(ends.values())
            or self._cluster.is_running(self.stage.name, _ANSWER_SECONDS)
        ):
            return False
        asked = ConsumerGroupTopicPartitions(group, [TopicPartition(*partition) for partition in ends])
        answer = self._cluster.admin.list_consumer_group_offsets([asked], request_timeout=_ANSWER_SECONDS)[group]
        starts: dict[Partition, int | None] = {}
        for each in answer.result().topic_partitions:
            checkpoint = Checkpoint.of(each, topic_id)
            starts[Partition(each.topic, each.partition)] = checkpoint.read_to if checkpoint else None
        beginnings = self._cluster.beginnings(starts)
        if any(start is not None and start < beginnings[each] for each, start in starts.items()):
            return True  # to have the gap reported
        # Offsets cannot tell: what lies between may be only markers and aborted records.
        with Reader(self._cluster, starts, ends) as reader:
            if next(iter(reader), None):
                return True
        self._worked_off = topic_id, ends
        return False
