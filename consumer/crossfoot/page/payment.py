"""What a page states about how this bill is paid. An offer, or a list of ways to pay, states nothing.

>>> from crossfoot.page import Page
>>> notes = ("This amount will be charged to your Visa.", "Sign up for AutoPay.", "Zahlungsart: Überweisung")
>>> [stated and stated.method for note in notes for stated in [Page(f"Total 5.00\\n{note}").payment]]
['card', None, 'transfer']
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from crossfoot.messages.invoice import COLLECTED, PaymentMethod
from crossfoot.page.grid import Grid
from crossfoot.page.lexicon import UNKNOWN
from crossfoot.page.meanings import TOTALS, amount_meaning
from crossfoot.page.sentences import sentence_around
from crossfoot.page.text import Located
from crossfoot.page.vocabulary import Phrases, Vocabulary

_METHODS: dict[str, PaymentMethod] = {"debit": "direct_debit", "card": "card", "by_transfer": "transfer"}
_OF_A_VALUE = (*_METHODS, "settled", "offer", "hedge", "condition")
_OF_A_SENTENCE = (
    *("plain", "by_itself", "debits", "debit", "buyers_account", "card", "the_bill"),
    *("will", "proviso", "offer", "hedge"),
)
_A_DAY = re.compile(r"[0-9][./-][0-9]{1,2}[./-][0-9]| [0-9]{1,2}\.? [^\W\d]{3,10} 20[0-9]{2}")
_OF_A_SETTLEMENT = (
    *("do_not_pay", "already", "settled", "means", "card", "by_means", "invoice", "title_filler"),
    *("offer", "hedge", "proviso", "condition", "prepaid", "amount_due"),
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


def stated_payment(grid: Grid, phrases: Phrases, vocabulary: Vocabulary) -> Stated | None:
    labelled = list(_under_a_label(grid, phrases, vocabulary))
    found = [*_in_sentences(grid, phrases, vocabulary), *_as_a_notice(grid, phrases, vocabulary), *labelled]
    collected = [each for each in found if each.method in COLLECTED]
    if not collected:
        requests = (_stated(grid, "transfer", each) for each in phrases.of("asks_for_a_transfer"))
        return next(iter(labelled), None) or next(requests, None)
    best = max(collected, key=lambda each: each.is_clear)
    return best._replace(is_clear=False) if any(each.method == "transfer" for each in labelled) else best


def said_to_be_paid(grid: Grid, phrases: Phrases, vocabulary: Vocabulary) -> Iterator[Stated]:
    """Short sentences such as "This invoice has been paid" and "Paid by Visa". The caller weighs any sum in them."""
    for word in phrases.of("settled")[:_MOST_TRIED]:
        sentence = sentence_around(grid, word)
        words = "".join(sentence[:3])
        kinds = vocabulary.read(words, _OF_A_SETTLEMENT)
        is_plain = kinds.count(UNKNOWN) <= _MOST_UNKNOWN and len(words) < 2 * _LONGEST_VALUE and sentence.mark != "?"
        says_so = {"already", "means", "card", "invoice", "do_not_pay"}.intersection(kinds)
        is_open = {"offer", "hedge", "proviso", "condition", "prepaid", "amount_due"}.intersection(
            kinds
        ) or "_" in words
        if is_plain and says_so and not is_open and not sentence.after.strip().startswith(":"):
            yield _stated(grid, "paid", word)


def card_slip(grid: Grid, phrases: Phrases) -> Stated | None:
    """A card's masked number and an approval close by, as a terminal prints them."""
    for word in phrases.of("authorised")[:_MOST_TRIED]:
        if _MASKED_CARD.search(grid.text, max(0, word.start - 200), word.end + 200):
            return _stated(grid, "card", word)
    return None


def _in_sentences(grid: Grid, phrases: Phrases, vocabulary: Vocabulary) -> Iterator[Stated]:
    """ "The amount will be debited from your account." In English, the verb alone says too little."""
    telling = phrases.of("collects")
    for verb in (telling + phrases.of("collected"))[:_MOST_TRIED]:
        sentence = sentence_around(grid, verb)
        kinds = sentence.kinds(vocabulary, _OF_A_SENTENCE)
        if "offer" in kinds or sentence.mark == "?" or not (verb in telling or "will" in kinds):
            continue
        lead = grid.text[grid.rows[max(0, grid.row_index(verb.start) - 1)].start : verb.start]
        if "advert" in vocabulary.read(lead[: -len(sentence.before) or None], ("advert",)):
            continue
        if verb in telling:
            says_so = "the_bill" in kinds or (
                len(sentence.before) < _SHORT_LEAD and bool(_A_DAY.search(sentence.after))
            )
        else:
            is_loose = sentence.phrase.startswith(("bill", "process", "sched"))
            says_so = "debits" in kinds or (kinds >= {"by_itself", "the_bill"} and not is_loose)
        if says_so or kinds & {"card", "debit", "buyers_account"}:
            method: PaymentMethod = "card" if "card" in kinds and "debit" not in kinds else "direct_debit"
            yield _stated(grid, method, verb, is_clear=kinds.isdisjoint(("proviso", "hedge")))


def _as_a_notice(grid: Grid, phrases: Phrases, vocabulary: Vocabulary) -> Iterator[Stated]:
    """ "AUTO PAY - DO NOT PAY", or "AutoPay amount due"."""
    for name in phrases.of("debit")[:_MOST_TRIED]:
        cell = grid.cell_at(name.start)
        near = [cell, *(each for each in (grid.above(cell), grid.below(cell)) if each)]
        kinds = [
            set(vocabulary.read(each.text, _OF_A_SENTENCE)) for each in near if len(each.text) < 2 * _LONGEST_VALUE
        ]
        if len(cell.text) >= 2 * _LONGEST_VALUE or (kinds[0] & {"offer", "hedge"} and "by_itself" not in kinds[0]):
            continue
        is_forbidden = any("do_not_pay" in vocabulary.read(each.text, ("do_not_pay",)) for each in near)
        label = amount_meaning(grid.text[name.end : cell.end].partition(":")[0], vocabulary)
        if is_forbidden or (label and label.exact and label.role in TOTALS):
            yield _stated(grid, "direct_debit", name, is_clear="proviso" not in kinds[0])


def _under_a_label(grid: Grid, phrases: Phrases, vocabulary: Vocabulary) -> Iterator[Stated]:
    """ "Payment method: Direct debit", with the value beside its label or below it."""
    for label in phrases.of("way_to_pay")[:_MOST_TRIED]:
        cell = grid.cell_at(label.start)
        if (
            sentence_around(grid, label).kinds(vocabulary, ("offer", "hedge"))
            or label.start - cell.start > _LONGEST_VALUE
        ):
            continue
        beside = grid.rows[cell.row].cells[cell.order + 1 : cell.order + 2]
        rest = grid.text[label.end : cell.end].strip(" :.")
        values = [rest] if rest else [each.text for each in (*beside, grid.below(cell)) if each]
        methods = (method_named(each, vocabulary) for each in values if len(each) <= _LONGEST_VALUE)
        if (method := next(filter(None, methods), None)) and not (not rest and _heads_a_list(grid, label, vocabulary)):
            yield _stated(grid, method, label)


def _heads_a_list(grid: Grid, label: Located, vocabulary: Vocabulary) -> bool:
    below = grid.column(grid.cell_at(label.start), upwards=False, limit=4)
    return len({method_named(each.text[:_LONGEST_VALUE], vocabulary) for each in below} - {None}) > 1


def _stated(grid: Grid, method: PaymentMethod, phrase: Located, *, is_clear: bool = True) -> Stated:
    cell = grid.cell_at(phrase.start)
    return Stated(method, max(cell.start, phrase.start - 60), min(cell.end, phrase.end + 60), is_clear)
