"""From a record to a verdict, by the checks that need nothing but the event. Pure: even the time is an argument."""

import base64
import contextlib
from datetime import datetime
from decimal import localcontext
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic.alias_generators import to_camel

from crossfoot.checks.arithmetic.crossfooting import calculated_total, page_contradicts_itself
from crossfoot.checks.catalog import document_checks
from crossfoot.checks.frame import Subject, run_checks
from crossfoot.checks.plausibility.schema_invalid import schema_invalid
from crossfoot.messages.event import DEFAULT_TENANT, DOCUMENT_TYPES, DocumentType, Event
from crossfoot.messages.extraction import named_fields, normalised, read_document, unchecked_fields
from crossfoot.messages.finding import Finding, Invalid, findings_of
from crossfoot.messages.invoice import Invoice
from crossfoot.messages.values import Id
from crossfoot.messages.verdict import Raw, Verdict
from crossfoot.policy import Policy
from crossfoot.text import jsontext
from crossfoot.text.limits import EXACT_ARITHMETIC

MAX_RAW_BYTES = 256 * 1024
_ID = TypeAdapter(Id)


def read_event(message: Any) -> Event:
    """Raises `Invalid` if the envelope is broken. The extraction inside is not looked at."""
    try:
        return Event.model_validate(message)
    except ValidationError as error:
        raise Invalid(findings_of(error, "the record")) from None


def judge(event: Event, policy: Policy, now: datetime) -> Verdict:
    """The verdict on an event that has no history."""
    try:
        fields = named_fields(event.extraction, event.document_type, policy.fields)
    except Invalid as problem:
        return _reject_extraction(event, problem, policy, now)
    return judge_fields(event, fields, policy, now)


def judge_fields(event: Event, fields: dict[str, Any], policy: Policy, now: datetime) -> Verdict:
    """As `judge`, with fields under Crossfoot's names in place of the extraction: a corrected or revised document."""
    try:
        document = read_document(fields, event.document_type)
    except Invalid as problem:
        return _reject_extraction(event, problem, policy, now)
    subject: Subject[Any] = Subject(event, document, policy)
    results, findings = run_checks(document_checks(), subject, event.document_type, policy)
    verdict = _verdict_on(event, normalised(document), policy, now)
    verdict.checks = {schema_invalid.name: "passed", **results}
    verdict.findings = findings
    verdict.unchecked = list(unchecked_fields(document))
    if isinstance(document, Invoice):
        with localcontext(EXACT_ARITHMETIC):
            verdict.calculated_total = calculated_total(subject)
            verdict.conflict_detected = page_contradicts_itself(subject, findings)
    verdict.settle(event.source_text)
    return verdict


def reject_record(
    record: bytes | None, message: Any, problem: Invalid, position: str, policy: Policy, now: datetime
) -> Verdict:
    """The verdict on a record that is not an event. It keeps the ids that can be read, and else its `position`."""
    event_id, document_id, tenant = (salvaged_id(message, name) for name in ("event_id", "document_id", "tenant"))
    verdict = Verdict(
        verdict_id=position,
        event_id=event_id,
        document_id=document_id or event_id or position,
        tenant=tenant or DEFAULT_TENANT,
        document_type=salvaged_type(message) or "invoice",
        status="reject",
        document=message,
        metadata=message.get("metadata") if isinstance(message, dict) else None,
        raw=None if record is None else _raw(record),
        policy=policy.digest,
        decided_at=now,
    )
    return _rejected(verdict, problem, policy)


def undecodable(error: jsontext.Undecodable) -> Invalid:
    return Invalid([Finding(message=f"the record is {error}", detected_pattern="undecodable")])


def salvaged_id(message: Any, name: str) -> str | None:
    """An id from a message that is otherwise broken."""
    if isinstance(message, dict):
        with contextlib.suppress(ValidationError):
            return _ID.validate_python(message.get(name, message.get(to_camel(name))))
    return None


def salvaged_type(message: Any) -> DocumentType | None:
    """None if the message names a type that there is not."""
    named = message.get("document_type", message.get("documentType")) if isinstance(message, dict) else None
    return next((known for known in DOCUMENT_TYPES if known == (named or "invoice")), None)


def _raw(record: bytes) -> Raw:
    kept = record[:MAX_RAW_BYTES]
    return Raw(base64=base64.b64encode(kept).decode(), size=len(record), truncated=len(kept) < len(record))


def _reject_extraction(event: Event, problem: Invalid, policy: Policy, now: datetime) -> Verdict:
    return _rejected(_verdict_on(event, event.extraction, policy, now), problem, policy)


def _rejected(verdict: Verdict, problem: Invalid, policy: Policy) -> Verdict:
    verdict.checks, verdict.findings = run_checks([schema_invalid], problem, verdict.document_type, policy)
    verdict.checks |= {
        each.name: "skipped" for each in document_checks() if verdict.document_type in each.document_types
    }
    return verdict


def _verdict_on(event: Event, document: Any, policy: Policy, now: datetime) -> Verdict:
    return Verdict(
        verdict_id=jsontext.digest(event.tenant, event.document_id, event.fingerprint(document)),
        event_id=event.event_id,
        document_id=event.document_id,
        tenant=event.tenant,
        document_type=event.document_type,
        status="reject",  # until the checks have run
        document=document,
        extractor=event.extractor,
        extracted_at=event.extracted_at,
        metadata=event.metadata,
        policy=policy.digest,
        decided_at=now,
    )
