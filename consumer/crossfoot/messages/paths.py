"""Reads, changes and compares a document's fields by path.

>>> document = {"total": "9.00", "line_items": [{"amount": "9.00"}]}
>>> changed = with_values(document, {"line_items[0].amount": "90.00", "total": None})
>>> changed, value_at(document, "line_items.0.amount")
({'line_items': [{'amount': '90.00'}]}, '9.00')
"""

import copy
import re
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal, InvalidOperation
from itertools import chain, islice
from typing import Any, NamedTuple

from crossfoot.messages.copied import NUMBERS
from crossfoot.messages.finding import quote
from crossfoot.messages.verdict import Change

_PATH = re.compile(r"[^.\[\]]+(?:\.[^.\[\]]+|\[[0-9]{1,6}\]){0,8}")
_STEP = re.compile(r"[^.\[\]]+")
_REMOVED = object()
_LONGEST_PATH = 500
MAX_CHANGES = 500
_NO_LEAF = object()


class BadPath(ValueError):
    pass


def steps_of(path: str) -> list[str | int]:
    if not _PATH.fullmatch(path):
        raise BadPath(f'"{quote(path)}" is not a field path such as total or line_items[0].amount')
    return [int(step) if re.fullmatch("[0-9]{1,6}", step) else step for step in _STEP.findall(path)]


def value_at(document: Any, path: str) -> Any:
    """The value at the path, or None where there is none."""
    for step in steps_of(path):
        if isinstance(document, dict):
            document = document.get(step)
        elif isinstance(document, list) and isinstance(step, int) and step < len(document):
            document = document[step]
        else:
            return None
    return document


def with_values(document: dict[str, Any], values: Mapping[str, Any]) -> dict[str, Any]:
    """A changed copy. None removes a field or a line, and the index after a list's last adds a line."""
    changed = copy.deepcopy(document)
    for path, value in values.items():
        _put(changed, steps_of(path), _REMOVED if value is None else copy.deepcopy(value), path)
    # Lines go only now, so that every index means the line that the sender saw.
    result: dict[str, Any] = _without_removed(changed)
    return result


def leaves(value: Any) -> Iterator[tuple[str, Any]]:
    """Every plain value in a document, with its path."""
    return ((leaf.path, leaf.value) for leaf in _paired(value, None))


def children(container: dict[str, Any] | list[Any]) -> Iterable[tuple[str | int, Any]]:
    return container.items() if isinstance(container, dict) else enumerate(container)


def path_to(step: str | int, parent: str) -> str:
    """Cut short past a length that no real path has, or one long key would be copied for each value below it."""
    path = f"{parent}[{step}]" if isinstance(step, int) else f"{parent}.{step}" if parent else step
    return path[:_LONGEST_PATH]


def _put(container: Any, steps: list[str | int], value: Any, path: str) -> None:
    step, *rest = steps
    if value is _REMOVED and _is_vacant(container, step):
        return  # or removing a field of a line that is not there would add the line
    empty: Any = [] if rest and isinstance(rest[0], int) else {}
    if isinstance(container, list) and isinstance(step, int) and step <= len(container):
        if step == len(container):
            container.append(empty)
    elif isinstance(container, dict) and isinstance(step, str):
        container.setdefault(step, empty)
    else:
        raise BadPath(f'the document has no place for "{quote(path)}"')
    if rest:
        _put(container[step], rest, value, path)
    else:
        container[step] = value


def _is_vacant(container: Any, step: str | int) -> bool:
    if isinstance(container, list):
        return step == len(container)
    return isinstance(container, dict) and step not in container


def _without_removed(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _without_removed(inner) for name, inner in value.items() if inner is not _REMOVED}
    if isinstance(value, list):
        return [_without_removed(inner) for inner in value if inner is not _REMOVED]
    return value


class _Leaf(NamedTuple):
    path: str
    step: str | int
    value: Any
    other: Any


def changes_between(old: Any, new: Any) -> list[Change]:
    """The first values that differ. A number that only gains or loses trailing zeros is the same number.

    >>> [change.field for change in changes_between({"total": "9.5", "tax": "1"}, {"total": "9.50"})]
    ['tax']
    """
    changed = (leaf for leaf in _paired(old, new) if not _same(leaf))
    added = (leaf for leaf in _paired(new, old) if leaf.other is _NO_LEAF and leaf.value is not None)
    changes = chain(
        (Change(field=quote(leaf.path), old=_shown(leaf.value), new=_shown(leaf.other)) for leaf in changed),
        (Change(field=quote(leaf.path), new=_shown(leaf.value)) for leaf in added),
    )
    return list(islice(changes, MAX_CHANGES))


def _paired(value: Any, other: Any, path: str = "", step: str | int = "") -> Iterator[_Leaf]:
    """Every plain value of one document, with the other's in the same place."""
    if not isinstance(value, dict | list):
        yield _Leaf(path, step, value, _NO_LEAF if isinstance(other, dict | list) else other)
        return
    others = dict(children(other)) if isinstance(other, dict | list) else {}
    for name, inner in children(value):
        yield from _paired(inner, others.get(name, _NO_LEAF), path_to(name, path), name)


def _same(leaf: _Leaf) -> bool:
    old, new = leaf.value, None if leaf.other is _NO_LEAF else leaf.other
    if isinstance(old, str) and isinstance(new, str) and leaf.step in NUMBERS:
        try:
            return old == new or Decimal(old) == Decimal(new)
        except InvalidOperation:
            return False
    return bool(old == new)


def _shown(value: Any) -> str | None:
    return None if value is None or value is _NO_LEAF else quote(value)
