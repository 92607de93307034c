"""Calls the model on its own thread, with bounded concurrency and exponential backoff."""

import asyncio
import logging
import random
import threading
import time
from collections.abc import Awaitable, Callable, Coroutine, Mapping, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from typing import Any, Literal, TypeVar

from crossfoot.errors import CrossfootError
from crossfoot.messages.answer import Answer, TokenCounts
from crossfoot.messages.event import Event
from crossfoot.messages.verdict import Verdict
from crossfoot.policy import Policy
from crossfoot.policy.second_pass import SecondPass
from crossfoot.second_pass.budget import Budget
from crossfoot.second_pass.client import Client
from crossfoot.second_pass.course import Conclusion, conclude
from crossfoot.second_pass.requests import CallFailed, GaveUp, Reply, Request, Watcher

log = logging.getLogger(__name__)
T = TypeVar("T")
Purpose = Literal["ask", "send_batch", "poll_batch"]

_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.5, 30.0
_LONGEST_RETRY_AFTER_SECONDS = 300.0
_SHORT_PAUSE_SECONDS = 1.0  # a pause as short as this is no reason to give up a document that has not had its turn
_POLL_SECONDS = 0.5
_TRIES_AT_THE_SCHEMA = 3
_CLOSE_SECONDS = 5.0
BUDGET_SPENT = "second_pass.daily_tokens are spent for today"


class Caller(AbstractContextManager["Caller"]):
    """`submit`, `check` and leaving the block are for other threads. Deadlines are seconds since 1970."""

    def __init__(self, settings: SecondPass, watcher: Watcher | None = None, *, attended: bool = False) -> None:
        """`attended` is for a command that a person waits for: a wrong key is an error, and a spent budget gives up."""
        self._attended = attended
        self.watcher, self.budget = watcher or Watcher(), Budget(settings.daily_tokens)
        self.client = Client(min(settings.timeout_seconds, settings.deadline_seconds))
        self.failing_since: float | None = None
        self._failed_rounds, self._paused_until, self._problem = 0, 0.0, ""
        # Each purpose has slots of its own, so that slow replies keep no batch waiting.
        sizes = {"ask": settings.concurrency, "send_batch": 1, "poll_batch": 2}
        self._slots = {purpose: asyncio.Semaphore(size) for purpose, size in sizes.items()}
        self._shielded: set[asyncio.Task[Any]] = set()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="model", daemon=True)
        self._thread.start()

    def __exit__(self, *exception: object) -> None:
        self.submit(self._shut_down()).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def submit(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        """Cancelling the future cancels the work and its HTTP request."""
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    def shielded(self, work: Coroutine[Any, Any, T]) -> Awaitable[T]:
        """Shields the work from cancellation. At shutdown it gets a few seconds to finish."""
        task = self._loop.create_task(work)
        self._shielded.add(task)
        task.add_done_callback(self._shielded.discard)
        return asyncio.shield(task)

    def check(self, models: Mapping[str, str]) -> None:
        """Raises `CrossfootError` for a wrong key or model id. An outage is no reason not to start."""
        for setting, model in models.items():
            try:
                self.submit(self.client.check_model(model, setting)).result()
            except CallFailed as failure:
                if failure.is_misconfiguration:
                    raise CrossfootError(str(failure)) from None
                log.warning("the key and the model ids could not be checked: %s", failure)
                return

    async def complete(
        self, event: Event, provisional: Verdict, policy: Policy, answers: Sequence[Answer], deadline: float
    ) -> Conclusion:
        answers = list(answers)
        while isinstance(outcome := conclude(event, provisional, policy, answers, datetime.now(UTC)), list):
            answers += await asyncio.gather(*(self._answer(request, deadline) for request in outcome))
        return outcome

    async def with_backoff(self, call: Callable[[], Awaitable[T]], deadline: float, purpose: Purpose = "ask") -> T:
        """Retries a call until it succeeds, or raises `GaveUp`.

        The deadline ends only a wait for a model that is failing: the end of a long queue still gets its call.
        """
        tried, costs_tokens = False, purpose != "poll_batch"
        while True:
            await self._wait_until_unblocked(deadline, tried, costs_tokens)
            async with self._slots[purpose]:
                if self._blocker(costs_tokens):
                    continue  # it arose during the wait for a slot
                try:
                    result = await call()
                except CallFailed as failure:
                    self._back_off(failure)
                    tried = True
                else:
                    self.failing_since, self._failed_rounds = None, 0
                    return result

    async def _answer(self, request: Request, deadline: float) -> Answer:
        try:
            answer = request.answered(await self.with_backoff(lambda: self._ask_and_count(request), deadline))
        except GaveUp as reason:
            answer = request.unanswered(str(reason))
        self.watcher.ended(answer)
        return answer

    async def _ask_and_count(self, request: Request) -> Reply:
        spent = TokenCounts()
        for _ in range(_TRIES_AT_THE_SCHEMA):
            reply = await self.client.ask(request)
            self.budget.spend(reply.tokens.total)
            spent += reply.tokens
            if not reply.is_worth_asking_again or not self.budget.left():
                break
        return Reply(reply.stop_reason, reply.text, spent)

    def _blocker(self, costs_tokens: bool) -> str | None:
        if costs_tokens and not self.budget.left():
            return BUDGET_SPENT
        return self._problem if time.monotonic() < self._paused_until else None

    async def _wait_until_unblocked(self, deadline: float, tried: bool, costs_tokens: bool) -> None:
        while blocker := self._blocker(costs_tokens):
            spent = blocker == BUDGET_SPENT
            lasting = tried or spent or self._paused_until - time.monotonic() > _SHORT_PAUSE_SECONDS
            if (lasting and time.time() >= deadline) or (spent and self._attended):
                raise GaveUp(blocker)
            await asyncio.sleep(_POLL_SECONDS * random.uniform(0.5, 1))

    def _back_off(self, failure: CallFailed) -> None:
        """Pauses all calls, for longer with each round that fails."""
        self.watcher.failed(failure)
        if failure.is_misconfiguration and self._attended:
            raise CrossfootError(str(failure))
        if failure.cause == "request":  # asking again would not help, and other pages may fare better
            log.error("%s", failure)
            raise GaveUp(str(failure))
        now = time.monotonic()
        if now >= self._paused_until:
            needs_a_person = failure.is_misconfiguration or failure.cause == "spend_limit"
            log.log(logging.ERROR if needs_a_person else logging.WARNING, "waiting for the model: %s", failure)
            self._paused_until = now + min(_FIRST_PAUSE_SECONDS * 2**self._failed_rounds, _LONGEST_PAUSE_SECONDS)
            self._failed_rounds = min(self._failed_rounds + 1, 10)
        asked_seconds = _LONGEST_PAUSE_SECONDS if failure.cause == "spend_limit" else failure.retry_after_seconds
        self._paused_until = max(self._paused_until, now + min(asked_seconds, _LONGEST_RETRY_AFTER_SECONDS))
        self._problem, self.failing_since = str(failure), self.failing_since or time.time()

    async def _shut_down(self) -> None:
        if tasks := asyncio.all_tasks() - {asyncio.current_task()}:
            for task in tasks - self._shielded:
                task.cancel()
            await asyncio.wait(tasks, timeout=_CLOSE_SECONDS)
        await self.client.close()
        await self._loop.shutdown_asyncgens()
