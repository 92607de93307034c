"""Aggregates trials into the rates of the calibration report."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from crossfoot.checks.catalog import all_checks
from crossfoot.messages.answer import Answer, Task, Tokens
from crossfoot.policy import Policy
from crossfoot.reports.calibration.report import (
    CheckRow,
    ErrorClass,
    Pattern,
    Report,
    SecondPass,
    Share,
    Usage,
    share,
    trial_weight_of,
)
from crossfoot.reports.calibration.trials import Trial

Trials = Sequence[Trial]


class Aggregator:
    def __init__(self, trials: Trials, policy: Policy) -> None:
        self._trials, self._policy = trials, policy
        self._correct = [trial for trial in trials if trial.error_class is None]
        self._wrong = [trial for trial in trials if trial.error_class is not None]
        self._trial_weight = trial_weight_of([trial.weight for trial in trials])

    def report(self) -> Report:
        by_class: dict[str, list[Trial]] = defaultdict(list)
        for trial in self._wrong:
            by_class[str(trial.error_class)].append(trial)
        classes = [self._error_class(name, trials) for name, trials in sorted(by_class.items())]
        ran = {name for trial in self._trials for name, result in trial.checks.items() if result != "skipped"}
        checks = [self._check(name) for name in all_checks() if name in ran]
        return Report(
            policy=self._policy.digest,
            documents=len(self._trials),
            weighted=any(trial.weight != 1 for trial in self._trials),
            false_alarms=self._share([trial for trial in self._correct if trial.stopped], self._correct),
            coverage=self._share([trial for trial in self._wrong if trial.caught], self._wrong),
            uncovered=self._share([trial for trial in self._wrong if not trial.caught], self._trials),
            stopped=self._share([each for each in self._trials if each.stopped and not each.revised], self._trials),
            checks=sorted(checks, key=lambda row: (-(row.false_alarms.rate or 0), -row.errors_caught)),
            classes=sorted(classes, key=lambda row: (row.caught.rate, -row.caught.of)),
            second_pass=self._second_pass() if any(trial.answers for trial in self._trials) else None,
        )

    def _share(self, part: Trials, whole: Trials) -> Share:
        return share([trial.weight for trial in part], [trial.weight for trial in whole], self._trial_weight)

    def _check(self, name: str) -> CheckRow:
        ran = [trial for trial in self._correct if trial.checks.get(name, "skipped") != "skipped"]
        alarms = [trial for trial in ran if trial.checks[name] == "failed"]
        catches = [trial for trial in self._wrong if any(finding.check == name for finding in trial.findings)]
        return CheckRow(
            check=name,
            shadow=self._policy.mode_of(name) == "shadow",
            false_alarms=self._share(alarms, ran),
            patterns=self._patterns(name, alarms, ran),
            errors_caught=len(catches),
            errors_caught_alone=sum(trial.stopped_by <= {name} for trial in catches),
        )

    def _patterns(self, check: str, alarms: Trials, ran: Trials) -> list[Pattern]:
        groups: dict[str | None, list[Trial]] = defaultdict(list)
        messages: dict[str | None, str] = {}
        for trial in alarms:
            first_messages = {
                each.detected_pattern: each.message for each in reversed(trial.findings) if each.check == check
            }
            messages = first_messages | messages
            for pattern in first_messages:
                groups[pattern].append(trial)
        return [
            Pattern(
                pattern=pattern,
                false_alarms=self._share(trials, ran),
                event_ids=[trial.event_id for trial in trials],
                message=messages[pattern],
            )
            for pattern, trials in sorted(groups.items(), key=lambda group: -len(group[1]))
        ]

    def _error_class(self, name: str, trials: Trials) -> ErrorClass:
        caught = [trial for trial in trials if trial.caught]
        missed = [trial for trial in trials if not trial.caught]
        return ErrorClass(
            error_class=name,
            share_of_errors=self._share(trials, self._wrong),
            share_of_documents=self._share(trials, self._trials),
            caught=self._share(caught, trials),
            caught_by=dict(Counter(check for trial in caught for check in sorted(trial.stopped_by)).most_common()),
            caught_by_chance=sum(not trial.stopped_by for trial in caught),
            uncovered=self._share(missed, self._trials),
            uncovered_event_ids=[trial.event_id for trial in missed],
        )

    def _second_pass(self) -> SecondPass:
        asked = [trial for trial in self._trials if trial.answers]
        added = [trial for trial in asked if trial.stopped and not trial.stopped_by_first_pass]
        return SecondPass(
            documents=self._share(asked, self._trials),
            coverage_without=self._stopped_by_first_pass(self._wrong),
            false_alarms_without=self._stopped_by_first_pass(self._correct),
            errors_added=sum(trial.error_class is not None and trial.caught for trial in added),
            false_alarms_added=sum(trial.error_class is None for trial in added),
            revised_rightly=sum(trial.revised_to_truth for trial in asked),
            revised_wrongly=sum(trial.revised and not trial.revised_to_truth for trial in asked),
            unanswered=sum(any(answer.ending == "unavailable" for answer in trial.answers) for trial in asked),
            usage=_usage([answer for trial in asked for answer in trial.answers]),
        )

    def _stopped_by_first_pass(self, trials: Trials) -> Share:
        return self._share([trial for trial in trials if trial.stopped_by_first_pass], trials)


def _usage(answers: Sequence[Answer]) -> list[Usage]:
    groups: dict[tuple[Task, str], list[Answer]] = defaultdict(list)
    for answer in answers:
        groups[answer.task, answer.model].append(answer)
    return [
        Usage(
            task=task,
            model=model,
            calls=len(group),
            endings=Counter(answer.ending for answer in group),
            tokens=Tokens(**{kind: sum(getattr(each.tokens, kind) for each in group) for kind in Tokens.model_fields}),
        )
        for (task, model), group in groups.items()
    ]
