"""Whom a page asks to be paid, other than by a labelled bank account.

>>> from crossfoot.page import Page
>>> page = Page("Rye Ltd\\nTotal 5.00\\nMake checks payable to Apex Capital, PO Box 660409, Dallas TX")
>>> [(each.kind, each.key) for each in payees_on(page.grid, page.phrases, page.vocabulary, "Rye Ltd")]
[('name', 'apexcapital'), ('address', '660409 dal')]
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Literal, NamedTuple

from rapidfuzz.fuzz import ratio

from crossfoot.page.grid import Grid
from crossfoot.page.lexicon import UNKNOWN
from crossfoot.page.meanings import HEADING_KINDS
from crossfoot.page.roles.wording import says
from crossfoot.page.sentences import Sentence, sentence_around
from crossfoot.page.text import Located
from crossfoot.page.vocabulary import Phrases, Vocabulary
from crossfoot.text.dates import month_names
from crossfoot.text.folding import fold
from crossfoot.text.legal_forms import distinctive_words

PayeeKind = Literal["assignment", "notice", "name", "address", "account"]
"""The debt was assigned; the details are said to have changed; a payee, an address or an account in running text."""

_NAME = re.compile(
    r"[\s:]*+(?:the order of |the )?([^\W\d][^,;:()\n0-9]{1,60}?)(?=,|;|:|\(|\n|[0-9]|\. | and | at |\.?$| p\.? ?o\b)"
)
_HOUSE_OR_BOX = re.compile(r"(?:^|[\s,:#])([0-9]{1,7})[a-z]?(?:-[0-9]{1,5})?[\s,]+(?:[nsew]\.? )?([^\W_]{2,3})")
_OF_AN_ADDRESS = re.compile(
    r"\b(?:lock)?box\b|post(?:fach|bus)|\bbroadway\b|(?<![0-9#] )\b[0-9]{5}(?:-[0-9]{4})?\b(?![.,][0-9])"
)
_ACCOUNT = re.compile(r"(?<![\w.,/-])[0-9]{8,17}(?![\w-]|[.,/][0-9])")
_ACCOUNT_OR_IBAN = re.compile(rf"{_ACCOUNT.pattern}|\biban\b")
_LETTERS = re.compile(r"[^\W\d_]+")
_KINDS = ("warning", "payment_details", "payee")
_NO_NAME = (*HEADING_KINDS, "payment_details", "account", "bank_account", "buyers_account", "card", "no_payee")
_ALIKE_DESPITE_OCR = 88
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
                words = _LETTERS.findall("".join(sentence[:3]))
                key = "".join(word for word in words if word.encode() not in month_names())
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
        return bool(kinds) and "warning" not in kinds and sentence.mark != "?"
    is_loose = sentence.phrase in ("assigned to", "factored")
    is_to_the_supplier = "warning" in kinds and sentence.phrase == "abgetreten"  # terms that retain the title to goods
    return (not is_loose and not is_to_the_supplier) or bool(
        is_loose and sentence.kinds(vocabulary, ("invoice", "payee", "debt"))
    )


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
    lines = _following(grid, phrase)
    match = _NAME.match("\n".join(lines[:2]))
    if match is None or UNKNOWN not in vocabulary.read(match[1], _NO_NAME)[:1]:
        return None
    # A bank that comes with an account only keeps that account. Without one, the bank or the factor is the payee.
    if says("bank", match[1]) and any(map(_ACCOUNT_OR_IBAN.search, lines)):
        return None
    start = grid.text.find(match[1], phrase.end, phrase.end + 20 * _LONGEST_LINE)
    if start < 0 or grid.printed(start, start + 1).islower():
        return None
    words, own = distinctive_words(match[1]), distinctive_words(fold(supplier))
    # "Rye" and "Rye Mills North" are Rye Mills. "Rye Receivables" is not.
    is_its_own = all(one == other for one, other in zip(words, own, strict=False))
    short, long = sorted((words, own), key=len)
    is_by_initials = "".join(short) in ("".join(long), "".join(word[0] for word in long))
    is_misread = ratio("".join(words), "".join(own), score_cutoff=_ALIKE_DESPITE_OCR) > 0
    return None if is_its_own or is_by_initials or is_misread else "".join(words[:2])


def _details_after(grid: Grid, phrase: Located, vocabulary: Vocabulary) -> Iterator[Payee]:
    lines = _following(grid, phrase)
    block = "\n".join(lines)
    for address in islice(_HOUSE_OR_BOX.finditer(block), 1):
        near = block[max(0, address.start() - 12) : address.end() + _LONGEST_LINE // 2]
        if _OF_AN_ADDRESS.search(near) or says("street", near):
            yield _at(grid, "address", f"{address[1]} {address[2]}", phrase, address[1])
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
