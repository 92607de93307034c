"""Folds text into the one form that is searched and compared: lower case, no accents, ASCII digits and punctuation."""

import re
import unicodedata
from bisect import bisect_right
from functools import lru_cache

# Scripts written without spaces: Thai, kana, Chinese characters, and Hangul, whose labels run together.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"

ALPHANUMERIC_RUN = re.compile(r"[^\W_]+")

_NOT_ALPHANUMERIC = bytes(byte for byte in range(128) if not chr(byte).isalnum())
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
# Unicode normalisation sorts a run of combining marks in quadratic time, so runs are cut at the 30 of UAX #15.
_CHARACTER_WITH_MARKS = re.compile(r".[\u0300-\u036f\u3099\u309a\uff9e\uff9f]{0,30}", re.DOTALL)
_LONG_RUN_OF_MARKS = re.compile(r"(?:[^\w\s\x00-\x7f]|[\uff9e\uff9f]){30}")
_GRAPHEME_JOINER = "\u034f"
_ACCENTS = re.compile(r"[\u0300-\u036f\u064b-\u065f]")
_LOOKALIKES = str.maketrans("‐‑‒–—−’‘´ʼ٫٬ıłøđς\u2028\u2029\x85", "------''''.,ilodσ\n\n\n")
_ORDINAL_SIGNS = {"º": "°", "№": "#", "™": " ", "®": " "}
_LONGEST_CACHED_RUN = 32


class FoldedText:
    """Folded text that can map its positions back to the original."""

    def __init__(self, original: str) -> None:
        self._starts: list[int] = []
        self._shifts: list[int] = []
        folded = original if original.isascii() else _NOT_ASCII.sub(self._fold_run, original)
        self.text = folded.lower().replace("\r\n", " \n").replace("\r", "\n").replace("\f", "\n")

    def span(self, start: int, end: int) -> tuple[int, int]:
        """Where a stretch of the folded text stands in the original."""
        return self._original(start), self._original(end)

    def _original(self, position: int) -> int:
        passed = bisect_right(self._starts, position)
        return position + self._shifts[passed - 1] if passed else position

    def _fold_run(self, run: re.Match[str]) -> str:
        pieces = _pieces(run[0]) if len(run[0]) > _LONGEST_CACHED_RUN else _cached_pieces(run[0])
        position = run.start()
        for length, folded in pieces:
            position += length
            if length != len(folded):
                shift = (self._shifts[-1] if self._shifts else 0) + length - len(folded)
                self._starts.append(position - shift)
                self._shifts.append(shift)
        return pieces[0][1] if len(pieces) == 1 else "".join([folded for _, folded in pieces])


def fold(text: str) -> str:
    """
    >>> fold("Échéance Ａ－１０２４ ﬁn")
    'echeance a-1024 fin'
    """
    return text.lower() if text.isascii() else FoldedText(text).text


def nfkc(text: str) -> str:
    """Unicode's compatibility form, in linear time. It keeps case and accents.

    >>> nfkc("Ｎº ２²")
    'No 22'
    """
    if text.isascii():
        return text
    return unicodedata.normalize("NFKC", _LONG_RUN_OF_MARKS.sub(rf"\g<0>{_GRAPHEME_JOINER}", text))


def fold_value(value: str) -> str:
    """Folds one extracted value. It has no footnotes, so a raised or circled digit counts as a digit."""
    return fold(nfkc(value))


def squeezed(text: str) -> str:
    """Only the letters and digits of a text."""
    if text.isascii():
        return text.encode().translate(None, _NOT_ALPHANUMERIC).decode()
    return "".join(ALPHANUMERIC_RUN.findall(text))


def is_spaced_letter(character: str) -> bool:
    """Whether this is a letter or digit that would continue a word."""
    return character.isalnum() and character < "\u0e00"


def _pieces(run: str) -> tuple[tuple[int, str], ...]:
    return tuple((len(cluster), _fold_character(cluster)) for cluster in _CHARACTER_WITH_MARKS.findall(run))


_cached_pieces = lru_cache(maxsize=4096)(_pieces)


@lru_cache(maxsize=8192)
def _fold_character(cluster: str) -> str:
    if cluster in _ORDINAL_SIGNS:
        return _ORDINAL_SIGNS[cluster]
    if cluster.isdecimal():
        return str(unicodedata.decimal(cluster))
    if unicodedata.category(cluster[0]) == "Cf":  # soft hyphens, direction marks, the byte order mark
        return ""
    if unicodedata.category(cluster[0]) == "No":  # a footnote's raised digit must not join the figure before it
        return "*"
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", cluster.translate(_LOOKALIKES)))
    return unicodedata.normalize("NFC", bare).lower().translate(_LOOKALIKES).replace("ß", "ss")
