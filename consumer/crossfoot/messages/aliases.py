"""Brings an extraction's own field names to Crossfoot's, by the names that are listed in names.toml.

A field that is not recognised stays where it is.

>>> from crossfoot.messages.invoice import Invoice
>>> fields_named(Invoice)[loose_key("Invoice #")], fields_named(Invoice)[loose_key("totalDue")]
({'invoice_number': 0}, {'total': 2, 'amount_due': 1})
"""

import tomllib
from collections.abc import Iterator, Mapping
from decimal import Decimal
from functools import cache, lru_cache
from importlib.resources import files
from itertools import product
from typing import Any, NamedTuple, get_args

from pydantic import BaseModel

from crossfoot.messages.contract import CLAUSE_KINDS
from crossfoot.messages.copied import NUMBERS, readings_of
from crossfoot.messages.invoice import Extracted
from crossfoot.text.folding import squeezed

_RANK_OF_PARTS = {"charges": 1, "tax": 2}
_DEEPEST, _MOST_NAMES = 3, 30


@lru_cache(maxsize=1024)
def loose_key(name: str) -> str:
    """A name without its case, spaces and punctuation."""
    return squeezed(name[:100].lower().replace("#", "no").replace("%", "percent"))


@cache
def fields_named(model: type[BaseModel]) -> dict[str, dict[str, int]]:
    """By a name's key, the model's fields that it can mean, each with the name's rank. 0 is the surest."""
    found = {loose_key(field): {field: 0} for field in model.model_fields}
    for field, ranks in _tables().get(model.__name__, {}).items():
        for rank, names in enumerate(ranks):
            for key in _spelt_out(names):
                found.setdefault(key, {}).setdefault(field, rank)
    return found


@cache
def listed(table: str) -> dict[str, tuple[str, ...]]:
    """The keys of the names in each entry of a table without ranks."""
    return {entry: _spelt_out(names) for entry, names in _tables()[table].items()}


def _spelt_out(names: str) -> tuple[str, ...]:
    choices = (
        [listed("words")[word] if word.isupper() else [word] for word in name.split()] for name in names.split(",")
    )
    return tuple("".join(words) for each in choices for words in product(*each))


@cache
def _tables() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("names.toml").read_text(encoding="utf-8"))


class Candidate(NamedTuple):
    """A value whose name may mean a field."""

    rank: int
    path: tuple[str, ...]
    value: Any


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
def _names_of(model: type[Extracted]) -> dict[str, Any]:
    return model.model_fields  # which is slow to reach


def canonical(fields: Any, model: type[Extracted], own_names: Mapping[str, str]) -> Any:
    """A copy of `fields` under the model's names, without the known fields that are null or blank.

    `own_names` maps Crossfoot's names to the user's: `{"total": "amounts.gross", "line_items.quantity": "qty"}`.
    """
    if not isinstance(fields, dict):
        return fields
    known, result, mapped = _names_of(model), dict(fields), set()
    for name, path in own_names.items():
        if name in known and (steps := _steps_to(result, path)):
            mapped.add(name)  # even where it is null, nothing else is taken for it
            if not _is_blank(value := _take(result, steps)):
                result[name] = value
    if not result.keys() <= known.keys() or dict in map(type, result.values()):
        result |= {name: unwrapped(result[name]) for name in known.keys() & result.keys() if name not in CLAUSE_KINDS}
        found = candidates(result, model)
        if not found and known.keys().isdisjoint(result) and (wrapper := _only_object_in(result)):
            inner, rest = result[wrapper], {key: value for key, value in result.items() if key != wrapper}
            opened = canonical(rest | (inner[0] if isinstance(inner, list) else inner), model, own_names)
            if not known.keys().isdisjoint(opened):
                return opened
        _rename(result, known, {name: found[name] for name in known if name in found and name not in mapped})
    result = {key: value for key, value in result.items() if not (_is_blank(value) and key in known)}
    for name, part in parts_of(model).items():
        if name in result:
            inner = {key.partition(".")[2]: path for key, path in own_names.items() if key.startswith(f"{name}.")}
            if isinstance(result[name], list):
                result[name] = [canonical(item, part, inner) for item in result[name]]
            else:
                result[name] = canonical(result[name], part, inner)
    return result


def unwrapped(value: Any) -> Any:
    """The value of `{"value": ..., "confidence": ...}`. One with a currency or a unit beside it is left whole."""
    is_wrapped = isinstance(value, dict) and "value" in value and value.keys().isdisjoint(("currency", "unit"))
    return value["value"] if is_wrapped else value


def candidates(fields: dict[str, Any], model: type[Extracted]) -> dict[str, list[Candidate]]:
    """For each field that is not given under its own name, the values that go by its surest name."""
    found: dict[str, list[Candidate]] = {}
    for name, each in _named_values(fields, model, (), {""}):
        if each.path[0] == name or _is_blank(fields.get(name)):
            found.setdefault(name, []).append(each)
    has_a_sum = any(
        fields.get(name) or any(each.value for each in found.get(name, ())) for name in ("subtotal", "line_items")
    )
    for name, group in found.items():
        if name in _RANK_OF_PARTS and not has_a_sum:
            group = [each for each in group if loose_key(each.path[-1]) not in listed("doubtful")["without_a_sum"]]
        # A null says that the document lacks the field, so no less sure name fills it. Its parts still may.
        ranks = [each.rank for each in group if name not in _RANK_OF_PARTS or not _is_blank(each.value)]
        best = 0 if fields.get(name, 0) is None and name not in _RANK_OF_PARTS else min(ranks, default=0)
        found[name] = [each for each in group if each.rank == best]
    return found


def _named_values(
    fields: dict[str, Any], model: type[Extracted], path: tuple[str, ...], prefixes: set[str], is_aside: bool = False
) -> Iterator[tuple[str, Candidate]]:
    known, parts, names, objects = _names_of(model), parts_of(model), fields_named(model), listed("objects")
    for key, given in fields.items():
        if not path and key in known and (key in parts or not isinstance(given, dict | list)):
            continue
        word = loose_key(key)
        for prefix in prefixes:
            for name, rank in names.get(prefix + word, {}).items():
                value = given if name in CLAUSE_KINDS else unwrapped(given)
                if not (is_aside and rank) and (_is_blank(value) or _can_be(name, value, is_a_part=name in parts)):
                    yield name, Candidate(rank, (*path, key), value)
        if isinstance(inner := unwrapped(given), dict) and len(path) < _DEEPEST:
            word = next((word.removesuffix(each) for each in objects["endings"] if word.endswith(each)), word)
            aside = word in objects["asides"]
            within = {prefix + word for prefix in prefixes} | (
                prefixes if aside or word in objects["groups"] else set()
            )
            yield from _named_values(inner, model, (*path, key), within, is_aside or aside)


def _can_be(name: str, value: Any, *, is_a_part: bool) -> bool:
    """`shipping` may hold a carrier, `vat` a rate and `customer` an id. A total that cannot be read is reported."""
    if is_a_part:
        return isinstance(value, dict if name in CLAUSE_KINDS else list)
    if isinstance(value, bool | dict | list):
        return isinstance(value, bool) and name == "conflict_detected"
    if name.endswith("_name"):
        return sum(map(str.isalpha, str(value))) > sum(map(str.isdigit, str(value)))
    is_a_rate = name in NUMBERS and "%" in str(value) and "rate" not in name
    return name == "total" or (not is_a_rate and readings_of(name, str(value)) != [])


def _rename(fields: dict[str, Any], known: dict[str, Any], found: dict[str, list[Candidate]]) -> None:
    """Moves each field's value to its name. Rivals, which give it different values, stay where they are."""
    taken: set[tuple[str, ...]] = set()
    values: dict[str, Any] = {}
    for name, group in found.items():
        group = list({each.path: each for each in group if each.path not in taken}.values())
        given = [each.value for each in group if not _is_blank(each.value)]
        if len(group) > _MOST_NAMES:  # no schema has so many, and each that is moved copies its object
            continue
        if len(given) > 1:
            readings = [readings_of(name, str(each)) or [each] for each in given]
            if group[0].rank == _RANK_OF_PARTS.get(name) and all(len(each) == 1 for each in readings):
                given = [f"{sum(Decimal(str(each[0])) for each in readings):f}"]
            elif any(each != readings[0] for each in readings):
                continue
        taken.update(each.path for each in group)
        if given:
            values[name] = given[0]
    for path in sorted(taken, key=len, reverse=True):
        _take(fields, path)
    for name in sorted({path[0] for path in taken} & known.keys()):
        if isinstance(rest := fields.pop(name, None), dict):  # such as the rate of `tax: {"rate": 8, "amount": 24}`
            values = {f"{name}_{key}": each for key, each in rest.items()} | values
    fields.update(values)


def _only_object_in(fields: dict[str, Any]) -> str | None:
    """The key that wraps the whole extraction, as an object or as a list of one."""
    inner = {key: value[0] if isinstance(value, list) and len(value) == 1 else value for key, value in fields.items()}
    keys = [key for key, value in inner.items() if isinstance(value, dict)]
    return keys[0] if len(keys) == 1 else None


def _is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _steps_to(fields: Any, path: str) -> tuple[str, ...]:
    """The keys along a dotted path, or none if nothing is there. A key may itself hold dots."""
    if not isinstance(fields, dict) or path in fields:
        return (path,) if isinstance(fields, dict) else ()
    head, _, rest = path.partition(".")
    return (head, *steps) if (steps := _steps_to(fields.get(head), rest)) else ()


def _take(fields: dict[str, Any], path: tuple[str, ...]) -> Any:
    """Removes the value at a path, copying the objects on the way so that the caller's are not changed."""
    head, rest = path[0], path[1:]
    if not rest:
        return fields.pop(head, None)
    whole = (unwrapped(fields.get(head)), fields.get(head))
    inner = dict(next((each for each in whole if isinstance(each, dict) and rest[0] in each), {}))
    value = _take(inner, rest)
    if inner:
        fields[head] = inner
    else:
        fields.pop(head, None)
    return value
