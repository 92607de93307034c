"""What the words in and around a name say of it."""

import re
from functools import cache, lru_cache
from itertools import islice

from crossfoot.page.lexicon import UNKNOWN
from crossfoot.page.meanings import HEADING_KINDS
from crossfoot.page.roles.standing import holding
from crossfoot.page.vocabulary import Vocabulary, word_list
from crossfoot.text.currencies import currencies_by_phrase
from crossfoot.text.folding import UNSPACED
from crossfoot.text.legal_forms import split_legal_form

WEB_ADDRESS = re.compile(r"[@/.](?:(?<=@)|(?<=www\.)|(?<=//))([-a-z0-9.]{3,60})|\.(?:com|net|org|co|io)\b")

# A name ends at a colon, at the dots and dashes of a one-line letterhead, or at a comma that no legal form follows.
_PART = re.compile(r"[^\W_](?:[^ ,:\n]| (?![-·•] )|,(?= ?[a-z.]{2,5}(?![^\s,]))){1,90}")
_NAME_LIKE = re.compile(r"[^\W\d_]{2}|[a-z]&[a-z]")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_POSTCODE = re.compile(r"(?<![0-9])[0-9]{4,6}(?:-[0-9]{3,4})?(?![0-9])|\b[a-z]{1,2}[0-9][0-9a-z]? [0-9][a-z]{2}\b|〒")
_HOUSE_NUMBER = re.compile(
    r"^(?:no\.? ?|lot )?[0-9]{1,5}[a-z]?[-, ]*[^\W\d]{3}|[^\W\d]{3}\.?,? [0-9]{1,4}(?:[a-z]|/[0-9]+)?(?:,|$)"
)
_TELEPHONE = re.compile(r"[0-9]{2,4}\)?[ .-]?[0-9]{3,4}[ .-][0-9]{3,4}")
_NAME_KINDS = (*HEADING_KINDS, "quantity", "price", "not_a_bill")
_SIGNS_IN_A_NAME = ("street", "set_phrase", "trade", "bank", "contact", "registration", "sentence")
_KEPT = 4096


def parts_of(cell: str) -> list[tuple[int, int]]:
    """The stretches of a cell that could each be a name."""
    parts = islice(_PART.finditer(cell, 0, 300), 4)
    return [(each.start(), each.start() + len(each[0].rstrip(" *-"))) for each in parts if _NAME_LIKE.search(each[0])]


@lru_cache(maxsize=_KEPT)
def wording_of(name: str, vocabulary: Vocabulary) -> frozenset[str]:
    """The signs in a folded name itself."""
    (core, form), kinds = split_legal_form(name), vocabulary.read(name, _NAME_KINDS)
    is_a_compound = core.isalpha() and core.isascii() and len(kinds) > 1  # many a brand can be cut into label words
    return holding(
        legal_form=form,
        unspaced=_UNSPACED.search(name),
        only_label_words=not form and UNKNOWN not in kinds and not is_a_compound,
        some_label_words=not form and UNKNOWN in kinds and len(set(kinds)) > 1,
        has_digits=any(map(str.isdigit, core)),
        has_a_postcode=_POSTCODE.search(name),
        has_a_house_number=_HOUSE_NUMBER.search(name),
        is_a_place=name.strip(" .,") in currencies_by_phrase("places"),
        **{f"has_{kind}": says(kind, name) for kind in _SIGNS_IN_A_NAME},
    )


def may_be_a_name(text: str, vocabulary: Vocabulary) -> bool:
    """Whether some words are no label, title, address or set phrase."""
    is_unknown = UNKNOWN in vocabulary.read(text, _NAME_KINDS)
    return is_unknown and not (is_an_address(text) or says("set_phrase", text) or says("contact", text))


@lru_cache(maxsize=_KEPT)
def is_an_address(text: str) -> bool:
    return bool(_POSTCODE.search(text) or _HOUSE_NUMBER.search(text) or says("street", text))


def has_contact_details(text: str) -> bool:
    return says("contact", text) or _TELEPHONE.search(text) is not None


def says(kind: str, text: str) -> bool:
    """Whether a text holds one of the patterns that words/companies.toml lists under a kind."""
    return _patterns_of(kind).search(text) is not None


@cache
def _patterns_of(kind: str) -> re.Pattern[str]:
    signs = word_list("companies")["signs"][kind]
    # Those that start at a word's boundary share one test of it, which is quicker.
    words = "|".join(each.removeprefix(r"\b") for each in signs if each.startswith(r"\b"))
    others = [each for each in signs if not each.startswith(r"\b")]
    return re.compile("|".join([rf"\b(?:{words})", *others] if words else others))
