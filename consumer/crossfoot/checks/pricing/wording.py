"""What the words around a quoted figure say that it is.

A label counts only where nothing but joining words part it from its figure: "the total for this order comes to".
Whatever is less plain is left untold, because prose has more ways to mention a tax than to name one.
"""

import re
import tomllib
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from importlib.resources import files
from itertools import takewhile

from crossfoot.checks.pricing.quotations import MONEY, Quotation
from crossfoot.page.text import fold
from crossfoot.page.vocabulary import Kinds, Lexicon, word_list

Names = frozenset[str]
"""Roles, and labels of the engine's as `label_name` writes them."""

_TOTALS = frozenset({"total", "grand_total", "amount_due"})
_QUALIFIERS = frozenset({"including", "included", "excluding", "plus"})
# The first of these that a label holds decides: "total discount" is a discount.
_ROLES = {"discount": "discount", "subtotal": "subtotal", "tax": "tax", "charge": "charges", "unit_price": "unit_price"}
_LABELLING = _TOTALS | _QUALIFIERS | _ROLES.keys()
_JOINING = frozenset({"verb", "of"})
_LONGEST_ASIDE = 4
_BREAK = re.compile(r"[,;!?\n。、]|(?<!inc)(?<!incl|inkl|excl|exkl|zzgl|mwst)(?<!\bust)\.")


def label_name(label: str) -> str:
    return f"label:{fold(label)}"


def names_of(text: str, quoted: Sequence[Quotation], lexicon: Lexicon) -> Iterator[Names]:
    """For each quotation in the folded text, what it is called. Nothing where that cannot be told."""
    starts, ends = [*(each.start for each in quoted), len(text)], [0, *(each.end for each in quoted)]
    gaps = [_BREAK.split(text[end:start]) for end, start in zip(ends, starts, strict=True)]
    lead: Kinds = ()
    for index, quotation in enumerate(quoted):
        before = lexicon.read(gaps[index][-1])
        if index and len(gaps[index]) == 1 and before[:1] == ("unit_price",):
            before = before[1:]  # "at 24 each come to 1,200"
        # A rate does not part a label from its amount: "VAT at 19% is 237.50". But "19% of 1,250" names the base.
        follows_rate = index > 0 and quoted[index - 1].form == "rate" and len(gaps[index]) == 1
        lead = (*lead, *before) if follows_rate and set(before) <= {"verb"} else before
        named, trailing = _leading(lead), _trailing(lexicon.read(gaps[index + 1][0][:80]))
        if quotation.form == "rate":
            yield frozenset(f"{name}_rate" if name in ("tax", "discount") else name for name in trailing or named)
        elif named and (trailing == MONEY - {"tax", "subtotal"} or "total" not in named):
            yield named
        else:
            yield named | trailing  # "you pay" is said of a part too: "you pay 237.50 in VAT"


def _leading(kinds: Kinds) -> Names:
    """What the words before a figure call it."""
    joins = tuple(takewhile(_JOINING.__contains__, reversed(kinds)))
    kinds = kinds[: len(kinds) - len(joins)]
    if kinds[-1:] == ("pay",):
        if not joins:
            return frozenset({"total"})
        kinds = kinds[:-1]  # "the VAT you pay is"
    if "verb" in joins and "topic" in kinds[-_LONGEST_ASIDE - 1 :]:
        topic = len(kinds) - 1 - kinds[::-1].index("topic")
        if not {"verb", "and", *_QUALIFIERS}.intersection(kinds[topic:]):
            kinds = kinds[:topic]
    label = tuple(takewhile(lambda kind: _is_labelling(kind) or kind == "of", reversed(kinds)))[::-1]
    qualifier = next((index for index, kind in enumerate(label) if kind in _QUALIFIERS), None)
    if qualifier is None:
        return _named(label)
    head, tail = _named(label[:qualifier]), _named(label[qualifier + 1 :])
    if joins == ("of",) and tail:
        return tail  # "including VAT of 237.50"
    if tail - {"tax"}:
        return frozenset()
    if label[qualifier] == "included":
        return head | tail
    if head - {"total"}:
        return head | ({"total"} if "subtotal" in head else frozenset()) | (frozenset() if joins else tail)
    return _qualified(label[qualifier]) | (frozenset() if head or joins else tail) if head or tail else frozenset()


def _trailing(kinds: Kinds) -> Names:
    """What the words after a figure call it: "237.50 in VAT"."""
    if kinds[:1] == ("off",):
        return frozenset({"discount"})
    label = tuple(takewhile(_is_labelling, kinds[1:] if kinds[:1] == ("of",) else kinds))
    if label[:2] == ("plus", "tax") or (label[:1] == ("excluding",) and label[1:2] in ((), ("tax",))):
        return _qualified("excluding")
    if label[:2] in (("including", "tax"), ("tax", "included")):
        return _qualified("including")
    return _named(tuple(takewhile(lambda kind: kind not in _QUALIFIERS, label)))


def _qualified(qualifier: str) -> Names:
    return MONEY - ({"tax", "total"} if qualifier == "excluding" else {"tax", "subtotal"})


def _is_labelling(kind: str) -> bool:
    return kind in _LABELLING or kind.startswith("label:")


def _named(label: Kinds) -> Names:
    own = frozenset(kind for kind in label if kind.startswith("label:"))
    role = next((role for kind, role in _ROLES.items() if kind in label), None)
    if role is None and not own and _TOTALS.intersection(label):
        role = "total"
    return own | {role} if role else own


@lru_cache(maxsize=64)
def lexicon_with(labels: tuple[str, ...], additions: tuple[tuple[str, str], ...]) -> Lexicon:
    """The engine's labels come first, then a policy's words, then the built-in ones."""
    own = [(fold(label), label_name(label)) for label in labels]
    added = [(fold(phrase), kind) for phrase, kind in additions if kind in _LABELLING]
    return Lexicon([*own, *added, *_phrases()])


@cache
def _phrases() -> list[tuple[str, str]]:
    prose = tomllib.loads(files(__package__).joinpath("words.toml").read_text(encoding="utf-8")).values()
    phrases = [(phrase, kind) for table in prose for kind, entry in table.items() for phrase in fold(entry).split(",")]
    for table in word_list("labels").values():
        phrases += [(phrase, kind) for kind in table if kind in {*_LABELLING, "filler"} for phrase in table[kind]]
    for code, entry in word_list("currencies").items():
        phrases += [(mark, "filler") for mark in (code.lower(), *entry.get("marks", ()), *entry.get("shared", ()))]
    return phrases
