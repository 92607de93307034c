"""The calibration report at a terminal."""

from rich import box
from rich.table import Table
from rich.text import Text

from crossfoot.cli.output import console, printable
from crossfoot.reports.calibration.report import ErrorClass, Report, SecondPass
from crossfoot.reports.calibration.wording import caveats, conclusion, second_pass_effects

_MAX_CHECKS_SHOWN = 3


def print_report(report: Report) -> None:
    summary, *advice = conclusion(report)
    console().print(Text(summary, "bold"))
    for line in advice:
        console().print(Text(f"  {line}"))
    console().print(Text(f"\n{report.documents:,} labelled events under policy {report.policy}\n", "dim"))
    console().print(_headline(report))
    for caveat in caveats(report):
        console().print(Text(f"\n{caveat}", "yellow"))
    if report.false_alarms.of:
        _section("False alarms, of the correct events on which each check ran", _false_alarms(report))
    if report.classes:
        _section("Coverage by class of error", _coverage(report))
        _section("Errors as a share, and what is left uncovered", _uncovered(report))
    if report.second_pass:
        _section("Second pass", _second_pass(report, report.second_pass))
    for threshold in report.thresholds:
        if threshold.met:
            console().print(Text(f"threshold met: {printable(threshold.message)}", "green"))


def _section(title: str, table: Table) -> None:
    console().print(Text(f"\n{title}", "bold"), table)


def _table(first: str, *figures: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, header_style="dim", collapse_padding=True)
    table.add_column(first, overflow="fold")
    for heading in figures:
        table.add_column(heading, justify="right", no_wrap=True)
    return table


def _headline(report: Report) -> Table:
    table = _table("", "rate", "95% interval", "events")
    for name, share in (
        ("False alarms: correct, but stopped", report.false_alarms),
        ("Coverage: wrong, and caught", report.coverage),
        ("Uncovered: wrong and accepted, of all", report.uncovered),
        ("Sent to review or rejected, of all", report.stopped),
    ):
        table.add_row(name, Text(share.percent, "bold"), share.interval, share.counts)
    return table


def _false_alarms(report: Report) -> Table:
    table = _table("check, and pattern", "rate", "95% interval", "events", "catches", "alone")
    for row in report.checks:
        name = Text.assemble((row.check, "cyan"), " (shadow)" * row.shadow)
        alarms, catches = row.false_alarms, (f"{row.errors_caught:,}", f"{row.errors_caught_alone:,}")
        rate = Text(alarms.percent, "yellow" if alarms.count else "")
        table.add_row(name, rate, alarms.interval, alarms.counts, *catches)
        for each in row.patterns:
            pattern = f"  {printable(each.pattern or 'no pattern')}"
            table.add_row(pattern, each.false_alarms.percent, "", f"{each.false_alarms.count:,}", style="dim")
    return table


def _coverage(report: Report) -> Table:
    table = _table("class, and the checks that catch it", "caught", "95% interval", "events")
    for row in report.classes:
        rate = Text(row.caught.percent, "yellow" if row.uncovered.count else "green")
        table.add_row(Text(printable(row.error_class), "cyan"), rate, row.caught.interval, row.caught.counts)
        for name, count in _caught_by(row):
            table.add_row(f"  {name}", "", "", f"{count:,}", style="dim")
    return table


def _caught_by(row: ErrorClass) -> list[tuple[str, int]]:
    checks = list(row.caught_by.items())[:_MAX_CHECKS_SHOWN]
    return [*checks, ("by chance", row.caught_by_chance)] if row.caught_by_chance else checks


def _uncovered(report: Report) -> Table:
    table = _table("class", "of errors", "of all", "uncovered", "95% interval")
    for row in report.classes:
        left = Text(row.uncovered.percent, "yellow" if row.uncovered.count else "")
        shares = row.share_of_errors.percent, row.share_of_documents.percent
        table.add_row(Text(printable(row.error_class), "cyan"), *shares, left, row.uncovered.interval)
    return table


def _second_pass(report: Report, second: SecondPass) -> Table:
    table = Table.grid(padding=(0, 2))
    for name, effect in second_pass_effects(report, second):
        table.add_row(name, effect)
    for row in second.usage:
        endings = ", ".join(f"{count:,} {ending}" for ending, count in row.endings.items())
        table.add_row(printable(f"  {row.task} by {row.model}"), f"{endings}; {row.tokens.total:,} tokens", style="dim")
    return table
