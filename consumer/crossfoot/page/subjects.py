"""What a bill is for, as far as that tells it from the supplier's other bills: shipments, a period, an account."""

import re
from datetime import date
from itertools import pairwise

from crossfoot.page import Page
from crossfoot.page.lexicon import UNKNOWN
from crossfoot.page.meanings import DOCUMENTS, date_role
from crossfoot.page.tokens import Token
from crossfoot.text.dates import month_names
from crossfoot.text.folding import squeezed

_MOST = 6
_MOST_TOKENS = 300
_SHORTEST_REFERENCE = 5
_LONGEST_PERIOD = 100
_OLDEST = 120
"""A date further from the bill's own is that of a contract or of the terms."""
_LATELY = 45
_BEFORE_A_YEAR = re.compile(r"(?<![0-9] )(?<!from )(?<!since )(?<!\bab )\b([^\W\d]{3,10})\.?,? \Z")
_DAYS_OF_A_MONTH = re.compile(r" [0-9]{1,2} ?- ?[0-9]{1,2}, 20[0-9]{2}")
_GROUPS = re.compile(r"(?:[ -][0-9]{1,6}(?![.,/:][0-9]|\w)){0,6}")
_OF_AN_ACCOUNT = ("bank_account", "bank", "customer_account", "account", "buyer", "number")


def shipments_on(page: Page) -> list[str]:
    """The numbers of bills of lading, delivery notes and their kin."""
    found = []
    for label in page.phrases.of("shipment", in_compounds=True)[: 2 * _MOST]:
        below = page.grid.below(page.grid.cell_at(label.start))
        near = page.tokens.within(label.end, label.end + 40)[:1]
        for token in filter(_is_a_reference, near + (page.tokens.within(below.start, below.end)[:1] if below else [])):
            if any(each.start <= label.start < each.end for each in page.labels.around(token)):
                found.append(squeezed(token.text))
    return list(dict.fromkeys(found))[:_MOST]


def period_of(page: Page, issued: date) -> str | None:
    """The time that is billed: from one day to another, a month, or the day of a delivery or a service."""
    dates = page.dates.all[:_MOST_TOKENS]
    for first, last in pairwise(dates):
        length, is_joined = (last.days[0] - first.days[0]).days, last.start - first.end <= len(" through ")
        is_worded = page.grid.text[first.end : last.start].strip()
        if is_joined and is_worded and 0 < length <= _LONGEST_PERIOD and abs((issued - last.days[0]).days) <= _OLDEST:
            return f"{first.days[0]}/{last.days[0]}"
    if days := _DAYS_OF_A_MONTH.search(page.grid.text):
        return squeezed(page.grid.before(days.start()).rpartition(" ")[2][:3] + days[0])
    for token in page.tokens.all[:_MOST_TOKENS]:
        is_a_year = token.text in (str(issued.year), str(issued.year - 1))
        name = _BEFORE_A_YEAR.search(page.grid.text, max(0, token.start - 16), token.start) if is_a_year else None
        for month in month_names().get(name[1].encode(), ()) if name else ():
            if abs((issued - date(int(token.text), month, 15)).days) <= _OLDEST:
                return f"{token.text}-{month:02}"
    for each in dates[:_MOST]:
        found = page.labels.find(each, date_role) if 0 < (issued - each.days[0]).days <= _LATELY else None
        if found and "performed" in page.vocabulary.read(found[0].text, ("performed",)):
            return str(each.days[0])
    return None


def customer_account_on(page: Page) -> str | None:
    """The buyer's account with the supplier, which may be masked."""
    for token in filter(_is_a_reference, page.tokens.all[:_MOST_TOKENS]):
        label = next(page.labels.around(token), None)
        kinds = (
            [kind for kind in page.vocabulary.read(label.text, _OF_AN_ACCOUNT)[-3:] if kind != UNKNOWN] if label else []
        )
        if {"customer_account", "account", "buyer"}.intersection(kinds) and {"bank", "bank_account"}.isdisjoint(kinds):
            groups = _GROUPS.match(page.grid.text, token.end)
            return squeezed(page.grid.text[token.start : groups.end() if groups else token.end])
    return None


def shows_a_number(page: Page) -> bool:
    """Whether the page has a number of its own, or a label for one whose value could not be read."""
    titles = page.phrases.of(*DOCUMENTS, in_compounds=True)[:_MOST_TOKENS]
    cells = (page.grid.cell_at(each.start).text.partition(":")[0] for each in titles)
    labels = (page.vocabulary.read(each, (*DOCUMENTS, "number", "date")) for each in cells)
    has_a_label = any(
        len(kinds) == 2 and "number" in kinds and not set(DOCUMENTS).isdisjoint(kinds) for kinds in labels
    )
    return has_a_label or page.number_roles.has_any()


def _is_a_reference(token: Token) -> bool:
    return (
        token.kind in ("code", "integer", "amount")
        and len(token.text) >= _SHORTEST_REFERENCE - 1
        and not re.search("[.,]", token.text)
    )
