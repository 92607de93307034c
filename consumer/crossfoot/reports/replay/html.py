"""The report as one HTML page."""

from collections.abc import Sequence

from crossfoot.reports.charts import Bar, BarChart, CrossTable, Plot, Point, render_report
from crossfoot.reports.replay import wording
from crossfoot.reports.replay.rejudge import OUTCOMES
from crossfoot.reports.replay.report import Cause, Report


def render_html(report: Report) -> str:
    return render_report(
        "crossfoot.reports.replay",
        "replay.html",
        report=report,
        wording=wording,
        verdicts=_verdicts(report),
        rates=_rates(report),
        sweep=_sweep(report),
        checks=_causes(report.by_check, "no longer fails on {:,}", "now fails on {:,}"),
        suppliers=_causes(report.by_supplier, "{:,} milder", "{:,} stricter"),
    )


def _verdicts(report: Report) -> CrossTable:
    counts = {(str(move.before), str(move.after)): move.count for move in report.verdicts}
    shown = [each for each in OUTCOMES if each != "undetermined" or report.undetermined]
    return CrossTable(shown, shown, counts, corner="before ↓ after →")


def _rates(report: Report) -> BarChart:
    sides = (("before", report.before), ("after", report.after))
    measures = {
        "Review rate": [(side, rates.reviews, rates.readings) for side, rates in sides],
        "Unnecessary-review rate": [(side, rates.reviews_unnecessary, rates.reviews_decided) for side, rates in sides],
    }
    bars = [
        Bar(f"{name}, {side}", part / (whole or 1), wording.share(part, whole))
        for name, counts in measures.items()
        for side, part, whole in counts
    ]
    return BarChart(bars, shares=True)


def _sweep(report: Report) -> Plot:
    points = [
        Point(each.reviews_saved, each.errors_let_through, each.value, highlighted=each.policy == report.policy)
        for each in report.sweep
    ]
    return Plot(sorted(points, key=lambda point: (point.x, point.y)), "Reviews saved", "Known errors let through")


def _causes(causes: Sequence[Cause], cleared: str, raised: str) -> BarChart:
    bars = [
        Bar(cause.name or "(no name)", count, words.format(count), tone="plain" if words == cleared else "warn")
        for cause in causes
        for count, words in ((cause.cleared, cleared), (cause.raised, raised))
        if count
    ]
    return BarChart(bars)
