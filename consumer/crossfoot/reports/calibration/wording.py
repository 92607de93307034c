"""Sentences that the terminal and HTML reports share."""

from collections.abc import Iterator

from crossfoot.reports.calibration.report import Advice, Report, SecondPass


def conclusion(report: Report) -> list[str]:
    """What the figures come to, and then each setting that is worth changing."""
    alarms, missed = report.false_alarms, report.uncovered.count
    stops = f"stops {alarms.count:,} of {alarms.of:,} correct events"
    summary = f"This policy {stops}, and accepts {missed:,} of {report.coverage.of:,} wrong ones."
    if alarms.count and not report.advice:
        return [f"{summary} No single setting clears any of the false alarms."]
    return [summary, *(_advice(each, report) for each in report.advice)]


def _advice(advice: Advice, report: Report) -> str:
    gain = f"clears {advice.false_alarms_cleared:,} of the false alarms"
    gain += f", adds {advice.false_alarms_added:,}" if advice.false_alarms_added else ""
    gain += f", catches {advice.errors_gained:,} more of the errors" if advice.errors_gained else ""
    loss = f"lets {advice.errors_lost:,} more of the errors through"
    loss = loss if advice.errors_lost else "lets no more errors through" if report.coverage.of else "may lose errors"
    return f'{advice.key} = "{advice.value}" {gain}, and {loss}.'


def caveats(report: Report) -> Iterator[str]:
    """Yields the warnings that qualify the headline figures."""
    if report.second_pass and (unanswered := report.second_pass.unanswered):
        yield (
            f"Documents that the model did not answer for: {unanswered:,}. They went to review, right or wrong, "
            "so coverage and false alarms are both too high. Run it again."
        )
    if report.caught_by_chance:
        yield (
            f"Errors caught by chance: {report.caught_by_chance:,}. Their true extraction gets the same findings, "
            "so no check is credited, and they may get through once those false alarms are cured."
        )
    if report.weighted:
        yield "Rates count each event by its weight. Counts are of events."


def second_pass_effects(report: Report, second: SecondPass) -> list[tuple[str, str]]:
    per_document = round(second.tokens / second.documents.count)
    effects = [
        ("Documents sent to a model", f"{second.documents.counts} ({second.documents.percent})"),
        ("Coverage", f"{second.coverage_without.percent} without, {report.coverage.percent} with"),
        ("False alarms", f"{second.false_alarms_without.percent} without, {report.false_alarms.percent} with"),
        ("Errors that only it caught", f"{second.errors_added:,}"),
        ("False alarms that it added", f"{second.false_alarms_added:,}"),
        ("Tokens", f"{second.tokens:,}, or {per_document:,} for each document sent"),
    ]
    if second.errors_added:
        effects.append(("Tokens for each error added", f"{round(second.tokens / second.errors_added):,}"))
    if second.revised_rightly or second.revised_wrongly:
        revisions = f"{second.revised_rightly:,} to the truth, {second.revised_wrongly:,} not borne out by the label"
        effects.append(("Revised and accepted", revisions))
    return effects
