"""Parses `--set`, and `--sweep`: one setting, tried at several values."""

import re
from dataclasses import dataclass

from crossfoot.errors import CrossfootError
from crossfoot.files.policy import with_setting
from crossfoot.messages.finding import quote
from crossfoot.policy import Policy

MAX_VALUES = 20
_USAGE = "--sweep takes KEY=V1,V2,..., as in tolerance.EUR=0.01,0.05"


@dataclass(frozen=True)
class Sweep:
    key: str
    policies: dict[str, Policy]
    """By the value, as it was typed."""


def with_settings(base: Policy, assignments: list[str]) -> Policy:
    for text in assignments:
        key, _, value = (part.strip() for part in text.partition("="))
        if not key or not value:
            raise CrossfootError("--set takes KEY=VALUE, as in tolerance.EUR=0.05")
        base = with_setting(base, key, value)
    return base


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
    return Sweep(key, {value: with_setting(base, key, value) for value in values})
