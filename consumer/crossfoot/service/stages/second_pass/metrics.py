"""What the second pass reports. Calls and tokens are counted as they happen, verdicts after their commit."""

import math
from typing import TYPE_CHECKING, Literal, get_args

from crossfoot.checks.model.second_pass_disagreement import second_pass_disagreement
from crossfoot.messages.answer import COMPARABLE_FIELDS, ENDINGS, TASKS, Answer, Tokens
from crossfoot.second_pass.course import Conclusion, RevisionResult
from crossfoot.second_pass.failures import CAUSES, CallFailed, Watcher
from crossfoot.service.metrics import Metrics

if TYPE_CHECKING:
    from crossfoot.second_pass.caller import Caller

Lane = Literal["live", "batch"]
_LANES = get_args(Lane)


class ModelMetrics(Watcher):
    def __init__(self, metrics: Metrics) -> None:
        counter, gauge = metrics.counter, metrics.gauge
        self._calls = counter("model_calls", "Requests to the model, by how they ended.", task=TASKS, ending=ENDINGS)
        self._failures = counter("model_failures", "Attempts that the model's API did not answer.", cause=CAUSES)
        self._tokens = counter("model_tokens", "Tokens paid for.", task=TASKS, kind=Tokens.model_fields, lane=_LANES)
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
