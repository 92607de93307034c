"""The calibration report as one HTML page."""

from collections import Counter

from crossfoot.reports.calibration.report import Report
from crossfoot.reports.calibration.shares import Share
from crossfoot.reports.calibration.wording import caveats, conclusion, second_pass_effects
from crossfoot.reports.charts import Bar, BarChart, CrossTable, render_report
from crossfoot.reports.charts.shapes import Tone

_BY_CHANCE = "by chance"


def render_html(report: Report, source: str) -> str:
    alarms = [
        _bar(row.check + " (shadow)" * row.shadow, row.false_alarms, "warn")
        for row in report.checks
        if row.false_alarms.count
    ]
    coverage = [_bar(row.error_class, row.caught, "warn" if row.uncovered.count else "good") for row in report.classes]
    return render_report(
        "crossfoot.reports.calibration",
        "calibration.html",
        report=report,
        source=source,
        conclusion=conclusion(report),
        caveats=list(caveats(report)),
        alarms=BarChart(alarms, shares=True),
        coverage=BarChart(coverage, shares=True),
        caught_by=_caught_by(report),
        effects=report.second_pass and second_pass_effects(report, report.second_pass),
    )


def _bar(label: str, share: Share, tone: Tone) -> Bar:
    return Bar(label, share.rate or 0, f"{share.percent} · {share.counts}", (share.low, share.high), tone)


def _caught_by(report: Report) -> CrossTable:
    counts = {(row.error_class, check): count for row in report.classes for check, count in row.caught_by.items()}
    by_check: Counter[str] = Counter()
    for row in report.classes:
        by_check.update(row.caught_by)
        counts[row.error_class, _BY_CHANCE] = row.caught_by_chance
    columns = [check for check, _ in by_check.most_common()] + [_BY_CHANCE] * (report.caught_by_chance > 0)
    sizes = {row.error_class: row.caught.of for row in report.classes}
    return CrossTable(list(sizes), columns, counts, row_totals=sizes)
