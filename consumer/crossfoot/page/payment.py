"""What a page states about how this bill is paid. An offer, or a list of ways to pay, states nothing.

>>> from crossfoot.page import Page
>>> notes = ("This amount will be charged to your Visa.", "Sign up for AutoPay.", "Zahlungsart: Überweisung")
>>> [stated and stated.method for note in notes for stated in [Page(f"Total 5.00\\n{note}").payment]]
['card', None, 'transfer']
"""

from collections.abc import Iterator
from typing import NamedTuple

from crossfoot.messages.payment import COLLECTED, PaymentMethod
from crossfoot.page.grid import Grid
from crossfoot.page.lexicon import UNKNOWN
from crossfoot.page.meanings import TOTALS, amount_meaning
from crossfoot.page.sentences import sentence_around
from crossfoot.page.text import Located
from crossfoot.page.vocabulary import Phrases, Vocabulary

_METHODS: dict[str, PaymentMethod] = {"debit": "direct_debit", "card": "card", "by_transfer": "transfer"}
_OF_A_VALUE = (*_METHODS, "settled", "offer")
_OF_A_SENTENCE = ("by_itself", "debit", "buyers_account", "card", "will", "proviso", "offer")
_OF_A_SETTLEMENT = (
    *("do_not_pay", "already", "settled", "means", "card", "by_means", "invoice", "title_filler"),
    *("offer", "proviso", "condition", "prepaid", "amount_due"),
)
_MOST_UNKNOWN = 3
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
    kinds = set(vocabulary.read(words, _OF_A_VALUE)).intersection(_OF_A_VALUE)
    if "settled" in kinds and "offer" not in kinds:
        return "paid"
    return _METHODS.get(kinds.pop()) if len(kinds) == 1 else None


def stated_payment(grid: Grid, phrases: Phrases, vocabulary: Vocabulary) -> Stated | None:
    labelled = list(_under_a_label(grid, phrases, vocabulary))
    found = [*_in_sentences(grid, phrases, vocabulary), *_as_a_notice(grid, phrases, vocabulary), *labelled]
    collected = [each for each in found if each.method in COLLECTED]
    if not collected:
        return next(iter(labelled), None)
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
        is_open = {"offer", "proviso", "condition", "prepaid", "amount_due"}.intersection(kinds) or "_" in words
        if is_plain and says_so and not is_open and not sentence.after.strip().startswith(":"):
            yield _stated(grid, "paid", word)


def _in_sentences(grid: Grid, phrases: Phrases, vocabulary: Vocabulary) -> Iterator[Stated]:
    """ "The amount will be debited from your account." In English, the verb alone says too little."""
    telling = phrases.of("collects")
    for verb in (telling + phrases.of("collected"))[:_MOST_TRIED]:
        sentence = sentence_around(grid, verb)
        kinds = sentence.kinds(vocabulary, _OF_A_SENTENCE)
        if "offer" in kinds or sentence.mark == "?" or not (verb in telling or "will" in kinds):
            continue
        is_by_itself = "by_itself" in kinds and not sentence.phrase.startswith(("bill", "process", "sched"))
        if kinds & {"card", "debit", "buyers_account"} or is_by_itself or verb in telling:
            method: PaymentMethod = "card" if "card" in kinds and "debit" not in kinds else "direct_debit"
            yield _stated(grid, method, verb, is_clear="proviso" not in kinds)


def _as_a_notice(grid: Grid, phrases: Phrases, vocabulary: Vocabulary) -> Iterator[Stated]:
    """ "AUTO PAY - DO NOT PAY", or "AutoPay amount due"."""
    for name in phrases.of("debit")[:_MOST_TRIED]:
        cell = grid.cell_at(name.start)
        near = [cell, *(each for each in (grid.above(cell), grid.below(cell)) if each)]
        kinds = [
            set(vocabulary.read(each.text, _OF_A_SENTENCE)) for each in near if len(each.text) < 2 * _LONGEST_VALUE
        ]
        if len(cell.text) >= 2 * _LONGEST_VALUE or "offer" in kinds[0]:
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
            "offer" in sentence_around(grid, label).kinds(vocabulary, ("offer",))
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
