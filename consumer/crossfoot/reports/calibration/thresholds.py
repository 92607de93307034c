"""The limits at which a calibration fails."""

import re
from decimal import Decimal

from crossfoot.reports.calibration.report import Report, Share, Threshold, ThresholdName

_RATE = re.compile(r"([0-9]*[.,]?[0-9]+) ?(%?)")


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
    report: Report, *, max_false_alarms: float | None, min_coverage: float | None, min_class_coverage: float | None
) -> list[Threshold]:
    """Checks the report against each given limit. A limit on a rate that was not measured is not met."""
    thresholds = []
    if max_false_alarms is not None:
        rate = report.false_alarms.rate
        measured = (
            "no event is labelled correct" if rate is None else f"false alarms are {_with_counts(report.false_alarms)}"
        )
        met = rate is not None and rate <= max_false_alarms
        message = f"{measured}; the most allowed is {100 * max_false_alarms:g}%"
        thresholds.append(Threshold(name="max_false_alarms", limit=max_false_alarms, met=met, message=message))
    if min_coverage is not None:
        thresholds.append(_at_least("min_coverage", min_coverage, report, report.coverage, "coverage"))
    if min_class_coverage is not None:
        worst = min(report.classes, key=lambda row: row.caught.rate or 0, default=None)
        caught, name = (worst.caught, f"coverage of {worst.error_class}") if worst else (report.coverage, "")
        thresholds.append(_at_least("min_class_coverage", min_class_coverage, report, caught, name))
    return thresholds


def _with_counts(share: Share) -> str:
    return f"{share.percent} ({share.counts})"


def _at_least(name: ThresholdName, limit: float, report: Report, caught: Share, subject: str) -> Threshold:
    if caught.rate is None:
        met, measured = False, "no event is labelled wrong"
    elif report.second_pass and report.second_pass.unanswered:
        met, measured = False, "coverage is unknown, because the model left documents unanswered"
    else:
        met, measured = caught.rate >= limit, f"{subject} is {_with_counts(caught)}"
    return Threshold(name=name, limit=limit, met=met, message=f"{measured}; the least allowed is {100 * limit:g}%")
