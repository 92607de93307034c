"""Brings an extraction's own field names to Crossfoot's. A field that is not recognised stays where it is."""

from collections.abc import Mapping
from functools import cache
from typing import Any, get_args

from pydantic.alias_generators import to_camel

from crossfoot.messages.invoice import Extracted

_ALSO_KNOWN_AS = {
    "invoice_date": ("issueDate", "issue_date"),
    "supplier_name": ("vendor.name",),
    "total": ("stated_total", "statedTotal"),
}


@cache
def parts_of(model: type[Extracted]) -> dict[str, type[Extracted]]:
    """The fields that hold another part of the extraction, or a list of them."""
    return {
        name: inner
        for name, field in model.model_fields.items()
        for inner in (field.annotation, *get_args(field.annotation))
        if isinstance(inner, type) and issubclass(inner, Extracted)
    }


@cache
def _aliases_of(model: type[Extracted]) -> dict[str, tuple[str, ...]]:
    return {name: (to_camel(name), *_ALSO_KNOWN_AS.get(name, ())) for name in model.model_fields}


def canonical(fields: Any, model: type[Extracted], own_names: Mapping[str, str]) -> Any:
    """A copy of `fields` under the model's names, without the known fields that are null or blank.

    `own_names` maps Crossfoot's names to the user's: `{"total": "amounts.gross", "line_items.quantity": "qty"}`.
    """
    if not isinstance(fields, dict):
        return fields
    aliases = _aliases_of(model)
    result = {key: value for key, value in fields.items() if not (_is_blank(value) and key in aliases)}
    for name, path in own_names.items():
        if name in aliases:
            _move(result, path, name)
    if not result.keys() <= aliases.keys():
        for name, paths in aliases.items():
            for path in paths:
                if name not in result:
                    _move(result, path, name)
    for name, part in parts_of(model).items():
        if name in result:
            inner = {key.partition(".")[2]: path for key, path in own_names.items() if key.startswith(f"{name}.")}
            if isinstance(result[name], list):
                result[name] = [canonical(item, part, inner) for item in result[name]]
            else:
                result[name] = canonical(result[name], part, inner)
    return result


def _is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _move(fields: dict[str, Any], path: str, name: str) -> None:
    if not _is_blank(value := _take(fields, path)):
        fields[name] = value


def _take(fields: dict[str, Any], path: str) -> Any:
    """Remove the value at a dotted path, copying the objects on the way so that the caller's are not changed."""
    if path in fields:
        return fields.pop(path)
    head, _, rest = path.partition(".")
    if not rest or not isinstance(fields.get(head), dict):
        return None
    inner = dict(fields[head])
    value = _take(inner, rest)
    if inner:
        fields[head] = inner
    elif fields[head]:
        del fields[head]
    return value
