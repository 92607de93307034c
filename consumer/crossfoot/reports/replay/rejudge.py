"""Judges one reading again from what was recorded with it, and compares the results. It asks no model or books."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from crossfoot.books.feedback import Feedback
from crossfoot.books.scope import Scope, text_in
from crossfoot.checks import Pages
from crossfoot.checks.history import Facts
from crossfoot.errors import CrossfootError
from crossfoot.judge import judge
from crossfoot.messages.answer import Answer
from crossfoot.messages.draft import Draft
from crossfoot.messages.event import Event
from crossfoot.messages.finding import Finding, quote
from crossfoot.messages.header import header_of, payable_of
from crossfoot.messages.paths import changes_between
from crossfoot.messages.verdict import Verdict
from crossfoot.policy import Policy
from crossfoot.register.cases import ReadingCase
from crossfoot.register.history import weigh_history
from crossfoot.register.journal import Entry
from crossfoot.reports.replay.report import Example, ReplayedStatus
from crossfoot.second_pass import advance
from crossfoot.text import jsontext

_MAX_FINDINGS = 20
_NO_TIME = datetime.fromtimestamp(0, UTC)  # it only dates a verdict that is never published


class Judged(NamedTuple):
    """All that a replay needs of a verdict."""

    outcome: ReplayedStatus
    findings: list[Finding]
    """Those that decide."""
    document: Any

    @classmethod
    def of(cls, verdict: Verdict | None) -> "Judged":
        return cls(verdict.status, verdict.deciding_findings, verdict.document) if verdict else _UNDETERMINED


_UNDETERMINED = Judged("undetermined", [], None)


def rejudge(
    event: Event, policy: Policy, answers: Sequence[Answer] = (), facts: Facts | None = None, pages: Pages | None = None
) -> Verdict | None:
    """Returns None if the policy needs a model answer that is not among `answers`."""
    verdict = advance(event, judge(event, policy, _NO_TIME, pages), policy, answers, _NO_TIME)
    if not isinstance(verdict, Verdict):
        return None
    if verdict.status == "reject" or not facts:
        return verdict
    reopened = Draft.reopening(verdict)
    weigh_history(reopened, facts, policy)
    return reopened.settle(page=None)


def rejudge_stored(entry: Entry, stored_case: bytes, policies: Iterable[Policy]) -> list[Judged]:
    try:
        case = ReadingCase.model_validate(jsontext.parse_trusted(stored_case))
    except (ValueError, ArithmeticError, RecursionError):
        if not entry.verdict or entry.verdict.status != "reject":
            raise CrossfootError(f"the case that is stored for {entry.source} cannot be read") from None
        case = None
    if not case or not (event := case.event()):  # no policy makes an event of it
        return [Judged.of(entry.verdict) for _ in policies]
    pages: Pages = []
    return [Judged.of(rejudge(event, each, case.answers, entry.facts, pages)) for each in policies]


class Outcome(NamedTuple):
    status: ReplayedStatus
    is_wrong: bool | None
    """None if no reviewer has said."""


class Replayed(NamedTuple):
    """What a replay keeps of one reading. It is small, since a worker sends it."""

    policy: str
    """The one that it was first judged by."""
    outcomes: tuple[Outcome, ...]
    """As it was, under the new policy, and then under each value of a sweep."""
    is_read_otherwise: bool
    example: Example | None
    """None if it is undetermined, or is accepted on both sides and not known to be wrong."""
    is_reused: bool = False
    case: int = -1
    """Its offset among the cases, if it has one."""


def compared(
    verdict: Verdict, results: Sequence[Judged], received_at: datetime | None, feedback: Feedback | None = None
) -> Replayed:
    """`results` are in the order of `Replayed.outcomes`."""
    before, after = results[:2]
    outcomes = tuple(Outcome(each.outcome, feedback and _is_wrong(each, before, feedback)) for each in results)
    is_as_it_should_be = before.outcome == after.outcome == "accept" and not outcomes[1].is_wrong
    if after.outcome == "undetermined" or is_as_it_should_be:
        example = None
    else:
        example = _example(verdict, before, after, received_at, feedback)
    is_read_otherwise = after.outcome != "undetermined" and after.document != verdict.document
    return Replayed(verdict.policy, outcomes, is_read_otherwise, example)


def rejudge_event(policies: Sequence[Policy], scope: Scope, task: tuple[datetime | None, Event]) -> Replayed | None:
    """The first policy's verdict stands in for a recorded one. Returns None if the supplier is out of scope."""
    (received_at, event), pages = task, Pages()
    verdicts = {digest: rejudge(event, each, pages=pages) for digest, each in {p.digest: p for p in policies}.items()}
    first = verdicts[policies[0].digest] or judge(event, policies[0], _NO_TIME, pages)
    results = [Judged.of(verdicts[each.digest]) for each in policies]
    return compared(first, results, received_at) if scope.has_supplier_of(first.document) else None


def _is_wrong(result: Judged, before: Judged, feedback: Feedback) -> bool:
    """A policy that reads other values is right if the reviewer booked those."""
    booked = feedback.entry.verdict
    if booked and feedback.said in ("confirmed", "corrected") and result.document != before.document:
        return bool(changes_between(booked.document, result.document))
    return feedback.said != "confirmed"


def _example(
    old: Verdict, before: Judged, after: Judged, received_at: datetime | None, feedback: Feedback | None
) -> Example:
    readable = before if after.outcome == "reject" else after
    total = None if readable.outcome == "reject" else header_of(old.document_type, readable.document).total
    supplier = text_in(readable.document, "supplier_name")
    return Example(
        tenant=old.tenant,
        document_id=old.document_id,
        received_at=received_at,
        supplier=supplier and quote(supplier),
        currency=text_in(readable.document, "currency"),
        payable=payable_of(old.document_type, total),
        before=before.outcome,
        after=after.outcome,
        findings_before=_main_findings(before.findings),
        findings_after=_main_findings(after.findings),
        reviewer_said=feedback.said if feedback else None,
        corrections=feedback.entry.verdict.changes if feedback and feedback.entry.verdict else [],
    )


def _main_findings(findings: list[Finding]) -> list[Finding]:
    """Returns a bounded list of the findings that has at least one of each check."""
    firsts = list({finding.check: finding for finding in reversed(findings)}.values())[::-1]
    return firsts + [finding for finding in findings if finding not in firsts][: max(0, _MAX_FINDINGS - len(firsts))]
