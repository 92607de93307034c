"""Finds the settings that would clear false alarms, and measures what each would gain and lose."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import partial

from crossfoot.api import first_pass
from crossfoot.checks.catalog import CONTROLS, all_checks
from crossfoot.checks.frame import Pages
from crossfoot.files.messages import Item
from crossfoot.files.policy import with_setting
from crossfoot.policy import Policy
from crossfoot.process.workers import Workers
from crossfoot.reports.calibration.labels import LabelledEvent
from crossfoot.reports.calibration.report import Advice
from crossfoot.reports.calibration.trials import Trial
from crossfoot.text.currencies import minor_unit

_WITHIN_TOLERANCE = (
    "line_product_mismatch",
    "line_sum_mismatch",
    "tax_mismatch",
    "total_mismatch",
    "amount_due_mismatch",
)
_DATE_DOUBTS = ("date_ambiguous", "value_ambiguous", "date_not_on_page")
_WIDEST_TOLERANCE = 100
"""In minor units. A larger difference is no rounding."""
_MOST_SHOWN = 5


def advice_for(
    examples: Sequence[LabelledEvent], trials: Sequence[Trial], policy: Policy, workers: int | None = 1
) -> list[Advice]:
    """The best value of each setting that gains anything, the best first. Each is tried alone, without a model."""
    alarms = [trial for trial in trials if trial.error_class is None and trial.stopped_by_first_pass]
    settings: list[tuple[str, str, str | None]] = [
        ("dates.order", order, None)
        for order in ("day_first", "month_first")
        if order != policy.dates.order and any(trial.stopped_by.intersection(_DATE_DOUBTS) for trial in alarms)
    ]
    settings += [(f"tolerance.{currency}", format(allow, "f"), currency) for currency, allow in _tolerances(alarms)]
    tried = [Advice(key=key, value=value) for key, value, _ in settings]

    def worth_trying(trial: Trial) -> list[int]:
        """A wider tolerance changes only what was stopped in its currency."""
        touched = (None, trial.currency) if trial.stopped_by_first_pass else (None,)
        return [at for at, (_, _, currency) in enumerate(settings) if currency in touched]

    pairs = zip(examples, trials, strict=True)
    tasks = ((trial, (example.item, wanted)) for example, trial in pairs if (wanted := worth_trying(trial)))
    with Workers(partial(_stopped_under, [with_setting(policy, *each[:2]) for each in settings]), workers) as pool:
        for trial, results in pool.map(tasks):
            for at, stopped in results.items():
                _count(tried[at], trial, stopped=stopped)
    best: dict[str, Advice] = {}
    for each in sorted([*tried, *_in_shadow(alarms, trials)], key=_worth):
        if each.false_alarms_cleared > each.false_alarms_added:
            best.setdefault(each.key, each)
    return list(best.values())[:_MOST_SHOWN]


def _worth(advice: Advice) -> tuple[int, bool, int]:
    """A check in shadow also stops catching errors that this set does not have, so it is the last resort."""
    return advice.errors_lost, advice.key.startswith("checks."), advice.false_alarms_added - advice.false_alarms_cleared


def _tolerances(alarms: Sequence[Trial]) -> Iterator[tuple[str, Decimal]]:
    """For each currency, those that would clear half of its small differences, nine tenths and all."""
    needed: dict[str, list[Decimal]] = {}
    for trial in alarms:
        deltas = [abs(each.delta) for each in trial.findings if each.check in _WITHIN_TOLERANCE and each.delta]
        if trial.currency and deltas and max(deltas) <= _WIDEST_TOLERANCE * minor_unit(trial.currency):
            needed.setdefault(trial.currency, []).append(max(deltas))
    for currency, amounts in needed.items():
        amounts.sort()
        yield from (
            (currency, each) for each in sorted({amounts[len(amounts) * n // 10] for n in (5, 9)} | {amounts[-1]})
        )


def _stopped_under(policies: list[Policy], task: tuple[Item, list[int]]) -> dict[int, bool]:
    (item, wanted), pages = task, Pages()
    return {at: first_pass(item, policies[at], pages)[1].status != "accept" for at in wanted}


def _in_shadow(alarms: Sequence[Trial], trials: Sequence[Trial]) -> Iterator[Advice]:
    """A control, such as a limit, is meant to stop documents that were read correctly."""
    for name in sorted({name for trial in alarms for name in trial.stopped_by} - CONTROLS):
        if not all_checks()[name].always_enforced:
            advice = Advice(key=f"checks.{name}", value="shadow")
            for trial in trials:
                _count(advice, trial, stopped=bool(trial.failed_first - {name}))
            yield advice


def _count(advice: Advice, trial: Trial, *, stopped: bool) -> None:
    before = trial.stopped_by_first_pass
    if trial.error_class is None:
        advice.false_alarms_cleared += before and not stopped
        advice.false_alarms_added += stopped and not before
    else:
        advice.errors_lost += before and not stopped
        advice.errors_gained += stopped and not before
