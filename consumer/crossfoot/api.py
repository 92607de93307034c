"""Verification without a broker or a history."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from crossfoot.documents import jsontext
from crossfoot.documents.event import Event
from crossfoot.documents.finding import Invalid
from crossfoot.documents.verdict import Verdict
from crossfoot.errors import CrossfootError
from crossfoot.files import Item, item_of
from crossfoot.judge import judge, read_event, reject_record, undecodable
from crossfoot.policy import Policy
from crossfoot.policy_file import load_policy, policy_from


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
    return next(verify_items([item_of(jsontext.digest(text), text)], policy))


def verify_items(items: Iterable[Item], policy: Policy) -> Iterator[Verdict]:
    """One verdict for each item, in order."""
    for item in items:
        yield first_pass(item, policy)[1]


def first_pass(item: Item, policy: Policy) -> tuple[Event | None, Verdict]:
    """The item as an event, if it is one, and the verdict of the checks alone."""
    now = datetime.now(UTC)
    try:
        if item.error:
            raise undecodable(item.error)
        event = read_event(item.message)
    except Invalid as problem:
        return None, reject_record(item.text, item.message, problem, item.position, policy, now)
    return event, judge(event, policy, now)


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
