"""The two stages that turn input into cases. They keep no state.

The check stage reads each page, and hands its provisional verdict on. The forward stage takes decisions, replay
requests and what the ERP sends to their tenant's register. It has a loop of its own, so that a reviewer never waits
behind a backlog of pages.
"""

import hashlib
import threading
from datetime import UTC, datetime
from typing import Any

from pydantic import ValidationError

from crossfoot.judge import judge_for_register, read_event
from crossfoot.judge.salvage import reject_record, salvaged_id, salvaged_names, undecodable, unusable
from crossfoot.kafka.cluster import Partition
from crossfoot.kafka.reader import Record
from crossfoot.kafka.stage import Checkpoint, Output, Stage
from crossfoot.messages.decision import Decision, ReplayRequest
from crossfoot.messages.event import DEFAULT_TENANT
from crossfoot.messages.finding import Finding, Invalid, findings_of
from crossfoot.messages.master_data import ListedSupplier, PastBooking, PurchaseOrder
from crossfoot.messages.verdict import Source, Verdict
from crossfoot.policy import Policy
from crossfoot.register.cases import (
    Case,
    CaseKind,
    DecisionCase,
    MalformedCase,
    OrderCase,
    PastBookingCase,
    ReadingCase,
    ReplayCase,
    SupplierCase,
)
from crossfoot.second_pass import advance
from crossfoot.service.stages import Failures, StageContext
from crossfoot.text.jsontext import Undecodable

MAX_MESSAGE_BYTES = 256 * 1024


class CheckStage(Stage):
    name = "check"

    def __init__(self, shared: StageContext, may_start: threading.Event) -> None:
        self.topics = [shared.cluster.topics.extractions]
        self._shared, self._codec, self._case_room, self._may_start = (
            shared,
            shared.codec(),
            shared.case_room,
            may_start,
        )
        self._failures = Failures(self.name, shared.metrics.record_failures)

    def ready(self, partition: Partition, checkpoint: Checkpoint | None) -> bool:
        return self._may_start.is_set()

    def process(self, record: Record) -> list[Output]:
        now, message = datetime.now(UTC), None
        try:
            try:
                message = self._codec.decode(record.value, record.headers)
                output = self._judged(record, message, now)
            except Undecodable as error:
                output = self._rejected(record, None, undecodable(error), now)
            except Invalid as problem:
                output = self._rejected(record, message, problem, now)
            if len(output.value) <= self._case_room:
                return [output]
            fault = f"with its verdict it takes {len(output.value):,} bytes, and there is room for {self._case_room:,}"
        except Exception as error:
            fault = self._failures.blame(error, record.source)
        return [self._rejected(record, salvaged_names(message), unusable(fault), now)]

    def committed(self) -> None:
        self._failures.committed()

    def aborted(self) -> None:
        self._failures.aborted()

    def _judged(self, record: Record, message: Any, now: datetime) -> Output:
        case, goes_to = checked(message, record.source, record.time, self._shared.policy, now)
        if goes_to == "cases":
            return self._shared.to_register(case)
        return Output(self._shared.cluster.topics.of(goes_to), case.provisional.document_id, case.to_json())

    def _rejected(self, record: Record, message: Any, problem: Invalid, now: datetime) -> Output:
        provisional = reject_record(record.value, message, problem, str(record.source), self._shared.policy, now)
        return self._shared.to_register(
            _case(record.source, record.time, provisional, hashlib.sha256(record.value or b"").hexdigest()[:32], now)
        )


def checked(
    message: Any, source: Source, received_at: datetime, policy: Policy, now: datetime
) -> tuple[ReadingCase, str]:
    """The case of an event, and the role of the topic that it goes to. Raises `Invalid` if it is no event."""
    event = read_event(message).received(received_at)
    if (with_page := policy.with_page(event)) is not event:  # those who read the case later have no policy
        event, message = with_page, message | {"source_text": with_page.source_text}
    provisional, imprint, tolerances = judge_for_register(event, policy, now)
    outcome, goes_to = advance(event, provisional, policy, [], now), "cases"
    if not isinstance(outcome, Verdict):
        can_wait = policy.second_pass.batch.takes(event.tenant, event.document_type)
        outcome, goes_to = provisional, "second-pass-batch" if can_wait else "second-pass"
    case = _case(source, received_at, outcome, event.fingerprint(event.extraction), now)
    case.message, case.imprint, case.tolerances = message, imprint, tolerances
    return case, goes_to


def _case(source: Source, received_at: datetime, provisional: Verdict, fingerprint: str, now: datetime) -> ReadingCase:
    arrival = {"tenant": provisional.tenant, "source": source, "received_at": received_at, "checked_at": now}
    return ReadingCase(**arrival, fingerprint=fingerprint, provisional=provisional.without_page())


class ForwardStage(Stage):
    name = "forward"

    def __init__(self, shared: StageContext) -> None:
        topics = shared.cluster.topics
        self._kinds: dict[str, CaseKind] = {
            topics.decisions: "decision",
            topics.purchase_orders: "order",
            topics.replays: "replay",
            topics.suppliers: "supplier",
            topics.past_bookings: "past_booking",
        }
        self.topics = list(self._kinds)
        self._shared, self._codec = shared, shared.codec()
        self._failures = Failures(self.name, shared.metrics.record_failures)

    def process(self, record: Record) -> list[Output]:
        kind, message = self._kinds[record.partition.topic], None
        try:
            message = self._codec.decode(record.value, record.headers)
            return [self._forwarded(kind, message, record)]
        except Undecodable as error:
            findings = undecodable(error).findings
        except Invalid as problem:
            findings = problem.findings
        except Exception as error:
            findings = unusable(self._failures.blame(error, record.source)).findings
        return [self._shared.to_register(_malformed(kind, message, findings, record))]

    def committed(self) -> None:
        self._failures.committed()

    def aborted(self) -> None:
        self._failures.aborted()

    def _forwarded(self, kind: CaseKind, message: Any, record: Record) -> Output:
        if len(record.value or b"") <= MAX_MESSAGE_BYTES:
            try:
                output = self._shared.to_register(case_from(kind, message, record))
            except ValidationError as error:
                raise Invalid(findings_of(error, f"the {kind}")) from None
            if len(output.value) <= MAX_MESSAGE_BYTES:
                return output
        raise Invalid([Finding(message=f"the {kind} is longer than {MAX_MESSAGE_BYTES:,} bytes")])


def case_from(kind: CaseKind, message: Any, record: Record) -> Case:
    source, time = record.source, record.time
    if kind == "decision":
        decision = Decision.model_validate(message)
        return DecisionCase(tenant=decision.tenant, source=source, received_at=time, decision=decision)
    if kind == "order":
        order = PurchaseOrder.model_validate(message)
        return OrderCase(tenant=order.tenant, source=source, received_at=time, order=order)
    if kind == "supplier":
        listed = ListedSupplier.model_validate(message)
        return SupplierCase(tenant=listed.tenant, source=source, received_at=time, supplier=listed)
    if kind == "past_booking":
        past = PastBooking.model_validate(message)
        return PastBookingCase(tenant=past.tenant, source=source, received_at=time, past_booking=past)
    request = ReplayRequest.model_validate(message)
    return ReplayCase(tenant=request.tenant, source=source, received_at=time, request=request)


def _malformed(kind: CaseKind, message: Any, findings: list[Finding], record: Record) -> MalformedCase:
    return MalformedCase(
        tenant=salvaged_id(message, "tenant") or DEFAULT_TENANT,
        source=record.source,
        received_at=record.time,
        meant_as=kind,
        document_id=salvaged_id(message, "document_id"),
        decision_id=salvaged_id(message, "decision_id"),
        findings=findings,
    )
