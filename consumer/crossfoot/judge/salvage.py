"""Rejects: the verdict on what is broken, with as much as can still be read of it."""

import base64
import contextlib
import re
from datetime import datetime
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic.alias_generators import to_camel

from crossfoot.checks import run_checks
from crossfoot.checks.catalog import document_checks
from crossfoot.checks.plausibility.schema_invalid import schema_invalid
from crossfoot.messages.draft import Draft
from crossfoot.messages.event import DEFAULT_TENANT, DOCUMENT_TYPES, DocumentType
from crossfoot.messages.finding import Finding, Invalid
from crossfoot.messages.values import Id
from crossfoot.messages.verdict import Raw, Verdict
from crossfoot.policy import Policy
from crossfoot.text import jsontext

MAX_RAW_BYTES = 256 * 1024
_ID = TypeAdapter(Id)
_TENANT = re.compile(rb'(?<!\\)"tenant"\s{0,99}:\s{0,99}("(?:[^"\\]|\\.){1,4000}")')


def reject_record(
    record: bytes | None, message: Any, problem: Invalid, position: str, policy: Policy, now: datetime
) -> Verdict:
    """The verdict on a record that is not an event. It keeps the ids that can be read, and else its `position`."""
    event_id, document_id, tenant = (salvaged_id(message, name) for name in ("event_id", "document_id", "tenant"))
    draft = Draft(
        verdict_id=position,
        event_id=event_id,
        document_id=document_id or event_id or position,
        tenant=tenant or (_tenant_in(record) if record and message is None else None) or DEFAULT_TENANT,
        document_type=salvaged_type(message) or "invoice",
        document=message,
        metadata=message.get("metadata") if isinstance(message, dict) else None,
        raw=None if record is None else _raw(record),
        policy=policy.digest,
        decided_at=now,
    )
    return rejected(draft, problem, policy)


def rejected(draft: Draft, problem: Invalid, policy: Policy) -> Verdict:
    """A reject with the problem's findings, on which every other check is skipped."""
    draft.add(*run_checks([schema_invalid], problem, draft.document_type, policy))
    draft.add({each.name: "skipped" for each in document_checks() if draft.document_type in each.document_types}, [])
    return draft.reject()


def undecodable(error: jsontext.Undecodable) -> Invalid:
    return Invalid([Finding(message=f"the record is {error}", detected_pattern="undecodable")])


def unusable(fault: str) -> Invalid:
    """For a record that Crossfoot could not carry through, though it may be well formed."""
    return Invalid([Finding(message=f"the record cannot be judged: {fault}", detected_pattern="unusable")])


def salvaged_id(message: Any, name: str) -> str | None:
    """An id from a message that is otherwise broken."""
    if isinstance(message, dict):
        with contextlib.suppress(ValidationError):
            return _ID.validate_python(message.get(name, message.get(to_camel(name))))
    return None


def salvaged_names(message: Any) -> dict[str, str | None]:
    """What names a reading and its document, without any of its content."""
    names = {name: salvaged_id(message, name) for name in ("event_id", "document_id", "tenant")}
    return names | {"document_type": salvaged_type(message)}


def salvaged_type(message: Any) -> DocumentType | None:
    """None if the message names a type that there is not."""
    named = message.get("document_type", message.get("documentType")) if isinstance(message, dict) else None
    return next((known for known in DOCUMENT_TYPES if known == (named or "invoice")), None)


def _tenant_in(record: bytes) -> str | None:
    """Finds the tenant in JSON that cannot be parsed, so that erasing that tenant also erases the record's page."""
    with contextlib.suppress(ValueError):
        if found := _TENANT.search(record.replace(b"\0", b"")):  # without its zeros, UTF-16 reads as ASCII
            return _ID.validate_python(jsontext.parse(found[1]))
    return None


def _raw(record: bytes) -> Raw:
    kept = record[:MAX_RAW_BYTES]
    return Raw(base64=base64.b64encode(kept).decode(), size=len(record), truncated=len(kept) < len(record))
