"""Gathers one partition's requests into Message Batches, and resumes those that an earlier process sent."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

from crossfoot.messages.answer import Answer
from crossfoot.messages.values import Model
from crossfoot.policy.second_pass import Batch
from crossfoot.second_pass.requests import CallFailed, GaveUp, Reply, Request

if TYPE_CHECKING:
    from crossfoot.second_pass.caller import Caller

log = logging.getLogger(__name__)

_FIRST_POLL_SECONDS, _LONGEST_POLL_SECONDS = 0.25, 60.0
_CHARACTERS_PER_TOKEN, _TOKENS_BESIDES_THE_PAGE = 3, 2000


class Receipt(Model):
    """What is stored of a batch that was sent."""

    batch_id: str
    first_offset: int
    last_offset: int
    deadline: int
    estimated_tokens: int


@dataclass
class _OpenBatch:
    full: asyncio.Event = field(default_factory=asyncio.Event)
    requests: dict[int, list[Request]] = field(default_factory=dict)
    deadline: float = 0
    estimated_tokens: int = 0


Replies = asyncio.Task[dict[str, Reply]]


class Batches:
    """Lives on the caller's thread. Documents must be given to `answers` in the order of their offsets."""

    def __init__(self, caller: "Caller", settings: Batch, sent: list[Receipt], keep: Callable[[Receipt], None]) -> None:
        """`keep` stores a receipt, and may block."""
        self._caller, self._settings, self._sent, self._keep = caller, settings, sent, keep
        self._resumed: tuple[Receipt, Replies] | None = None
        self._open: tuple[_OpenBatch, Replies] | None = None
        self._tasks: set[Replies] = set()

    async def answers(self, offset: int, requests: list[Request], deadline: float) -> list[Answer]:
        """A request that the batch did not answer is left out, for a live call; at the deadline it is given up."""
        batch = self._batch_of(offset) or (self._join(offset, requests, deadline) if time.time() < deadline else None)
        if batch is None:
            return []
        try:
            replies = await asyncio.shield(batch)
            answers = [answer for each in requests if (answer := each.answered_in_batch(replies))]
        except GaveUp as reason:
            answers = [each.unanswered(str(reason)) for each in requests] if time.time() >= deadline else []
        for answer in answers:
            self._caller.watcher.ended(answer)
        return answers

    async def close(self) -> None:
        """The batches themselves go on, for the partition's next owner to collect."""
        for task in self._tasks:
            task.cancel()

    def _batch_of(self, offset: int) -> Replies | None:
        receipt = next((each for each in self._sent if each.first_offset <= offset <= each.last_offset), None)
        if receipt is None:
            return None
        self._close_open_batch()  # a receipt names a range of offsets, so a new batch must not reach across this one
        if self._resumed is None or self._resumed[0] is not receipt:
            log.info("resuming a batch", extra={"batch": receipt.batch_id})
            self._resumed = receipt, self._track(asyncio.create_task(self._collect(receipt)))
        return self._resumed[1]

    def _join(self, offset: int, requests: list[Request], deadline: float) -> Replies:
        if self._open is None:
            pending = _OpenBatch()
            self._open = pending, self._track(asyncio.create_task(self._send_and_collect(pending)))
        pending, batch = self._open
        pending.requests[offset], pending.deadline = requests, max(pending.deadline, deadline)
        pending.estimated_tokens += sum(map(_estimate, requests))
        if len(pending.requests) >= self._settings.size or 0 < self._caller.budget.left() <= pending.estimated_tokens:
            self._close_open_batch()
        return batch

    def _close_open_batch(self) -> None:
        if self._open:
            self._open[0].full.set()
            self._open = None

    def _track(self, task: Replies) -> Replies:
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _send_and_collect(self, pending: _OpenBatch) -> dict[str, Reply]:
        try:
            await asyncio.wait_for(pending.full.wait(), self._settings.gather_seconds)
        except TimeoutError:
            if not pending.full.is_set():
                self._close_open_batch()
        receipt = await self._caller.with_backoff(lambda: self._send(pending), pending.deadline, "send_batch")
        return await self._collect(receipt)

    async def _send(self, pending: _OpenBatch) -> Receipt:
        """Cancelling must not come between sending a batch and storing its id, or it is paid for twice."""
        self._caller.budget.reserved += pending.estimated_tokens
        try:
            return await self._caller.shielded(self._send_and_keep(pending))
        finally:
            self._caller.budget.reserved -= pending.estimated_tokens

    async def _send_and_keep(self, pending: _OpenBatch) -> Receipt:
        by_offset = pending.requests
        receipt = Receipt(
            batch_id=await self._caller.client.send_batch(each for group in by_offset.values() for each in group),
            first_offset=min(by_offset),
            last_offset=max(by_offset),
            deadline=int(pending.deadline) + 1,
            estimated_tokens=pending.estimated_tokens,
        )
        await asyncio.to_thread(self._keep, receipt)
        log.info("sent a batch", extra={"batch": receipt.batch_id, "documents": len(by_offset)})
        return receipt

    async def _collect(self, receipt: Receipt) -> dict[str, Reply]:
        caller, pause_seconds = self._caller, _FIRST_POLL_SECONDS
        poll = partial(caller.client.batch_replies, receipt.batch_id)
        caller.budget.reserved += receipt.estimated_tokens
        try:
            while (replies := await caller.with_backoff(poll, receipt.deadline, "poll_batch")) is None:
                if time.time() >= receipt.deadline:
                    with suppress(CallFailed):
                        await caller.client.cancel_batch(receipt.batch_id)
                    raise GaveUp("its batch did not end in time")
                await asyncio.sleep(min(pause_seconds, receipt.deadline - time.time()))
                pause_seconds = min(pause_seconds * 1.5, _LONGEST_POLL_SECONDS)
            caller.budget.spend(sum(reply.tokens.total for reply in replies.values()))
            return replies
        finally:
            caller.budget.reserved -= receipt.estimated_tokens


def _estimate(request: Request) -> int:
    return (len(request.text) + len(request.question)) // _CHARACTERS_PER_TOKEN + _TOKENS_BESIDES_THE_PAGE
