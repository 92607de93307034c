"""Totals a run's requests and tokens for each model."""

from collections import Counter
from collections.abc import Iterable

from crossfoot.messages.answer import Answer, Tokens


class Usage:
    """
    >>> usage, tokens = Usage(), Tokens(input=900, cache_read=1200, output=150)
    >>> usage.add([Answer(key="k", task="reading", model="m", prompt_version=1, ending="answered", tokens=tokens)] * 2)
    >>> usage.lines()
    ['m: 2 of 2 requests answered; tokens: 1,800 input, 2,400 cache read, 0 cache write, 300 output']
    """

    def __init__(self) -> None:
        self._tokens: dict[str, Tokens] = {}
        self._asked, self._answered = Counter[str](), Counter[str]()

    def add(self, answers: Iterable[Answer]) -> None:
        for answer in answers:
            self._tokens[answer.model] = self._tokens.get(answer.model, Tokens()) + answer.tokens
            self._asked[answer.model] += 1
            self._answered[answer.model] += answer.ending == "answered"

    def lines(self) -> list[str]:
        """One for each model, since each has its own prices."""
        return [
            f"{model}: {self._answered[model]:,} of {self._asked[model]:,} requests answered; tokens: "
            + ", ".join(f"{count:,} {kind.replace('_', ' ')}" for kind, count in tokens)
            for model, tokens in self._tokens.items()
        ]
