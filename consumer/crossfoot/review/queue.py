"""The page's lists: which documents a request selects, in what order, and which comes next."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

from crossfoot.books.listing import WAITING, DocumentKey, Listing, ListQuery, ListState, numbers_in, terms_of
from crossfoot.books.store import Filter, ReadModel

PAGE_ROWS = 50
VIEWS: dict[str, tuple[ListState, ...]] = {
    "waiting": WAITING,
    **{standing: (standing,) for standing in WAITING},
    "booked": ("booked", "audit"),
    "all": (),
}
_ORDERS: dict[str, tuple[Literal["since", "size"], bool]] = {
    "oldest": ("since", False),
    "newest": ("since", True),
    "largest": ("size", True),
    "smallest": ("size", False),
}
_FILTERS: dict[str, Filter] = {"check": "check", "currency": "currency", "of_tenant": "tenant"}
_PARAMETERS = ("view", "sort", "q", "check", "currency", "of_tenant", "page")
_MAX_CHOICES = 200


@dataclass(frozen=True)
class Selection:
    """A list's query parameters. They travel in every address, so that a list can be bookmarked."""

    view: str = ""
    sort: str = ""
    q: str = ""
    check: str = ""
    currency: str = ""
    of_tenant: str = ""
    page: str = ""
    visible: frozenset[str] | None = None
    """The tenants that the person may see, which no address can change."""

    @classmethod
    def of(cls, arguments: Mapping[str, str], visible: frozenset[str] | None) -> Self:
        given = {name: arguments.get(name, "").replace("\0", "").strip() for name in _PARAMETERS}
        given["view"] = given["view"] if given["view"] in VIEWS else ""
        given["sort"] = given["sort"] if given["sort"] in _ORDERS else ""
        return cls(**given, visible=visible)

    def arguments(self, **changes: object) -> dict[str, Any]:
        given = {name: getattr(self, name) for name in _PARAMETERS} | changes
        return {name: value for name, value in given.items() if value not in ("", None)}

    @property
    def is_queue(self) -> bool:
        return self.view not in ("booked", "all")

    @property
    def is_filtered(self) -> bool:
        return bool(self.q or self.check or self.currency or self.of_tenant)

    @property
    def order(self) -> str:
        return self.sort or ("oldest" if self.is_queue else "newest")

    @property
    def query(self) -> ListQuery:
        tenants = self.visible
        if self.of_tenant:
            tenants = frozenset({self.of_tenant}) if tenants is None else tenants & {self.of_tenant}
        standings = VIEWS[self.view or "waiting"]
        return ListQuery(standings, tenants, self.currency, self.check, terms_of(self.q), *_ORDERS[self.order])

    def sort_value(self, listing: Listing) -> float:
        """Returns where a document stands in the order. Deciding it changes that, so its form carries the value."""
        return listing.since if self.query.sort_by == "since" else listing.summary.size


def rows(books: ReadModel, selection: Selection, page: int) -> list[Listing]:
    """Returns a page of the list. Documents that have the very number which was searched for lead the first."""
    query, numbers = selection.query, numbers_in(selection.q)
    exact = books.listings(replace(query, terms=(*query.terms, numbers)), PAGE_ROWS) if numbers else []
    others = books.listings(query, PAGE_ROWS, skip=(page - 1) * PAGE_ROWS)
    return (exact if page == 1 else []) + [each for each in others if each not in exact]


def count_elsewhere(books: ReadModel, selection: Selection, count: int) -> int:
    """Counts what a search finds outside the selected list."""
    everywhere = replace(selection.query, standings=())
    return sum(books.count_listings(everywhere).values()) - count if selection.q and selection.view != "all" else 0


def waiting_counts(books: ReadModel, selection: Selection) -> dict[str, int]:
    """Counts each view of the queue, under the selection's filters."""
    counts = books.count_listings(replace(selection.query, standings=WAITING))
    return {"waiting": sum(counts.values())} | {standing: counts.get(standing, 0) for standing in WAITING}


def choices(books: ReadModel, selection: Selection) -> dict[str, list[str]]:
    """Returns what each filter can be set to, going by the documents in the view."""
    view = ListQuery(selection.query.standings, selection.visible)
    return {
        name: sorted((books.filter_values(view, column, _MAX_CHOICES) | {getattr(selection, name)}) - {""})
        for name, column in _FILTERS.items()
    }


def next_after(
    books: ReadModel, selection: Selection, sort_value: float, key: DocumentKey, taken: Container[DocumentKey]
) -> DocumentKey | None:
    """Returns the next document, starting over at the end. Those that colleagues have `taken` come last."""
    query = selection.query
    listings = books.listings(query, PAGE_ROWS, after=(sort_value, key)) + books.listings(query, PAGE_ROWS)
    candidates = [other for each in listings if (other := (each.tenant, each.document_id)) != key]
    return min(candidates, key=lambda each: each in taken, default=None)
