"""Cuts a line of headings whose columns are lost into one heading for each value in the line below."""

import re
from functools import lru_cache

from crossfoot.page.lexicon import UNKNOWN
from crossfoot.page.meanings import HEADING_KINDS, amount_meaning, date_role, number_role
from crossfoot.page.tokens import TokenKind
from crossfoot.page.vocabulary import Vocabulary

_WORD = re.compile(r"[^\s:]+")
_MOST_WORDS = 24
_LONGEST_HEADING = 4
Stretch = tuple[int, int]


@lru_cache(maxsize=4096)
def cut_headings(line: str, values: tuple[TokenKind, ...], vocabulary: Vocabulary) -> tuple[Stretch | None, ...]:
    """For each value, where its heading stands in the line: the cut, in order, whose pieces fit their values best.

    >>> from crossfoot.page.vocabulary import vocabulary_with
    >>> line = "invoice no. date due date terms"
    >>> [line[start:end] for start, end in cut_headings(line, ("code", "date", "date"), vocabulary_with({}))]
    ['invoice no.', 'date', 'due date']
    """
    words = [word.span() for word in _WORD.finditer(line)]
    if len(words) > _MOST_WORDS or set(vocabulary.read(line, HEADING_KINDS)) <= {UNKNOWN}:
        return (None,) * len(values)
    # For each number of words used, the best cut for the values so far.
    best: list[tuple[float, tuple[Stretch | None, ...]]] = [(0.0, ())] * (len(words) + 1)
    for index, kind in enumerate(values):
        following = [(score, (*cut, None)) for score, cut in best]
        for last in range(1, len(words) + 1):
            options = [following[last], following[last - 1]]
            for first in range(max(0, last - _LONGEST_HEADING), last):
                start, end = words[first][0], words[last - 1][1]
                if (gain := fit(line[start:end], kind, vocabulary)) > 0:
                    # A later value takes the longer heading, as in "Date, Due date", and an amount the last one.
                    gain += 0.01 * index * (last - first)
                    gain += 0.06 * (last - first) + 0.001 * last if kind == "amount" else 0
                    options.append((best[first][0] + gain, (*best[first][1], (start, end))))
            following[last] = max(options, key=lambda option: option[0])
        best = following
    return best[-1][1]


@lru_cache(maxsize=16384)
def fit(heading: str, value: TokenKind, vocabulary: Vocabulary) -> float:
    """How well some words head a sort of value: 0 for not at all, and more for each further word that is known."""
    kinds = vocabulary.read(heading, HEADING_KINDS)
    if not kinds or UNKNOWN in kinds or kinds.count("date") + kinds.count("number") > 1:
        return 0
    if kinds[-1] == "amount_due" and kinds[0] in ("tax", "charge", "discount", "rounding", "prepaid", "subtotal"):
        return 0  # two headings
    bonus = 0.1 * min(len(kinds), 2) - 0.05 * max(0, len(kinds) - 2)
    if value == "date":
        bonus -= 0.05 * (kinds == ("due", "reference"))  # "Date Due Shipped" is not "Date, Due Shipped"
        is_telling = "date" in kinds or "due" in kinds or "issue" in kinds or heading.endswith("ed")
        return bonus + (2 if is_telling else 0.5) if "number" not in kinds and date_role(heading, vocabulary) else 0
    if value in ("code", "integer") and "date" not in kinds and number_role(heading, vocabulary):
        return bonus + (2 if "number" in kinds else 0.5)
    if value in ("amount", "integer") and "date" not in kinds and "number" not in kinds:
        return bonus + (2 if value == "amount" else 0.4) if amount_meaning(heading, vocabulary) else 0
    return 0
