"""Sentences that the terminal and HTML reports share."""

from decimal import Decimal

from crossfoot.books.scope import show_moment
from crossfoot.messages.finding import Finding
from crossfoot.reports.policies import describe_change
from crossfoot.reports.replay.report import EarlierPolicy, Example, Rates, Report


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def amount(payable: Decimal | None, currency: str | None) -> str:
    return "" if payable is None else f"{payable:,f} {currency or '(no currency)'}"


def share(part: int, whole: int) -> str:
    return f"{part / whole:.1%} ({part:,} of {whole:,})" if whole else "none to count"


def rates(of: Rates) -> dict[str, str]:
    return {
        "Review rate": share(of.reviews, of.readings),
        "Unnecessary-review rate": share(of.reviews_unnecessary, of.reviews_decided),
        "Known errors accepted": f"{of.errors_accepted:,}",
    }


def scope(report: Report) -> str:
    parts = [f"{counted(report.replayed, 'reading')} from {report.source}"]
    parts += [f"since {show_moment(report.since)}"] if report.since else []
    parts += [f"until {show_moment(report.until)}"] if report.until else []
    parts += [f"tenant {' or '.join(report.tenants)}"] if report.tenants else []
    parts += [f"supplier {' or '.join(report.suppliers)}"] if report.suppliers else []
    return ", ".join(parts)


def earlier(policy: EarlierPolicy) -> str:
    if policy.differences is None:
        difference = "its settings are not known"
    else:
        difference = "; ".join(map(describe_change, policy.differences)) or "the same policy"
    return f"Against policy {policy.policy} ({counted(policy.readings, 'reading')}): {difference}"


def conclusion(report: Report) -> str:
    saved = report.reviews_saved
    reviews = f"{'saves' if saved >= 0 else 'adds'} {counted(abs(saved), 'review')}"
    return f"This policy changes {report.changed:,} of {counted(report.replayed, 'verdict')}, and {reviews}."


def errors(report: Report) -> str:
    """Says which known errors the new policy lets through."""
    stopped, anyway = report.errors_let_through, report.after.errors_accepted - report.errors_let_through
    if stopped:
        text = f"This policy would have accepted {counted(stopped, 'document')} that a reviewer corrected or threw out."
    elif report.before.reviews_decided:
        text = "This policy would have accepted no document that a reviewer corrected or threw out in review."
    else:
        text = "There is no decided review to compare with, so nothing shows whether this policy lets errors through."
    return f"{text} Both policies accept {anyway:,} that turned out wrong after booking." if anyway else text


def correction(example: Example) -> str:
    changes = "; ".join(f"{each.field} {each.old or 'none'} → {each.new or 'none'}" for each in example.corrections[:3])
    more = f"; {len(example.corrections) - 3} more" if len(example.corrections) > 3 else ""
    return f"{example.reviewer_said}: {changes}{more}" if changes else example.reviewer_said or ""


def reason(example: Example, check: str | None = None) -> Finding | None:
    """A finding that only one of the policies makes."""
    shifted = example.shifted("raised") + example.shifted("cleared")
    return next((finding for finding in shifted if check in (None, finding.check)), None)


def requests(report: Report) -> str:
    asked = report.requests
    booked = "document" if any(move.before == "reject" != move.after for move in report.verdicts) else "review"
    if not report.dry_run:
        done = (
            f"Applied: {counted(asked.booked, booked)} booked, {counted(asked.audited + asked.sampled, 'audit')} opened"
        )
        others = {
            "moved from reject to review": asked.sent_to_review,
            "ruled out by today's books": asked.ruled_out,
            "applied before": asked.repeated,
            "refused": sum(asked.refused.values()),
            "left to a reviewer who has just decided": asked.left_to_people,
            "not answered": asked.unanswered,
        }
        return ", ".join([done, *(f"{count:,} {result}" for result, count in others.items() if count)]) + "."
    steps = [f"book {counted(asked.to_book, f'open {booked}')}"] if asked.to_book else []
    steps += [f"send {counted(asked.to_review, 'reject')} to review"] if asked.to_review else []
    audits = asked.to_audit + asked.to_sample
    steps += [f"open {counted(audits, 'booking')} for audit"] if audits else []
    rest = f" Today's books rule out {asked.ruled_out:,} more, such as by a booked twin." if asked.ruled_out else ""
    if not steps:
        return f"This was a dry run, and there is nothing to apply.{rest}"
    return f"This was a dry run. --apply would ask the register to {' and '.join(steps)}.{rest}"
