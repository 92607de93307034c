from collections.abc import Iterator
from typing import Any

from crossfoot.checks.frame import Findings, Subject, check
from crossfoot.messages.event import DOCUMENT_TYPES
from crossfoot.messages.finding import Finding


@check(document_types=DOCUMENT_TYPES)
def required_missing(subject: Subject[Any]) -> Findings:
    """A field that the policy requires for this type of document is absent, null or blank.

    A ledger cannot book an invoice without its supplier, and a duplicate cannot be found without its number.

    Cannot see: a placeholder such as "unknown" that stands in for the value; the page checks catch that.
    """
    required = subject.policy.required.of(subject.event.document_type)
    if not required:
        return None
    return [
        Finding(field=path, message=f"{path} is required, and missing", detected_pattern="missing")
        for name in required
        for path in _absent(subject.document, name)
    ]


def _absent(part: object, name: str) -> Iterator[str]:
    """`line_items.amount` requires the amount of every line."""
    head, _, rest = name.partition(".")
    value = getattr(part, head, None)
    if value is None or value == []:
        yield head
    elif rest and isinstance(value, list):
        yield from (f"{head}[{index}].{path}" for index, item in enumerate(value) for path in _absent(item, rest))
    elif rest:
        yield from (f"{head}.{path}" for path in _absent(value, rest))
