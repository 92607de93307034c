"""A vendor's whole response in the place of an extraction. Each is known by its shape, and needs no setting."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from crossfoot.extractors import azure, google, replies, textract
from crossfoot.extractors.response import Response, broken
from crossfoot.messages.aliases import fields_named, loose_key
from crossfoot.messages.event import Event
from crossfoot.messages.finding import Invalid, findings_of, quote
from crossfoot.messages.invoice import Invoice
from crossfoot.text import jsontext

_Vendor = tuple[str, Callable[[dict[str, Any]], Response]]


def is_response(extraction: Any) -> bool:
    return _vendor_of(extraction) is not None


def unpack(event: Event) -> None:
    """Puts a response's fields in its place. A page that the event has of its own stays."""
    extraction = event.extraction
    if isinstance(extraction, str):
        with suppress(jsontext.Undecodable):
            extraction = jsontext.parse(extraction.encode())
    if (vendor := _vendor_of(extraction)) is None:
        if isinstance(extraction, dict):
            event.notes.doubts = replies.doubts_beside(extraction)
        return
    name, read = vendor
    event.notes.response = extraction
    try:
        try:
            response = read(extraction)
        except ValidationError as error:
            raise broken(f"is malformed: {findings_of(error, 'it')[0].message}") from None
    except Invalid as problem:
        problem.findings[0].message = f"the response of {name} {problem.findings[0].message}"
        # The digest tells one broken response from the next, and keeps the bulk out of the reject.
        event.extraction, event.notes.fault = {"response": jsontext.digest(extraction)}, problem
        return
    event.extraction = response.fields
    event.notes.doubts, event.notes.confidences = response.doubts, response.confidences
    if response.is_receipt and "document_type" not in event.model_fields_set:
        event.document_type = "receipt"
    if not event.source_text:
        event.source_text, event.words = response.text, response.upright_words()


def _an_error(given: dict[str, Any]) -> Response:
    (error,) = given.values()
    raise broken(f"reports an error: {quote(error.get('message', error) if isinstance(error, dict) else error)}")


def _vendor_of(extraction: Any) -> _Vendor | None:
    if not isinstance(extraction, dict) or "total" in extraction:
        return None
    top = {loose_key(key): value for key, value in extraction.items()}
    if any(0 in fields_named(Invoice).get(key, {}).values() for key in top):
        return None
    if top.keys() == {"error"}:
        return "the extractor", _an_error
    if envelope := replies.envelope_of(extraction):
        return envelope["vendor"], replies.read
    return next(((each.NAME, each.read) for each in (textract, google, azure) if each.is_response(top)), None)
