"""Where an extractor of the user's own puts each field, as JMESPath expressions.

[extractors.ours]
total = "amounts.gross || amounts.total"
line_items = "pages[].rows[]"
"line_items.amount" = "cells[3]"
"""

from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated, Any

import jmespath  # type: ignore[import-untyped]
from jmespath.exceptions import JMESPathError  # type: ignore[import-untyped]
from pydantic import AfterValidator

from crossfoot.messages.finding import Finding, Invalid


def _valid(path: str) -> str:
    try:
        jmespath.compile(path)
    except (JMESPathError, RecursionError) as error:
        raise ValueError(f"is not a JMESPath expression: {str(error).splitlines()[0].rstrip(':')}") from None
    return path


Expression = Annotated[str, AfterValidator(_valid)]


def mapped(extraction: Any, paths: Mapping[str, str]) -> dict[str, Any]:
    """Only what the paths name. Rows for which no cells are named stay as they are."""
    fields = {name: _at(name, path, extraction) for name, path in paths.items() if "." not in name}
    for table, rows in fields.items():
        cells = {name.partition(".")[2]: path for name, path in paths.items() if name.startswith(f"{table}.")}
        if cells and rows:
            fields[table] = [mapped(row, cells) for row in rows] if isinstance(rows, list) else mapped(rows, cells)
    return {name: value for name, value in fields.items() if value is not None}


def expressions_among(paths: Mapping[str, str]) -> dict[str, str]:
    """`[fields]` has plain names, which may hold any character, and may have indexes and alternatives as well."""
    found: dict[str, str] = {}
    for name, path in paths.items():
        with suppress(ValueError):
            found |= {name: _valid(path)} if "[" in path or "||" in path else {}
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
        return jmespath.search(path, value)
    except (JMESPathError, TypeError, ValueError, ArithmeticError):
        message = f"the policy's path for {name} does not fit this extraction"
        raise Invalid([Finding(field=name, message=message, detected_pattern="malformed")]) from None
