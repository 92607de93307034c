"""The second-pass-batch stage: a document's first requests go in a Message Batch, whose id the catalog keeps.

What follows from the answers, such as an arbitration, is left to the live stage, so nothing waits for two batches.
"""

import logging
import threading
from collections.abc import Coroutine
from functools import partial
from typing import TYPE_CHECKING, Any

from crossfoot.errors import CrossfootError
from crossfoot.kafka.catalog import Key
from crossfoot.kafka.cluster import Partition
from crossfoot.kafka.stage import Checkpoint
from crossfoot.second_pass.batches import Batches, Receipt
from crossfoot.service.stages import StageContext
from crossfoot.service.stages.second_pass.waiting import ModelMetrics, ModelOutcome, Waiting, WaitingStage

if TYPE_CHECKING:
    from crossfoot.second_pass.caller import Caller

log = logging.getLogger(__name__)

BATCHES = Key("batch", Receipt)
_BATCHES_PER_PARTITION = 10


class BatchStage(WaitingStage):
    name, lane = "second-pass-batch", "batch"

    def __init__(self, shared: StageContext, caller: "Caller | None", metrics: ModelMetrics) -> None:
        super().__init__(shared, caller, metrics)
        self.backlog = _BATCHES_PER_PARTITION * self._settings.batch.size
        self._batches: dict[Partition, Batches] = {}
        self._receipts: dict[Partition, list[Receipt]] = {}

    def ready(self, partition: Partition, checkpoint: Checkpoint | None) -> bool:
        receipts = list(self._shared.catalog.read().under(BATCHES / partition.number).values())
        self._receipts[partition] = receipts
        self._forget_before(partition, checkpoint.offset if checkpoint else 0)
        if self._caller:
            keep = partial(self._keep, partition, receipts)
            self._batches[partition] = Batches(self._caller, self._settings.batch, list(receipts), keep)
        return True

    def work_on(self, waiting: Waiting, caller: "Caller") -> Coroutine[Any, Any, ModelOutcome]:
        return self._through(self._batches[waiting.record.partition], waiting)

    def committed(self) -> None:
        for partition, offset in {record.partition: record.offset for record, _ in self._processed}.items():
            self._forget_before(partition, offset + 1)
        super().committed()

    def revoked(self, partition: Partition) -> None:
        super().revoked(partition)
        self._receipts.pop(partition, None)
        if self._caller and partition in self._batches:
            self._caller.submit(self._batches.pop(partition).close())

    async def _through(self, batches: Batches, waiting: Waiting) -> ModelOutcome:
        answers = waiting.case.answers
        if isinstance(outcome := waiting.next_step(answers), list):
            deadline = waiting.since + self._settings.batch.deadline_seconds
            answers = answers + await batches.answers(waiting.record.offset, outcome, deadline)
            outcome = waiting.next_step(answers)
        return answers if isinstance(outcome, list) else outcome

    def _keep(self, partition: Partition, receipts: list[Receipt], receipt: Receipt) -> None:
        self._store(partition, receipt, receipt)
        receipts.append(receipt)

    def _forget_before(self, partition: Partition, offset: int) -> None:
        receipts = self._receipts[partition]
        for receipt in [each for each in receipts if each.last_offset < offset]:
            receipts.remove(receipt)
            threading.Thread(target=self._store, args=(partition, receipt, None), name="forget-batch").start()

    def _store(self, partition: Partition, receipt: Receipt, value: Receipt | None) -> None:
        try:
            self._shared.catalog.put(BATCHES / partition.number / receipt.batch_id, value)
        except CrossfootError as error:  # the batch can still be collected; only a restart would miss it
            log.warning("%s", error, extra={"batch": receipt.batch_id})
