"""The two stages that turn input into cases. They keep no state.

The check stage reads each page, and hands its provisional verdict on. The forward stage takes decisions, replay
requests and what the ERP sends to their tenant's register. It has a loop of its own, so that a reviewer never waits
behind a backlog of pages.
"""

import hashlib
import threading
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from pydantic import ValidationError

from crossfoot.judge import judge_for_register, read_event
from crossfoot.judge.salvage import reject_record, salvaged_id, salvaged_names, undecodable, unusable
from crossfoot.kafka.cluster import Partition
from crossfoot.kafka.reader import Record
from crossfoot.kafka.stage import Checkpoint, Output
from crossfoot.messages.decision import Decision, ReplayRequest
from crossfoot.messages.event import DEFAULT_TENANT, Incoming
from crossfoot.messages.finding import Finding, Invalid, findings_of
from crossfoot.messages.master_data import ListedSupplier, PastBooking, PurchaseOrder
from crossfoot.messages.verdict import Source, Verdict
from crossfoot.policy import Policy
from crossfoot.register.cases import (
    Arrival,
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
from crossfoot.service.stages import ServiceStage, StageContext
from crossfoot.text.jsontext import Undecodable

MAX_MESSAGE_BYTES = 256 * 1024
FROM_THE_ERP: dict[str, CaseKind] = {
    "suppliers": "supplier",
    "purchase-orders": "order",
    "past-bookings": "past_booking",
}
FORWARDED: dict[str, CaseKind] = {"decisions": "decision", "replays": "replay", **FROM_THE_ERP}
"""The kind of case that each topic gives, by its role."""
_CASES: dict[CaseKind, tuple[Callable[..., Case], str, type[Incoming]]] = {
    "decision": (DecisionCase, "decision", Decision),
    "replay": (ReplayCase, "request", ReplayRequest),
    "supplier": (SupplierCase, "supplier", ListedSupplier),
    "order": (OrderCase, "order", PurchaseOrder),
    "past_booking": (PastBookingCase, "past_booking", PastBooking),
}
"""Each kind's class, the field that holds its message, and the class of that message."""


class CheckStage(ServiceStage):
    name = "check"

    def __init__(self, shared: StageContext, may_start: threading.Event) -> None:
        super().__init__(shared, "extractions")
        self._codec, self._case_room, self._may_start = shared.codec(), shared.case_room, may_start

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
            fault = self.blame(error, record)
        return [self._rejected(record, salvaged_names(message), unusable(fault), now)]

    def _judged(self, record: Record, message: Any, now: datetime) -> Output:
        case, goes_to = checked(message, record.source, record.time, self._shared.policy, now)
        if goes_to == "cases":
            return self._shared.to_register(case)
        return Output(self._shared.cluster.topics.of(goes_to), case.provisional.document_id, case.to_json())

    def _rejected(self, record: Record, message: Any, problem: Invalid, now: datetime) -> Output:
        provisional = reject_record(record.value, message, problem, str(record.source), self._shared.policy, now)
        fingerprint = hashlib.sha256(record.value or b"").hexdigest()[:32]
        return self._shared.to_register(_case(record.source, record.time, provisional, fingerprint, now))


def checked(
    message: Any, source: Source, received_at: datetime, policy: Policy, now: datetime
) -> tuple[ReadingCase, str]:
    """The case of an event, and the role of the topic that it goes to. Raises `Invalid` if it is no event."""
    event = read_event(message).received(received_at)
    if (with_page := policy.with_page(event)) is not event:  # those who read the case later have no policy
        event, message = with_page, message | {"source_text": with_page.source_text}
    provisional, page_facts, tolerances = judge_for_register(event, policy, now)
    outcome, goes_to = advance(event, provisional, policy, [], now), "cases"
    if not isinstance(outcome, Verdict):
        can_wait = policy.second_pass.batch.takes(event.tenant, event.document_type)
        outcome, goes_to = provisional, "second-pass-batch" if can_wait else "second-pass"
    case = _case(source, received_at, outcome, event.fingerprint(event.extraction), now)
    case.message, case.page_facts, case.tolerances = message, page_facts, tolerances
    return case, goes_to


def _case(source: Source, received_at: datetime, provisional: Verdict, fingerprint: str, now: datetime) -> ReadingCase:
    arrival = {"tenant": provisional.tenant, "source": source, "received_at": received_at, "checked_at": now}
    return ReadingCase(**arrival, fingerprint=fingerprint, provisional=provisional.without_page())


class ForwardStage(ServiceStage):
    name = "forward"

    def __init__(self, shared: StageContext) -> None:
        super().__init__(shared, *FORWARDED)
        self._codec, self._kinds = shared.codec(), dict(zip(self.topics, FORWARDED.values(), strict=True))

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
            findings = unusable(self.blame(error, record)).findings
        ids = {name: salvaged_id(message, name) for name in ("document_id", "decision_id")}
        tenant = salvaged_id(message, "tenant") or DEFAULT_TENANT
        arrival = Arrival(tenant=tenant, source=record.source, received_at=record.time)
        return [self._shared.to_register(MalformedCase(**dict(arrival), **ids, meant_as=kind, findings=findings))]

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
    case, field, model = _CASES[kind]
    read: Any = model.model_validate(message)
    return case(tenant=read.tenant, source=record.source, received_at=record.time, **{field: read})
