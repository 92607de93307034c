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
from crossfoot.files.columns import DateOrder, Reader, blocking_cells, reader_of, says_blocked
from crossfoot.files.messages import STANDARD_INPUT, Item, items_in
from crossfoot.files.sheets import FIRST_ROWS, Rows, csv_rows, text_of, xlsx_rows
from crossfoot.messages.aliases import fields_named, listed, loose_key
from crossfoot.messages.copied import readings_of
from crossfoot.messages.finding import findings_of, quote
from crossfoot.messages.master_data import ListedSupplier, PastBooking
from crossfoot.messages.values import Model
from crossfoot.text import jsontext
from crossfoot.text.accounts import account_keys

_IGNORE, _BLOCKED = "ignore", "blocked"
# These four are sought in a heading's words.
_OF_AN_ACCOUNT = re.compile(
    r"[ib]ban|account|acct|konto|compte|cuenta|bank|routing|sort ?code|\b(?:a ?c|ach|dda|transit)\b"
)
_OF_THE_LEDGER = re.compile(
    r"^(?!.*bank a).*(?:\b(?:g ?l|a ?p|payables?(?! to))\b|ledger|expense|recon|customer)"
    r"|(?:name|date)$|address|phone|swift|\bbic\b|balance"
)
_OF_A_HOLD = re.compile(r"\b(?:hold|block(?:ed)?|frozen|inactive|deletion)\b|sperr")
_OF_A_NUMBER = re.compile(r"\bref|\b(?:inv|invoice|bill|doc|document|transaction) (?:no|num|id)|^(?:no|number)$")
_A_CODE = re.compile(r"\S*[0-9]{2}\S*")
_A_SUM = re.compile(r"(?i)(?:grand |sub-? ?|report )?(?:totals?|sum|summe|gesamt|count)(?: for .*|[\s:(]+[0-9].*|:)?")
_A_REMARK = re.compile(r"\D+|\S+\s+\S+\s.*")  # no digit, or three words: "End of report", "Page 1 of 2"
_NOTHING = ("", "-", "n/a", "none", "null")
_SPARED = {
    "invoice_number": ", and guards its bill by supplier, date and amount",
    **dict.fromkeys(("iban", "bank_account", "bank_code"), ""),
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
        self._flags = {each for names in listed("flags").values() for each in names if model is ListedSupplier}
        self.notes: list[str] = []
        fields = [name for name in model.model_fields if name != "format_version"]
        fields += [_BLOCKED] if model is ListedSupplier else ["minus_total"] if model is PastBooking else []
        for field, heading in self._named:
            if not heading.strip() or field not in (_IGNORE, *fields):
                raise CrossfootError(f"--column takes FIELD=HEADING, where FIELD is {', '.join(fields)} or {_IGNORE}")

    def score(self, rows: Rows) -> int:
        return max((len(self._known.intersection(map(loose_key, row))) for row in rows), default=0)

    def items(self, rows: Rows, delimiter: str) -> list[Item]:
        start = max(range(len(rows[:FIRST_ROWS])), key=lambda at: (self.score([rows[at]]), any(rows[at])), default=0)
        headings = rows[start] if rows else []
        body = {at: row for at, row in enumerate(rows[start + 1 :], start + 2) if any(row) and row != headings}
        places, flags = self._places(headings, body)
        given = dict(self._without_sums(body, places))
        for at in flags:
            column = {number: _cell(body[number], at) for number in given}
            blocking = blocking_cells(headings[at], set(column.values()))
            for number in (number for number, cell in column.items() if cell in blocking):
                given[number]["status"] = _BLOCKED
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
        if self._model is PastBooking:
            totals = [row["total"] for row in given.values() if "total" in row]
            readers["total"] = self._signed(readers["total"], headings[places["total"]], totals)
        items, first = [], dict[object, Item]()
        for number, cells in given.items():
            row, faults = {}, {}
            for field, cell in cells.items():
                try:
                    row[field] = readers.get(field, str)(cell)
                except ValueError as error:
                    faults[field] = str(error)
            if any(body[number][len(headings) :]):
                faults[""] = f"longer than the headings; put a value that holds {delimiter!r} in quotes"
            # Leaving the row out would let a paid bill be paid again, or a blocked supplier be paid.
            if ("invoice_date" in row or row.get("status") == _BLOCKED) and faults.keys() <= _SPARED.keys():
                for field in list(faults):
                    self.notes.append(f"row {number} is {faults.pop(field)}. It is sent without that{_SPARED[field]}.")
            fault = "; ".join(faults.values())
            item = Item(f"row {number}", jsontext.render(row), row, jsontext.Undecodable(fault) if fault else None)
            items.append(self._once(_checked(item, self._model), first))
        return items

    def _signed(self, read: Reader, heading: str, cells: list[str]) -> Reader:
        """A ledger may show invoices as negative. Loaded so, they would be credit notes, and guard nothing."""
        named = dict(self._named)
        if "minus_total" in named:
            return lambda cell: total[1:] if (total := read(cell)).startswith("-") else f"-{total}"
        negative = sum(str(each[0]).startswith("-") for cell in cells if (each := readings_of("total", cell)))
        if negative and 2 * negative >= len(cells) and "total" not in named and heading != "total":
            fault = "negative amounts in half or more of its rows, which would be read as credit notes"
            other = f' if they are invoices, or --column "total={quote(heading)}" if they are credit notes'
            raise self._refusal(fault, f"minus_total={quote(heading)}", other)
        return read

    def _once(self, item: Item, first: dict[object, Item]) -> Item:
        """A later row would replace the earlier: a supplier's first account, or all but the last line of an order."""
        name = "supplier_id" if self._model is ListedSupplier else "order_number"
        if item.error or name not in item.message:
            return item
        earlier = first.setdefault((item.message.get("tenant"), item.message[name]), item)
        fault = f"another row with the {name} of {earlier.position}; give each one row"
        return item if earlier.message == item.message else replace(item, error=jsontext.Undecodable(fault))

    def _places(self, headings: list[str], body: dict[int, list[str]]) -> tuple[dict[str, int], list[int]]:
        """Each field's column, and the columns that may block a supplier."""
        keys, names, places = list(map(loose_key, headings)), fields_named(self._model), {}
        columns = [[cell for row in body.values() if (cell := _cell(row, at))] for at in range(len(keys))]
        flags, free = [], list(range(len(keys)))
        for field, heading in self._named:
            found = [at for at, each in enumerate(headings) if each == heading.strip()]
            if len(found := found or [at for at, key in enumerate(keys) if key == loose_key(heading)]) != 1:
                raise self._refusal(f'{len(found) or "no"} columns with the heading "{quote(heading)}"')
            free = [at for at in free if at != found[0]]
            if field == _BLOCKED or (field == "status" and keys[found[0]] in self._flags):
                flags += found
            elif field != _IGNORE:
                places[field.removeprefix("minus_")] = found[0]
        flags += [at for at in free if keys[at] in self._flags]
        for at in free:  # "Vendor" holds names in one ERP and ids in another
            may_be_ids = "supplier_id" in names.get(f"{keys[at]}id", ()) and "supplier_id" not in places
            if keys[at] and may_be_ids and 2 * sum(map(bool, map(_A_CODE.fullmatch, columns[at]))) > len(columns[at]):
                keys[at] += "id"
        for field in (each for each in self._model.model_fields if each not in places):
            ranks = {at: names[keys[at]][field] for at in free if field in names.get(keys[at], ())}
            ranks |= {at: -1 for at in ranks if keys[at] == loose_key(field)}
            best = [at for at, rank in ranks.items() if rank == min(ranks.values())]
            if len(best) > 1:
                one, other = (quote(headings[at]) for at in best[:2])
                raise self._refusal(f'two columns for {field}, "{one}" and "{other}"', f"{field}={one}")
            if best:
                places[field] = best[0]
        # Without a bank's code, a bare "Account No" is as often the ledger's, or the buyer's number with the supplier.
        if (
            "bank_code" not in places
            and (at := places.get("bank_account", -1)) in free
            and names[keys[at]]["bank_account"] > 0
        ):
            del places["bank_account"]
        missing = {loose_key(name): name for name in self._model.model_fields if name not in places}
        if required := [name for name in missing.values() if self._model.model_fields[name].is_required()]:
            seen = quote(", ".join(filter(None, headings)))
            raise self._refusal(f"no column for {' or '.join(required)} among {seen}", f"{required[0]}=HEADING")
        left = [at for at in free if at not in (*places.values(), *flags)]
        for at in left:
            self._refuse_to_drop(headings[at], columns[at], missing)
        if ignored := [quote(headings[at]) for at in left if headings[at]]:
            self.notes.append(f"These columns name no field, and are left out: {', '.join(ignored)}")
        return places, flags

    def _refuse_to_drop(self, heading: str, cells: list[str], missing: dict[str, str]) -> None:
        """A slip such as "Staus" must not leave every supplier active, nor an odd heading lose their accounts."""
        shown, other = quote(heading), f' or --column "{_IGNORE}={quote(heading)}"'
        if near := get_close_matches(loose_key(heading), missing, n=1, cutoff=0.8):
            field = missing[near[0]]
            raise self._refusal(f'the heading "{shown}"; did you mean "{field}"?', f"{field}={shown}", other)
        if account := _account_in(heading, cells, self._model):
            raise self._refusal(f'the column "{shown}", which seems to hold accounts', f"{account}={shown}", other)
        if cells and "invoice_number" in missing.values() and _OF_A_NUMBER.search(_words_of(heading)):
            fault = f'the column "{shown}", which may hold the numbers that suppliers print'
            raise self._refusal(fault, f"invoice_number={shown}", other)
        if self._flags and cells and (_OF_A_HOLD.search(_words_of(heading)) or any(map(says_blocked, set(cells)))):
            raise self._refusal(f'the column "{shown}", which seems to block suppliers', f"{_BLOCKED}={shown}", other)
        if cells and not self._flags and "status" in fields_named(self._model).get(loose_key(heading), ()):
            raise self._refusal(f'a second column for status, "{shown}"', f"status={shown}", other)

    def _refusal(self, fault: str, column: str = "", other: str = "") -> CrossfootError:
        advice = f'{"" if fault.endswith("?") else "."} Give --column "{column}"{other}' if column else ""
        return CrossfootError(f"{self._path} has {fault}{advice}")

    def _without_sums(self, body: dict[int, list[str]], places: dict[str, int]) -> Iterator[tuple[int, dict[str, str]]]:
        """Each row's cells by field. A row of totals has a label such as "Total", or is last and has only an amount."""
        last = max(body, default=0)
        for number, cells in body.items():
            row = {field: cell for field, at in places.items() if (cell := _cell(cells, at))}
            label = next(filter(None, cells))
            is_labelled = _A_SUM.fullmatch(label) and all(row[field] == label for field in _WHO.intersection(row))
            if is_labelled or (number == last and row.keys() - {"currency"} == {"total"}):
                self.notes.append(f"row {number} is a row of totals, and is left out.")
            elif len(places) > 1 and row.keys() == {"order_number"} and _A_REMARK.fullmatch(row["order_number"]):
                self.notes.append(f"row {number} is a remark and not an order, and is left out.")
            else:
                yield number, row


def _cell(row: list[str], at: int) -> str:
    return row[at] if at < len(row) and row[at].lower() not in _NOTHING else ""


def _words_of(heading: str) -> str:
    return " ".join(re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", heading[:100].replace("#", " no"))).lower()


def _account_in(heading: str, cells: list[str], model: type[Model]) -> str | None:
    """The field for a column that holds bank accounts or their codes, going by its cells or its heading."""
    words = _words_of(heading)
    if "iban" not in model.model_fields or not any(map(account_keys, cells)):
        return None
    if any(iban.is_valid(cell) for cell in cells if cell[:2].isalpha() and cell[2:4].isdigit()):
        return "iban"
    return "bank_account" if _OF_AN_ACCOUNT.search(words) and not _OF_THE_LEDGER.search(words) else None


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
