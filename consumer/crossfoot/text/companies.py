"""Compares companies' names as people and OCR vary them.

The books store spellings, so a change here needs a new version of the books' cache.
"""

import re
from functools import cache, lru_cache
from typing import Literal, NamedTuple

from anyascii import anyascii
from rapidfuzz.distance import DamerauLevenshtein, LCSseq

from crossfoot.text.folding import UNSPACED, fold_value, squeezed
from crossfoot.text.legal_forms import distinctive_words
from crossfoot.text.names import TRADING_AS
from crossfoot.text.wordlists import load_word_list

Kinship = Literal["same", "near"]
"""The same name in another spelling; or one that may as well be another company's."""

_HAS_NO_ALPHABET = re.compile(f"[{UNSPACED}]")
_ALIKE = {"ae": "a", "oe": "o", "ue": "u", "aa": "a", "kh": "h", "rn": "m", "0": "o", "5": "s"} | dict.fromkeys(
    "1iy", "l"
)
_ANY_ALIKE = re.compile("|".join(_ALIKE))
_LONGEST_NAME = 200
_LETTERS_FOR_A_SLIP = 7
_MOST_SLIPS_IN_A_WORD = 2
_SHORTEST_PART = 3
_CUT_SHORT_FROM = 15


@lru_cache(maxsize=8192)
def spellings_of(name: str) -> tuple[str, ...]:
    """A name's words in Latin letters, without legal form, abbreviations or the letters that are mixed up.
    A legal name that trades under another has three: the whole, and each part.

    >>> spellings_of("Müller Intl. GmbH") == spellings_of("MUELLER 1nternational")
    True
    """
    folded = fold_value(name[:_LONGEST_NAME])
    return tuple(dict.fromkeys(filter(None, map(_spelling, (folded, *TRADING_AS.split(folded))))))


def joined(spelling: str) -> str:
    return spelling.replace(" ", "")


def in_any_order(spelling: str) -> str:
    return "".join(sorted(spelling.split()))


def initials(spelling: str) -> str | None:
    words = spelling.split()
    return "".join(word[0] for word in words) if len(words) >= _SHORTEST_PART else None


class _Parts(NamedTuple):
    letters: str
    words: list[str]
    distinct: set[str]
    numbers: set[str]
    in_any_order: str
    initials: str | None


@lru_cache(maxsize=4096)  # a name is compared with each of its neighbours
def _parts_of(spelling: str) -> _Parts:
    words = spelling.split()
    return _Parts(
        joined(spelling), words, {*words}, {*filter(str.isdigit, words)}, in_any_order(spelling), initials(spelling)
    )


def kinship(one: str, other: str) -> Kinship | None:
    """Of two spellings.

    >>> names = "Tooling, Harlow", "Harlow Tooling Group", "Harlow Toolng", "Harlow Tlg", "Harlow Transport"
    >>> [kinship(spellings_of("Harlow Tooling Ltd")[0], spellings_of(name)[0]) for name in names]
    ['same', 'near', 'near', 'near', None]
    >>> [kinship("calder tennant coatings", f"calder tennant {word}") for word in ("caotngs", "bearings")]
    ['near', None]
    """
    short, long = _parts_of(one), _parts_of(other)
    if short.letters == long.letters or short.in_any_order == long.in_any_order:
        return "same"
    if len(short.letters) > len(long.letters):
        short, long = long, short
    if not short.numbers <= long.numbers or len(short.letters) < _SHORTEST_PART:
        return None  # Fund 1 is not Fund 2
    slips = (len(short.letters) + 1) // _LETTERS_FOR_A_SLIP
    if (distance := DamerauLevenshtein.distance(short.letters, long.letters, score_cutoff=slips)) <= slips:
        differing = short.distinct ^ long.distinct
        are_initials = max(map(len, differing), default=0) <= _SHORTEST_PART  # AB Foods, SB Foods
        # However long the rest, Coatings is no misprint of Bearings.
        if not are_initials and (len(differing) != 2 or distance <= _MOST_SLIPS_IN_A_WORD):
            return "near"
    is_as_long = len(short.words) == len(long.words) and not short.distinct.isdisjoint(long.distinct)
    is_near = (
        short.distinct < long.distinct
        or (len(short.letters) >= _CUT_SHORT_FROM and long.letters.startswith(short.letters))
        or short.letters == long.initials
        or (is_as_long and all(map(_abbreviates, short.words, long.words)))
    )
    return "near" if is_near else None


def kinship_of_names(one: str, other: str) -> Kinship | None:
    found = {kinship(ours, theirs) for ours in spellings_of(one) for theirs in spellings_of(other)}
    return "same" if "same" in found else "near" if "near" in found else None


def _abbreviates(short: str, long: str) -> bool:
    return short[0] == long[0] and LCSseq.similarity(short, long) == len(short)


def _spelling(folded: str) -> str:
    words = distinctive_words(folded.strip())
    if not (folded.isascii() or _HAS_NO_ALPHABET.search(folded)):  # in Latin letters, many such names would be one
        words = distinctive_words(" ".join(squeezed(anyascii(word)).lower() for word in words))
    return " ".join(word if word.isdigit() else _without_lookalikes(_in_full().get(word, word)) for word in words)


def _without_lookalikes(word: str) -> str:
    return _ANY_ALIKE.sub(lambda letters: _ALIKE[letters[0]], word)


@cache
def _in_full() -> dict[str, str]:
    table = load_word_list("crossfoot.text", "words/abbreviations.toml")["abbreviations"]
    return {short: word for word, shorts in table.items() for short in shorts}
