"""The calibration report, and the limits at which it fails. `calibrate --json` prints it."""

import math
import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Literal

from pydantic import Field

from crossfoot.messages.answer import Ending, Task, TokenCounts
from crossfoot.messages.values import FormatVersion, Model
from crossfoot.version import VERSION

_Z_95 = 1.959964
_RATE = re.compile(r"([0-9]*[.,]?[0-9]+) ?(%?)")


class Share(Model):
    count: int
    of: int
    rate: float | None = None
    """From 0 to 1, with each event counted by its weight. Null where there is nothing to divide by."""
    low: float = 0.0
    high: float = 1.0
    """`low` and `high` bound the 95% Wilson interval."""

    @property
    def percent(self) -> str:
        return "n/a" if self.rate is None else percent(self.rate)

    @property
    def interval(self) -> str:
        return "" if self.rate is None else f"{percent(self.low).removesuffix('%')} to {percent(self.high)}"

    @property
    def counts(self) -> str:
        return f"{self.count:,} of {self.of:,}"


def share(part: Sequence[float], whole: Sequence[float], trial_weight: float = 1) -> Share:
    """Computes the weighted share of `part` in `whole`, each given as event weights.

    Wilson's interval stays valid at 0% and 100%, where most of these rates lie.

    >>> none_of_20 = share([], [1] * 20)
    >>> none_of_20.percent, none_of_20.interval
    ('0%', '0 to 16.1%')
    """
    if not whole:
        return Share(count=0, of=0)
    rate, trials = math.fsum(part) / math.fsum(whole), math.fsum(whole) / trial_weight
    correction = _Z_95**2 / trials
    centre = (rate + correction / 2) / (1 + correction)
    half_width = math.sqrt(correction * (rate * (1 - rate) + correction / 4)) / (1 + correction)
    low, high = (round(end, 9) for end in (max(0.0, centre - half_width), min(1.0, centre + half_width)))
    return Share(count=len(part), of=len(whole), rate=round(rate, 9), low=low, high=high)


def percent(rate: float) -> str:
    """Formats a rate without rounding it to 0% or 100%.

    >>> [percent(rate) for rate in (0, 0.00001, 0.0004, 0.125, 0.9999, 1)]
    ['0%', '<0.01%', '0.04%', '12.5%', '>99.9%', '100%']
    """
    if rate in (0, 1):
        return f"{rate:.0%}"
    if rate < 0.001:
        return "<0.01%" if rate < 0.0001 else f"{rate:.2%}"
    return ">99.9%" if rate > 0.999 else f"{rate:.1%}"


ThresholdName = Literal["max_false_alarms", "min_coverage", "min_class_coverage"]


class Pattern(Model):
    """The false alarms of one check that share a `detected_pattern`."""

    pattern: str | None
    false_alarms: Share
    event_ids: list[str]
    message: str
    """That of the first event's finding."""


class CheckRow(Model):
    check: str
    shadow: bool
    """It decided nothing: its figures say what it would do."""
    false_alarms: Share
    """Of the correct events on which it ran."""
    patterns: list[Pattern]
    errors_caught: int
    errors_caught_alone: int
    """Those that no other enforced check catches."""


class ErrorClass(Model):
    error_class: str
    share_of_errors: Share
    share_of_documents: Share
    caught: Share
    caught_by: dict[str, int]
    caught_by_chance: int
    """Stopped only by findings that the true extraction gets too."""
    uncovered: Share
    """Accepted with an error of this class, of all documents."""
    uncovered_event_ids: list[str]


class TaskUsage(Model):
    task: Task
    model: str
    calls: int
    endings: dict[Ending, int]
    tokens: TokenCounts


class SecondPassResults(Model):
    documents: Share
    """Those about which a model was asked."""
    coverage_without: Share
    false_alarms_without: Share
    errors_added: int
    """Errors that the checks alone accept, and the second pass stops."""
    false_alarms_added: int
    revised_rightly: int
    revised_wrongly: int
    """Accepted after a revision that the label does not bear out."""
    unanswered: int
    """Documents that the model did not answer for. They went to review, whether right or wrong."""
    usage: list[TaskUsage]

    @property
    def tokens(self) -> int:
        return sum(row.tokens.total for row in self.usage)


class Threshold(Model):
    name: ThresholdName
    limit: float
    met: bool
    message: str


class Advice(Model):
    """One setting, and what changing it alone would do to these events."""

    key: str
    value: str
    false_alarms_cleared: int = 0
    false_alarms_added: int = 0
    errors_lost: int = 0
    """Those that are caught now, and would be accepted."""
    errors_gained: int = 0
    tenants_to_list: list[str] = Field(default_factory=list)
    """The policy must then name these too, or `tenant_unknown` would stop their documents."""

    @property
    def net_gain(self) -> int:
        return self.false_alarms_cleared - self.false_alarms_added


class CalibrationReport(Model):
    format_version: FormatVersion = 1
    version: str = VERSION
    policy: str
    documents: int
    weighted: bool
    false_alarms: Share
    """Correct events that were not accepted."""
    coverage: Share
    """Wrong events that were not accepted, or were revised to the truth."""
    uncovered: Share
    """Wrong and accepted, of all documents."""
    stopped: Share
    """Sent to review or rejected, of all documents."""
    checks: list[CheckRow]
    classes: list[ErrorClass]
    second_pass: SecondPassResults | None
    thresholds: list[Threshold] = Field(default_factory=list)
    advice: list[Advice] = Field(default_factory=list)

    @property
    def caught_by_chance(self) -> int:
        return sum(row.caught_by_chance for row in self.classes)


def read_rate(text: str) -> float:
    """
    >>> read_rate("2%"), read_rate("0.02"), read_rate("99,5 %")
    (0.02, 0.02, 0.995)
    """
    if match := _RATE.fullmatch(text.strip()):
        rate = Decimal(match[1].replace(",", ".")) / (100 if match[2] else 1)
        if rate < 1 or (rate == 1 and match[2]):  # a bare 1 may mean 1% as well as all
            return float(rate)
    raise ValueError("give a percentage such as 2%, or a fraction under 1 such as 0.02")


def thresholds_of(
    report: CalibrationReport,
    *,
    max_false_alarms: float | None,
    min_coverage: float | None,
    min_class_coverage: float | None,
) -> list[Threshold]:
    """Checks the report against each given limit. A limit on a rate that was not measured is not met."""
    thresholds = []
    if (limit := max_false_alarms) is not None:
        alarms, met, measured = report.false_alarms, False, "no event is labelled correct"
        if alarms.rate is not None:
            met, measured = alarms.rate <= limit, f"false alarms are {alarms.percent} ({alarms.counts})"
        message = f"{measured}; the most allowed is {100 * limit:g}%"
        thresholds.append(Threshold(name="max_false_alarms", limit=limit, met=met, message=message))
    if min_coverage is not None:
        thresholds.append(_at_least("min_coverage", min_coverage, report, report.coverage, "coverage"))
    if min_class_coverage is not None:
        worst = min(report.classes, key=lambda row: row.caught.rate or 0, default=None)
        caught, name = (worst.caught, f"coverage of {worst.error_class}") if worst else (report.coverage, "")
        thresholds.append(_at_least("min_class_coverage", min_class_coverage, report, caught, name))
    return thresholds


def _at_least(name: ThresholdName, limit: float, report: CalibrationReport, caught: Share, subject: str) -> Threshold:
    if caught.rate is None:
        met, measured = False, "no event is labelled wrong"
    elif report.second_pass and report.second_pass.unanswered:
        met, measured = False, "coverage is unknown, because the model left documents unanswered"
    else:
        met, measured = caught.rate >= limit, f"{subject} is {caught.percent} ({caught.counts})"
    return Threshold(name=name, limit=limit, met=met, message=f"{measured}; the least allowed is {100 * limit:g}%")
