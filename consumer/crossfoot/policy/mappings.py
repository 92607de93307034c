"""Where an extractor of the user's own puts each field, as JMESPath expressions.

[extractors.ours]
total = "amounts.gross || amounts.total"
line_items = "pages[].rows[]"
"line_items.amount" = "cells[3]"
source_text = "pages[].text"
"""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Annotated, Any

import jmespath  # type: ignore[import-untyped]
from jmespath.exceptions import JMESPathError  # type: ignore[import-untyped]
from jmespath.functions import Functions  # type: ignore[import-untyped]
from pydantic import AfterValidator

from crossfoot.messages.aliases import unwrapped
from crossfoot.messages.extraction import as_object
from crossfoot.messages.finding import Finding, Invalid
from crossfoot.text.numbers import read_number

PAGE = "source_text"
_OF_AN_EXPRESSION = re.compile(r"\[|\|\||\b(?:value|from_json)\(")


def _add(values: Any) -> Any:
    """The exact sum of the amounts that are there. JMESPath's own `sum` takes neither nulls nor text."""
    amounts = [read_number(each) for each in map(unwrapped, values or ()) if each not in (None, "")]
    return sum(amounts) if amounts else None


_OWN_FUNCTIONS: dict[str, Callable[[Any], Any]] = {
    "add": _add,
    "value": unwrapped,
    "from_json": lambda text: as_object(text) if isinstance(text, str) else text,
}


class _Functions(Functions):  # type: ignore[misc]
    def call_function(self, name: str, arguments: list[Any]) -> Any:
        return _OWN_FUNCTIONS[name](*arguments) if name in _OWN_FUNCTIONS else super().call_function(name, arguments)


_OPTIONS = jmespath.Options(custom_functions=_Functions())


def _valid(path: str) -> str:
    try:
        jmespath.compile(path)
    except (JMESPathError, RecursionError) as error:
        raise ValueError(f"is not a JMESPath expression: {str(error).splitlines()[0].rstrip(':')}") from None
    return path


Expression = Annotated[str, AfterValidator(_valid)]


def mapped(extraction: Any, paths: Mapping[str, str]) -> dict[str, Any]:
    """Only what the paths name. Rows for which no cells are named stay as they are."""
    fields = {name: _at(name, path, extraction) for name, path in paths.items() if "." not in name and name != PAGE}
    for table, rows in fields.items():
        cells = {name.partition(".")[2]: path for name, path in paths.items() if name.startswith(f"{table}.")}
        if cells and rows:
            fields[table] = [mapped(row, cells) for row in rows] if isinstance(rows, list) else mapped(rows, cells)
    return {name: value for name, value in fields.items() if value is not None}


def page_in(extraction: Any, path: str) -> str:
    """The text at the path, which may be a list with one for each page."""
    found = _at(PAGE, path, extraction)
    return "\n\n".join(each for each in (found if isinstance(found, list) else [found]) if isinstance(each, str))


def expressions_among(paths: Mapping[str, str]) -> dict[str, str]:
    """`[fields]` has plain names, which may hold any character, and may have indexes, alternatives and functions."""
    found: dict[str, str] = {}
    for name, path in paths.items():
        with suppress(ValueError):
            found |= {name: _valid(path)} if _OF_AN_EXPRESSION.search(path) else {}
    return found


def with_expressions(extraction: dict[str, Any], paths: Mapping[str, str]) -> dict[str, Any]:
    """The extraction, and what those of `[fields]` find in it."""
    fields = extraction | mapped(extraction, {name: path for name, path in paths.items() if "." not in name})
    for name, path in paths.items():
        table, _, cell = name.partition(".")
        if cell and isinstance(rows := fields.get(table), list):
            fields[table] = [row | mapped(row, {cell: path}) if isinstance(row, dict) else row for row in rows]
    return fields


def _at(name: str, path: str, value: Any) -> Any:
    try:
        return jmespath.search(path, value, _OPTIONS)
    except (JMESPathError, TypeError, ValueError, ArithmeticError):
        message = f"the policy's path for {name} does not fit this extraction"
        raise Invalid([Finding(field=name, message=message, detected_pattern="malformed")]) from None
