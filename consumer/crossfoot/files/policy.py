"""Reads a policy, and refuses one that could not mean what its author meant."""

import tomllib
from decimal import Decimal
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from crossfoot.checks.catalog import all_checks
from crossfoot.errors import CrossfootError
from crossfoot.messages.finding import field_path, quote
from crossfoot.policy import Policy
from crossfoot.policy.section import refuse_unknown


def load_policy(path: str | Path | None = None) -> Policy:
    """The policy in a TOML file, or without a path the default one."""
    if path is None:
        return Policy()
    settings = read_toml(Path(path), "the policy")
    for evidence in (tables.get("evidence") for tables in _general_and_tenants(settings)):
        if isinstance(evidence, dict) and isinstance(weights := evidence.get("weights"), str):
            evidence["weights"] = read_toml(Path(path).parent / weights, "the file of weights")
    return policy_from(settings, f"the policy {path}")


def read_toml(path: Path, name: str) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"), parse_float=Decimal)
    except OSError as error:
        raise CrossfootError(f"cannot read {name} {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise CrossfootError(f"{name} {path} is not UTF-8 text; save it as UTF-8") from None
    except (ValueError, ArithmeticError, RecursionError) as error:
        raise CrossfootError(f"{name} {path} is not valid TOML: {error}") from None


def policy_from(settings: dict[str, Any], name: str = "the policy") -> Policy:
    try:
        policy = Policy.model_validate(settings)
        for tables in _general_and_tenants(settings):
            _refuse_unusable_modes(tables.get("checks", {}))
    except ValidationError as error:
        raise CrossfootError(f"{name} is not valid:\n" + "\n".join(map(describe_problem, error.errors()))) from None
    except ValueError as error:
        raise CrossfootError(f"{name} is not valid:\n  checks: {error}") from None
    return policy


def with_setting(base: Policy, key: str, value: str) -> Policy:
    """The policy with one dotted key changed. The value is TOML, or a bare word.

    A tenant that the policy lacks is added, unless its name is much like that of one which it has.
    """
    *tables, name = key.split(".")
    tenant = tables[1] if len(tables) > 1 and tables[0] == "tenants" else None
    if tenant and tenant not in base.tenants and (nearest := get_close_matches(tenant.lower(), base.tenants, n=1)):
        raise CrossfootError(f'the policy has no tenant "{quote(tenant)}"; did you mean "{nearest[0]}"?')
    table = settings = base.model_dump(mode="json", exclude_unset=True)
    for step in tables:
        table = table.setdefault(step, {})
        if not isinstance(table, dict):
            raise CrossfootError(f"cannot set {quote(key)}: {quote(step)} is not a table")
    try:
        table[name] = tomllib.loads(f"value = {value}", parse_float=Decimal)["value"]
    except (ValueError, ArithmeticError, RecursionError):
        table[name] = value  # the shell has taken its quotes
    return policy_from(settings, f"the policy with {quote(key)} = {quote(value)}")


def _general_and_tenants(settings: dict[str, Any]) -> list[dict[str, Any]]:
    tenants = settings.get("tenants")
    return [
        settings,
        *(each for each in (tenants.values() if isinstance(tenants, dict) else ()) if isinstance(each, dict)),
    ]


def _refuse_unusable_modes(modes: dict[str, str]) -> None:
    refuse_unknown(modes, all_checks(), "check")
    for name, mode in modes.items():
        if mode != "enforce" and all_checks()[name].always_enforced:
            raise ValueError(f"{name} is always enforced")


def describe_problem(problem: Any) -> str:
    where = field_path(tuple(part for part in problem["loc"] if part != "[key]"))
    is_no_table = problem["type"] in ("model_type", "dict_type")  # pydantic would name one of our classes
    message = "must be a table" if is_no_table else problem["msg"].removeprefix("Value error, ")
    return f"  {where}: {message}" if where else f"  {message}"
