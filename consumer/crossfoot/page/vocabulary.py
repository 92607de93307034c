"""The words of a page: the lists in words/ and a policy's additions, read in a label or found anywhere in one pass."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from typing import NamedTuple

from ahocorasick_rs import AhoCorasick

from crossfoot.page.grid import Cell, Grid
from crossfoot.page.lexicon import Lexicon
from crossfoot.page.text import Located, PageText, Place
from crossfoot.text.currencies import currencies_by_phrase, currency_marks
from crossfoot.text.dates import month_names
from crossfoot.text.folding import fold
from crossfoot.text.wordlists import WordList, load_word_list

_LISTS = ("labels", "tables", "titles", "payments", "collection")
_SOUGHT = (
    *("invoice", "receipt", "credit_note", "not_a_bill", "do_not_pay", "cancelled", "draft", "reminder", "settled"),
    *("tax_included", "reverse_charge", "self_billed", "replaces", "currency", "supplier", "buyer", "order"),
    *("collects", "collected", "debit", "way_to_pay", "payee", "assignment", "changed", "shipment"),
    *("asks_for_a_transfer", "not_collected", "authorised", "credit"),
)
"""The kinds that are looked for on the whole page. The others are read only in the label of some value."""
_SHORTEST_IN_A_COMPOUND = 6
_SHORT = re.compile(r"[a-z]+")
_ASCII_LETTERS = bytes(byte if chr(byte).isalpha() and byte < 128 else ord(" ") for byte in range(256))
_EAST_ASIAN = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
_KANA = re.compile(r"[\u3041-\u30fa]")
_HANGUL = re.compile(r"[\uac00-\ud7af]")
# It opens with the mark and then looks back for an abbreviation, since the engine skips to a mark at full speed.
_END_OF_A_SENTENCE = re.compile(
    r"[.!?;•。](?:(?<=[;•。])|(?= |$)(?<![. ][a-z].)(?<!\b(?:no|nr|co|st).)(?<!\binc.)(?<![0-9]\.[0-9]{2}.))"
)
_REACH = 100


def word_list(name: str) -> WordList:
    """One of the files in words/."""
    return load_word_list("crossfoot.page", f"words/{name}.toml")


class Vocabulary:
    """Every language's words, with a policy's own ahead of them."""

    def __init__(self, additions: Mapping[str, Iterable[str]]) -> None:
        languages = [{kind: [fold(phrase) for phrase in phrases] for kind, phrases in additions.items()}]
        by_language: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for language, kinds in (entry for name in _LISTS for entry in word_list(name).items()):
            for kind, phrases in kinds.items():
                by_language[language][kind] += phrases
        languages += [*by_language.values(), {"filler": [*currency_marks(), *map(bytes.decode, month_names())]}]
        pairs = [[(phrase, kind) for kind, phrases in words.items() for phrase in phrases] for words in languages]
        self.read = Lexicon(*pairs).read
        _telling_words()  # so that no page pays for it

        sought: dict[str, dict[str, None]] = defaultdict(dict)
        marks = [(mark, "mark") for mark in currency_marks()]
        places = [(place, "place") for place in currencies_by_phrase("places")]
        for phrase, kind in (*(pair for each in pairs for pair in each if pair[1] in _SOUGHT), *marks, *places):
            sought[phrase][kind] = None
        sought.pop("", None)
        # A short word is inside many others, so it is sought with the spaces around it, in a copy of only letters.
        short = [phrase for phrase in sought if len(phrase) < _SHORTEST_IN_A_COMPOUND and _SHORT.fullmatch(phrase)]
        self._short = AhoCorasick([f" {phrase} " for phrase in short]), [tuple(sought.pop(phrase)) for phrase in short]
        self._automaton = AhoCorasick(sought)
        self._sought = [(tuple(kinds), _is_letter(each[0]), _is_letter(each[-1])) for each, kinds in sought.items()]

    def search(self, text: str) -> "Phrases":
        """Finds the sought phrases in a folded text. A digit may touch a phrase, as in RM5, and a letter may not."""
        found, padded = Phrases(), f" {text} "
        automaton, kinds_of = self._short
        letters = padded.encode("ascii", "replace").translate(_ASCII_LETTERS).decode()
        for index, start, end in automaton.find_matches_as_indexes(letters, overlapping=True):
            if not (_is_letter(padded[start]) or _is_letter(padded[end - 1])):
                for kind in kinds_of[index]:
                    found.whole[kind].append(Place(start, end - 2))
        for index, start, end in self._automaton.find_matches_as_indexes(text, overlapping=True):
            kinds, opens_a_word, ends_a_word = self._sought[index]
            is_inside = (opens_a_word and _is_letter(padded[start])) or (ends_a_word and _is_letter(padded[end + 1]))
            for kind in () if is_inside and end - start < _SHORTEST_IN_A_COMPOUND else kinds:
                (found.in_compounds if is_inside else found.whole)[kind].append(Place(start, end))
        return found


class Phrases:
    """Where the sought phrases stand on one page, by kind. Currencies' marks and places are two more kinds."""

    def __init__(self) -> None:
        self.whole: dict[str, list[Place]] = defaultdict(list)
        self.in_compounds: dict[str, list[Place]] = defaultdict(list)

    def of(self, *kinds: str, in_compounds: bool = False) -> list[Place]:
        """The places of some kinds of phrase, in page order."""
        tables = (self.whole, self.in_compounds) if in_compounds else (self.whole,)
        return sorted([place for table in tables for kind in kinds for place in table.get(kind, ())])


def _is_letter(character: str) -> bool:
    return character.isalpha() and character < "\u0e00"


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
    if not grid.text.isascii() and len(_EAST_ASIAN.findall(grid.text)) > max(10, len(grid.words)):
        return "ko" if _HANGUL.search(grid.text) else "ja" if _KANA.search(grid.text) else "zh"
    telling = _telling_words()
    counts = Counter(telling[word] for word in grid.words if word in telling)
    language = max(sorted(counts), key=lambda language: (counts[language], language == "en"), default=None)
    return language if language and counts[language] > 1 else None


def vocabulary_with(additions: Mapping[str, Iterable[str]]) -> Vocabulary:
    return _shared_vocabulary(tuple([(kind, tuple(phrases)) for kind, phrases in additions.items()]))


@lru_cache(maxsize=16)
def _shared_vocabulary(additions: tuple[tuple[str, tuple[str, ...]], ...]) -> Vocabulary:
    return Vocabulary(dict(additions))


class Sentence(NamedTuple):
    before: str
    phrase: str
    after: str
    mark: str
    """What ends it, if anything does."""

    def kinds(self, vocabulary: Vocabulary, kinds: tuple[str, ...]) -> set[str]:
        """Which of some kinds of word it holds."""
        half = _REACH // 2
        stretches = (self.before + self.phrase, self.before[-half:] + self.phrase + self.after[: half - 20], self.after)
        return {kind for each in stretches for kind in vocabulary.read(each, kinds)}.intersection(kinds)


def sentence_around(grid: Grid, phrase: Located) -> Sentence:
    """The sentence around a phrase, also where it wraps within its column."""
    cell, text = grid.cell_at(phrase.start), grid.text
    before = text[max(cell.start, phrase.start - _REACH) : phrase.start]
    after = text[phrase.end : min(max(cell.end, phrase.end), phrase.end + _REACH)]
    if (above := grid.above(cell)) and _goes_on(grid, above, cell):
        before = f"{above.text[-_REACH:]} {before}"
    if (below := grid.below(cell)) and _goes_on(grid, cell, below):
        after = f"{after} {below.text[:_REACH]}"
    end = _END_OF_A_SENTENCE.search(after)
    return Sentence(
        _END_OF_A_SENTENCE.split(before)[-1][-_REACH:],
        text[phrase.start : phrase.end],
        after[: end.start() if end else _REACH],
        end[0] if end else "",
    )


def _goes_on(grid: Grid, upper: Cell, lower: Cell) -> bool:
    """Whether a line carries on the one above: it opens in lower case, or both are running text."""
    if lower.row > upper.row + 1:
        return False
    opening, ending = grid.printed(lower.start, lower.start + 1), grid.printed(upper.start, upper.end).rpartition(" ")
    is_unfinished = upper.text.count(" ") > 3 and ending[2].isalpha() and (ending[2].islower() or ending[0].isupper())
    return opening.islower() or is_unfinished
