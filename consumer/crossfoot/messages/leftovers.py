"""Says what is left of an extraction once its fields have Crossfoot's names, and which mapping would mend it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from typing import Any

from crossfoot.messages.aliases import candidates, parts_of
from crossfoot.messages.finding import Finding, quote
from crossfoot.messages.invoice import Extracted, Invoice
from crossfoot.messages.paths import leaves
from crossfoot.text.numbers import MONEY, read_number

_OF_MONEY = re.compile(
    "total|amount|amt|sum|price|cost|fee|charge|balance|due|paid|gross|net|tax$|vat$|gst$|shipping|freight"
)
_NOT_MONEY = re.compile(r"confidence|score|percent|pct|rate|page|count(?<!discount)|quantity|qty|days|weight|version")
_MOST_SHOWN = 30


def rival_names(fields: dict[str, Any], model: type[Extracted] = Invoice, prefix: str = "") -> Iterator[Finding]:
    """A finding for each field that two names could mean. Of a table, the first such row speaks for all."""
    for name, group in candidates(fields, model).items():
        paths = list(dict.fromkeys(quote(".".join(each.path)) for each in group if each.value is not None))
        if len(paths) > 1:
            choice = f"{prefix}{name} could be {' or '.join(paths[:_MOST_SHOWN])}, which differ"
            message = f"{choice}. Name the right one, as in {_mapping(prefix + name, paths[0])}"
            yield Finding(field=prefix[:-1] or name, message=message, detected_pattern="two_names")
    for name, part in parts_of(model).items():
        rows = (row for row in fields.get(name, ()) if isinstance(row, dict))
        yield from next(filter(None, (list(rival_names(row, part, f"{name}.")) for row in rows)), ())


def why_no_total(fields: dict[str, Any]) -> str:
    """The fields that there are, and a mapping for the likeliest total."""
    if rivals := [each for each in rival_names(fields | dict.fromkeys(parts_of(Invoice), ())) if each.field == "total"]:
        return rivals[0].message
    seen = ", ".join(map(quote, list(fields)[:_MOST_SHOWN])) or "no fields"
    amounts = {path: value for path, value in unknown_amounts(fields) if "[" not in path}  # [fields] has no indexes
    path = max(amounts, key=amounts.__getitem__, default="amount_due" if "amount_due" in fields else "")
    advice = f"If {quote(path)} is the total, write {_mapping('total', quote(path))}"
    return f"the extraction has {seen}. " + (advice if path else "The policy's [fields] or [extractors] can name it")


def unknown_amounts(fields: dict[str, Any]) -> Iterator[tuple[str, Decimal]]:
    """The values that look like money, by their name or their two decimals, and are no field of an invoice."""
    unknown = {key: value for key, value in fields.items() if key not in Invoice.model_fields}
    for name, part in parts_of(Invoice).items():
        if isinstance(rows := fields.get(name), list):
            known = part.model_fields
            unknown[name] = [
                {key: row[key] for key in row if key not in known} for row in rows if isinstance(row, dict)
            ]
    for path, value in leaves(unknown):
        name = path.rpartition("].")[2].lower()
        looks_so = isinstance(value, Decimal) or _OF_MONEY.search(name) or MONEY.search(str(value)[-12:])
        if value and looks_so and not _NOT_MONEY.search(name):
            with suppress(ValueError):
                yield path, abs(read_number(value, grouping_marks=",."))


def _mapping(field: str, path: str) -> str:
    key = f'"{field}"' if "." in field else field
    return f'{key} = "{path}" under [fields] in the policy'
