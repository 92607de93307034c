"""Reads an ERP's export, as JSON or as a spreadsheet, and checks each row against its message."""

import io
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path

from pydantic import ValidationError
from stdnum import iban

from crossfoot.errors import CrossfootError
from crossfoot.files.columns import DateOrder, reader_of
from crossfoot.files.messages import STANDARD_INPUT, Item, items_in
from crossfoot.files.sheets import FIRST_ROWS, Rows, csv_rows, text_of, xlsx_rows
from crossfoot.messages.finding import findings_of, quote
from crossfoot.messages.master_data import ListedSupplier, PastBooking
from crossfoot.messages.names import fields_named, loose_key
from crossfoot.messages.values import Model
from crossfoot.text import jsontext
from crossfoot.text.accounts import account_keys

_IGNORE = "ignore"
_OF_AN_ACCOUNT = re.compile("iban|account|acct|konto|compte|cuenta|bank|routing|sortcode|^ac(?:no|num|$)")
_OF_THE_LEDGER = re.compile(
    "^(?:gl|ap)|ledger|expense|payable|recon|customer|name|address|phone|swift|bic|date|balance"
)
_A_SUM = re.compile(r"(?i)(?:grand |sub-? ?|report )?(?:totals?|sum|summe|gesamt|count)(?: for .*|[\s:(]+[0-9].*|:)?")
_NOTHING = ("", "-", "n/a", "none", "null")
_SPARED = {
    "invoice_number": "and guards its bill by supplier, date and amount",
    **dict.fromkeys(("iban", "bank_account", "bank_code"), "and still guards its bill"),
}
_WHO = frozenset({"supplier_id", "invoice_number", "invoice_date", "order_number", "order_date"})


def read_rows(
    path: Path, model: type[Model], columns: Sequence[str] = (), date_order: DateOrder | None = None
) -> tuple[list[Item], list[str]]:
    """Every row, with its fault if it has one, and notes on what was left out. `columns` are FIELD=HEADING."""
    try:
        content = sys.stdin.buffer.read() if path == STANDARD_INPUT else path.read_bytes()
    except OSError as error:
        raise CrossfootError(f"cannot read {path}: {error.strerror}") from None
    sheet = _Sheet(path, model, columns, date_order)
    if content.startswith(b"PK\x03\x04"):
        return sheet.items(xlsx_rows(content, path, sheet.score, sheet.notes), ","), sheet.notes
    text = text_of(content, path, sheet.notes)
    if text.lstrip()[:1] in ("", "{", "["):
        return [_checked(item, model) for item in items_in(io.BytesIO(text.encode()), path)], sheet.notes
    return sheet.items(*csv_rows(text, path, sheet.score)), sheet.notes


class _Sheet:
    def __init__(self, path: Path, model: type[Model], columns: Sequence[str], date_order: DateOrder | None) -> None:
        self._path, self._model, self._date_order = path, model, date_order
        self._named = [(field.strip(), heading) for field, _, heading in (each.partition("=") for each in columns)]
        self._known = fields_named(model).keys() | {loose_key(heading) for _, heading in self._named}
        self.notes: list[str] = []
        for field, heading in self._named:
            if not heading.strip() or field not in (_IGNORE, *model.model_fields):
                fields = ", ".join(name for name in model.model_fields if name != "format_version")
                raise CrossfootError(f"--column takes FIELD=HEADING, where FIELD is {fields} or {_IGNORE}")

    def score(self, rows: Rows) -> int:
        return max((len(self._known.intersection(map(loose_key, row))) for row in rows), default=0)

    def items(self, rows: Rows, delimiter: str) -> list[Item]:
        start = max(range(len(rows[:FIRST_ROWS])), key=lambda at: (self.score([rows[at]]), any(rows[at])), default=0)
        headings = rows[start] if rows else []
        body = {at: row for at, row in enumerate(rows[start + 1 :], start + 2) if any(row) and row != headings}
        places = self._places(headings, body)
        given = dict(self._without_sums(body, places))
        readers = {
            field: reader_of(
                field,
                headings[at],
                [row[field] for row in given.values() if field in row],
                self._date_order,
                has_commas=delimiter != ",",
            )
            for field, at in places.items()
        }
        items, first = [], dict[object, Item]()
        for number, cells in given.items():
            row, faults = {}, {}
            for field, cell in cells.items():
                try:
                    row[field] = readers[field](cell)
                except ValueError as error:
                    faults[field] = str(error)
            if any(body[number][len(headings) :]):
                faults[""] = f"longer than the headings; put a value that holds {delimiter!r} in quotes"
            if self._model is PastBooking and "invoice_date" in row and faults.keys() <= _SPARED.keys():
                # Leaving the row out would let its bill be paid again.
                for field in list(faults):
                    self.notes.append(
                        f"row {number} is {faults.pop(field)}. It is sent without that, {_SPARED[field]}."
                    )
            fault = "; ".join(faults.values())
            item = Item(f"row {number}", jsontext.render(row), row, jsontext.Undecodable(fault) if fault else None)
            items.append(self._once(_checked(item, self._model), first))
        return items

    def _once(self, item: Item, first: dict[object, Item]) -> Item:
        """A later row would replace the earlier: a supplier's first account, or all but the last line of an order."""
        name = "supplier_id" if self._model is ListedSupplier else "order_number"
        if item.error or name not in item.message:
            return item
        earlier = first.setdefault((item.message.get("tenant"), item.message[name]), item)
        fault = f"another row with the {name} of {earlier.position}; give each one row"
        return item if earlier.message == item.message else replace(item, error=jsontext.Undecodable(fault))

    def _places(self, headings: list[str], body: dict[int, list[str]]) -> dict[str, int]:
        """Each field's column."""
        keys, names, places = list(map(loose_key, headings)), fields_named(self._model), {}
        for field, heading in self._named:
            found = [at for at, each in enumerate(headings) if each == heading.strip()]
            if len(found := found or [at for at, key in enumerate(keys) if key == loose_key(heading)]) != 1:
                raise self._refusal(f'{len(found) or "no"} columns with the heading "{quote(heading)}"')
            places[field if field != _IGNORE else f"{_IGNORE} {found[0]}"] = found[0]
        free = [at for at in range(len(keys)) if at not in places.values()]
        for field in (each for each in self._model.model_fields if each not in places):
            ranks = {at: names[keys[at]][field] for at in free if field in names.get(keys[at], ())}
            ranks |= {at: -1 for at in ranks if keys[at] == loose_key(field)}
            best = [at for at, rank in ranks.items() if rank == min(ranks.values())]
            if len(best) > 1:
                one, other = (quote(headings[at]) for at in best[:2])
                raise self._refusal(f'two columns for {field}, "{one}" and "{other}"', f"{field}={one}")
            if best:
                places[field] = best[0]
        missing = {loose_key(name): name for name in self._model.model_fields if name not in places}
        if required := [name for name in missing.values() if self._model.model_fields[name].is_required()]:
            seen = quote(", ".join(filter(None, headings)))
            raise self._refusal(f"no column for {' or '.join(required)} among {seen}", f"{required[0]}=HEADING")
        left = [at for at in free if at not in places.values()]
        for at in left:
            self._refuse_to_drop(headings[at], [row[at] for row in body.values() if row[at:] and row[at]], missing)
        if ignored := [quote(headings[at]) for at in left if headings[at]]:
            self.notes.append(f"These columns name no field, and are left out: {', '.join(ignored)}")
        return {field: at for field, at in places.items() if not field.startswith(_IGNORE)}

    def _refuse_to_drop(self, heading: str, cells: list[str], missing: dict[str, str]) -> None:
        """A slip such as "Staus" must not leave every supplier active, nor an odd heading lose their accounts."""
        shown, other = quote(heading), f' or --column "{_IGNORE}={quote(heading)}"'
        if near := get_close_matches(loose_key(heading), missing, n=1, cutoff=0.8):
            field = missing[near[0]]
            raise self._refusal(f'the heading "{shown}"; did you mean "{field}"?', f"{field}={shown}", other)
        if account := _account_in(heading, cells, self._model):
            raise self._refusal(f'the column "{shown}", which seems to hold accounts', f"{account}={shown}", other)
        if cells and "status" in fields_named(self._model).get(loose_key(heading), ()):
            raise self._refusal(f'a second column for status, "{shown}"', f"status={shown}", other)

    def _refusal(self, fault: str, column: str = "", other: str = "") -> CrossfootError:
        advice = f'{"" if fault.endswith("?") else "."} Give --column "{column}"{other}' if column else ""
        return CrossfootError(f"{self._path} has {fault}{advice}")

    def _without_sums(self, body: dict[int, list[str]], places: dict[str, int]) -> Iterator[tuple[int, dict[str, str]]]:
        """Each row's cells by field. A row of totals has a label such as "Total", or is last and has only an amount."""
        last = max(body, default=0)
        for number, cells in body.items():
            row = {field: cells[at] for field, at in places.items() if cells[at:] and cells[at].lower() not in _NOTHING}
            label = next(filter(None, cells))
            is_labelled = _A_SUM.fullmatch(label) and all(row[field] == label for field in _WHO.intersection(row))
            if is_labelled or (number == last and row.keys() - {"currency"} == {"total"}):
                self.notes.append(f"row {number} is a row of totals, and is left out.")
            else:
                yield number, row


def _account_in(heading: str, cells: list[str], model: type[Model]) -> str | None:
    """The field for a column that holds bank accounts or their codes, going by its cells or its heading."""
    key = loose_key(heading)
    if "iban" not in model.model_fields or not any(map(account_keys, cells)):
        return None
    if any(iban.is_valid(cell) for cell in cells if cell[:2].isalpha() and cell[2:4].isdigit()):
        return "iban"
    return "bank_account" if _OF_AN_ACCOUNT.search(key) and not _OF_THE_LEDGER.search(key) else None


def _checked(item: Item, model: type[Model]) -> Item:
    if item.error:
        return item
    try:
        model.model_validate(item.message)
    except ValidationError as error:
        faults = "; ".join(finding.message for finding in findings_of(error, "the row"))
        return replace(item, error=jsontext.Undecodable(f"not valid: {faults}"))
    own = set(map(loose_key, model.model_fields))
    for key, value in item.message.items():
        if loose_key(key) not in own and (field := _account_in(key, [str(value)], model)):
            return replace(item, error=jsontext.Undecodable(f'not valid: its "{quote(key)}" must be named {field}'))
    return item
