"""Reads a quoted figure's role from the words around it.

A label counts only where nothing but joining words part it from its figure: "the total for this order comes to".
Anything less plain gives no role, because prose has more ways to mention a tax than to name one.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import takewhile

from crossfoot.checks.pricing.quotations import MONEY, Quotation, QuotationKind
from crossfoot.page.lexicon import Kinds, Lexicon
from crossfoot.page.vocabulary import word_list
from crossfoot.text.currencies import currency_marks
from crossfoot.text.folding import fold
from crossfoot.text.wordlists import load_word_list

FigureNames = frozenset[str]
"""Roles, and labels of the engine's as `label_name` writes them."""

_TOTALS = frozenset({"total", "grand_total", "amount_due"})
_QUALIFIERS = frozenset({"including", "included", "excluding", "plus"})
# The first of these that a label holds decides: "total discount" is a discount.
_ROLE_OF_WORD = {
    "discount": "discount",
    "subtotal": "subtotal",
    "tax": "tax",
    "charge": "charges",
    "unit_price": "unit_price",
}
_LABELLING = _TOTALS | _QUALIFIERS | _ROLE_OF_WORD.keys()
_JOINING = frozenset({"verb", "of"})
_LONGEST_ASIDE = 4
_LONGEST_LEAD = 50
_LONGEST_TRAILER = 80
_BREAK = re.compile(r"[,;!?\n。、]|(?<!inc)(?<!incl|inkl|excl|exkl|zzgl|mwst)(?<!\bust)\.")


def label_name(label: str) -> str:
    return f"label:{fold(label)}"


def names_of(text: str, quoted: Sequence[Quotation], lexicon: Lexicon) -> Iterator[FigureNames]:
    """For each quotation in the folded text, what it is called. Nothing where that cannot be told."""
    starts, ends = [*(each.start for each in quoted), len(text)], [0, *(each.end for each in quoted)]
    gaps = [_BREAK.split(text[end:start]) for end, start in zip(ends, starts, strict=True)]
    lead: Kinds = ()
    for index, quotation in enumerate(quoted):
        previous = quoted[index - 1].form if index and len(gaps[index]) == 1 else None
        lead = _lead(_last_phrase(gaps[index], lexicon), lead, previous)
        after = lexicon.read(gaps[index + 1][0][:_LONGEST_TRAILER])
        if quotation.form == "rate":
            names = _trailing(_unqualified(after)) or _leading(_unqualified(lead[::-1])[::-1])
            yield frozenset(f"{name}_rate" if name in ("tax", "discount") else name for name in names)
            continue
        named, trailing = _leading(lead), _trailing(after)
        if named == {"total"} and "excluding" in lexicon.read(" ".join(gaps[index][-3:])):
            named = _qualified("excluding")  # "Before VAT, the total is"
        # "You pay" is said of a part too: "you pay 237.50 in VAT".
        adds_to_it = not named or ("total" in named and trailing != _qualified("including"))
        yield named | trailing if adds_to_it else named


def _last_phrase(phrases: list[str], lexicon: Lexicon) -> Kinds:
    """The words since the last break, unless that only closes a qualifier: "the total, including VAT, is"."""
    last = lexicon.read(phrases[-1])
    if len(phrases) > 2 and last[:1] == ("verb",) and _QUALIFIERS.intersection(lexicon.read(phrases[-2])[:1]):
        return lexicon.read(" ".join(phrases[-3:]))
    return last


def _lead(before: Kinds, earlier: Kinds, previous: QuotationKind | None) -> Kinds:
    """The words that lead up to a figure. They may begin before the previous figure, if that is a rate or a count."""
    if previous and before[:1] == ("unit_price",):
        return before[1:]  # "at 24 each come to"
    if previous == "rate" and (set(before) <= {"verb"} or _QUALIFIERS.intersection(earlier[-1:])):
        # "VAT at 19% is", "including 19% VAT is"; but "19% of" names the base.
        return *earlier[-_LONGEST_LEAD:], *before
    if previous == "bare" and _TOTALS.intersection(earlier[-2:]):
        return "total", "topic", *before, "verb"  # "the total for 50 seats is"
    return before


def _leading(kinds: Kinds) -> FigureNames:
    """What the words before a figure call it."""
    joins = tuple(takewhile(_JOINING.__contains__, reversed(kinds)))
    kinds = kinds[: len(kinds) - len(joins)]
    if kinds[-1:] == ("pay",):
        return _leading((*kinds[:-1], *joins)) if joins else frozenset({"total"})  # "the VAT you pay is"
    aside: Kinds = ()
    if "verb" in joins and "topic" in kinds[-_LONGEST_ASIDE - 1 :]:
        topic = len(kinds) - 1 - kinds[::-1].index("topic")
        if not {"verb", "and", *_QUALIFIERS}.intersection(kinds[topic:]):
            kinds, aside = kinds[:topic], kinds[topic:]
    label = tuple(takewhile(lambda kind: _is_labelling(kind) or kind == "of", reversed(kinds)))[::-1]
    rest = kinds[: len(kinds) - len(label)]
    if len(rest) > 1 and rest[-1] == "and" and _is_labelling(rest[-2]):
        return frozenset()  # the last of a list: "with shipping and VAT is"
    names = _labelled(label, joins)
    return names | _own(aside) if names else names


def _labelled(label: Kinds, joins: Kinds) -> FigureNames:
    """A label may be "HEAD including TAIL", where the figure is usually the head's, and sometimes the tail's."""
    position = next((index for index, kind in enumerate(label) if kind in _QUALIFIERS), None)
    if position is None:
        return _named(label)
    head, qualifier, tail = _named(label[:position]), label[position], _named(label[position + 1 :])
    if tail and joins == ("of",):
        return tail  # "including VAT of"
    if tail - {"tax"} or not (head or tail):
        return frozenset()
    if qualifier == "included":
        return head | tail
    if head == {"total"}:
        return _qualified(qualifier)
    whole = head | {"total"} if head else _qualified(qualifier)
    return whole if joins else whole | tail


def _unqualified(kinds: Kinds) -> Kinds:
    return tuple(takewhile(lambda kind: kind not in _QUALIFIERS, kinds))


def _trailing(kinds: Kinds) -> FigureNames:
    """What the words after a figure call it: "237.50 in VAT"."""
    if kinds[:1] == ("off",):
        return frozenset({"discount"})
    label = tuple(takewhile(_is_labelling, kinds[1:] if kinds[:1] == ("of",) else kinds))
    if label[:2] == ("plus", "tax") or (label[:1] == ("excluding",) and label[1:2] in ((), ("tax",))):
        return _qualified("excluding")
    if label[:2] in (("including", "tax"), ("tax", "included")):
        return _qualified("including")
    return _named(_unqualified(label))


def _qualified(qualifier: str) -> FigureNames:
    return MONEY - ({"tax", "total"} if qualifier == "excluding" else {"tax", "subtotal"})


def _is_labelling(kind: str) -> bool:
    return kind in _LABELLING or kind.startswith("label:")


def _own(kinds: Kinds) -> FigureNames:
    return frozenset(kind for kind in kinds if kind.startswith("label:"))


def _named(label: Kinds) -> FigureNames:
    own = _own(label)
    role = next((role for kind, role in _ROLE_OF_WORD.items() if kind in label), None)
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
    prose = load_word_list("crossfoot.checks.pricing", "words.toml").values()
    phrases = [(phrase, kind) for table in prose for kind, entry in table.items() for phrase in entry]
    for table in word_list("labels").values():
        phrases += [(phrase, kind) for kind in table if kind in {*_LABELLING, "filler"} for phrase in table[kind]]
    return [*phrases, *((mark, "filler") for mark in currency_marks())]
