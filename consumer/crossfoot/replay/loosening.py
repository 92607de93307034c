"""Finds the live controls that a policy file would drop by not mentioning them."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from crossfoot.policy import Policy
from crossfoot.policy.model import OF_THE_SERVICE

Key = tuple[str, ...]


def loosened_by_omission(live: Policy, new: Policy) -> list[str]:
    """The keys that the live policy sets and the new one leaves to a default that is, or may be, milder.

    >>> live = Policy.model_validate({"review": {"above": {"GBP": 9}}, "checks": {"tax_mismatch": "off"}})
    >>> [loosened_by_omission(live, Policy.model_validate(new)) for new in ({}, {"review": {"above": {}}})]
    [['review.above.GBP'], []]
    """
    said = new.model_dump(mode="json", exclude_unset=True)
    return [".".join(key) for key in _keys(live.settings) if not _says(said, key) and _loosens(key, live, new)]


def _keys(table: dict[str, Any], start: Key = ()) -> Iterator[Key]:
    for name, value in table.items():
        if isinstance(value, dict) and value and name != "weights":
            yield from _keys(value, (*start, name))
        else:
            yield *start, name


def _says(table: Any, key: Key) -> bool:
    """An empty table of currencies says that there are none. An empty section says nothing."""
    for depth, name in enumerate(key):
        if table == {} and key[depth - 1] in ("above", "overrides_above"):
            return True
        if not isinstance(table, dict) or name not in table:
            return False
        table = table[name]
    return True


def _loosens(key: Key, live: Policy, new: Policy) -> bool:
    if key[0] == "tenants" and len(key) > 2 and key[2] in Policy.model_fields:
        key, live, new = key[2:], live.for_tenant(key[1]), new.for_tenant(key[1])
    match key:
        case "checks", name:
            return live.mode_of(name) == "enforce" != new.mode_of(name)
        case "tolerance", currency, *_:
            return _allows_more(None if currency == "default" else currency.upper(), live, new)
        case ("required", _) | ("evidence", "proven"):
            return not set(_value(live, key) or live.required.invoice) <= set(_value(new, key) or new.required.invoice)
        case "dates", "order":
            return new.dates.order not in ("unknown", live.dates.order)
        case "second_pass", name, *_ if name in OF_THE_SERVICE:
            return False
    return bool(_value(live, key) != _value(new, key))


def _allows_more(currency: str | None, live: Policy, new: Policy) -> bool:
    edges = {band.up_to for policy in (live, new) for bands in policy.tolerance.values() for band in bands}
    amounts = [*filter(None, edges), Decimal(0), Decimal("Infinity")]
    return any(new.tolerance_for(currency, each) > live.tolerance_for(currency, each) for each in amounts)


def _value(policy: Policy, key: Key) -> Any:
    value: Any = policy.model_dump(mode="json")
    for name in key:
        value = value.get(name) if isinstance(value, dict) else None
    return value
