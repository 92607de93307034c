"""How two normalised documents differ."""

from collections.abc import Iterator
from decimal import Decimal, InvalidOperation
from itertools import chain, islice
from typing import Any, NamedTuple

from crossfoot.messages.copied import NUMBERS
from crossfoot.messages.finding import quote
from crossfoot.messages.paths import children, path_to
from crossfoot.messages.verdict import Change

MAX_CHANGES = 500

_NO_LEAF = object()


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
