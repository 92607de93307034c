"""Turns an event's extraction into a typed document, or says which fields are broken and which mapping mends them."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Any

from pydantic import ValidationError

from crossfoot.messages.aliases import candidates, canonical, parts_of
from crossfoot.messages.contract import Contract
from crossfoot.messages.event import INVOICE_TYPES, DocumentType
from crossfoot.messages.finding import Finding, Invalid, findings_of, quote
from crossfoot.messages.invoice import Extracted, Invoice
from crossfoot.messages.paths import leaves
from crossfoot.messages.pricing import PricingExplanation
from crossfoot.text import jsontext
from crossfoot.text.currencies import read_currency
from crossfoot.text.notation import grouping_marks_in
from crossfoot.text.numbers import MONEY, AmbiguousMark, read_number

DOCUMENT_MODELS: dict[DocumentType, type[Extracted]] = {
    **dict.fromkeys(INVOICE_TYPES, Invoice),
    "contract": Contract,
    "pricing_explanation": PricingExplanation,
}

_CODE_FENCE = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)
_AMOUNTS = ("total", "subtotal", "tax", "amount_due")
_OF_MONEY = re.compile(
    "total|amount|amt|sum|price|cost|fee|charge|balance|due|paid|gross|net|tax$|vat$|gst$|shipping|freight"
)
_NOT_MONEY = re.compile(r"confidence|score|percent|pct|rate|page|count(?<!discount)|quantity|qty|days|weight|version")
_MOST_SHOWN = 30


def named_fields(extraction: Any, document_type: DocumentType, own_names: Mapping[str, str]) -> dict[str, Any]:
    """The extraction as an object under Crossfoot's names, its values not yet read."""
    fields: dict[str, Any] = canonical(as_object(extraction), DOCUMENT_MODELS[document_type], own_names)
    return fields


def as_object(extraction: Any) -> dict[str, Any]:
    if isinstance(extraction, str):
        fenced = _CODE_FENCE.fullmatch(extraction.strip())
        try:
            extraction = jsontext.parse((fenced[1] if fenced else extraction).encode())
        except jsontext.Undecodable as error:
            raise _unreadable(f"extraction is {error}", extraction) from None
    if not isinstance(extraction, dict):
        raise _unreadable("extraction is missing" if extraction is None else "extraction is not an object", extraction)
    return extraction


def read_document(fields: dict[str, Any], document_type: DocumentType) -> Extracted:
    """Read fields that are under Crossfoot's names. Raises `Invalid` with a finding for each broken one."""
    model = DOCUMENT_MODELS[document_type]
    try:
        try:
            return model.model_validate(fields)
        except ValidationError as error:
            if not any(isinstance(problem.get("ctx", {}).get("error"), AmbiguousMark) for problem in error.errors()):
                raise
            return model.model_validate(fields, context={"grouping_marks": grouping_marks(fields)})
    except ValidationError as error:
        findings = findings_of(error, "extraction")
    for each in findings:
        if (each.field, each.detected_pattern) == ("total", "missing"):
            each.message += f": {why_no_total(fields)}"
    raise Invalid(findings)


def normalised(document: Extracted) -> dict[str, Any]:
    """The document as a verdict carries it: the fields that were given, each in one spelling."""
    return document.model_dump(exclude_unset=True)


def unchecked_fields(document: Extracted, prefix: str = "") -> Iterator[str]:
    """The paths of the fields that Crossfoot does not know."""
    for name in document.model_extra or ():
        yield prefix + name
    for name in parts_of(type(document)):
        part = getattr(document, name)
        if isinstance(part, list):
            for index, item in enumerate(part):
                if item.model_extra:
                    yield from unchecked_fields(item, f"{prefix}{name}[{index}].")
        elif part is not None:
            yield from unchecked_fields(part, f"{prefix}{name}.")


def grouping_marks(fields: dict[str, Any]) -> str | None:
    """The marks that group thousands, going by the other amounts or else by the currency. None if neither tells."""
    amounts = [value for name in _AMOUNTS if isinstance(value := fields.get(name), str)]
    with suppress(ValueError):
        return grouping_marks_in(amounts, read_currency(str(fields.get("currency"))))
    return grouping_marks_in(amounts)


def _unreadable(message: str, extraction: Any) -> Invalid:
    found = None if extraction is None else quote(extraction)
    return Invalid([Finding(field="extraction", message=message, found=found, detected_pattern="not_an_object")])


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
