"""Looks up the names that people give to fields, which are listed in names.toml.

>>> from crossfoot.messages.invoice import Invoice
>>> fields_named(Invoice)[loose_key("Invoice #")], fields_named(Invoice)[loose_key("totalDue")]
({'invoice_number': 0}, {'total': 2, 'amount_due': 1})
"""

import tomllib
from functools import cache, lru_cache
from importlib.resources import files
from itertools import product
from typing import Any

from pydantic import BaseModel

from crossfoot.text.folding import squeezed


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
