"""What ties a bill to the supplier's others or tells it from them: shipments, a period, an account, cited numbers."""

import re
from datetime import date
from itertools import dropwhile, islice, pairwise, takewhile

from crossfoot.page import Page
from crossfoot.page.lexicon import UNKNOWN
from crossfoot.page.meanings import DOCUMENTS, NumberRole, date_role, number_role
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
_WITH_A_SUFFIX = re.compile(r"(.{0,60}[0-9]{3})[ ./-]?(rev|[a-z])[0-9]?", re.IGNORECASE)
_OF_AN_ACCOUNT = ("bank_account", "bank", "customer_account", "account", "buyer", "number")
_MOST_CITED = 12
_MOST_NUMBERS = 200
_REACH = 60
_SHORTEST_NUMBER = 3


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


def replaced_numbers(page: Page, own: str) -> list[str]:
    """The numbers that follow each "replaces", "corrects" or the like, and 20417 for a bill numbered 20417-R1."""
    revised = _WITH_A_SUFFIX.fullmatch(own)
    found = [revised[1]] if revised and (revised[2].upper() in ("R", "REV") or _is_titled_a_correction(page)) else []
    for place in page.phrases.of("replaces")[:_MOST_CITED]:
        tokens = dropwhile(lambda token: token.kind == "date", page.tokens.within(place.end, place.end + _REACH))
        numbers = list(takewhile(lambda token: token.kind in ("code", "integer"), tokens))
        if numbers and _is_of_a_bill(page, page.grid.text[place.start : numbers[0].start], numbers[0]):
            joined = (each for one, each in pairwise(numbers) if each.start - one.end <= len(", and "))
            found += [number.text for number in (numbers[0], *joined)]
    return found[:_MOST_CITED]


def _is_titled_a_correction(page: Page) -> bool:
    cells = (page.grid.cell_at(each.start).text[:_REACH] for each in page.phrases.of("replaces")[:_MOST_CITED])
    return any({*page.vocabulary.read(each, ("replaces", "invoice"))} == {"replaces", "invoice"} for each in cells)


def cited_numbers(page: Page, *roles: NumberRole) -> list[str]:
    """The numbers under labels of some roles."""
    numbers = islice(filter(_is_a_number, page.tokens.all), _MOST_NUMBERS)
    found = ((token, page.labels.find(token, number_role)) for token in numbers)
    return list(dict.fromkeys(token.text for token, label in found if label and label[1] in roles))[:_MOST_CITED]


def _is_of_a_bill(page: Page, words: str, number: Token) -> bool:
    """Not in "Replacement valve 417", nor in "Replacement hinge for the door on invoice 5511"."""
    kinds = page.vocabulary.read(words, ("replaces", *DOCUMENTS, "number"))
    names_a_bill = not set(DOCUMENTS).isdisjoint(kinds)
    if page.grid.is_priced(page.grid.row_index(number.start)):
        return names_a_bill and kinds.count(UNKNOWN) < 2
    return names_a_bill or _is_a_number(number) or len(words.split()) == 2


def _is_a_number(token: Token) -> bool:
    return token.kind in ("code", "integer") and len(token.text) >= _SHORTEST_NUMBER
