"""From a record to a verdict, by the checks that need nothing but the event. Pure: even the time is an argument."""

from datetime import datetime
from decimal import localcontext
from typing import Any

from pydantic import ValidationError

from crossfoot.checks import Pages, Subject, run_checks
from crossfoot.checks.arithmetic.proofs import calculated_total, page_contradicts_itself, taken_off_before_the_total
from crossfoot.checks.arithmetic.slack import ANY_TOLERANCE, Tolerances, slack_of
from crossfoot.checks.catalog import document_checks
from crossfoot.checks.history.page_facts import PageFacts, page_facts_of
from crossfoot.checks.page.evidence import evidence_of
from crossfoot.checks.page.payment_unclear import method_of
from crossfoot.checks.plausibility.schema_invalid import schema_invalid
from crossfoot.checks.plausibility.value_ambiguous import Settling
from crossfoot.extractors import unpack
from crossfoot.judge.salvage import rejected
from crossfoot.messages.draft import TOTAL_IS_AFTER, Draft
from crossfoot.messages.event import INVOICE_TYPES, PAYABLE_TYPES, Event
from crossfoot.messages.extraction import normalised, read_document, rival_names, unchecked_fields
from crossfoot.messages.finding import Finding, Invalid, findings_of
from crossfoot.messages.invoice import Extracted, Invoice
from crossfoot.messages.verdict import Verdict
from crossfoot.policy import Policy
from crossfoot.text import jsontext
from crossfoot.text.limits import EXACT_ARITHMETIC


def read_event(message: Any) -> Event:
    """Raises `Invalid` if the envelope is broken. A vendor's response is unpacked, and no value is read."""
    try:
        event = Event.read(message)
    except ValidationError as error:
        raise Invalid(findings_of(error, "the record")) from None
    unpack(event)
    return event


def judge(event: Event, policy: Policy, now: datetime, pages: Pages | None = None) -> Verdict:
    """The verdict on an event that has no history."""
    return _judged(event, None, policy, now, pages)[0]


def judge_fields(
    event: Event, fields: dict[str, Any], policy: Policy, now: datetime, pages: Pages | None = None
) -> Verdict:
    """As `judge`, with fields under Crossfoot's names in place of the extraction: a corrected or revised document."""
    return _judged(event, fields, policy, now, pages)[0]


def judge_for_register(
    event: Event, policy: Policy, now: datetime, fields: dict[str, Any] | None = None
) -> tuple[Verdict, PageFacts | None, Tolerances]:
    """As those two, with what history needs of the page, and the tolerances that give the same verdict."""
    verdict, subject = _judged(event, fields, policy, now)
    if subject is None or not isinstance(subject.document, Invoice):
        return verdict, None, ANY_TOLERANCE
    with localcontext(EXACT_ARITHMETIC):
        page_facts = page_facts_of(subject, verdict.findings) if event.document_type in PAYABLE_TYPES else None
        return verdict, page_facts, subject.once(slack_of).same_results()


def _judged(
    event: Event, fields: dict[str, Any] | None, policy: Policy, now: datetime, pages: Pages | None = None
) -> tuple[Verdict, Subject[Any] | None]:
    policy, event = policy.for_tenant(event.tenant), policy.with_page(event)
    received = event.extraction
    try:
        named = policy.fields_of(event) if fields is None else fields
        received = named if event.extractor in policy.extractors else received  # without the bulk of the response
        document, unsettled = read_fields(named, event, policy)
    except Invalid as problem:
        return rejected(_draft_on(event, received, policy, now), problem, policy), None
    unchecked = list(unchecked_fields(document))
    if unchecked and isinstance(document, Invoice):
        unsettled += rival_names(named)
    subject: Subject[Any] = Subject(event, document, policy, unsettled, [] if pages is None else pages)
    draft = _draft_on(event, normalised(document), policy, now)
    draft.checks[schema_invalid.name] = "passed"
    draft.add(*run_checks(document_checks(), subject, event.document_type, policy))
    draft.unchecked = unchecked
    if isinstance(document, Invoice):
        with localcontext(EXACT_ARITHMETIC):
            draft.calculated_total = calculated_total(subject)
            draft.evidence = evidence_of(subject, draft.checks, draft.findings)
            draft.payment_method = method_of(subject) if event.document_type in PAYABLE_TYPES else None
            if fields_taken_off := taken_off_before_the_total(subject):
                draft.extensions[TOTAL_IS_AFTER] = " ".join(fields_taken_off)
            draft.conflict_detected = page_contradicts_itself(subject, draft.findings)
    return draft.settle(event.source_text), subject


def read_fields(fields: dict[str, Any], event: Event, policy: Policy) -> tuple[Extracted, list[Finding]]:
    """The document, and the findings on values that the page did not settle. Raises `Invalid`."""
    try:
        return read_document(fields, event.document_type), []
    except Invalid:
        if event.document_type not in INVOICE_TYPES:
            raise
    settling = Settling(event, policy)
    with localcontext(EXACT_ARITHMETIC):
        settled = settling.settled(fields)
    return read_document(settled, event.document_type), settling.unsettled


def _draft_on(event: Event, document: Any, policy: Policy, now: datetime) -> Draft:
    verdict_id = jsontext.digest(event.tenant, event.document_id, event.fingerprint(document))
    return Draft.on(event, document, policy.digest, now, verdict_id)
