"""The two stages that call the model, and what they share. A policy that asks for none loads no SDK."""

from collections.abc import Collection
from contextlib import ExitStack
from typing import TYPE_CHECKING, Self

from crossfoot.kafka.loop import Loop
from crossfoot.policy import Policy
from crossfoot.service.metrics import Metrics
from crossfoot.service.stages.context import StageContext
from crossfoot.service.stages.second_pass.batch import BatchStage
from crossfoot.service.stages.second_pass.metrics import ModelMetrics
from crossfoot.service.stages.second_pass.spending import shared_spending
from crossfoot.service.stages.second_pass.standby import StandbyLoop
from crossfoot.service.stages.second_pass.waiting import LiveStage
from crossfoot.service.watch import Watch

if TYPE_CHECKING:
    from crossfoot.second_pass.caller import Caller

MODEL_STAGES = (LiveStage.name, BatchStage.name)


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
