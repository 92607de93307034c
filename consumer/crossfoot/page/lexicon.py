"""Reads a label as the kinds of word that it is made of.

>>> lexicon = Lexicon([("total", "total"), ("sales tax", "tax"), ("sales", "filler")])
>>> lexicon.read("total sales tax"), lexicon.read("t0talsales"), lexicon.read("total sales tax", ("total",))
(('total', 'tax'), ('total',), ('total', 'unknown'))
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from operator import ne

from crossfoot.text.folding import UNSPACED

UNKNOWN = "unknown"
Kinds = tuple[str, ...]
_Words = tuple[str, ...]

# In a script without spaces each character is a word, so that phrases are found inside longer runs.
_WORD = re.compile(rf"[{UNSPACED}#]|[^\W\d_{UNSPACED}]+")
_ASCII_WORD = re.compile(r"#|[a-z]+")
_MISREAD_DIGIT = re.compile(r"0(?<=[a-z]0)(?=[a-z]{2})|1(?<=[a-z]{2}ta1)(?![0-9.,])")
_OPEN_ENDINGS = ("date", "number", "invoice", "total")  # these keep their sense after a stem that is not listed
_OFTEN_MISREAD = frozenset({"total", "grand_total", "subtotal", "change", "invoice"})
_SHORTEST_STEM = 3
_SHORTEST_ENDING = 5
_SHORTEST_MISREAD = 5
_MOST_PARTS = 4
_LONGEST_COMPOUND = 32
_LONGEST_LABEL = 100


class Lexicon:
    def __init__(self, *languages: Iterable[tuple[str, str]]) -> None:
        """Each language gives phrases with their kinds. A phrase that two of them list goes to the earlier one."""
        self._kinds: dict[_Words, list[tuple[int, str]]] = {}
        self._longest: dict[str, int] = {}
        for rank, phrases in enumerate(languages):
            for phrase, kind in phrases:
                if words := _words_in(phrase):
                    self._kinds.setdefault(words, []).append((rank, kind))
                    self._longest[words[0]] = max(len(words), self._longest.get(words[0], 0))
        self._openings = {words[:2] for words in self._kinds}
        self._joined = {"".join(words): words for words in sorted(self._kinds, key=len, reverse=True)}
        self._stems = {f"{word}s": words for word, words in self._joined.items()} | self._joined
        # Few words open or end like a listed one, so these tables spare most of the cutting.
        self._stem_lengths = _lengths_by((stem[:_SHORTEST_STEM], stem) for stem in self._stems)
        endings = [word for word, words in self._joined.items() if self._kind_of(words, _OPEN_ENDINGS) in _OPEN_ENDINGS]
        self._ending_lengths = _lengths_by((ending[-_SHORTEST_ENDING:], ending) for ending in endings)
        often = [word for word, words in self._joined.items() if self._kinds[words][0][1] in _OFTEN_MISREAD]
        # A word with one wrong letter still has one right half.
        self._by_half: dict[tuple[int, str], list[str]] = {}
        for word in (word for word in often if len(word) >= _SHORTEST_MISREAD):
            for half in _halves(word):
                self._by_half.setdefault(half, []).append(word)
        self._may_mean = lru_cache(maxsize=65536)(self._could_mean)
        self._read_word = lru_cache(maxsize=32768)(self._word)
        self.read = lru_cache(maxsize=16384)(self._read)

    def _read(self, label: str, kinds: Kinds = ()) -> Kinds:
        """Reads a folded label in terms of some kinds, or of all. The longest phrase wins.

        Fillers and stray letters are left out, and any other word that is not of these kinds is `unknown`.
        """
        words = _words_in(without_misread_digits(label[-_LONGEST_LABEL:]))
        found: list[str] = []
        position, count = 0, len(words)
        while position < count:
            word, length = words[position], 1
            if word in self._longest and position + 1 < count and (word, words[position + 1]) in self._openings:
                length, kind = self._phrase_at(words[position : position + self._longest[word]], kinds)
                found += (kind,) if length > 1 and kind != "filler" else ()
            if length == 1:
                found += self._read_word(word, kinds) if self._may_mean(word) else (UNKNOWN,)
            position += length
        return tuple(found)

    def _phrase_at(self, words: _Words, kinds: Kinds) -> tuple[int, str]:
        """The length and kind of the longest phrase that opens some words."""
        for length in range(len(words), 1, -1):
            if kind := self._kind_of(words[:length], kinds):
                return length, kind
        return 1, UNKNOWN

    def _could_mean(self, word: str) -> bool:
        """Whether a word could be of any kind at all. Most words of a page cannot, whatever is asked for."""
        if word in self._joined or len(word) == 1:
            return True
        if len(word) > _LONGEST_COMPOUND:
            return False
        for cut in self._stem_lengths.get(word[:_SHORTEST_STEM], ()):
            if cut <= len(word) - 2 and word[:cut] in self._stems and self._may_mean(word[cut:]):
                return True
        return word[-_SHORTEST_ENDING:] in self._ending_lengths or bool(self._misread_as(word))

    def _misread_as(self, word: str) -> list[str]:
        if len(word) < _SHORTEST_MISREAD:
            return []
        first, second = _halves(word)
        alike = self._by_half.get(first, []) + self._by_half.get(second, [])
        return alike and [meant for meant in alike if sum(map(ne, word, meant)) == 1]

    def _kind_of(self, words: _Words, kinds: Kinds) -> str | None:
        """Within one language, the kind that is asked for first takes a phrase that two kinds list."""
        if not (listed := self._kinds.get(words)):
            return None
        if len(listed) == 1:
            return listed[0][1] if not kinds or listed[0][1] in kinds or listed[0][1] == "filler" else None
        best, place = None, (len(self._kinds), 0)
        for rank, kind in listed:
            is_asked_for = kind in kinds
            order = (rank, kinds.index(kind) if is_asked_for else len(kinds))
            if (is_asked_for or kind == "filler" or not kinds) and (best is None or order < place):
                best, place = kind, order
        return best

    def _word(self, word: str, kinds: Kinds) -> Kinds:
        """A word may be listed, be a compound, be several that OCR ran together, or have one wrong letter."""
        if kind := self._kind_of((word,), kinds):
            return () if kind == "filler" else (kind,)
        if len(word) == 1 and word.isascii():
            return ()
        if parts := tuple(kind for kind in self._split(word, kinds, _MOST_PARTS) if kind != "filler"):
            return parts
        for length in self._ending_lengths.get(word[-_SHORTEST_ENDING:], ()):
            ending = self._kind_of((word[-length:],), kinds) if length <= len(word) - _SHORTEST_STEM else None
            if ending in _OPEN_ENDINGS:
                return UNKNOWN, ending
        for meant in self._misread_as(word):
            if (kind := self._kind_of(self._joined[meant], kinds)) in _OFTEN_MISREAD:
                return UNKNOWN, kind
        return (UNKNOWN,)

    def _split(self, word: str, kinds: Kinds, most_parts: int) -> Kinds:
        if word in self._joined and (kind := self._kind_of(self._joined[word], kinds)):
            return (kind,)
        for cut in self._stem_lengths.get(word[:_SHORTEST_STEM], ()) if most_parts > 1 else ():
            is_a_stem = cut <= len(word) - 2 and word[:cut] in self._stems
            stem = self._kind_of(self._stems[word[:cut]], kinds) if is_a_stem else None
            if stem and (rest := self._split(word[cut:], kinds, most_parts - 1)):
                return stem, *rest
        return ()


def without_misread_digits(text: str) -> str:
    """Turns the digits that OCR puts into words back into letters.

    >>> without_misread_digits("t0tal a1 tota1")
    'total a1 total'
    """
    if "0" not in text and "ta1" not in text:
        return text
    return _MISREAD_DIGIT.sub(lambda digit: "o" if digit[0] == "0" else "l", text)


def _words_in(label: str) -> _Words:
    return tuple((_ASCII_WORD if label.isascii() else _WORD).findall(label))


def _halves(word: str) -> tuple[tuple[int, str], tuple[int, str]]:
    middle = len(word) // 2
    return (len(word), word[:middle]), (-len(word), word[middle:])


def _lengths_by(words: Iterable[tuple[str, str]]) -> dict[str, list[int]]:
    """The lengths of the words under each key, longest first."""
    lengths: dict[str, set[int]] = {}
    for key, word in words:
        lengths.setdefault(key, set()).add(len(word))
    return {key: sorted(found, reverse=True) for key, found in lengths.items()}
