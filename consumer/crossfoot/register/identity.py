"""Identifies a bill's supplier by tax id, account and name. Every look-up is by an index, and of a bounded size.

Names that are near each other are found as neighbours in two sorted lists: of the names, and of the names backwards.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

from crossfoot.messages.master_data import ListedSupplier
from crossfoot.register.books import Directory, Supplier
from crossfoot.register.duplicate_keys import DuplicateKeys, party_of_id
from crossfoot.text import jsontext
from crossfoot.text.accounts import is_among, tail_of
from crossfoot.text.companies import in_any_order, initials, joined, kinship, spellings_of
from crossfoot.text.names import name_key, tax_id_key

Link = tuple[str, str]
HAS_A_LIST, HAS_BOOKINGS = "has a list", "has bookings"
OWN_ID_PREFIX = "cf-"
_MOST_WORDS = 6


@dataclass
class Identity:
    same: set[str] = field(default_factory=set)
    """The parties under which this supplier's bills are filed."""
    near: set[str] = field(default_factory=set)
    """Those that may be its own: of a near name, or with an account in common."""
    supplier: Supplier | None = None
    rivals: list[Supplier] = field(default_factory=list)
    """Known suppliers that have its name and not its tax id or, if it is new, nearly its name."""
    has_a_list: bool = False
    listed: ListedSupplier | None = None
    nearly_listed: ListedSupplier | None = None


def identify(tenant: str, bill: DuplicateKeys, books: Directory) -> Identity:
    named, near = _names_like(tenant, bill.spellings, books)
    found = Identity(same=set(named), near=set(near), has_a_list=bool(books.linked(tenant, HAS_A_LIST)))
    if bill.tax_id:
        found.same.update(books.linked(tenant, f"party with tax id {bill.tax_id}"))
    if bill.accounts:
        found.near.update(books.linked(tenant, *[f"party with account {tail_of(each)}" for each in bill.accounts]))
    if found.has_a_list:
        found.listed, found.nearly_listed = _on_the_list(tenant, bill, named, near, books)
        # An ERP may have one company twice.
        found.near.update(map(party_of_id, books.linked(tenant, *[f"listed named {party}" for party in named])))
    if listed := found.listed:
        more = [*map(joined, listed_spellings(listed)), party_of_id(listed.supplier_id)]
        named = [*named, *more]
        found.same.update(more)
    found.supplier, found.rivals = _in_the_books(tenant, bill, named, near, books)
    found.same.update(found.supplier.parties if found.supplier else ())
    found.near -= found.same
    return found


def own_id(bill: DuplicateKeys) -> str:
    """What a new supplier will be known by."""
    return OWN_ID_PREFIX + jsontext.digest(name_key(bill.name or "") or bill.spellings[0])[:12]


def supplier_named(tenant: str, books: Directory, *names: str) -> Supplier | None:
    """The first known supplier that has one of these names."""
    parties = [joined(spelling) for name in names for spelling in spellings_of(name)[:1]]
    return next(iter(suppliers_named(tenant, parties, books)), None)


def suppliers_named(tenant: str, parties: list[str], books: Directory) -> list[Supplier]:
    return _suppliers(tenant, [f"supplier named {party}" for party in parties], books)


def links_of_bill(bill: DuplicateKeys) -> Iterator[Link]:
    """Yields the index entries that lead to the party under which a bill is filed, booked or not."""
    party = bill.party
    if bill.name:
        yield from _links_of_names(bill.spellings, party)
    if bill.tax_id:
        yield f"party with tax id {bill.tax_id}", party
    yield from ((f"party with account {tail_of(account)}", party) for account in bill.accounts)


def links_of_supplier(supplier_id: str, bill: DuplicateKeys) -> Iterator[Link]:
    yield HAS_BOOKINGS, ""
    yield from ((f"supplier named {joined(spelling)}", supplier_id) for spelling in bill.spellings)
    if bill.tax_id:
        yield f"supplier with tax id {bill.tax_id}", supplier_id


def links_of_listed(listed: ListedSupplier) -> Iterator[Link]:
    yield HAS_A_LIST, ""
    for spelling in listed_spellings(listed):
        yield from _links_of_names((spelling,), joined(spelling))
        yield f"listed named {joined(spelling)}", listed.supplier_id
    if key := tax_id_key(listed.tax_id or ""):
        yield f"listed with tax id {key}", listed.supplier_id


def listed_spellings(listed: ListedSupplier) -> list[str]:
    return [spelling for name in (listed.name, *listed.other_names) for spelling in spellings_of(name)]


def _links_of_names(spellings: tuple[str, ...], party: str) -> Iterator[Link]:
    for spelling in spellings:
        keys = {joined(spelling), in_any_order(spelling), initials(spelling)}
        yield from ((f"name {key}", f"{party} {spelling}") for key in keys if key)
        yield f"backwards {joined(spelling)[::-1]}", f"{party} {spelling}"


def _names_like(tenant: str, spellings: tuple[str, ...], books: Directory) -> tuple[list[str], list[str]]:
    """The parties with the same name, its own first, and those with a near one."""
    same, near = [joined(spelling) for spelling in spellings], []
    for spelling in spellings if spellings[0][0] not in "#@" else ():
        words = spelling.split()[:_MOST_WORDS]
        keys = {"".join(words[:count]) for count in range(1, len(words))} | {in_any_order(spelling), initials(spelling)}
        found = books.linked(tenant, *[f"name {key}" for key in sorted(filter(None, keys))])
        found += books.linked_around(tenant, "name ", joined(spelling))
        found += books.linked_around(tenant, "backwards ", joined(spelling)[::-1])
        for value in dict.fromkeys(found):
            party, _, other = value.partition(" ")
            if (kind := kinship(spelling, other)) == "same":
                same.append(party)
            elif kind:
                near.append(party)
    return list(dict.fromkeys(same)), [party for party in dict.fromkeys(near) if party not in same]


def _in_the_books(
    tenant: str, bill: DuplicateKeys, named: list[str], near: list[str], books: Directory
) -> tuple[Supplier | None, list[Supplier]]:
    by_name = suppliers_named(tenant, [party for party in named if party != "#"], books)
    by_tax_id = _suppliers(tenant, [f"supplier with tax id {bill.tax_id}"], books) if bill.tax_id else []
    if own := [each for each in by_tax_id if bill.tax_id in map(tax_id_key, each.tax_ids)]:
        with_both = next((each for each in own if each in by_name), None)
        return (with_both, []) if with_both else (own[0], by_name)
    # Under another tax id, only the very same name is the same supplier: Bauer is not Baur.
    key = name_key(bill.name or "")
    fitting = [each for each in by_name if name_key(each.name) == key or not (bill.tax_id and each.tax_ids)]
    if fitting:
        return max(fitting, key=lambda each: (_shares_an_account(bill, each), name_key(each.name) == key)), []
    alike = by_name + suppliers_named(tenant, near, books) if near else by_name
    sharing = [each for each in alike if _shares_an_account(bill, each) and not (bill.tax_id and each.tax_ids)]
    return (sharing[0], []) if sharing else (None, alike)


def _shares_an_account(bill: DuplicateKeys, supplier: Supplier) -> bool:
    return any(is_among(account, list(supplier.accounts)) for account in bill.accounts)


def _suppliers(tenant: str, keys: list[str], books: Directory) -> list[Supplier]:
    ids = dict.fromkeys(books.linked(tenant, *keys))
    return [supplier for supplier_id in ids if (supplier := books.supplier(tenant, supplier_id))]


def _on_the_list(
    tenant: str, bill: DuplicateKeys, named: list[str], near: list[str], books: Directory
) -> tuple[ListedSupplier | None, ListedSupplier | None]:
    """The one listed supplier that it is, or else the one that it is most like."""

    def entries(key: str) -> list[ListedSupplier]:
        return [listed for each in books.linked(tenant, key) if (listed := books.list_entry(tenant, each))]

    def with_names(parties: list[str]) -> list[ListedSupplier]:
        # Links outlast a change of the list.
        found = ((party, each) for party in parties for each in entries(f"listed named {party}"))
        current = {each.supplier_id: each for party, each in found if party in map(joined, listed_spellings(each))}
        return list(current.values())

    def tax_id_of(listed: ListedSupplier) -> str | None:
        return tax_id_key(listed.tax_id or "")

    def shares_an_account(listed: ListedSupplier) -> bool:
        return any(is_among(account, listed.accounts) for account in bill.accounts)

    if bill.listed_as:
        return books.list_entry(tenant, bill.listed_as), None
    by_name, nearly = with_names(named), with_names(near)
    by_tax_id = [each for each in entries(f"listed with tax id {bill.tax_id}") if tax_id_of(each) == bill.tax_id]
    if by_tax_id:
        # One listed supplier's name with another's tax id is neither's bill.
        found = [each for each in by_tax_id if each in by_name] if by_name else by_tax_id
    else:
        found = by_name or list(filter(shares_an_account, nearly))
        found = [each for each in found if not (bill.tax_id and tax_id_of(each))]
    found = found if len(found) < 2 else list(filter(shares_an_account, found))
    return (found[0], None) if len(found) == 1 else (None, next(iter(by_name + by_tax_id + nearly), None))
