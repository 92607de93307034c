"""Counts tokens against the daily limit."""

import math
from datetime import UTC, datetime


class Budget:
    """Tokens are counted when a reply comes, so the calls in flight can take the day past its limit."""

    def __init__(self, daily_tokens: int | None) -> None:
        self._limit = math.inf if daily_tokens is None else daily_tokens
        self.own = ("", 0)
        """A day, and what this process has spent on it."""
        self.elsewhere = ("", 0)
        """A day, and what other processes, or earlier ones, have spent on it."""
        self.reserved = 0
        """An estimate for the batches in flight."""

    def spend(self, tokens: int) -> None:
        day = today()
        self.own = (day, _on(day, self.own) + tokens)

    def left(self) -> float:
        day = today()
        return max(0, self._limit - _on(day, self.own) - _on(day, self.elsewhere) - self.reserved)


def today() -> str:
    return datetime.now(UTC).date().isoformat()


def _on(day: str, spending: tuple[str, int]) -> int:
    return spending[1] if spending[0] == day else 0
