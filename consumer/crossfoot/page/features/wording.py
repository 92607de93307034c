"""What the words in and around a name say of it. Letterheads recur, so the answers are kept."""

import re
from functools import cache, lru_cache
from itertools import islice

from crossfoot.page.candidates import bucket, holding
from crossfoot.page.meanings import HEADING_KINDS
from crossfoot.page.vocabulary import UNKNOWN, Vocabulary, word_list
from crossfoot.text.currencies import currencies_by_phrase
from crossfoot.text.folding import UNSPACED
from crossfoot.text.legal_forms import split_legal_form

# A name ends at a colon, at the dots and dashes of a one-line letterhead, or at a comma that no legal form follows.
_PART = re.compile(r"[^\W_](?:[^ ,:\n]| (?![-·•] )|,(?= ?[a-z.]{2,5}(?![^\s,]))){1,90}")
_NAME_LIKE = re.compile(r"[^\W\d_]{2}|[a-z]&[a-z]")
_POSTCODE = re.compile(r"(?<![0-9])[0-9]{4,5}(?:-[0-9]{3,4})?(?![0-9])|\b[a-z]{1,2}[0-9][0-9a-z]? [0-9][a-z]{2}\b|〒")
_HOUSE_NUMBER = re.compile(
    r"^(?:no\.? ?|lot )?[0-9]{1,5}[a-z]?[-, ]*[^\W\d]{3}|[^\W\d]{3}\.?,? [0-9]{1,4}[a-z]?(?:,|$)"
)
WEB_ADDRESS = re.compile(r"(?:@|www\.|//)([-a-z0-9.]{3,60})|\b([-a-z0-9]{3,60})\.com\b")
_TELEPHONE = re.compile(r"[0-9]{2,4}\)?[ .-]?[0-9]{3,4}[ .-][0-9]{3,4}")
_WORD = re.compile(rf"[^\W\d_]{{3}}|[{UNSPACED}]")
_NAME_KINDS = (*HEADING_KINDS, "quantity", "price", "third_party")
_SIGNS_IN_A_NAME = ("street", "set_phrase", "trade", "bank", "contact", "registration", "attention", "sentence")
_KEPT = 4096


@lru_cache(maxsize=_KEPT)
def parts_of(cell: str) -> tuple[tuple[int, int], ...]:
    """The stretches of a cell that could each be a name."""
    parts = islice(_PART.finditer(cell), 4) if _NAME_LIKE.search(cell) else ()
    return tuple(
        (each.start(), each.start() + len(each[0].rstrip(" *-"))) for each in parts if _NAME_LIKE.search(each[0])
    )


@lru_cache(maxsize=_KEPT)
def wording_of(name: str, vocabulary: Vocabulary) -> frozenset[str]:
    (core, form), kinds = split_legal_form(name), vocabulary.read(name, _NAME_KINDS)
    is_a_compound = core.isalpha() and core.isascii() and len(kinds) > 1  # many a brand can be cut into label words
    signs = [f"has_{kind}" for kind in _SIGNS_IN_A_NAME if _words_of(kind).search(name)]
    features = holding(
        legal_form=form,
        only_label_words=not form and UNKNOWN not in kinds and not is_a_compound,
        compound_of_label_words=not form and UNKNOWN not in kinds and is_a_compound,
        some_label_words=not form and UNKNOWN in kinds and len(set(kinds)) > 1,
        several_label_words=not form and len(kinds) - kinds.count(UNKNOWN) > 1,
        few_letters=not _WORD.search(name),
        ends_in_a_comma=name.endswith(","),
        has_digits=any(map(str.isdigit, core)),
        has_a_postcode=_POSTCODE.search(name),
        has_a_house_number=_HOUSE_NUMBER.search(name),
        has_a_colon=":" in name,
        is_a_web_address=WEB_ADDRESS.search(name),
        is_a_place=name in currencies_by_phrase("places"),
    )
    return features.union(signs, [bucket("words", len(core.split()), 1, 4, 6)])


@lru_cache(maxsize=_KEPT // 2)
def surroundings_of(rest: str, above: tuple[str, ...], below: tuple[str, ...]) -> frozenset[str]:
    """`rest` ends the name's cell. The cells above and below come nearest first."""
    near = "\n".join([rest, *below])
    return holding(
        address_follows=any(map(_is_an_address, [rest.lstrip(" ,-·•"), *below[:1]])),
        address_soon_below=any(map(_is_an_address, below[1:3])),
        address_above=any(map(_is_an_address, above)),
        within_an_address=above and below and _is_an_address(above[0]) and _POSTCODE.search(below[0]),
        company_above=above and split_legal_form(above[0])[1],
        company_below=below and split_legal_form(below[0])[1],
        contact_follows=_words_of("contact").search(near) or _TELEPHONE.search(near),
        registration_follows=_words_of("registration").search(near),
        attention_beside=any(map(_words_of("attention").search, (*above[:1], *below[:1]))),
    )


def may_be_a_name(name: str, vocabulary: Vocabulary) -> bool:
    """It is no label, title or address."""
    is_unknown = UNKNOWN in vocabulary.read(name, HEADING_KINDS)
    return is_unknown and not (_is_an_address(name) or _words_of("set_phrase").search(name))


@lru_cache(maxsize=_KEPT)
def _is_an_address(text: str) -> bool:
    return bool(_words_of("street").search(text) or _HOUSE_NUMBER.search(text) or _POSTCODE.search(text))


@cache
def _words_of(kind: str) -> re.Pattern[str]:
    """Any of the patterns that words/companies.toml lists under a kind."""
    signs = word_list("companies")["signs"][kind]
    # Those that start at a word's boundary share one test of it, which is quicker.
    words = "|".join(each.removeprefix(r"\b") for each in signs if each.startswith(r"\b"))
    others = [each for each in signs if not each.startswith(r"\b")]
    return re.compile("|".join([rf"\b(?:{words})", *others] if words else others))
