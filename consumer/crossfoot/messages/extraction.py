"""Turns an event's extraction into a typed document, or says which fields are broken."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import ValidationError

from crossfoot.messages.aliases import canonical, parts_of
from crossfoot.messages.contract import Contract
from crossfoot.messages.event import INVOICE_TYPES, DocumentType
from crossfoot.messages.finding import Finding, Invalid, findings_of, quote
from crossfoot.messages.invoice import Extracted, Invoice
from crossfoot.messages.leftovers import why_no_total
from crossfoot.messages.pricing import PricingExplanation
from crossfoot.text import jsontext
from crossfoot.text.currencies import decimals_of, read_currency
from crossfoot.text.numbers import AmbiguousMark

DOCUMENT_MODELS: dict[DocumentType, type[Extracted]] = {
    **dict.fromkeys(INVOICE_TYPES, Invoice),
    "contract": Contract,
    "pricing_explanation": PricingExplanation,
}

_CODE_FENCE = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)
_DECIMAL_POINT = re.compile(r"[0-9]\.[0-9]{1,2}(?![0-9])|[0-9],[0-9]{3}[,.][0-9]")
_DECIMAL_COMMA = re.compile(r"[0-9],[0-9]{1,2}(?![0-9,])|[0-9]\.[0-9]{3}[,.][0-9]")
_AMOUNTS = ("total", "subtotal", "tax", "amount_due")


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
    amounts = " ".join(value for name in _AMOUNTS if isinstance(value := fields.get(name), str))
    point, comma = bool(_DECIMAL_POINT.search(amounts)), bool(_DECIMAL_COMMA.search(amounts))
    if point != comma:
        return "," if point else "."
    try:
        decimals = decimals_of(read_currency(str(fields.get("currency"))))
    except ValueError:
        return None
    return ",." if decimals < 3 and not comma else None


def _unreadable(message: str, extraction: Any) -> Invalid:
    found = None if extraction is None else quote(extraction)
    return Invalid([Finding(field="extraction", message=message, found=found, detected_pattern="not_an_object")])
