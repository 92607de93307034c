"""The check stage: reads each page, and hands its provisional verdict on. It keeps no state."""

import hashlib
import threading
from datetime import UTC, datetime
from typing import Any

from crossfoot.judge import judge_for_register, read_event
from crossfoot.judge.salvage import reject_record, salvaged_names, undecodable, unusable
from crossfoot.kafka.checkpoint import Checkpoint
from crossfoot.kafka.cluster import Partition
from crossfoot.kafka.reader import Record
from crossfoot.kafka.stage import Output, Stage
from crossfoot.messages.finding import Invalid
from crossfoot.messages.verdict import Verdict
from crossfoot.register.cases import ReadingCase
from crossfoot.second_pass import advance
from crossfoot.service.stages.context import StageContext
from crossfoot.service.stages.failures import Failures
from crossfoot.text.jsontext import Undecodable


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
        event, policy = read_event(message).received(record.time), self._shared.policy
        if (with_page := policy.with_page(event)) is not event:  # those who read the case later have no policy
            event, message = with_page, message | {"source_text": with_page.source_text}
        provisional, imprint, tolerances = judge_for_register(event, policy, now)
        outcome = advance(event, provisional, policy, [], now)
        fingerprint = event.fingerprint(event.extraction)
        case = _case(record, outcome if isinstance(outcome, Verdict) else provisional, fingerprint, now)
        case.message, case.imprint, case.tolerances = message, imprint, tolerances
        if isinstance(outcome, Verdict):
            return self._shared.to_register(case)
        topics, can_wait = (
            self._shared.cluster.topics,
            policy.second_pass.batch.takes(event.tenant, event.document_type),
        )
        return Output(topics.second_pass_batch if can_wait else topics.second_pass, event.document_id, case.to_json())

    def _rejected(self, record: Record, message: Any, problem: Invalid, now: datetime) -> Output:
        provisional = reject_record(record.value, message, problem, str(record.source), self._shared.policy, now)
        return self._shared.to_register(
            _case(record, provisional, hashlib.sha256(record.value or b"").hexdigest()[:32], now)
        )


def _case(record: Record, provisional: Verdict, fingerprint: str, now: datetime) -> ReadingCase:
    arrival = {"tenant": provisional.tenant, "source": record.source, "received_at": record.time, "checked_at": now}
    return ReadingCase(**arrival, fingerprint=fingerprint, provisional=provisional.without_page())
