"""Lays a replay's report out for people."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from operator import attrgetter

from crossfoot.books.scope import show_moment
from crossfoot.messages.finding import Finding
from crossfoot.reports.policies import describe_change
from crossfoot.reports.render import (
    Bar,
    BarChart,
    Block,
    CrossTable,
    Heading,
    Note,
    Plot,
    Point,
    Table,
    Tile,
    Tiles,
    Tone,
)
from crossfoot.reports.replay.report import OUTCOMES, ChangeCause, EarlierPolicy, Example, Rates, ReplayReport

_NOTHING_DECIDED = "There is no decided review to compare with, so nothing shows whether a policy lets errors through."


def blocks_of(report: ReplayReport) -> Iterator[Block]:
    tone: Tone = "bad" if report.errors_let_through else "good" if report.before.reviews_decided else "warn"
    if report.sweep:
        yield from _sweep(report)
        yield Heading("The policy that the sweep starts from")
    yield Note(_conclusion(report), "plain" if report.sweep else "lead")
    asked = report.requests
    yield Note(_errors(report), "plain" if tone == "good" and (report.sweep or asked.to_audit) else tone)
    yield Note(_requests(report), "warn" if asked.to_audit else "plain")
    yield from (Note(f"refused {refusal}", indent=2) for refusal in asked.refusals)
    yield from (Note(note, "warn") for note in report.notes)
    yield Note(f"Replay under policy {report.policy}: {_scope(report)}", "quiet")
    yield Note(f"Results reused without reading the page again: {report.reused:,} of {report.replayed:,}", "quiet")
    yield from (Note(_earlier(policy), "quiet") for policy in report.earlier_policies)
    audits = [(each.tenant, each.document_id, each.policy, _why(each.findings)) for each in asked.audits]
    yield Table("Bookings to audit", ["tenant", "document", "booked under", "why"], audits)
    if more := asked.to_audit - len(audits):
        yield Note(f"and {more:,} more", "quiet", 2)
    rows = [
        (each.document_id, each.before, _amount(each.payable, each.currency), _correction(each), _reason(each))
        for each in report.let_through
    ]
    yield Table("Known errors that it accepts", ["document", "was", "as read", "reviewer", "stopped by"], rows, "  #")
    if more := report.after.errors_accepted - len(rows):
        yield Note(f"and {more:,} more", "quiet", 2)
    saved, reviews = report.reviews_saved, f"{report.before.reviews:,} before, {report.after.reviews:,} after"
    yield Tiles(
        [
            Tile("Verdicts changed", f"{report.changed:,}", f"of {_counted(report.replayed, 'reading')}"),
            Tile("Reviews added" if saved < 0 else "Reviews saved", f"{abs(saved):,}", reviews),
            Tile("Known errors let through", f"{report.errors_let_through:,}", "that were stopped before", tone),
            Tile("Undetermined", f"{report.undetermined:,}", "for want of a model's answer"),
        ]
    )
    yield from _moves(report)
    if report.by_check:
        yield Heading("Checks responsible")
        yield from _causes(report.by_check, "no longer fails on {:,}", "now fails on {:,}", are_checks=True)
    if report.by_supplier:
        some = f": {len(report.by_supplier)} of {report.suppliers_changed:,}"
        yield Heading("Suppliers" + some * (len(report.by_supplier) < report.suppliers_changed))
        yield from _causes(report.by_supplier, "{:,} milder", "{:,} stricter", are_checks=False)


def _sweep(report: ReplayReport) -> Iterator[Block]:
    sweep = report.sweep
    key, unsafe = sweep[0].key, [each for each in sweep if each.errors_let_through]
    best = max((each for each in sweep if not each.errors_let_through), key=attrgetter("reviews_saved"), default=None)
    if best and best.reviews_saved > 0:
        gain = f"saves the most reviews, {best.reviews_saved:,}, without letting a known error through"
        yield Note(f"Of the values tried, {key} = {best.value} {gain}.", "lead")
    else:
        yield Note(f"No value of {key} that was tried saves a review without letting a known error through.", "lead")
    if unsafe:
        losses = ", ".join(f"{each.errors_let_through:,} at {each.value}" for each in unsafe)
        yield Note(f"Known errors that would be accepted: {losses}.", "bad")
    elif not report.before.reviews_decided:
        yield Note(_NOTHING_DECIDED, "warn")
    rows = [
        (each.value, each.changed, each.reviews_saved, each.errors_let_through, each.undetermined) for each in sweep
    ]
    yield Table("Sweep", [key, "changed", "reviews saved", "errors let through", "undetermined"], rows, " ####")
    points = [
        Point(each.reviews_saved, each.errors_let_through, each.value, each.policy == report.policy) for each in sweep
    ]
    yield Plot(sorted(points, key=lambda point: (point.x, point.y)), "Reviews saved", "Known errors let through")


def _moves(report: ReplayReport) -> Iterator[Block]:
    moves = [(move.before, move.after, move.count) for move in report.verdicts]
    yield Table(f"Verdicts: {report.changed:,} changed", ["before", "after", "readings"], moves, "  #")
    shown = [each for each in OUTCOMES if each != "undetermined" or report.undetermined]
    yield CrossTable(shown, shown, {(old, new): count for old, new, count in moves}, corner="before ↓ after →")
    money = [(each.before, each.after, each.count, _amount(each.payable, each.currency)) for each in report.money]
    yield Table("Money that moves", ["before", "after", "documents", "payable"], money, "  ##")
    before, after = _rates(report.before), _rates(report.after)
    yield Table("Rates", ["", "before", "after"], [(name, before[name], after[name]) for name in before], " ##")
    yield Note("A decided review was unnecessary if the reviewer confirmed the document as it was read.", "quiet")


def _causes(causes: Sequence[ChangeCause], cleared: str, raised: str, *, are_checks: bool) -> Iterator[Block]:
    bars: list[Bar] = []
    notes: list[Note] = []
    for cause in causes:
        name, milder, stricter = cause.name or "(no name)", cleared.format(cause.cleared), raised.format(cause.raised)
        bars += [Bar(name, cause.cleared, milder), Bar(name, cause.raised, stricter, tone="warn")]
        notes.append(Note(f"{name}: {milder}, {stricter}", indent=2))
        for each in cause.examples:
            why = _reason(each, cause.name) if are_checks else _amount(each.payable, each.currency)
            notes.append(Note(f"{each.document_id}, {each.before} → {each.after}: {why}", "quiet", 4))
    yield BarChart([bar for bar in bars if bar.value])
    yield from notes


def _why(findings: Sequence[Finding]) -> str:
    return "; ".join(each.message for each in findings[:2])


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _amount(payable: Decimal | None, currency: str | None) -> str:
    return "" if payable is None else f"{payable:,f} {currency or '(no currency)'}"


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.1%} ({part:,} of {whole:,})" if whole else "none to count"


def _rates(of: Rates) -> dict[str, str]:
    return {
        "Review rate": _share(of.reviews, of.readings),
        "Unnecessary-review rate": _share(of.reviews_unnecessary, of.reviews_decided),
        "Known errors accepted": f"{of.errors_accepted:,}",
    }


def _scope(report: ReplayReport) -> str:
    parts = [f"{_counted(report.replayed, 'reading')} from {report.source}"]
    parts += [f"since {show_moment(report.since)}"] if report.since else []
    parts += [f"until {show_moment(report.until)}"] if report.until else []
    parts += [f"tenant {' or '.join(report.tenants)}"] if report.tenants else []
    parts += [f"supplier {' or '.join(report.suppliers)}"] if report.suppliers else []
    return ", ".join(parts)


def _earlier(policy: EarlierPolicy) -> str:
    if policy.differences is None:
        difference = "its settings are not known"
    else:
        difference = "; ".join(map(describe_change, policy.differences)) or "the same policy"
    return f"Against policy {policy.policy} ({_counted(policy.readings, 'reading')}): {difference}"


def _conclusion(report: ReplayReport) -> str:
    saved = report.reviews_saved
    reviews = f"{'saves' if saved >= 0 else 'adds'} {_counted(abs(saved), 'review')}"
    return f"This policy changes {report.changed:,} of {_counted(report.replayed, 'verdict')}, and {reviews}."


def _errors(report: ReplayReport) -> str:
    """Says which known errors the new policy lets through."""
    stopped, anyway = report.errors_let_through, report.after.errors_accepted - report.errors_let_through
    if stopped:
        text = (
            f"This policy would have accepted {_counted(stopped, 'document')} that a reviewer corrected or discarded."
        )
    elif report.before.reviews_decided:
        text = "This policy would have accepted no document that a reviewer corrected or discarded in review."
    else:
        text = _NOTHING_DECIDED
    return f"{text} Both policies accept {anyway:,} that turned out wrong after booking." if anyway else text


def _correction(example: Example) -> str:
    changes = "; ".join(f"{each.field} {each.old or 'none'} → {each.new or 'none'}" for each in example.corrections[:3])
    more = f"; {len(example.corrections) - 3} more" if len(example.corrections) > 3 else ""
    return f"{example.reviewer_said}: {changes}{more}" if changes else example.reviewer_said or ""


def _reason(example: Example, check: str | None = None) -> str:
    """The message of a finding that only one of the policies makes."""
    shifted = example.shifted("raised") + example.shifted("cleared")
    return next((finding.message for finding in shifted if check in (None, finding.check)), "")


def _requests(report: ReplayReport) -> str:
    asked = report.requests
    booked = "document" if any(move.before == "reject" != move.after for move in report.verdicts) else "review"
    behind = f" The queue lists {asked.behind_a_review:,} of the audits as amendments, since a newer reading waits."
    behind *= bool(asked.behind_a_review)
    if not report.dry_run:
        audits = asked.audited + asked.sampled
        done = f"Applied: {_counted(asked.booked, booked)} booked, {_counted(audits, 'audit')} opened"
        others = {
            "moved from reject to review": asked.sent_to_review,
            "ruled out by today's books": asked.ruled_out,
            "applied before": asked.repeated,
            "refused": sum(asked.refused.values()),
            "left to a reviewer who has just decided": asked.left_to_people,
            "not answered": asked.unanswered,
        }
        return ", ".join([done, *(f"{count:,} {result}" for result, count in others.items() if count)]) + f".{behind}"
    steps = [f"book {_counted(asked.to_book, f'open {booked}')}"] if asked.to_book else []
    steps += [f"send {_counted(asked.to_review, 'reject')} to review"] if asked.to_review else []
    audits = asked.to_audit + asked.to_sample
    steps += [f"open {_counted(audits, 'booking')} for audit"] if audits else []
    rest = f" Today's books rule out {asked.ruled_out:,} more, such as duplicates." if asked.ruled_out else ""
    if not steps:
        return f"This was a dry run, and there is nothing to apply.{rest}"
    return f"This was a dry run. --apply would ask the register to {' and '.join(steps)}.{behind}{rest}"
