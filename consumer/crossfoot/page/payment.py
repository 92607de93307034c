"""What a page states about how this bill is paid. An offer, or a list of ways to pay, states nothing.

>>> notes = ("This amount will be charged to your Visa.", "Sign up for AutoPay.", "Zahlungsart: Überweisung")
>>> [each and each.method for each in map(stated_payment, map(Page, notes))]
['card', None, 'transfer']
"""

import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from crossfoot.messages.invoice import COLLECTED, PaymentMethod
from crossfoot.page import Page
from crossfoot.page.grid import Grid
from crossfoot.page.lexicon import UNKNOWN
from crossfoot.page.meanings import TOTALS, amount_meaning
from crossfoot.page.text import Located
from crossfoot.page.vocabulary import Sentence, Vocabulary, sentence_around

_METHODS: dict[str, PaymentMethod] = {"debit": "direct_debit", "card": "card", "by_transfer": "transfer"}
_OF_A_VALUE = (*_METHODS, "settled", "offer", "hedge", "condition")
_OF_A_SENTENCE = (
    *("plain", "by_itself", "debits", "debit", "buyers_account", "card", "the_bill"),
    *("will", "proviso", "offer", "hedge"),
)
_A_DAY = re.compile(r"[0-9][./-][0-9]{1,2}[./-][0-9]| [0-9]{1,2}\.? [^\W\d]{3,10} 20[0-9]{2}")
_LEAVE_IT_OPEN = ("offer", "hedge", "proviso", "condition", "prepaid", "amount_due")
_OF_A_SETTLEMENT = (
    *("do_not_pay", "already", "settled", "means", "card", "by_means", "invoice", "title_filler"),
    *_LEAVE_IT_OPEN,
)
_MOST_UNKNOWN = 3
_SHORT_LEAD = 12
_MASKED_CARD = re.compile(r"[*x•]{4}[ -]?[0-9]{4}\b")
_MOST_TRIED = 40
_LONGEST_VALUE = 50


class Stated(NamedTuple):
    method: PaymentMethod
    start: int
    end: int
    is_clear: bool = True
    """Otherwise it holds on some condition, or the page also says something else."""


def method_named(words: str, vocabulary: Vocabulary) -> PaymentMethod | None:
    """The one way to pay that some folded words name."""
    read = vocabulary.read(words, _OF_A_VALUE)
    kinds = set(read).intersection(_OF_A_VALUE)
    if read.count(UNKNOWN) > _MOST_UNKNOWN or "%" in words or not kinds <= {*_METHODS, "settled"}:
        return None
    return "paid" if "settled" in kinds else _METHODS[kinds.pop()] if len(kinds) == 1 else None


def stated_payment(page: Page) -> Stated | None:
    labelled = list(_under_a_label(page))
    found = [*_in_sentences(page), *_as_a_notice(page), *labelled]
    collected = [each for each in found if each.method in COLLECTED]
    failures = [
        each
        for each in page.phrases.of("not_collected")[:_MOST_TRIED]
        if not sentence_around(page.grid, each).kinds(page.vocabulary, ("proviso",))
    ]
    if not collected:
        requests = (_stated(page.grid, "transfer", each) for each in page.phrases.of("asks_for_a_transfer") + failures)
        return next(chain(labelled, requests, _in_other_words(page)), None)
    best = max(collected, key=lambda each: each.is_clear)
    is_disputed = failures or any(each.method == "transfer" for each in labelled)
    return best._replace(is_clear=False) if is_disputed else best


def said_to_be_paid(page: Page) -> Iterator[Stated]:
    """Short sentences such as "This invoice has been paid" and "Paid by Visa". The caller weighs any sum in them."""
    for word in page.phrases.of("settled")[:_MOST_TRIED]:
        sentence = sentence_around(page.grid, word)
        words = "".join(sentence[:3])
        kinds = page.vocabulary.read(words, _OF_A_SETTLEMENT)
        is_plain = kinds.count(UNKNOWN) <= _MOST_UNKNOWN and len(words) < 2 * _LONGEST_VALUE and sentence.mark != "?"
        says_so = {"already", "means", "card", "invoice", "do_not_pay"}.intersection(kinds)
        is_open = "_" in words or any(kind in kinds for kind in _LEAVE_IT_OPEN)
        if is_plain and says_so and not is_open and not sentence.after.strip().startswith(":"):
            yield _stated(page.grid, "paid", word)


def card_slip(page: Page) -> Stated | None:
    """A card's masked number and an approval close by, as a terminal prints them."""
    for word in page.phrases.of("authorised")[:_MOST_TRIED]:
        if _MASKED_CARD.search(page.grid.text, max(0, word.start - 200), word.end + 200):
            return _stated(page.grid, "card", word)
    return None


def _in_sentences(page: Page) -> Iterator[Stated]:
    """ "The amount will be debited from your account." In English, the verb alone says too little."""
    grid, telling = page.grid, page.phrases.of("collects")
    for verb in (telling + page.phrases.of("collected"))[:_MOST_TRIED]:
        sentence = sentence_around(grid, verb)
        kinds = sentence.kinds(page.vocabulary, _OF_A_SENTENCE)
        if _is_an_offer(page, verb, sentence, kinds) or not (
            verb in telling or "will" in kinds or sentence.phrase.startswith("will ")
        ):
            continue
        if verb in telling:
            is_dated = len(sentence.before) < _SHORT_LEAD and _A_DAY.search(sentence.after)
            says_so = "the_bill" in kinds or bool(is_dated)
        else:
            is_loose = sentence.phrase.startswith(("bill", "process", "sched"))
            says_so = "debits" in kinds or (kinds >= {"by_itself", "the_bill"} and not is_loose)
        if says_so or kinds & {"card", "debit", "buyers_account"}:
            method: PaymentMethod = "card" if "card" in kinds and "debit" not in kinds else "direct_debit"
            yield _stated(grid, method, verb, is_clear=kinds.isdisjoint(("proviso", "hedge")))


def _is_an_offer(page: Page, phrase: Located, sentence: Sentence, kinds: set[str]) -> bool:
    """Whether a sentence offers or asks, or follows an advertisement."""
    grid = page.grid
    lead = grid.text[grid.rows[max(0, grid.row_index(phrase.start) - 1)].start : phrase.start]
    follows_one = "advert" in page.vocabulary.read(lead[: -len(sentence.before) or None], ("advert",))
    return "offer" in kinds or sentence.mark == "?" or follows_one


def _in_other_words(page: Page) -> Iterator[Stated]:
    """No list has every wording, so a debit that is named with a date or as a fact is put to a person."""
    for name in page.phrases.of("debit")[:_MOST_TRIED]:
        sentence = sentence_around(page.grid, name)
        kinds = sentence.kinds(page.vocabulary, (*_OF_A_SENTENCE, "by_transfer"))
        is_a_fact = kinds & {"will", "buyers_account"} or _A_DAY.search(sentence.after)
        is_a_choice = kinds & {"hedge", "proviso", "by_transfer"} or _is_an_offer(page, name, sentence, kinds)
        if is_a_fact and not is_a_choice:
            yield _stated(page.grid, "direct_debit", name, is_clear=False)


def _as_a_notice(page: Page) -> Iterator[Stated]:
    """ "AUTO PAY - DO NOT PAY", or "AutoPay amount due"."""
    grid = page.grid
    for name in page.phrases.of("debit")[:_MOST_TRIED]:
        cell = grid.cell_at(name.start)
        kinds = set(page.vocabulary.read(cell.text, _OF_A_SENTENCE))
        if len(cell.text) >= 2 * _LONGEST_VALUE or (kinds & {"offer", "hedge"} and "by_itself" not in kinds):
            continue
        near = filter(None, (cell, grid.above(cell), grid.below(cell)))
        is_forbidden = any("do_not_pay" in page.vocabulary.read(each.text, ("do_not_pay",)) for each in near)
        label = amount_meaning(grid.text[name.end : cell.end].partition(":")[0], page.vocabulary)
        if is_forbidden or (label and label.exact and label.role in TOTALS):
            yield _stated(grid, "direct_debit", name, is_clear="proviso" not in kinds)


def _under_a_label(page: Page) -> Iterator[Stated]:
    """ "Payment method: Direct debit", with the value beside its label or below it."""
    grid = page.grid
    for label in page.phrases.of("way_to_pay")[:_MOST_TRIED]:
        cell = grid.cell_at(label.start)
        is_an_offer = sentence_around(grid, label).kinds(page.vocabulary, ("offer", "hedge"))
        if is_an_offer or label.start - cell.start > _LONGEST_VALUE:
            continue
        rest = grid.text[label.end : cell.end].strip(" :.")
        values = [rest] if rest else [each.text for each in (grid.beside(cell), grid.below(cell)) if each]
        methods = (method_named(each, page.vocabulary) for each in values if len(each) <= _LONGEST_VALUE)
        if (method := next(filter(None, methods), None)) and (rest or not _heads_a_list(page, label)):
            yield _stated(grid, method, label)
        else:  # what follows a full stop may take the words back, or go on with a list
            first, *others = (method_named(each, page.vocabulary) for each in rest[: 2 * _LONGEST_VALUE].split(". "))
            if first in COLLECTED and others and not any(others):
                yield _stated(grid, first, label, is_clear=False)


def _heads_a_list(page: Page, label: Located) -> bool:
    below = page.grid.column(page.grid.cell_at(label.start), upwards=False, limit=4)
    return len({method_named(each.text[:_LONGEST_VALUE], page.vocabulary) for each in below} - {None}) > 1


def _stated(grid: Grid, method: PaymentMethod, phrase: Located, *, is_clear: bool = True) -> Stated:
    cell = grid.cell_at(phrase.start)
    return Stated(method, max(cell.start, phrase.start - 60), min(cell.end, phrase.end + 60), is_clear)
