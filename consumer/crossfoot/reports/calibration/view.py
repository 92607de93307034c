"""Lays the calibration report out for people."""

from collections import Counter
from collections.abc import Iterator, Sequence

from crossfoot.reports.calibration.report import Advice, CalibrationReport, SecondPassResults, Share
from crossfoot.reports.render import Bar, BarChart, Block, CrossTable, Heading, Note, Table, Tile, Tiles, Tone

_BY_CHANCE = "by chance"
_SHOWN = 3


def blocks_of(report: CalibrationReport, source: str) -> Iterator[Block]:
    summary, *advice = _conclusion(report)
    yield Note(summary, "lead")
    yield from (Note(line, indent=2) for line in advice)
    yield Note(f"{report.documents:,} labelled events from {source}, under policy {report.policy}", "quiet")
    figures: list[tuple[str, Share, Tone]] = [
        ("False alarms: correct, but stopped", report.false_alarms, "warn" if report.false_alarms.count else "good"),
        ("Coverage: wrong, and caught", report.coverage, "good"),
        ("Uncovered: wrong and accepted, of all", report.uncovered, "bad" if report.uncovered.count else "good"),
        ("Sent to review or rejected, of all", report.stopped, "plain"),
    ]
    yield Tiles(
        [Tile(name, share.percent, share.counts, tone if share.of else "plain") for name, share, tone in figures]
    )
    rows = [(name, share.percent, share.interval, share.counts) for name, share, _ in figures]
    yield Table("Rates", ["", "rate", "95% interval", "events"], rows, " ###")
    for each in report.thresholds:
        yield Note(f"Threshold {'met' if each.met else 'missed'}: {each.message}.", "good" if each.met else "bad")
    yield from (Note(caveat, "warn") for caveat in _caveats(report))
    yield from _coverage(report)
    yield from _false_alarms(report)
    if costly := [each for each in report.advice if each.errors_lost]:
        yield Heading("Settings that would let errors through")
        yield from (Note(_advice(each, report), "warn", 2) for each in costly)
    if second := report.second_pass:
        yield Table("Second pass", ["", "effect"], _second_pass_effects(report, second))
        calls = [
            (
                f"{row.task} by {row.model}",
                ", ".join(f"{count:,} {ending}" for ending, count in row.endings.items()),
                *(row.tokens.input, row.tokens.cache_read, row.tokens.cache_write, row.tokens.output),
            )
            for row in second.usage
        ]
        yield Table("Calls and tokens", ["", "calls", "input", "cache read", "cache write", "output"], calls, "  ####")


def _coverage(report: CalibrationReport) -> Iterator[Block]:
    yield Heading("Coverage by class of error, weakest first")
    if not report.classes:
        yield Note("No event is labelled wrong, so coverage was not measured.")
        return
    bars = [_bar(row.error_class, row.caught, "warn" if row.uncovered.count else "good") for row in report.classes]
    yield BarChart(bars, shares=True)
    caught_by = {
        row.error_class: row.caught_by | ({_BY_CHANCE: row.caught_by_chance} if row.caught_by_chance else {})
        for row in report.classes
    }
    rows = [
        (
            *(row.error_class, row.caught.percent, row.caught.interval, row.caught.counts),
            _some([f"{check} {count:,}" for check, count in caught_by[row.error_class].items()]),
        )
        for row in report.classes
    ]
    yield Table("", ["class", "caught", "95% interval", "events", "by"], rows, " ###")
    counts = {(name, check): count for name, checks in caught_by.items() for check, count in checks.items()}
    checks = [check for check, _ in sum(map(Counter, caught_by.values()), Counter[str]()).most_common()]
    yield CrossTable(
        list(caught_by), checks, counts, row_totals={row.error_class: row.caught.of for row in report.classes}
    )
    left = [
        (
            *(row.error_class, row.share_of_errors.percent, row.share_of_documents.percent),
            *(row.uncovered.percent, row.uncovered.interval, _some(row.uncovered_event_ids)),
        )
        for row in report.classes
    ]
    headers = ["class", "of errors", "of all", "uncovered", "95% interval", "accepted"]
    yield Table("Errors as a share, and what is left uncovered", headers, left, " ####")


def _false_alarms(report: CalibrationReport) -> Iterator[Block]:
    yield Heading("False alarms, of the correct events on which each check ran")
    if not report.false_alarms.of:
        yield Note("No event is labelled correct, so false alarms were not measured.")
    checks = [(row.check + " (shadow)" * row.shadow, row.false_alarms, row) for row in report.checks]
    yield BarChart([_bar(name, alarms, "warn") for name, alarms, _ in checks if alarms.count], shares=True)
    rows = [
        (name, alarms.percent, alarms.interval, alarms.counts, row.errors_caught, row.errors_caught_alone)
        for name, alarms, row in checks
    ]
    yield Table("", ["check", "rate", "95% interval", "events", "catches", "alone"], rows, " #####")
    yield Note("Errors that a check catches alone would be accepted without it.", "quiet")
    patterns = [
        (row.check, each.pattern or "no pattern", each.false_alarms.count, f"{each.message} ({_some(each.event_ids)})")
        for row in report.checks
        for each in row.patterns
    ]
    yield Table("False alarms by pattern", ["check", "pattern", "events", "for example"], patterns, "  #")


def _bar(label: str, share: Share, tone: Tone) -> Bar:
    return Bar(label, share.rate or 0, f"{share.percent} · {share.counts}", (share.low, share.high), tone)


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:_SHOWN]) + (f" and {len(names) - _SHOWN:,} more" if names[_SHOWN:] else "")


def _conclusion(report: CalibrationReport) -> list[str]:
    """What the figures come to, and then each setting that clears false alarms and loses no error."""
    alarms, missed = report.false_alarms, report.uncovered.count
    stops = f"stops {alarms.count:,} of {alarms.of:,} correct events"
    summary = f"This policy {stops}, and accepts {missed:,} of {report.coverage.of:,} wrong ones."
    safe = [each for each in report.advice if not each.errors_lost]
    if alarms.count and not safe:
        return [f"{summary} No setting that was tried clears a false alarm without letting an error through."]
    return [summary, *(_advice(each, report) for each in safe)]


def _advice(advice: Advice, report: CalibrationReport) -> str:
    gain = f"clears {advice.false_alarms_cleared:,} of the false alarms"
    gain += f", adds {advice.false_alarms_added:,}" if advice.false_alarms_added else ""
    gain += f", catches {advice.errors_gained:,} more of the errors" if advice.errors_gained else ""
    loss = f"lets {advice.errors_lost:,} more of the errors through"
    loss = loss if advice.errors_lost else "lets no more errors through" if report.coverage.of else "may lose errors"
    value = advice.value if advice.value.startswith("[") else f'"{advice.value}"'
    others = f" List the other tenants too: {_some(advice.tenants_to_list)}." if advice.tenants_to_list else ""
    return f"{advice.key} = {value} {gain}, and {loss}.{others}"


def _caveats(report: CalibrationReport) -> Iterator[str]:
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


def _second_pass_effects(report: CalibrationReport, second: SecondPassResults) -> list[tuple[str, str]]:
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
