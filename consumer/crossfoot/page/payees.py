"""Whom a page asks to be paid, other than by a labelled bank account.

>>> from crossfoot.page import Page
>>> page = Page("Rye Ltd\\nTotal 5.00\\nMake checks payable to Apex Capital, PO Box 660409, Dallas TX")
>>> [(each.kind, each.key) for each in payees_on(page.grid, page.phrases, page.vocabulary, "Rye Ltd")]
[('name', 'apexcapital'), ('address', '660409')]
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from crossfoot.page.grid import Grid
from crossfoot.page.lexicon import UNKNOWN
from crossfoot.page.meanings import HEADING_KINDS
from crossfoot.page.roles.wording import says
from crossfoot.page.sentences import Sentence, sentence_around
from crossfoot.page.text import Located
from crossfoot.page.vocabulary import Phrases, Vocabulary
from crossfoot.text.folding import fold, squeezed
from crossfoot.text.legal_forms import distinctive_words

PayeeKind = Literal["assignment", "notice", "name", "address", "account"]
"""The debt was assigned; the details are said to have changed; a payee, an address or an account in running text."""

_NAME = re.compile(
    r"[\s:]*+(?:the order of |the )?([^\W\d][^,;:()\n0-9]{1,60}?)(?=,|;|:|\(|\n|[0-9]|\. | and | at |\.?$| p\.? ?o\b)"
)
_ADDRESS = re.compile(
    r"\b(?:box|lockbox|postfach|postbus) #? ?([0-9]{1,7})\b"
    r"|(?:^|[\s,:])([0-9]{1,6}) (?:[nsew]\.? )?([a-z]{3})[a-z]*(?: [a-z.]+){0,3}? "
    r"(?:street|st|road|rd|avenue|ave|boulevard|blvd|lane|ln|drive|dr|"
    r"highway|hwy|pkwy|parkway|way|court|ct|place|pl|plaza)\b"
)
_ACCOUNT = re.compile(r"(?<![\w.,/-])[0-9]{8,17}(?![\w-]|[.,/][0-9])")
_DIGITS = re.compile(r"[0-9]+")
_KINDS = ("warning", "payment_details", "payee")
_NO_NAME = (*HEADING_KINDS, "payment_details", "account", "bank_account", "buyers_account", "card", "no_payee")
_MOST_TRIED = 20
_LINES_OF_AN_ADDRESS = 4
_LONGEST_LINE = 120


class Payee(NamedTuple):
    kind: PayeeKind
    key: str
    """What stays the same when another bill says the same."""
    start: int
    end: int


def payees_on(grid: Grid, phrases: Phrases, vocabulary: Vocabulary, supplier: str) -> list[Payee]:
    found = []
    for kind in ("assignment", "changed"):
        for phrase in phrases.of(kind)[:_MOST_TRIED]:
            sentence = sentence_around(grid, phrase)
            if _is_a_notice(kind, sentence, vocabulary):
                key = squeezed(_DIGITS.sub("", "".join(sentence[:3])))
                found.append(_at(grid, "assignment" if kind == "assignment" else "notice", key, phrase))
                found += _details_after(grid, phrase, vocabulary)
    for phrase in phrases.of("payee")[:_MOST_TRIED]:
        if name := _name_after(grid, phrase, vocabulary, supplier):
            found.append(_at(grid, "name", name, phrase))
        found += _details_after(grid, phrase, vocabulary)
    return list({each[:2]: each for each in found}.values())


def _is_a_notice(kind: str, sentence: Sentence, vocabulary: Vocabulary) -> bool:
    """A warning against fraud and a question are none, nor is work that is assigned to someone."""
    kinds = sentence.kinds(vocabulary, _KINDS)
    if kind == "changed":
        return "payment_details" in kinds and "warning" not in kinds and sentence.mark != "?"
    is_loose = sentence.phrase in ("assigned to", "factored")
    return not is_loose or bool(sentence.kinds(vocabulary, ("invoice", "payee", "debt")))


def _following(grid: Grid, phrase: Located) -> list[str]:
    """The rest of a phrase's cell, or the cell beside it, and then the cells below."""
    cell = grid.cell_at(phrase.start)
    rest, beside = (
        grid.text[phrase.end : cell.end][: 2 * _LONGEST_LINE],
        grid.rows[cell.row].cells[cell.order + 1 :][:1],
    )
    if beside and rest.strip() == ":" and not grid.below(cell):
        cell, rest = beside[0], beside[0].text[:_LONGEST_LINE]
    below = grid.column(cell, upwards=False, limit=_LINES_OF_AN_ADDRESS)
    return [rest, *(each.text[:_LONGEST_LINE] for each in below if each.row <= cell.row + _LINES_OF_AN_ADDRESS)]


def _name_after(grid: Grid, phrase: Located, vocabulary: Vocabulary, supplier: str) -> str | None:
    """A payee that has none of the supplier's own words, nor its initials."""
    match = _NAME.match("\n".join(_following(grid, phrase)[:2]))
    if match is None or says("bank", match[1]) or UNKNOWN not in vocabulary.read(match[1], _NO_NAME)[:1]:
        return None
    start = grid.text.find(match[1], phrase.end, phrase.end + 20 * _LONGEST_LINE)
    if start < 0 or grid.printed(start, start + 1).islower():
        return None
    words, own = distinctive_words(match[1]), distinctive_words(fold(supplier))
    initials = ("".join(word[0] for word in each) for each in (words, own))
    is_its_own = words[:1] == own[:1] or not {"".join(words), "".join(own), *words[:1], *own[:1]}.isdisjoint(initials)
    return None if is_its_own or not own else "".join(words[:2]) or None


def _details_after(grid: Grid, phrase: Located, vocabulary: Vocabulary) -> Iterator[Payee]:
    lines = _following(grid, phrase)
    if address := _ADDRESS.search("\n".join(lines)):
        yield _at(grid, "address", address[1] or f"{address[2]} {address[3]}", phrase, address[1] or address[2])
    sentence = lines[0] if lines[0].strip(" .:") else "".join(lines[1:2])
    for number in _ACCOUNT.finditer(sentence):
        kinds = vocabulary.read(
            sentence[: number.start()], ("customer_account", "reference", "invoice", "bank", "account")
        )
        if {"bank", "account"}.intersection(kinds) and kinds[-1] not in ("customer_account", "reference", "invoice"):
            yield _at(grid, "account", number[0].lstrip("0"), phrase, number[0])


def _at(grid: Grid, kind: PayeeKind, key: str, phrase: Located, digits: str = "") -> Payee:
    """It spans the words around the phrase or, if there are some digits, those around them."""
    start = max(phrase.start, grid.text.find(digits, phrase.start, phrase.end + 20 * _LONGEST_LINE))
    cell = grid.cell_at(start)
    return Payee(kind, key, max(cell.start, start - _LONGEST_LINE // 2), min(cell.end, start + _LONGEST_LINE))
