"""Makes the policies that a replay tries, from `--set` and `--sweep`, and finds what a policy file would loosen."""

import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from typing import Any

from crossfoot.errors import CrossfootError
from crossfoot.files.policy import with_setting
from crossfoot.messages.event import DOCUMENT_TYPES
from crossfoot.messages.finding import quote
from crossfoot.policy import OF_THE_SERVICE, Policy
from crossfoot.text.currencies import read_currency

Key = tuple[str, ...]
MAX_VALUES = 20
_BY_CURRENCY = ("tolerance", "above", "overrides_above", "accept_up_to")
_USAGE = "--sweep takes KEY=V1,V2,..., as in tolerance.EUR=0.01,0.05"


def with_settings(base: Policy, assignments: list[str]) -> Policy:
    for text in assignments:
        key, _, value = (part.strip() for part in text.partition("="))
        if not key or not value:
            raise CrossfootError("--set takes KEY=VALUE, as in tolerance.EUR=0.05")
        base = with_setting(base, key, value)
    return base


def read_sweep(text: str, base: Policy) -> dict[tuple[str, str], Policy]:
    """Returns a policy for each value, by the key and the value as they were typed.

    >>> sweep = read_sweep("audit.rate=0.01, 0.5", Policy())
    >>> {value: policy.audit.rate for (_, value), policy in sweep.items()}
    {'0.01': 0.01, '0.5': 0.5}
    """
    key, _, listed = (part.strip() for part in text.partition("="))
    values = list(dict.fromkeys(filter(None, map(str.strip, listed.split(",")))))
    if not key or not values:
        raise CrossfootError(_USAGE)
    if len(values) > MAX_VALUES:
        raise CrossfootError(f"--sweep takes at most {MAX_VALUES} values")
    for value in values:
        if re.match("0[0-9]", value):
            raise CrossfootError(f'"{quote(value)}" looks like the end of a number with a comma in it. {_USAGE}')
    return {(key, value): with_setting(base, key, value) for value in values}


def loosened_by_omission(live: Policy, new: Policy) -> list[str]:
    """The keys that the live policy sets and the new one leaves to a default that is, or may be, milder.

    >>> live = Policy.model_validate({"review": {"above": {"GBP": 9}}, "checks": {"tax_mismatch": "off"}})
    >>> [loosened_by_omission(live, Policy.model_validate(new)) for new in ({}, {"review": {"above": {}}})]
    [['review.above.GBP'], []]
    """
    said = _with_codes(new.model_dump(mode="json", exclude_unset=True))
    return [
        ".".join(key) for key in _keys(_with_codes(live.settings)) if not _says(said, key) and _loosens(key, live, new)
    ]


def _with_codes(table: dict[str, Any], name: str = "") -> dict[str, Any]:
    """A tenant's tables are kept as they were written, where a currency may be "gbp" or "€"."""

    def normal(key: str) -> str:
        with suppress(ValueError):
            return read_currency(key) if name in _BY_CURRENCY else key
        return key

    return {normal(key): _with_codes(each, key) if isinstance(each, dict) else each for key, each in table.items()}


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
            return _allows_more(None if currency == "default" else currency, live, new)
        case "required", name if name in DOCUMENT_TYPES:
            return not set(live.required.of(name)) <= set(new.required.of(name))
        case "evidence", "proven":
            return not set(live.evidence.proven) <= set(new.evidence.proven)
        case "retention", _:
            return False
        case "dates", "order":
            return new.dates.order not in ("unknown", live.dates.order)
        case "second_pass", name, *_ if name in OF_THE_SERVICE:
            return False
    held = _value(live, key)
    return held is None or held != _value(new, key)


def _allows_more(currency: str | None, live: Policy, new: Policy) -> bool:
    edges = {band.up_to for policy in (live, new) for bands in policy.tolerance.values() for band in bands}
    amounts = [*filter(None, edges), Decimal(0), Decimal("Infinity")]
    return any(new.tolerance_for(currency, each) > live.tolerance_for(currency, each) for each in amounts)


def _value(policy: Policy, key: Key) -> Any:
    value: Any = policy.model_dump(mode="json")
    for name in key:
        value = value.get(name) if isinstance(value, dict) else None
    return value
