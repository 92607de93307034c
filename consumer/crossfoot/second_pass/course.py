"""The course of one document through the second pass."""

from collections.abc import Sequence
from datetime import datetime

from crossfoot.documents.answer import Answer
from crossfoot.documents.event import Event
from crossfoot.documents.verdict import Verdict
from crossfoot.policy import Policy
from crossfoot.second_pass.requests import Request


def advance(
    event: Event, verdict: Verdict, policy: Policy, answers: Sequence[Answer], now: datetime
) -> Verdict | list[Request]:
    """The final verdict, or the requests that must be answered first."""
    if policy.second_pass.mode == "off" or not event.source_text:
        return verdict
    return [Request("reading", policy.second_pass.model, event.source_text)]
