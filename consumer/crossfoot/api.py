"""Verification without a broker or a history."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from crossfoot.checks import Pages
from crossfoot.errors import CrossfootError
from crossfoot.files.messages import Item, item_of
from crossfoot.files.policy import load_policy, policy_from
from crossfoot.judge import judge, read_event
from crossfoot.judge.salvage import reject_record, undecodable
from crossfoot.messages.answer import Answer, TokenCounts
from crossfoot.messages.event import Event
from crossfoot.messages.finding import Invalid
from crossfoot.messages.verdict import Verdict
from crossfoot.policy import Policy
from crossfoot.process.workers import Workers, read_ahead
from crossfoot.second_pass import advance
from crossfoot.text import jsontext

if TYPE_CHECKING:
    from crossfoot.second_pass.caller import Caller

_AHEAD_PER_CALL = 50  # items, since in `risky` mode few of them need a call


@dataclass(frozen=True)
class Examined:
    item: Item
    provisional: Verdict
    """The verdict of the checks alone."""
    verdict: Verdict
    answers: Sequence[Answer] = ()

    @property
    def tokens(self) -> TokenCounts:
        return sum((answer.tokens for answer in self.answers), TokenCounts())


def verify(
    event: Event | Mapping[str, Any] | str | bytes, policy: Policy | Mapping[str, Any] | Path | str | None = None
) -> Verdict:
    """Judge one event, given as a mapping or as JSON text. A broken one gives a reject, not an exception.

    The policy may be given as its file's path, but in a loop pass what `load_policy` returns.

    >>> verify({"event_id": "a", "extraction": {"total": "abc"}}).findings[0].message
    'total "abc" is not a number'
    """
    if isinstance(policy, Mapping):
        policy = policy_from(dict(policy))
    elif not isinstance(policy, Policy):
        policy = load_policy(policy)
    text = _as_json(event)
    item = item_of(jsontext.digest(text), text)
    examined = _without_a_model(item, policy)
    if isinstance(examined, _Waiting):
        with _caller(policy) as caller:
            examined = caller.submit(examined.completed(caller, policy)).result()
    return examined.verdict


def examine(items: Iterable[Item], policy: Policy, workers: int | None = 1) -> Iterator[Examined]:
    """Each item with its verdicts, in order. If the policy asks for a model, several are before it at once."""
    if not policy.models:
        with Workers(partial(_first_verdict, policy), workers) as pool:
            for item, future in read_ahead(((item, pool.submit(item)) for item in items), pool.ahead):
                yield Examined(item, future.result(), future.result())
        return
    with _caller(policy) as caller:
        caller.check(policy.models)
        checked = (_without_a_model(item, policy) for item in items)
        started = (
            caller.submit(each.completed(caller, policy)) if isinstance(each, _Waiting) else each for each in checked
        )
        for each in read_ahead(started, _AHEAD_PER_CALL * policy.second_pass.concurrency):
            yield each if isinstance(each, Examined) else each.result()


def _first_verdict(policy: Policy, item: Item) -> Verdict:
    return first_pass(item, policy)[1]


def first_pass(item: Item, policy: Policy, pages: Pages | None = None) -> tuple[Event | None, Verdict]:
    """The item as an event, if it is one, and the verdict of the checks alone."""
    now = datetime.now(UTC)
    try:
        if item.error:
            raise undecodable(item.error)
        event = read_event(item.message).received(now)
    except Invalid as problem:
        return None, reject_record(item.text, item.message, problem, item.position, policy, now)
    return event, judge(event, policy, now, pages)


@dataclass(frozen=True)
class _Waiting:
    item: Item
    event: Event
    provisional: Verdict

    async def completed(self, caller: "Caller", policy: Policy) -> Examined:
        # An outage is waited out once, not once for each stretch of a long file.
        deadline = (caller.failing_since or time.time()) + policy.second_pass.deadline_seconds
        conclusion = await caller.complete(self.event, self.provisional, policy, [], deadline)
        return Examined(self.item, self.provisional, conclusion.verdict, conclusion.answers)


def _without_a_model(item: Item, policy: Policy) -> Examined | _Waiting:
    event, provisional = first_pass(item, policy)
    if event is None:
        return Examined(item, provisional, provisional)
    outcome = advance(event, provisional, policy, [], provisional.decided_at)
    return Examined(item, provisional, outcome) if isinstance(outcome, Verdict) else _Waiting(item, event, provisional)


def _caller(policy: Policy) -> "Caller":
    from crossfoot.second_pass.caller import Caller  # it loads the SDK

    return Caller(policy.second_pass, attended=True)


def _as_json(event: Event | Mapping[str, Any] | str | bytes) -> bytes:
    # By way of JSON, so that a float or a date means here what it would mean in a file.
    if isinstance(event, bytes):
        return event
    if isinstance(event, str):
        return event.encode(errors="surrogatepass")
    try:
        return event.to_json() if isinstance(event, Event) else jsontext.render(event)
    except (TypeError, ValueError, RecursionError) as error:
        raise CrossfootError(f"the event cannot be written as JSON: {error}") from None
