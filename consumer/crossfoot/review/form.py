"""Builds a document's form, and reads a submitted form as corrections. The fields come from the document's model.

>>> fields = {"total": "1248.00", "line_items": [{"amount": "9.00"}]}
>>> form = {"total": "12480.00", "line_items[0].amount": "9.00", "line_items[1].amount": "5"}
>>> corrections_in(form, fields, "invoice")
{'total': '12480.00', 'line_items[1]': {'amount': '5'}}
"""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, get_origin

from crossfoot.messages.aliases import parts_of
from crossfoot.messages.copied import DATES, NUMBERS
from crossfoot.messages.event import DOCUMENT_TYPES, DocumentType
from crossfoot.messages.extraction import DOCUMENT_MODELS
from crossfoot.messages.invoice import PAYMENT_METHODS, Extracted
from crossfoot.messages.paths import BadPath, value_at, with_values
from crossfoot.text import jsontext

InputType = Literal["text", "number", "date", "prose", "span", "choice"]
FIRST_ROWS = 100
PAYMENT_CHOICES = [each for each in PAYMENT_METHODS if each != "unstated"]

_INPUT_TYPES: dict[str, InputType] = {
    **dict.fromkeys([*NUMBERS, "value"], "number"),
    **dict.fromkeys(DATES, "date"),
    "span": "span",
    "explanation": "prose",
    "payment_method": "choice",
}
_LABELS = {
    "supplier_name": "Supplier",
    "customer_name": "Customer",
    "invoice_number": "Number",
    "invoice_date": "Date",
    "line_items": "Lines",
    "price_base_quantity": "Per",
    "tax_rate": "Tax %",
    "rate": "Rate %",
    "span": "Read at characters",
}
_USUAL_COLUMNS = {"description", "quantity", "unit_price", "amount", "rate", "base", "value", "unit", "span"}
_SPAN = re.compile(r"([0-9]{1,9}) ?[-–] ?([0-9]{1,9})")
_UNTYPABLE = re.compile(r"[\s\x00-\x1f\x7f]+")


@dataclass
class Input:
    path: str
    name: str
    input_type: InputType
    was: str
    value: str


@dataclass
class TableRow:
    path: str
    inputs: list[Input]
    removed: bool = False


@dataclass
class FormTable:
    name: str
    rows: list[TableRow]
    blank: TableRow | None = None
    """A row to add. A table of terms has none."""
    left_out: int = 0

    @property
    def unused(self) -> set[str]:
        """The columns that need not be shown."""
        used = {each.name for row in self.rows for each in row.inputs if each.was or each.value}
        return {each.name for each in (self.blank or self.rows[0]).inputs} - used - _USUAL_COLUMNS


@dataclass
class DocumentForm:
    chosen_type: str | None
    """The type that an edit chose."""
    types: list[DocumentType]
    """The types that have the same fields."""
    inputs: list[Input] = field(default_factory=list)
    tables: list[FormTable] = field(default_factory=list)

    @property
    def paths(self) -> set[str]:
        in_tables = [each for table in self.tables for row in table.rows for each in row.inputs]
        return {"document_type", *(each.path for each in (*self.inputs, *in_tables))}


def label_of(path: str) -> str:
    """
    >>> label_of("line_items[2].unit_price"), label_of("iban"), label_of("notice_period.value")
    ('Line 3 unit price', 'IBAN', 'Notice period value')
    """
    words = re.sub(r"(?:_item)?s\[([0-9]{1,6})\]", lambda match: f" {int(match[1]) + 1}", path)
    return _LABELS.get(path) or re.sub("[._]", " ", words).capitalize().replace("Iban", "IBAN")


def input_text(value: Any) -> str:
    """Returns a value as the text of an input."""
    match value:
        case None:
            return ""
        case str():
            return value
        case {"start": start, "end": end}:
            return f"{start}-{end}"
    return jsontext.render(value).decode()


def with_edits(fields: dict[str, Any], edits: Mapping[str, Any]) -> dict[str, Any]:
    """Edits that cannot be made are for the register to refuse."""
    try:
        return with_values(fields, edits)
    except BadPath:
        return fields


def build_form(
    fields: dict[str, Any], document_type: DocumentType, edits: Mapping[str, Any], wanted: Collection[str] | None
) -> DocumentForm:
    """`edits` are not yet applied. Past a list's first rows only the `wanted` paths are shown; None wants all."""
    model = DOCUMENT_MODELS[document_type]
    removed = {path for path, value in edits.items() if value is None and path.endswith("]")}
    edited = with_edits(fields, {path: value for path, value in edits.items() if path not in removed})
    wanted_rows = None if wanted is None else {path.partition(".")[0] for path in (*wanted, *edits)}

    def row(path: str, part: type[Extracted]) -> TableRow:
        inputs = [_input(f"{path}.{name}", fields, edited) for name in part.model_fields]
        return TableRow(path, inputs, path in removed)

    types = [each for each in DOCUMENT_TYPES if DOCUMENT_MODELS[each] is model]
    form, terms = DocumentForm(edits.get("document_type"), types), []
    for name in model.model_fields:
        part = parts_of(model).get(name)
        if part is None:
            if name != "conflict_detected" or name in fields:
                form.inputs.append(_input(name, fields, edited))
        elif _is_list(model, name):
            paths = [f"{name}[{index}]" for index in range(len(_list_in(edited, name)))]
            later = [path for path in paths[FIRST_ROWS:] if wanted_rows is None or path in wanted_rows]
            rows = [row(path, part) for path in paths[:FIRST_ROWS] + later]
            form.tables.append(FormTable(name, rows, row(f"{name}[{len(paths)}]", part), len(paths) - len(rows)))
        else:
            terms.append(row(name, part))
    if terms:
        form.tables.append(FormTable("terms", terms))
    return form


def corrections_in(form: Mapping[str, str], fields: dict[str, Any], document_type: DocumentType) -> dict[str, Any]:
    """Returns what the reviewer changed. A field that the form does not have is left as it is."""
    model = DOCUMENT_MODELS[document_type]
    parts = parts_of(model)
    corrections = _changed({name: form[name] for name in model.model_fields.keys() - parts if name in form}, fields)
    for name, part in parts.items():
        if _is_list(model, name):
            corrections |= _list_corrections(form, name, part, fields)
        elif name in fields or any(_typed(form, name, part).values()):
            corrections |= _part_corrections(form, name, part, fields.get(name))
    if form.get("document_type", document_type) != document_type:
        corrections["document_type"] = form["document_type"]
    return corrections


def _list_corrections(
    form: Mapping[str, str], name: str, part: type[Extracted], fields: dict[str, Any]
) -> dict[str, Any]:
    corrections: dict[str, Any] = {}
    held, added = _list_in(fields, name), []
    row_number = re.compile(rf"{name}\[([0-9]{{1,6}})\]")
    for index in sorted({int(match[1]) for key in form if (match := row_number.match(key))}):
        path = f"{name}[{index}]"
        if index < len(held):
            corrections |= _part_corrections(form, path, part, held[index])
        elif new := _part_corrections(form, path, part, None)[path]:
            added.append(new)
    if not isinstance(fields.get(name, []), list):
        return {name: added or None}
    return corrections | {f"{name}[{index}]": new for index, new in enumerate(added, len(held))}


def _part_corrections(form: Mapping[str, str], path: str, part: type[Extracted], held: Any) -> dict[str, Any]:
    """Returns the corrections to one line or term. Emptying it removes it; one that is no object is replaced."""
    typed = _typed(form, path, part)
    if f"{path}.remove" in form:
        return {path: None}
    if not isinstance(held, dict):
        return {path: _changed(typed, {}) or None}
    changed = _changed(typed, held)
    if changed and not any(typed.values()):
        return {path: None}
    return {f"{path}.{name}": value for name, value in changed.items()}


def _typed(form: Mapping[str, str], path: str, part: type[Extracted]) -> dict[str, str]:
    return {name: form[f"{path}.{name}"].strip() for name in part.model_fields if f"{path}.{name}" in form}


def _changed(typed: Mapping[str, str], held: dict[str, Any]) -> dict[str, Any]:
    return {
        name: _value(name, text)
        for name, text in typed.items()
        if on_one_line(text) != on_one_line(input_text(held.get(name)))
    }


def on_one_line(text: str) -> str:
    """A browser drops or alters line breaks and control characters in an input, and that is no correction."""
    return _UNTYPABLE.sub(" ", text).strip()


def _value(name: str, text: str) -> Any:
    text = text.strip().replace("\r\n", "\n")
    if name == "span" and (match := _SPAN.fullmatch(text)):
        return {"start": int(match[1]), "end": int(match[2])}
    return text or None


def _input(path: str, fields: dict[str, Any], edited: dict[str, Any]) -> Input:
    name = path.rpartition(".")[2]
    input_type = _INPUT_TYPES.get(name, "text")
    was, value = input_text(value_at(fields, path)), input_text(value_at(edited, path))
    if input_type == "prose":
        return Input(path, name, input_type, was.replace("\x00", " "), value.replace("\x00", " "))
    return Input(path, name, input_type, on_one_line(was), on_one_line(value))


def _is_list(model: type[Extracted], name: str) -> bool:
    return get_origin(model.model_fields[name].annotation) is list


def _list_in(fields: dict[str, Any], name: str) -> list[Any]:
    held = fields.get(name)
    return held if isinstance(held, list) else []
