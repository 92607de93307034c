"""Lists recorded policies, prints a policy with its defaults, and compares two."""

from typing import Any

import tomli_w

from crossfoot.checks.catalog import all_checks
from crossfoot.errors import CrossfootError
from crossfoot.kafka.catalog import IN_FORCE, POLICIES, Catalog
from crossfoot.kafka.cluster import Cluster
from crossfoot.messages.verdict import Change
from crossfoot.policy import Policy
from crossfoot.register.journal import Entry
from crossfoot.service.storage.journal import last_entry
from crossfoot.text import jsontext


def recorded_policies(cluster: Cluster) -> dict[str, dict[str, Any]]:
    """Returns the settings of each by digest, even of one that names a check that is not installed here."""
    cluster.partitions_of(cluster.topics.catalog)  # says so if the topic is missing
    return Catalog(cluster).read().under(POLICIES)


def policy_in_force(cluster: Cluster) -> Policy:
    """The one that the service last started with; or, if none has said, that of the checks' latest verdict."""
    partitions, catalog = cluster.partitions_of(cluster.topics.journal), Catalog(cluster)
    digest = catalog.read().get(IN_FORCE)
    if digest is None:
        lasts = filter(None, (last_entry(cluster, each.number, _has_the_services_policy) for each in partitions))
        latest = max(lasts, key=lambda entry: entry.decided_at, default=None)
        digest = latest.verdict.policy if latest and latest.verdict else Policy().digest
    policy = Policy() if digest == Policy().digest else catalog.policy(digest)
    if policy is None:
        raise CrossfootError(f"the policy in force, {digest}, is not recorded, or this installation cannot read it")
    return policy


def _has_the_services_policy(entry: Entry) -> bool:
    return entry.verdict is not None and entry.kind != "replay"


def with_defaults(policy: Policy) -> dict[str, Any]:
    """Returns every setting as a file would give it. Read back, this is the same policy."""
    settings = policy.model_dump(mode="json", exclude_none=True)
    settings["checks"] = {name: policy.mode_of(name) for name in all_checks()}
    return _with_plain_tolerances(settings)


def summary_of(settings: dict[str, Any]) -> str:
    """Puts recorded settings on one line."""
    flat = _flattened(_with_plain_tolerances(settings))
    return "; ".join(f"{key} = {value}" for key, value in flat.items()) or "the defaults"


def as_toml(policy: Policy) -> str:
    tolerance = "[tolerance]\n"
    comment = "# A currency that is not covered here gets one minor unit, or none if it has no decimals.\n"
    return f"# policy {policy.digest}\n" + tomli_w.dumps(with_defaults(policy)).replace(tolerance, tolerance + comment)


def differences(old: Policy, new: Policy) -> list[Change]:
    """
    >>> (change,) = differences(Policy(), Policy.model_validate({"tolerance": {"EUR": "0.05"}}))
    >>> describe_change(change)
    'tolerance.EUR: not set → 0.05'
    """
    before, after = _flattened(with_defaults(old)), _flattened(with_defaults(new))
    keys = [key for key in before | after if before.get(key) != after.get(key)]
    return [Change(field=key, old=before.get(key), new=after.get(key)) for key in keys]


def describe_change(change: Change) -> str:
    return f"{change.field}: {change.old or 'not set'} → {change.new or 'not set'}"


def _with_plain_tolerances(settings: dict[str, Any]) -> dict[str, Any]:
    """Writes a tolerance that has one band for all amounts as a plain amount."""
    tolerance = {
        currency: bands[0]["allow"] if len(bands) == 1 and "up_to" not in bands[0] else bands
        for currency, bands in settings.get("tolerance", {}).items()
    }
    return settings | {"tolerance": tolerance}


def _flattened(table: dict[str, Any], start: str = "") -> dict[str, str]:
    """Returns the settings under their dotted keys."""
    values: dict[str, str] = {}
    for key, value in table.items():
        if isinstance(value, dict):
            values |= _flattened(value, f"{start}{key}.")
        else:
            values[start + key] = value if isinstance(value, str) else jsontext.render(value).decode()
    return values
