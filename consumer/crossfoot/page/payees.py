"""Whom a page asks to be paid: its bank accounts, and the payees that it names in other ways.

>>> page = Page("Rye Ltd\\nTotal 5.00\\nMake checks payable to Apex Capital, PO Box 660409, Dallas TX")
>>> [(each.kind, each.key) for each in payees_on(page, "Rye Ltd")]
[('name', 'apexcapital'), ('address', '660409 dal')]
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Literal, NamedTuple

from rapidfuzz.fuzz import ratio

from crossfoot.page import Page
from crossfoot.page.grid import Grid, Row
from crossfoot.page.lexicon import UNKNOWN
from crossfoot.page.meanings import HEADING_KINDS
from crossfoot.page.roles.wording import says
from crossfoot.page.text import Located, Place
from crossfoot.page.vocabulary import Sentence, Vocabulary, sentence_around
from crossfoot.text.accounts import account_keys, is_among
from crossfoot.text.dates import month_names
from crossfoot.text.folding import fold, squeezed
from crossfoot.text.identifiers import iban_validity
from crossfoot.text.legal_forms import distinctive_words

PayeeKind = Literal["assignment", "notice", "name", "address", "account"]
"""The debt was assigned; the details are said to have changed; a payee, an address or an account in running text."""

_NAME = re.compile(
    r"[\s:]*+(?:the order of |the )?([^\W\d][^,;:()\n0-9]{1,60}?)(?=,|;|:|\(|\n|[0-9]|\. | and | at |\.?$| p\.? ?o\b)"
)
_HOUSE_OR_BOX = re.compile(r"(?:^|[\s,:#])([0-9]{1,7})[a-z]?(?:-[0-9]{1,5})?[\s,]+(?:[nsew]\.? )?([^\W_]{2,3})")
_BOX = re.compile(f"box{_HOUSE_OR_BOX.pattern}")
_OF_AN_ADDRESS = re.compile(
    r"\b(?:lock)?box\b|post(?:fach|bus)|\bbroadway\b|(?<![0-9#] )\b[0-9]{5}(?:-[0-9]{4})?\b(?![.,][0-9])"
)
_ACCOUNT = re.compile(r"(?<![\w.,/-])[0-9]{8,17}(?![\w-]|[.,/][0-9])")
_ACCOUNT_OR_IBAN = re.compile(rf"{_ACCOUNT.pattern}|\biban\b")
_CARE_OF = re.compile(r"\bc/o\b")
_LETTERS = re.compile(r"[^\W\d_]+")
_KINDS = ("warning", "payment_details", "payee")
_OF_OTHER_NUMBERS = ("customer_account", "reference", "invoice")
_NO_NAME = (*HEADING_KINDS, "payment_details", "account", "bank_account", "buyers_account", "card", "no_payee")
_OCR_DEBRIS = re.compile(r"""[^\w\s&'".,/+*()-][^\W\d]""")  # a sign in the place of a letter, as in Cast!ngs
_OF_A_FACTOR = frozenset({"funding", "finance", "financial", "capital", "factoring", "receivables", "collections"})
_ALIKE_DESPITE_OCR = 88
_MOST_TRIED = 20
_LINES_OF_AN_ADDRESS = 4
_LONGEST_LINE = 120
# These open with a digit and look back from it, since the engine skips to a digit at full speed.
_IBAN_START = re.compile(
    r"[0-9](?:(?<=([a-z]{2}).)(?:(?<![a-z0-9]...)|(?<=iban...))|(?<=([a-z]{2}) .)(?:(?<![a-z0-9]....)|(?<=iban....)))"
    r"[0-9](?=(?:[ .\-\n]{0,2}[a-z0-9]){11})"
)
_IBAN_GROUP = re.compile(r"[ .\-\n]{0,2}[a-z0-9]{1,30}")
_DOMESTIC = re.compile(r"[0-9](?<![\w,/*-].)(?<![0-9]\..)[0-9]{1,25}(?:[ ./-][0-9]{1,12}){0,7}(?![\w*]|[.,][0-9])")
_NO_ACCOUNT = re.compile(r"[0-9]{1,5}\.[0-9]{2}|[0-9]{2}[./][0-9]{2}[./]20[0-9]{2}|20[0-9]{2}-[0-9]{2}-[0-9]{2}")
_SORT_CODE_AND_NUMBER = re.compile(r"([0-9](?<![\w-].)[0-9]-[0-9]{2}-[0-9]{2}) ?[/,] ?([0-9]{8})(?![\w-])")
_DIGIT = re.compile(r"[0-9]")
_ACCOUNT_KINDS = (
    *("bank_code", "bank_account", "customer_account", "account", "own_account"),
    *("direct_debit", "transfer", "bank", "number"),
)
_IBAN_LENGTHS = range(15, 35)
_FEWEST_DIGITS = 5
_SHORTEST_CODE = 4
_MOST_NUMBERS = 3000
_MOST_ACCOUNTS = 20
_NEAR_ROWS = 3
_LONGEST_LABEL = 40
_SENTENCE = 100


class PrintedPayee(NamedTuple):
    kind: PayeeKind
    key: str
    """What stays the same when another bill says the same."""
    start: int
    end: int


def payees_on(page: Page, supplier: str) -> list[PrintedPayee]:
    """Whom the page asks to be paid, other than by a labelled bank account."""
    found = []
    for kind in ("assignment", "changed"):
        for phrase in page.phrases.of(kind)[:_MOST_TRIED]:
            sentence = sentence_around(page.grid, phrase)
            if _is_a_notice(kind, sentence, page.vocabulary):
                words = _LETTERS.findall("".join(sentence[:3]))
                key = "".join(word for word in words if word.encode() not in month_names())
                found.append(_at(page.grid, "assignment" if kind == "assignment" else "notice", key, phrase))
                found += _details_after(page, phrase)
    for phrase in page.phrases.of("payee")[:_MOST_TRIED]:
        for lead in (phrase, *_in_care_of(page.grid, phrase)):
            if name := _name_after(page, lead, supplier):
                found.append(_at(page.grid, "name", name, lead))
        found += _details_after(page, phrase)
    return list({each[:2]: each for each in found}.values())


def _is_a_notice(kind: str, sentence: Sentence, vocabulary: Vocabulary) -> bool:
    """A warning against fraud and a question are none, nor is work that is assigned to someone."""
    kinds = sentence.kinds(vocabulary, _KINDS)
    if kind == "changed":
        return bool(kinds) and "warning" not in kinds and sentence.mark != "?"
    if sentence.phrase in ("assigned to", "factored", "has been sold to", "been purchased by"):
        return bool(sentence.kinds(vocabulary, ("invoice", "payee", "debt")))
    return not ("warning" in kinds and sentence.phrase == "abgetreten")  # terms that retain the title to goods


def _following(grid: Grid, phrase: Located) -> list[str]:
    """The rest of a phrase's cell, or the cell beside it, and then the cells below."""
    cell = grid.cell_at(phrase.start)
    rest, beside = grid.text[phrase.end : cell.end][: 2 * _LONGEST_LINE], grid.beside(cell)
    if beside and rest.strip() == ":" and not grid.below(cell):
        cell, rest = beside, beside.text[:_LONGEST_LINE]
    below = grid.column(cell, upwards=False, limit=_LINES_OF_AN_ADDRESS)
    return [rest, *(each.text[:_LONGEST_LINE] for each in below if each.row <= cell.row + _LINES_OF_AN_ADDRESS)]


def _in_care_of(grid: Grid, phrase: Located) -> Iterator[Place]:
    """A "c/o" in the address after a phrase. Whoever follows it receives the money."""
    cell = grid.cell_at(phrase.start)
    for each in (cell, *grid.column(cell, upwards=False, limit=2)):
        if found := _CARE_OF.search(grid.text, max(each.start, phrase.end), each.end):
            yield Place(*found.span())


def _name_after(page: Page, phrase: Located, supplier: str) -> str | None:
    """A payee that has none of the supplier's own words, nor its initials."""
    lines = _following(page.grid, phrase)
    match = _NAME.match("\n".join(lines[:2]))
    if match is None or UNKNOWN not in page.vocabulary.read(match[1], _NO_NAME)[:1]:
        return None
    # A bank that comes with an account only keeps that account. Without one, the bank or the factor is the payee.
    if says("bank", match[1]) and any(map(_ACCOUNT_OR_IBAN.search, lines)):
        return None
    start = page.grid.text.find(match[1], phrase.end, phrase.end + 20 * _LONGEST_LINE)
    if start < 0 or page.grid.printed(start, start + 1).islower():
        return None
    words, own = distinctive_words(match[1]), distinctive_words(fold(supplier))
    # "Rye" and "Rye Mills North" are Rye Mills. "Rye Receivables" is not.
    is_its_own = all(one == other for one, other in zip(words, own, strict=False))
    is_its_own = is_its_own and (_OF_A_FACTOR.isdisjoint(words[len(own) :]) or words[-1] in ("department", "dept"))
    short, long = sorted((words, own), key=len)
    is_by_initials = "".join(short) in ("".join(long), "".join(word[0] for word in long))
    # A name that is cleanly printed and one letter off the supplier's is what a fraudster would choose.
    is_damaged = _OCR_DEBRIS.search(match[1]) or _OCR_DEBRIS.search(fold(supplier))
    is_misread = is_damaged and ratio("".join(words), "".join(own)) >= _ALIKE_DESPITE_OCR
    return None if is_its_own or is_by_initials or is_misread else "".join(words[:2])


def _details_after(page: Page, phrase: Located) -> Iterator[PrintedPayee]:
    lines = _following(page.grid, phrase)
    block = "\n".join(lines)
    for address in filter(None, (_HOUSE_OR_BOX.search(block), _BOX.search(block))):
        near = block[max(0, address.start() - 12) : address.end() + _LONGEST_LINE // 2]
        if _OF_AN_ADDRESS.search(near) or says("street", near):
            yield _at(page.grid, "address", f"{address[1]} {address[2]}", phrase, address[1])
    sentence = lines[0] if lines[0].strip(" .:") else "".join(lines[1:2])
    for number in _ACCOUNT.finditer(sentence):
        kinds = page.vocabulary.read(sentence[: number.start()], (*_OF_OTHER_NUMBERS, "bank", "account"))
        if {"bank", "account"}.intersection(kinds) and kinds[-1] not in _OF_OTHER_NUMBERS:
            yield _at(page.grid, "account", number[0].lstrip("0"), phrase, number[0])


def _at(grid: Grid, kind: PayeeKind, key: str, phrase: Located, digits: str = "") -> PrintedPayee:
    """It spans the words around the phrase or, if there are some digits, those around them."""
    start = max(phrase.start, grid.text.find(digits, phrase.start, phrase.end + 20 * _LONGEST_LINE))
    cell = grid.cell_at(start)
    return PrintedPayee(kind, key, max(cell.start, start - _LONGEST_LINE // 2), min(cell.end, start + _LONGEST_LINE))


class _Printed(NamedTuple):
    start: int
    end: int
    key: str


def accounts_on(page: Page) -> list[str]:
    """Every account but the buyer's own, from which a direct debit is taken."""
    ibans = list(_ibans(page))
    bare = islice(_SORT_CODE_AND_NUMBER.finditer(page.grid.text), _MOST_ACCOUNTS)
    british = (_Printed(*each.span(), key) for each in bare for key in account_keys(None, each[2], each[1]))
    printed = sorted([*ibans, *british, *_domestic(page, ibans)])
    keys: list[str] = []
    for before, account in zip([None, *printed], printed, strict=False):
        if len(keys) < _MOST_ACCOUNTS and not (_is_debited(page, account, before) or is_among(account.key, keys)):
            keys.append(account.key)
    return keys


def _ibans(page: Page) -> Iterator[_Printed]:
    """Whatever has right check digits, in any grouping."""
    text = page.grid.text
    for opening in islice(_IBAN_START.finditer(text), _MOST_NUMBERS):
        start, end = opening.start(1 if opening[1] else 2), opening.end()
        key = squeezed(text[start:end])
        while len(key) < _IBAN_LENGTHS.stop and (group := _IBAN_GROUP.match(text, end)):
            key, end = key + squeezed(group[0]), group.end()
            if len(key) in _IBAN_LENGTHS and _has_check_digits(key) and iban_validity(key) == "valid":
                yield _Printed(start, end, key.upper())
                break


def _domestic(page: Page, ibans: list[_Printed]) -> Iterator[_Printed]:
    """A bare "Account no." is the customer's, unless a bank is named close by."""
    numbers, codes = [], {}
    matches = (each for each in _DOMESTIC.finditer(page.grid.text) if len(each[0]) >= _SHORTEST_CODE)
    for match in islice((each for each in matches if not _NO_ACCOUNT.fullmatch(each[0])), _MOST_NUMBERS):
        place = _Printed(*match.span(), squeezed(match[0]))
        kinds = [kind for kind in page.vocabulary.read(_label_of(page, place), _ACCOUNT_KINDS) if kind != "number"][-2:]
        if kinds[-1:] == ["bank_code"]:
            codes[page.grid.row_index(place.start)] = place.key
        elif kinds[-1:] in (["account"], ["bank_account"]) and len(place.key) >= _FEWEST_DIGITS:
            numbers += [] if any(each.start <= place.start < each.end for each in ibans) else [(place, kinds)]
    for place, kinds in numbers:
        row = page.grid.row_index(place.start)
        rows = sorted(range(max(0, row - _NEAR_ROWS), row + _NEAR_ROWS + 1), key=lambda near: abs(near - row))
        around = page.grid.rows[min(rows) : max(rows) + 1]
        code = next((codes[near] for near in rows[:5] if near in codes), None)
        if code or "bank_account" in kinds or any(_names_a_bank(page, each) for each in around):
            yield from (place._replace(key=key) for key in account_keys(None, place.key, code))


def _label_of(page: Page, place: _Printed) -> str:
    """It may be only letters, as "A/C" is, which label nothing else."""
    front = _DIGIT.split(page.grid.before(place.start)[-_LONGEST_LABEL:])[-1]
    if any(map(str.isalpha, front)):
        return front
    label = next(page.labels.around(place), None)
    return label.text if label else ""


def _names_a_bank(page: Page, row: Row) -> bool:
    kinds = page.vocabulary.read(row.text[:_SENTENCE], _ACCOUNT_KINDS)
    return not {"bank", "bank_code", "transfer"}.isdisjoint(kinds)


def _is_debited(page: Page, account: _Printed, before: _Printed | None) -> bool:
    """By its own row and the one above, unless that has an account of its own or asks for a transfer."""
    grid, row = page.grid, page.grid.row_index(account.start)
    start = grid.rows[max(0, row - 1)].start
    if before and before.end > start:
        start = max(before.end, grid.rows[row].start)
    front = grid.text[max(start, account.start - 2 * _SENTENCE) : account.start]
    texts = front[:-_SENTENCE], front[-_SENTENCE:], grid.after(account.end)[:_SENTENCE].partition(". ")[0]
    kinds = {kind for text in texts for kind in page.vocabulary.read(text, _ACCOUNT_KINDS)}
    return not kinds.isdisjoint(("own_account", "direct_debit")) and "transfer" not in kinds


def _has_check_digits(key: str) -> bool:
    """A quick test, since most of what starts like an IBAN is none."""
    return int("".join(str(int(character, 36)) for character in key[4:] + key[:4])) % 97 == 1
