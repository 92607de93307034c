"""Judges one reading again in full, from what was recorded with it. No model is asked and no books are opened."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple, get_args

from crossfoot.checks.frame import Pages
from crossfoot.checks.history.facts import Facts
from crossfoot.errors import CrossfootError
from crossfoot.judge import judge
from crossfoot.messages.answer import Answer
from crossfoot.messages.draft import Draft
from crossfoot.messages.event import Event
from crossfoot.messages.finding import Finding
from crossfoot.messages.verdict import Verdict
from crossfoot.policy import Policy
from crossfoot.register.cases import ReadingCase
from crossfoot.register.history import weigh_history
from crossfoot.register.journal import Entry
from crossfoot.second_pass import advance
from crossfoot.text import jsontext

ReplayedStatus = Literal["accept", "review", "reject", "undetermined"]
OUTCOMES: tuple[ReplayedStatus, ...] = get_args(ReplayedStatus)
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


def rejudge_event(policies: Sequence[Policy], event: Event) -> tuple[Verdict, list[Judged]]:
    """Returns the first policy's verdict, or failing that its first pass, and the result under each policy."""
    pages: Pages = []
    verdicts = {digest: rejudge(event, each, pages=pages) for digest, each in {p.digest: p for p in policies}.items()}
    first = verdicts[policies[0].digest] or judge(event, policies[0], _NO_TIME, pages)
    return first, [Judged.of(verdicts[each.digest]) for each in policies]


def rejudge_stored(policies: Sequence[Policy], task: tuple[bytes, bytes, list[int]]) -> dict[int, Judged]:
    """Takes an entry and its case as they are stored, which costs least to send to a worker, and policies' indexes."""
    entry, wanted = Entry.from_json(task[0]), task[2]
    try:
        case = ReadingCase.model_validate(jsontext.parse_trusted(task[1]))
    except (ValueError, ArithmeticError, RecursionError):
        if not entry.verdict or entry.verdict.status != "reject":
            raise CrossfootError(f"the case that is stored for {entry.source} cannot be read") from None
        case = None
    if not case or not (event := case.event()):  # no policy makes an event of it
        return dict.fromkeys(wanted, Judged.of(entry.verdict))
    pages: Pages = []
    return {at: Judged.of(rejudge(event, policies[at], case.answers, entry.facts, pages)) for at in wanted}
