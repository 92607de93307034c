"""The ways in which a call to the model's API fails, and the observer of calls."""

from typing import Literal, get_args

from crossfoot.messages.answer import Answer

FailureCause = Literal[
    "connection", "timeout", "rate_limit", "spend_limit", "server", "credentials", "model", "request"
]
CAUSES: tuple[FailureCause, ...] = get_args(FailureCause)


class CallFailed(Exception):
    """Its text is for a person, and holds neither the key nor the page."""

    def __init__(self, cause: FailureCause, problem: str, retry_after_seconds: float = 0) -> None:
        super().__init__(problem)
        self.cause, self.retry_after_seconds = cause, retry_after_seconds

    @property
    def is_misconfiguration(self) -> bool:
        return self.cause in ("credentials", "model")


class GaveUp(Exception):
    """No answer will come. Its text says why."""


class Watcher:
    """Observes failed attempts and finished requests, on the caller's thread."""

    def failed(self, failure: CallFailed) -> None:
        """One attempt failed."""

    def ended(self, answer: Answer) -> None:
        """A request has its answer, or has been given up."""
