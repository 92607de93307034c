"""Policies, written out and compared."""

from typing import Any

import tomli_w

from crossfoot.checks.catalog import all_checks
from crossfoot.messages.verdict import Change
from crossfoot.policy import Policy
from crossfoot.stream.catalog import Catalog
from crossfoot.stream.cluster import Cluster
from crossfoot.text import jsontext

_MARK = "policy/"


def recorded_policies(cluster: Cluster) -> dict[str, dict[str, Any]]:
    """The settings of each, by digest, even of one that names a check that is not installed here."""
    cluster.partitions_of(cluster.topics.catalog)  # says so if the topic is missing
    return {key.removeprefix(_MARK): value for key, value in Catalog(cluster).read().items() if key.startswith(_MARK)}


def with_defaults(policy: Policy) -> dict[str, Any]:
    """Every setting, as a file would give it. Read back, this is the same policy."""
    settings = policy.model_dump(mode="json", exclude_none=True)
    settings["checks"] = {name: policy.mode_of(name) for name in all_checks()}
    return _as_people_write(settings)


def summary_of(settings: dict[str, Any]) -> str:
    """Recorded settings on one line."""
    return "; ".join(f"{key} = {value}" for key, value in _by_key(_as_people_write(settings)).items()) or "the defaults"


def as_toml(policy: Policy) -> str:
    tolerance = "[tolerance]\n"
    remark = "# A currency that is not covered here gets one minor unit, or none if it has no decimals.\n"
    return f"# policy {policy.digest}\n" + tomli_w.dumps(with_defaults(policy)).replace(tolerance, tolerance + remark)


def differences(old: Policy, new: Policy) -> list[Change]:
    """
    >>> (change,) = differences(Policy(), Policy.model_validate({"tolerance": {"EUR": "0.05"}}))
    >>> describe_change(change)
    'tolerance.EUR: not set → 0.05'
    """
    before, after = _by_key(with_defaults(old)), _by_key(with_defaults(new))
    keys = [key for key in before | after if before.get(key) != after.get(key)]
    return [Change(field=key, old=before.get(key), new=after.get(key)) for key in keys]


def describe_change(change: Change) -> str:
    return f"{change.field}: {change.old or 'not set'} → {change.new or 'not set'}"


def _as_people_write(settings: dict[str, Any]) -> dict[str, Any]:
    """A tolerance with one band for all amounts is a plain amount."""
    tolerance = {
        currency: bands[0]["allow"] if len(bands) == 1 and "up_to" not in bands[0] else bands
        for currency, bands in settings.get("tolerance", {}).items()
    }
    return settings | {"tolerance": tolerance}


def _by_key(table: dict[str, Any], start: str = "") -> dict[str, str]:
    """Settings under their dotted keys."""
    values: dict[str, str] = {}
    for key, value in table.items():
        if isinstance(value, dict):
            values |= _by_key(value, f"{start}{key}.")
        else:
            values[start + key] = value if isinstance(value, str) else jsontext.render(value).decode()
    return values
