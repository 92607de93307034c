"""Judges one reading again, from what was recorded with it. Pure: no model is asked and no books are opened."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Literal, NamedTuple, get_args

from crossfoot.checks.frame import Pages
from crossfoot.checks.history.facts import Facts
from crossfoot.judge import judge
from crossfoot.messages.answer import Answer
from crossfoot.messages.draft import Draft
from crossfoot.messages.event import Event
from crossfoot.messages.verdict import Verdict
from crossfoot.policy import Policy
from crossfoot.register.history import weigh_history
from crossfoot.second_pass import advance

ReplayedStatus = Literal["accept", "review", "reject", "undetermined"]
OUTCOMES: tuple[ReplayedStatus, ...] = get_args(ReplayedStatus)
_NO_TIME = datetime.fromtimestamp(0, UTC)  # it only dates a verdict that is never published


class Reading(NamedTuple):
    event: Event | None
    """None if the record was not an event, which no policy changes."""
    received_at: datetime | None
    case: int = -1
    """Its offset among the cases, if it has one."""
    answers: Sequence[Answer] = ()
    facts: Facts | None = None


class Judged(NamedTuple):
    outcome: ReplayedStatus
    verdict: Verdict
    """For its values and findings. If the outcome is undetermined, they are those of the first pass."""


def rejudge_under(policies: Sequence[Policy], reading: Reading) -> list[Judged]:
    """Empty if the record was not an event. The page is read once."""
    pages: Pages = []
    distinct = {policy.digest: policy for policy in policies if reading.event}
    judged = {digest: rejudge(reading, policy, pages) for digest, policy in distinct.items()}
    return [judged[policy.digest] for policy in policies if reading.event]


def rejudge(reading: Reading, policy: Policy, pages: Pages | None = None) -> Judged:
    event = reading.event
    assert event is not None
    provisional = judge(event, policy, _NO_TIME, pages)
    verdict = advance(event, provisional, policy, reading.answers, _NO_TIME)
    if not isinstance(verdict, Verdict):
        return Judged("undetermined", provisional)
    if verdict.status != "reject" and reading.facts:
        reopened = Draft.reopening(verdict)
        weigh_history(reopened, reading.facts, policy)
        verdict = reopened.settle(page=None)
    return Judged(verdict.status, verdict)
