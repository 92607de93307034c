"""Whether two pages bill the same thing. It is asked only of two bills of one supplier that have the same amount."""

import re

from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import extractOne

from crossfoot.text.dates import find_dates
from crossfoot.text.folding import fold

_WORD = re.compile(r"[^\W_]+")
_LOOKALIKES = str.maketrans("oilsb", "01158")
_LONGEST_PAGE = 50_000
_MOST_COMPARED = 200
_NOISE = 0.02
"""The share of words that a second scan may gain or lose."""
_SHORTEST_MISREAD = 4
_OF_A_COPY = (
    *("copy", "duplicate", "reprint", "reissued", "revised", "corrected", "original", "kopie"),
    *("received", "approved", "scanned", "entered", "posted", "eingegangen"),
)


def are_for_the_same(one: str, other: str, numbers: list[str]) -> bool:
    """Whether they differ only in their dates, their own numbers and misread letters."""
    own = _words_of(" ".join([*numbers, *_OF_A_COPY]))
    first, second = _words_of(one) - own, _words_of(other) - own
    only_first, only_second = first - second, second - first
    if len(only_first) + len(only_second) > _MOST_COMPARED:
        return False
    unmatched = [
        word
        for these, those in ((only_first, only_second), (only_second, only_first))
        for word in these
        if not _is_misread(word, those)
    ]
    has_a_swap = not only_first.isdisjoint(unmatched) and not only_second.isdisjoint(unmatched)
    return not has_a_swap and len(unmatched) <= _NOISE * len(first)


def _words_of(page: str) -> set[str]:
    text, pieces, position = fold(page[:_LONGEST_PAGE]), [], 0
    for form in find_dates(text):
        pieces.append(text[position : max(position, form.start)])
        position = max(position, form.end)
    words = _WORD.findall(" ".join([*pieces, text[position:]]))
    return {word if word.isalpha() else word.translate(_LOOKALIKES) for word in words}


def _is_misread(word: str, others: set[str]) -> bool:
    """Figures that differ are another ticket or another house."""
    if word.isdigit() or len(word) < _SHORTEST_MISREAD:
        return False
    return extractOne(word, others, scorer=Levenshtein.distance, score_cutoff=1 + len(word) // 8) is not None
