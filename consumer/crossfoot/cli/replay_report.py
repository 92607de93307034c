"""A replay's report at a terminal."""

from crossfoot.cli.reporting import print_table, say
from crossfoot.reports.replay import wording
from crossfoot.reports.replay.report import Report

_ERRORS_SHOWN = 10


def print_report(report: Report) -> None:
    say(wording.conclusion(report), "bold")
    say(wording.errors(report), "bold red" if report.errors_let_through else "")
    say(wording.requests(report))
    for refusal in report.requests.refusals:
        say(f"refused {refusal}", indent=2)
    for note in report.notes:
        say(note, "yellow")
    say()
    say(f"Replay under policy {report.policy}: {wording.scope(report)}", "dim")
    for policy in report.earlier_policies:
        say(wording.earlier(policy), "dim")
    _print_errors(report)
    _print_sweep(report)
    _print_moves(report)
    _print_causes(report)


def _print_errors(report: Report) -> None:
    rows = [
        (each.document_id, each.before, wording.amount(each.payable, each.currency), wording.correction(each))
        for each in report.let_through[:_ERRORS_SHOWN]
    ]
    print_table("Known errors that it accepts", ["document", "was", "as read", "reviewer"], rows, "  #")
    if more := report.after.errors_accepted - len(rows):
        say(f"and {more:,} more", "dim", indent=2)


def _print_sweep(report: Report) -> None:
    if report.sweep:
        rows = [
            (each.value, each.changed, each.reviews_saved, each.errors_let_through, each.undetermined)
            for each in report.sweep
        ]
        headers = [report.sweep[0].key, "changed", "reviews saved", "errors let through", "undetermined"]
        print_table("Sweep", headers, rows, " ####")


def _print_moves(report: Report) -> None:
    verdicts = [(move.before, move.after, move.count) for move in report.verdicts]
    print_table(f"Verdicts: {report.changed:,} changed", ["before", "after", "readings"], verdicts, "  #")
    money = [
        (each.before, each.after, each.count, wording.amount(each.payable, each.currency)) for each in report.money
    ]
    print_table("Money that moves", ["before", "after", "documents", "payable"], money, "  ##")
    before, after = wording.rates(report.before), wording.rates(report.after)
    print_table("Rates", ["", "before", "after"], [(name, before[name], after[name]) for name in before], " ##")


def _print_causes(report: Report) -> None:
    if report.by_check:
        say()
        say("Checks responsible", "bold")
    for check in report.by_check:
        say(f"{check.name}: no longer fails on {check.cleared:,}, now fails on {check.raised:,}", "cyan", indent=2)
        for example in check.examples:
            finding = wording.reason(example, check.name)
            say(f"{example.document_id}: {finding.message if finding else ''}", indent=4)
    rows = [
        (each.name or "(no name)", each.cleared, each.raised, ", ".join(one.document_id for one in each.examples))
        for each in report.by_supplier
    ]
    title = (
        "Suppliers"
        if len(rows) == report.suppliers_changed
        else f"Suppliers: {len(rows)} of {report.suppliers_changed:,}"
    )
    print_table(title, ["", "milder", "stricter", "for example"], rows, " ##")
