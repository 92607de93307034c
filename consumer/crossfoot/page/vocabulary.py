"""The words that label things on a page: the lists in words/, a policy's additions, and how text is matched to them."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache

from crossfoot.page.text import PageText, Place
from crossfoot.text.currencies import currency_marks
from crossfoot.text.folding import UNSPACED, fold
from crossfoot.text.wordlists import WordList, load_word_list

UNKNOWN = "unknown"
Kinds = tuple[str, ...]

# In a script without spaces each character is a word, so that phrases are found inside longer runs.
_WORD = re.compile(rf"[{UNSPACED}#]|[^\W\d_{UNSPACED}]+")
_LEADING_WORD = re.compile(r"[a-z\u00c0-\u0dff]+")
_EAST_ASIAN = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
_KANA = re.compile(r"[\u3041-\u30fa]")
_HANGUL = re.compile(r"[\uac00-\ud7af]")
_OPEN_ENDINGS = ("date", "number", "invoice", "total")  # these keep their sense after a stem that is not listed
_LISTS = ("labels", "tables", "titles", "payments")
_OFTEN_MISREAD = ("total", "grand_total", "subtotal", "change", "invoice")
_MISREAD_DIGIT = re.compile(r"0(?<=[a-z]0)(?=[a-z]{2})|1(?<=[a-z]{2}ta1)(?![0-9.,])")
_SHORTEST_STEM = 3
_SHORTEST_ENDING = 5
_MOST_PARTS = 4
_LONGEST_COMPOUND = 32
_LONGEST_LABEL = 100


def word_list(name: str) -> WordList:
    """One of the files in words/."""
    return load_word_list("crossfoot.page", f"words/{name}.toml")


class Lexicon:
    """Reads a label as the kinds of word that it is made of."""

    def __init__(self, phrases: Iterable[tuple[str, str]]) -> None:
        self._kinds: dict[tuple[str, ...], str] = {}
        self._longest: dict[str, int] = {}
        self._joined: dict[str, str] = {}
        for phrase, kind in phrases:
            if words := tuple(_WORD.findall(phrase)):
                self._kinds.setdefault(words, kind)
                self._longest[words[0]] = max(len(words), self._longest.get(words[0], 0))
                self._joined.setdefault("".join(words), kind)
        self._stems = {f"{word}s": kind for word, kind in self._joined.items()} | self._joined
        # Few words open or end like a listed one, so these tables spare most of the cutting.
        self._stem_lengths = _lengths_by((stem[:_SHORTEST_STEM], stem) for stem in self._stems)
        endings = (words[0] for words, kind in self._kinds.items() if len(words) == 1 and kind in _OPEN_ENDINGS)
        self._ending_lengths = _lengths_by((ending[-_SHORTEST_ENDING:], ending) for ending in endings)
        often = [(word, kind) for word, kind in self._joined.items() if len(word) > 4 and kind in _OFTEN_MISREAD]
        self._misread = {f"{word[:at]}?{word[at + 1 :]}": kind for word, kind in often for at in range(len(word))}
        self._misread_ends = {(len(word), end) for word, _ in often for end in (word[:2], word[-2:])}
        self._read_unlisted = lru_cache(maxsize=4096)(self._read_unlisted_word)
        self.read = lru_cache(maxsize=1024)(self._read)

    def _read(self, label: str) -> Kinds:
        """Fillers and stray letters are left out; any other word that is not listed is `unknown`."""
        words = _words_in(label)
        kinds: list[str] = []
        position, count = 0, len(words)
        while position < count:
            longest = self._longest.get(words[position])
            for length in range(min(longest, count - position), 0, -1) if longest else ():
                if kind := self._kinds.get(words[position : position + length]):
                    kinds.append(kind)
                    break
            else:
                length = 1
                kinds += self._read_unlisted(words[position])
            position += length
        return tuple([kind for kind in kinds if kind != "filler"])

    def _read_unlisted_word(self, word: str) -> Kinds:
        """It may be a compound, words that OCR ran together, or a listed word with one wrong letter."""
        if len(word) == 1 and word.isascii():
            return ()
        if len(word) > _LONGEST_COMPOUND:
            return (UNKNOWN,)
        parts = self._split(word, _MOST_PARTS)
        if parts and set(parts) != {"filler"}:
            return parts
        for length in self._ending_lengths.get(word[-_SHORTEST_ENDING:], ()):
            if length <= len(word) - _SHORTEST_STEM and (ending := self._kinds.get((word[-length:],))) in _OPEN_ENDINGS:
                return UNKNOWN, ending
        if (len(word), word[:2]) not in self._misread_ends and (len(word), word[-2:]) not in self._misread_ends:
            return (UNKNOWN,)
        near = (self._misread.get(f"{word[:at]}?{word[at + 1 :]}") for at in range(len(word)))
        return next(((UNKNOWN, kind) for kind in near if kind), (UNKNOWN,))

    def _split(self, word: str, most_parts: int) -> Kinds:
        if kind := self._joined.get(word):
            return (kind,)
        for cut in self._stem_lengths.get(word[:_SHORTEST_STEM], ()) if most_parts > 1 else ():
            stem = self._stems.get(word[:cut]) if _SHORTEST_STEM <= cut <= len(word) - 2 else None
            if stem and (rest := self._split(word[cut:], most_parts - 1)):
                return stem, *rest
        return ()


@lru_cache(maxsize=2048)
def _words_in(label: str) -> tuple[str, ...]:
    """Several lexicons read the same cell."""
    return tuple(_WORD.findall(without_misread_digits(label)))


def _lengths_by(words: Iterable[tuple[str, str]]) -> dict[str, list[int]]:
    """The lengths of the words under each key, longest first."""
    lengths: dict[str, set[int]] = {}
    for key, word in words:
        lengths.setdefault(key, set()).add(len(word))
    return {key: sorted(found, reverse=True) for key, found in lengths.items()}


def without_misread_digits(text: str) -> str:
    """
    >>> without_misread_digits("t0tal a1 tota1")
    'total a1 total'
    """
    if "0" not in text and "ta1" not in text:
        return text
    return _MISREAD_DIGIT.sub(lambda digit: "o" if digit[0] == "0" else "l", text)


class PhraseSet:
    """Finds which of many phrases a page holds, without searching it for each."""

    def __init__(self, phrases: Iterable[str]) -> None:
        self._by_first_word: dict[bytes, list[str]] = {}
        self._ascii_signs: list[str] = []
        self._all_signs: list[str] = []
        for phrase in dict.fromkeys(phrases):
            if word := _LEADING_WORD.match(phrase):
                self._by_first_word.setdefault(word[0].encode(), []).append(phrase)
            else:
                self._all_signs.append(phrase)
                self._ascii_signs += [phrase] * phrase.isascii()
        self._first_words = frozenset(self._by_first_word)

    def find(self, grid: PageText) -> dict[str, list[Place]]:
        signs = self._ascii_signs if grid.text.isascii() else self._all_signs
        likely = [sign for sign in signs if sign in grid.text]
        likely += [phrase for word in sorted(self._first_words & grid.words) for phrase in self._by_first_word[word]]
        found = {phrase: [at for at in grid.places_of(phrase) if _is_whole(grid.text, at)] for phrase in likely}
        return {phrase: places for phrase, places in found.items() if places}


def _is_whole(text: str, place: Place) -> bool:
    """A digit may touch a phrase, as in RM5; a letter may not."""
    start, end = place
    runs_on = _LEADING_WORD.fullmatch
    return not (
        (start and runs_on(text, start - 1, start + 1)) or (end < len(text) and runs_on(text, end - 1, end + 1))
    )


class Vocabulary:
    """Every language's words, with a policy's own ahead of them."""

    def __init__(self, additions: Mapping[str, Iterable[str]]) -> None:
        own = {kind: [fold(phrase) for phrase in phrases] for kind, phrases in additions.items()}
        self._languages = [own, *(words for name in _LISTS for words in word_list(name).values())]
        self._lexicons: dict[Kinds, Lexicon] = {}
        self._phrase_sets: dict[Kinds, PhraseSet] = {}

    def read(self, label: str, kinds: Kinds) -> Kinds:
        """A label in terms of some kinds of word. Within a language, an earlier kind takes a word that two list.

        >>> vocabulary_with({}).read("gesamtbetrag inkl. mwst. (eur)", ("total", "including", "tax"))
        ('total', 'including', 'tax')
        """
        if kinds not in self._lexicons:
            self._lexicons[kinds] = Lexicon([*self._phrases((*kinds, "filler")), *_currency_fillers()])
        return self._lexicons[kinds].read(label[-_LONGEST_LABEL:])

    def find(self, grid: PageText, kinds: Kinds) -> dict[str, list[Place]]:
        """The phrases of some kinds that a page holds, each with its places."""
        if kinds not in self._phrase_sets:
            self._phrase_sets[kinds] = PhraseSet(phrase for phrase, _ in self._phrases(kinds))
        return self._phrase_sets[kinds].find(grid)

    def _phrases(self, kinds: Kinds) -> list[tuple[str, str]]:
        return [(phrase, kind) for words in self._languages for kind in kinds for phrase in words.get(kind, ())]


@cache
def _telling_words() -> dict[bytes, str]:
    """The longer words that only one language lists."""
    languages: dict[bytes, set[str]] = {}
    for language, kinds in word_list("labels").items():
        for word in {word for phrases in kinds.values() for phrase in phrases for word in phrase.encode().split()}:
            languages.setdefault(word, set()).add(language)
    return {word: min(among) for word, among in languages.items() if len(among) == 1 and len(word) > 3}


def language_of(grid: PageText) -> str | None:
    """The language with the most label words on the page, if it has at least two."""
    if not grid.text.isascii() and len(_EAST_ASIAN.findall(grid.text)) > 10:
        return "ko" if _HANGUL.search(grid.text) else "ja" if _KANA.search(grid.text) else "zh"
    telling = _telling_words()
    counts = Counter(telling[word] for word in grid.words & telling.keys())
    language = max(sorted(counts), key=lambda language: (counts[language], language == "en"), default=None)
    return language if language and counts[language] > 1 else None


def _currency_fillers() -> list[tuple[str, str]]:
    return [(mark, "filler") for mark in currency_marks()]


def vocabulary_with(additions: Mapping[str, Iterable[str]]) -> Vocabulary:
    return _shared_vocabulary(tuple([(kind, tuple(phrases)) for kind, phrases in additions.items()]))


@lru_cache(maxsize=16)
def _shared_vocabulary(additions: tuple[tuple[str, tuple[str, ...]], ...]) -> Vocabulary:
    return Vocabulary(dict(additions))
