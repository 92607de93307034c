"""Recognises the legal form in a company's name, from the one list in words/legal_forms.toml."""

import re
from functools import cache, lru_cache

from crossfoot.text.folding import UNSPACED, squeezed
from crossfoot.text.wordlists import load_word_list

NAME_WORD = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+")
"""A word of a name. In a script without spaces each character is one."""

_WORD_OR_AMPERSAND = re.compile(r"[^\W_]+|&")
_CONJUNCTIONS = frozenset({"&", "and", "und", "et"})
_MOST_WORDS_IN_A_FORM = 6


def legal_form_of(text: str) -> str | None:
    """The legal form that a folded text spells, whatever its spaces and punctuation."""
    return _forms().get(squeezed(text))


@lru_cache(maxsize=4096)
def split_legal_form(name: str) -> tuple[str, str | None]:
    """A folded name without the one legal form at its end or start, and that form. For finding a name on a page.

    >>> split_legal_form("atelier morel s.a.r.l."), split_legal_form("株式会社青葉")
    (('atelier morel', 'sarl'), ('青葉', 'kabushiki_kaisha'))
    """
    words = list(NAME_WORD.finditer(name))
    for count in range(min(_MOST_WORDS_IN_A_FORM, len(words) - 1), 0, -1):
        if form := legal_form_of(name[words[-count].start() :]):
            return name[: words[-count - 1].end()], form
        if form := legal_form_of(name[: words[count - 1].end()]):
            return name[words[count].start() :], form
    return name, None


def distinctive_words(name: str) -> list[str]:
    """The words of a folded name without its article, "and" and legal forms. For telling two companies apart.

    It drops only what cannot be part of the name proper, and always leaves a word.

    >>> distinctive_words("novak, spol. s r. o."), distinctive_words("ab foods ltd"), distinctive_words("j a s ltd")
    (['novak'], ['ab', 'foods'], ['j', 'a', 's'])
    """
    spaced = name if name.isascii() else _unspaced_forms().sub(" ", name)
    words = _WORD_OR_AMPERSAND.findall(spaced.replace(".", ""))
    if len(words) > 1 and words[0] == "the":
        del words[0]
    while count := _trailing_form_length(words):
        del words[-count:]
        if len(words) > 1 and words[-1] in _CONJUNCTIONS:
            words.pop()
    if len(words) > 1 and words[0] in _word_list()["position"]["leading"]:
        del words[0]
    words = [word for word in words if word != "&"]
    return [word for word in words if word != "and"] or words


def _trailing_form_length(words: list[str]) -> int:
    """How many of the last words spell a legal form."""
    for count in range(min(_MOST_WORDS_IN_A_FORM, len(words) - 1), 0, -1):
        spelling = "".join(words[-count:])
        continues_initials = len(words[-count]) == len(words[-count - 1]) == 1
        if len(spelling) > 1 and spelling in _forms() and not continues_initials:
            return count
    return 0


def _word_list() -> dict[str, dict[str, list[str]]]:
    return load_word_list("crossfoot.text", "words/legal_forms.toml")


@cache
def _forms() -> dict[str, str]:
    return {squeezed(each): form for form, spellings in _word_list()["legal_forms"].items() for each in spellings}


@cache
def _unspaced_forms() -> re.Pattern[str]:
    """Forms that touch the name. One character is a form only in brackets, since names end in it too."""
    spellings = [each for spellings in _word_list()["legal_forms"].values() for each in spellings]
    unspaced = sorted(filter(re.compile(f"[{UNSPACED}]").match, spellings), key=len, reverse=True)
    return re.compile("|".join(each if len(each) > 1 else rf"\({each}\)" for each in unspaced))
