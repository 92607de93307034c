"""Parses `--sweep`: one setting, tried at several values."""

import copy
import re
import tomllib
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from crossfoot.errors import CrossfootError
from crossfoot.messages.finding import quote
from crossfoot.policy import Policy
from crossfoot.policy_file import policy_from

MAX_VALUES = 20
_USAGE = "--sweep takes KEY=V1,V2,..., as in tolerance.EUR=0.01,0.05"


@dataclass(frozen=True)
class Sweep:
    key: str
    policies: dict[str, Policy]
    """By the value, as it was typed."""


def read_sweep(text: str, base: Policy) -> Sweep:
    """
    >>> sweep = read_sweep("audit.rate=0.01, 0.5", Policy())
    >>> {value: policy.audit.rate for value, policy in sweep.policies.items()}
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
    return Sweep(key, {value: _with_setting(base, key, value) for value in values})


def _with_setting(base: Policy, key: str, value: str) -> Policy:
    *tables, name = key.split(".")
    settings: dict[str, Any] = copy.deepcopy(base.settings)
    table = settings
    for step in tables:
        table = table.setdefault(step, {})
        if not isinstance(table, dict):
            raise CrossfootError(f"--sweep cannot set {quote(key)}: {quote(step)} is not a table")
    table[name] = _parse_value(value)
    return policy_from(settings, f"the policy with {quote(key)} = {quote(value)}")


def _parse_value(value: str) -> Any:
    """A bare word is a string, since the shell has taken its quotes."""
    with suppress(ValueError, ArithmeticError, RecursionError):
        return tomllib.loads(f"value = {value}", parse_float=Decimal)["value"]
    return value
