"""Reads an ERP's export, as JSON or as the CSV that spreadsheets save, and checks each row against its message."""

import csv
import io
import re
import sys
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path

from pydantic import ValidationError

from crossfoot.errors import CrossfootError
from crossfoot.files.messages import STANDARD_INPUT, Item, items_in
from crossfoot.messages.finding import findings_of, quote
from crossfoot.messages.values import Model
from crossfoot.text import jsontext
from crossfoot.text.accounts import account_keys
from crossfoot.text.folding import squeezed

_DELIMITERS = ",;\t"
_ROUNDED = re.compile(r"[0-9](?:[.,][0-9]+)?E\+[0-9]+")
_THOUSANDS_OR_DECIMALS = re.compile(r"-?[1-9][0-9]{0,2}\.[0-9]{3}")


def read_rows(path: Path, model: type[Model]) -> tuple[list[Item], list[str]]:
    """Every row, with its fault if it has one; and the headings that name no field."""
    try:
        content = sys.stdin.buffer.read() if path == STANDARD_INPUT else path.read_bytes()
        text = content.decode("utf-8-sig")
    except OSError as error:
        raise CrossfootError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise CrossfootError(f'{path} is not UTF-8 text; save it as "CSV UTF-8"') from None
    if text.lstrip()[:1] in ("", "{", "["):
        return [_checked(item, model) for item in items_in(io.BytesIO(content), path)], []
    text = re.sub(r"\A\s*(?:sep=.\r?\n)?", "", text)
    delimiter = max(_DELIMITERS, key=text.splitlines()[0].count if text else len)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        headings = next(reader, [])
        fields = _fields_of(headings, model, path)
        rows = [_checked(item, model) for item in _items(reader, fields, delimiter)]
    except csv.Error as error:
        raise CrossfootError(f"line {reader.line_num} of {path} is not CSV: {error}") from None
    return rows, [heading for heading, field in zip(headings, fields, strict=True) if heading.strip() and not field]


def _fields_of(headings: list[str], model: type[Model], path: Path) -> list[str | None]:
    names = {squeezed(name): name for name in model.model_fields}
    keys = [squeezed(heading.lower()) for heading in headings]
    fields = [names.get(key) for key in keys]
    for heading, key, field in zip(headings, keys, fields, strict=True):
        near = [names[each] for each in get_close_matches(key, names, cutoff=0.8) if names[each] not in fields]
        if not field and near:  # "Staus" must not leave every supplier active
            raise CrossfootError(f'{path} has the heading "{quote(heading)}"; did you mean "{near[0]}"?')
        if field and fields.count(field) > 1:
            raise CrossfootError(f"{path} has two columns for {field}")
    if missing := [name for name, field in model.model_fields.items() if field.is_required() and name not in fields]:
        raise CrossfootError(f"{path} has no column for {' or '.join(missing)}; its first row must name the fields")
    return fields


def _items(rows: Iterator[list[str]], fields: list[str | None], delimiter: str) -> Iterator[Item]:
    for number, cells in enumerate(rows, 2):
        row = {field: cell.strip() for field, cell in zip(fields, cells, strict=False) if field and cell.strip()}
        if any(map(str.strip, cells)):
            fault = _fault_of(row, delimiter, overflows=any(map(str.strip, cells[len(fields) :])))
            yield Item(f"row {number}", jsontext.render(row), row, jsontext.Undecodable(fault) if fault else None)


def _fault_of(row: dict[str, str], delimiter: str, *, overflows: bool) -> str | None:
    if overflows:
        return f"longer than the headings; put a value that holds {delimiter!r} in quotes"
    if field := next((field for field, cell in row.items() if _ROUNDED.fullmatch(cell)), None):
        return f"spoilt: a spreadsheet has rounded its {field} to {row[field]}; format that column as text"
    if "iban" in row and not account_keys(row["iban"]):
        return f'not valid: iban "{quote(row["iban"])}" is no account'
    if delimiter != "," and _THOUSANDS_OR_DECIMALS.fullmatch(row.get("total", "")):
        return f"ambiguous: its total {row['total']} may be thousands or decimals; save it with two decimals"
    return None


def _checked(item: Item, model: type[Model]) -> Item:
    if item.error:
        return item
    try:
        model.model_validate(item.message)
    except ValidationError as error:
        faults = "; ".join(finding.message for finding in findings_of(error, "the row"))
        return Item(item.position, item.text, item.message, jsontext.Undecodable(f"not valid: {faults}"))
    return item
