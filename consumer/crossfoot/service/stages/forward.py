"""The forward stage: takes decisions, replay requests and what the ERP sends to their tenant's register.

It has a loop of its own, so that a reviewer never waits behind a backlog of pages.
"""

from typing import Any

from pydantic import ValidationError

from crossfoot.judge.salvage import salvaged_id, undecodable, unusable
from crossfoot.kafka.reader import Record
from crossfoot.kafka.stage import Output, Stage
from crossfoot.messages.decision import Decision, ReplayRequest
from crossfoot.messages.event import DEFAULT_TENANT
from crossfoot.messages.finding import Finding, Invalid, findings_of
from crossfoot.messages.master_data import ListedSupplier, PastBooking, PurchaseOrder
from crossfoot.register.cases import (
    Case,
    CaseKind,
    DecisionCase,
    MalformedCase,
    OrderCase,
    PastBookingCase,
    ReplayCase,
    SupplierCase,
)
from crossfoot.service.stages.context import StageContext
from crossfoot.service.stages.failures import Failures
from crossfoot.text.jsontext import Undecodable

MAX_MESSAGE_BYTES = 256 * 1024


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
