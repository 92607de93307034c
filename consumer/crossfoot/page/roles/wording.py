"""What the words in and around a name or a number say of it: a company, an address, a telephone or other text."""

import re
from functools import cache, lru_cache
from itertools import islice

from crossfoot.page.lexicon import UNKNOWN
from crossfoot.page.meanings import HEADING_KINDS
from crossfoot.page.roles import holding
from crossfoot.page.text import Located
from crossfoot.page.vocabulary import Vocabulary, word_list
from crossfoot.text.currencies import currencies_by_phrase
from crossfoot.text.folding import UNSPACED, squeezed
from crossfoot.text.legal_forms import distinctive_words, split_legal_form

PLAINLY_THE_ISSUERS = frozenset({"label_supplier", "in_a_web_address", "imprint"})
OF_THE_ISSUER = PLAINLY_THE_ISSUERS | {"letterhead"}
"""The signs that a bill's issuer has, and its buyer seldom does."""
_OF_ANY_PARTY = OF_THE_ISSUER | {"legal_form", "opens_the_page", "address_follows", "repeated", "also_in_the_foot"}
_OTHER_TEXT = frozenset({"has_sentence", "is_an_address", "is_a_place", "has_registration", "has_contact"})

_WEB_ADDRESS = re.compile(r"[@/.](?:(?<=@)|(?<=www\.)|(?<=//))([-a-z0-9.]{3,60})|\.(?:com|net|org|co|io)\b")

# A name ends at a colon, at the dots and dashes of a one-line letterhead, or at a comma that no legal form follows.
_PART = re.compile(r"[^\W_](?:[^ ,:\n]| (?![-·•] )|,(?= ?[a-z.]{2,5}(?![^\s,]))){1,90}")
_NAME_LIKE = re.compile(r"[^\W\d_]{2}|[a-z]&[a-z]")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_POSTCODE = re.compile(r"(?<![0-9])[0-9]{4,6}(?:-[0-9]{3,4})?(?![0-9])|\b[a-z]{1,2}[0-9][0-9a-z]? [0-9][a-z]{2}\b|〒")
_HOUSE_NUMBER = re.compile(
    r"^(?:no\.? ?|lot )?[0-9]{1,5}[a-z]?[-, ]*[^\W\d]{3}|[^\W\d]{3}\.?,? [0-9]{1,4}(?:[a-z]|/[0-9]+)?(?:,|$)"
)
_TOWN_AFTER = re.compile(r",? [^\W\d]{3}")
_TOWN_BEFORE = re.compile(r"(?:[^\W\d]{3},|\b[a-z]{2,3}|box|suite) \Z")
_TELEPHONE = re.compile(
    r"\b1-[0-9]{3}-[0-9]{3}-[0-9]{4}|"
    r"\+ ?[0-9][0-9 ()./-]{7,20}[0-9]|\([0-9]{2,5}\) ?[0-9][0-9 -]{5,12}|\b[0-9]{3}[-.][0-9]{3}[-.][0-9]{4}\b"
)
# Under a name these are a telephone too, but elsewhere they are as often the number of a bill.
_GROUPS_OF_DIGITS = re.compile(r"[0-9]{2,4}\)?[ .-]?[0-9]{3,4}[ .-][0-9]{3,4}")
_NAME_KINDS = (*HEADING_KINDS, "quantity", "price", "not_a_bill")
_SIGNS_IN_A_NAME = ("street", "set_phrase", "trade", "bank", "contact", "registration", "sentence")
_KEPT = 4096
_MOST_WEB_ADDRESSES = 20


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
    return says("contact", text) or _GROUPS_OF_DIGITS.search(text) is not None


def is_in_a_telephone(text: str, place: Located) -> bool:
    near = _TELEPHONE.finditer(text, max(0, place.start - 20), place.end + 20)
    return any(each.start() <= place.start and place.end <= each.end() for each in near)


def is_a_postcode(text: str, place: Located) -> bool:
    """Whether a number has the form of one, and a town or a state beside it."""
    has_a_town = _TOWN_AFTER.match(text, place.end) or _TOWN_BEFORE.search(text, max(0, place.start - 8), place.start)
    return bool(has_a_town and _POSTCODE.fullmatch(text, place.start, place.end))


def domains_in(text: str) -> set[str]:
    """The letters and digits of each web or mail address's domain."""
    found = islice(_WEB_ADDRESS.finditer(text), _MOST_WEB_ADDRESSES)
    hosts = (each[1] or "".join(text[max(0, each.start() - 40) : each.start()].split()[-1:]) for each in found)
    return {squeezed(host.removeprefix("www.")) for host in hosts}


def is_in_a_domain(name: str, domains: set[str]) -> bool:
    """Whether a domain holds a folded name or its first word, or starts with its initials."""
    words = distinctive_words(name) if domains else []
    keys = [each for each in (*words[:1], "".join(words)) if len(each) > 3 or each == "".join(words)]
    initials = "".join(word[0] for word in words)
    is_by_initials = len(initials) > 2 and any(each.startswith(initials) for each in domains)
    return is_by_initials or any(key in domain for key in keys if len(key) > 2 for domain in domains)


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


def is_no_name(signs: frozenset[str]) -> bool:
    """An item, a label, an address or a greeting; or words that have no sign at all of naming a party."""
    if (
        "has_bank" in signs
        and signs.isdisjoint({"in_a_web_address", "letterhead", "first_name"})
        and not signs >= {"legal_form", "registered"}
    ):
        return True
    if "only_label_words" in signs:
        return not signs >= {"letterhead", "repeated"}
    if not signs.isdisjoint({"legal_form", "label_supplier", "in_a_web_address"}):
        return False
    is_at_the_head = "opens_the_page" in signs and signs & {"first_name", "has_trade"}
    has_an_address = "address_follows" in signs
    if "before_a_colon" in signs or ("has_set_phrase" in signs and not signs & {"has_trade", "letterhead"}):
        return True
    if signs & _OTHER_TEXT and not (is_at_the_head or (has_an_address and "has_trade" in signs)):
        return True
    if "unspaced" in signs or (
        has_an_address and ("only_in_priced_rows" not in signs or signs & {"at_a_po_box", "has_trade"})
    ):
        return False
    is_in_a_block = "address_above" in signs and not (is_at_the_head or signs & {"has_trade", "repeated"})
    is_an_item = "only_in_priced_rows" in signs or ("only_among_the_items" in signs and "first_name" not in signs)
    if "repeated" in signs and ("registered" in signs or "only_in_priced_rows" not in signs):
        return False
    return is_in_a_block or is_an_item or signs.isdisjoint(_OF_ANY_PARTY)


def share_a_word(one: str, other: str) -> bool:
    """A brand and the company behind it, or one name in two spellings."""
    return any(len(word) > 2 and word in squeezed(other) for word in distinctive_words(one)[:2])
