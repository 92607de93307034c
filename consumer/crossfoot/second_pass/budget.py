"""Counts tokens: against the daily limit, and for the summary of a run."""

import math
from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime

from crossfoot.messages.answer import Answer, TokenCounts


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


class Usage:
    """
    >>> usage, tokens = Usage(), TokenCounts(input=900, cache_read=1200, output=150)
    >>> usage.add([Answer(key="k", task="reading", model="m", prompt_version=1, ending="answered", tokens=tokens)] * 2)
    >>> usage.lines()
    ['m: 2 of 2 requests answered; tokens: 1,800 input, 2,400 cache read, 0 cache write, 300 output']
    """

    def __init__(self) -> None:
        self._tokens: dict[str, TokenCounts] = {}
        self._asked, self._answered = Counter[str](), Counter[str]()

    def add(self, answers: Iterable[Answer]) -> None:
        for answer in answers:
            self._tokens[answer.model] = self._tokens.get(answer.model, TokenCounts()) + answer.tokens
            self._asked[answer.model] += 1
            self._answered[answer.model] += answer.ending == "answered"

    def lines(self) -> list[str]:
        """One for each model, since each has its own prices."""
        return [
            f"{model}: {self._answered[model]:,} of {self._asked[model]:,} requests answered; tokens: "
            + ", ".join(f"{count:,} {kind.replace('_', ' ')}" for kind, count in tokens)
            for model, tokens in self._tokens.items()
        ]
