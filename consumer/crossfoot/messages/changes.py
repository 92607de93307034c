"""How two normalised documents differ."""

from decimal import Decimal, InvalidOperation
from itertools import islice
from typing import Any

from crossfoot.messages.finding import quote
from crossfoot.messages.invoice import Invoice, LineItem, TaxLine
from crossfoot.messages.paths import leaves
from crossfoot.messages.verdict import Change

MAX_CHANGES = 500

_NUMBER_FIELDS = frozenset(
    name
    for model in (Invoice, LineItem, TaxLine)
    for name, field in model.model_fields.items()
    if "Decimal" in str(field.annotation)
)


def changes_between(old: Any, new: Any) -> list[Change]:
    """The first values that differ. A number that only gains or loses trailing zeros is the same number.

    >>> [change.field for change in changes_between({"total": "9.5", "tax": "1"}, {"total": "9.50"})]
    ['tax']
    """
    before, after = dict(leaves(old)), dict(leaves(new))
    paths = (path for path in before | after if not _same(path, before.get(path), after.get(path)))
    return [
        Change(field=quote(path), old=_shown(before.get(path)), new=_shown(after.get(path)))
        for path in islice(paths, MAX_CHANGES)
    ]


def _same(path: str, old: Any, new: Any) -> bool:
    if isinstance(old, str) and isinstance(new, str) and path.rpartition(".")[2] in _NUMBER_FIELDS:
        try:
            return old == new or Decimal(old) == Decimal(new)
        except InvalidOperation:
            return False
    return bool(old == new)


def _shown(value: Any) -> str | None:
    return None if value is None else quote(value)
