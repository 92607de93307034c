"""Lists of documents: which of them, in what order, and which comes next."""

import json
import sqlite3
from collections.abc import Container, Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any, Self

from crossfoot.review.index import Index
from crossfoot.review.listing import WAITING
from crossfoot.text.names import identifier_key

PAGE_ROWS = 50
VIEWS: dict[str, str] = {
    "waiting": "waiting",
    **{standing: f"waiting AND standing = '{standing}'" for standing in WAITING},
    "booked": "standing IN ('booked', 'audit', 'amendment')",
    "all": "1",
}
ORDERS = {
    "oldest": ("since", "ASC"),
    "newest": ("since", "DESC"),
    "largest": ("size", "DESC"),
    "smallest": ("size", "ASC"),
}
_MOST_WORDS = 10
_MOST_CHOICES = 200

Row = dict[str, Any]
Name = tuple[str, str]
"""A tenant and a document id."""


@dataclass(frozen=True)
class Selection:
    """It travels in the address, under these names, so that a list can be bookmarked."""

    view: str = ""
    sort: str = ""
    q: str = ""
    check: str = ""
    currency: str = ""
    of_tenant: str = ""

    @classmethod
    def of(cls, arguments: Mapping[str, str]) -> Self:
        given = {field.name: arguments.get(field.name, "").strip() for field in fields(cls)}
        given["view"] = given["view"] if given["view"] in VIEWS else ""
        given["sort"] = given["sort"] if given["sort"] in ORDERS else ""
        return cls(**given)

    def arguments(self, **changes: object) -> dict[str, Any]:
        return {name: value for name, value in (asdict(self) | changes).items() if value not in ("", None)}

    @property
    def is_queue(self) -> bool:
        return self.view not in ("booked", "all")

    @property
    def is_filtered(self) -> bool:
        return bool(self.q or self.check or self.currency or self.of_tenant)

    @property
    def order(self) -> str:
        return self.sort or ("oldest" if self.is_queue else "newest")


def rows(index: Index, selection: Selection, page: int) -> list[Row]:
    where, values = _where(selection)
    query = f"SELECT * FROM documents WHERE {where} ORDER BY {_order_by(selection)} LIMIT ? OFFSET ?"
    return _rows(index, query, [*values, PAGE_ROWS, (page - 1) * PAGE_ROWS])


def count(index: Index, selection: Selection) -> int:
    where, values = _where(selection)
    return int(index.db.execute(f"SELECT count(*) FROM documents WHERE {where}", values).fetchone()[0])


def waiting_counts(index: Index, selection: Selection) -> dict[str, int]:
    """For each view of the queue, under the selection's filters."""
    where, values = _where(Selection(**selection.arguments(view="")))
    counts = dict(index.db.execute(f"SELECT standing, count(*) FROM documents WHERE {where} GROUP BY 1", values))
    return {"waiting": sum(counts.values())} | {standing: counts.get(standing, 0) for standing in WAITING}


def choices(index: Index, selection: Selection) -> dict[str, list[str]]:
    """What each filter can be set to, going by the documents in the view."""
    sources = {
        "check": "value FROM documents, json_each(checks)",
        "currency": "currency FROM documents",
        "of_tenant": "tenant FROM documents",
    }
    where, found = VIEWS[selection.view or "waiting"], {}
    for name, source in sources.items():
        values = index.db.execute(f"SELECT DISTINCT {source} WHERE {where} LIMIT {_MOST_CHOICES}")
        found[name] = sorted({getattr(selection, name), *(value for (value,) in values)} - {""})
    return found


def row_of(index: Index, name: Name) -> Row:
    return _rows(index, "SELECT * FROM documents WHERE tenant = ? AND document_id = ?", list(name))[0]


def place_of(row: Row, selection: Selection) -> float:
    """Where a document stands in the order. Deciding it changes that, so its form carries the place along."""
    return float(row[ORDERS[selection.order][0]])


def next_after(index: Index, selection: Selection, place: float, name: Name, taken: Container[Name]) -> Name | None:
    """The next document, starting over at the end. Those that colleagues have `taken` come last."""
    where, values = _where(selection)
    column, direction = ORDERS[selection.order]
    later, earlier = "><" if direction == "ASC" else "<>"
    candidates: list[Name] = []
    for side in (later, earlier):
        query = f"SELECT tenant, document_id FROM documents WHERE {where} AND ({column}, tenant, document_id) {side}"
        query += f" (?, ?, ?) ORDER BY {_order_by(selection)} LIMIT {PAGE_ROWS}"
        candidates += (each for each in index.db.execute(query, [*values, place, *name]) if each != name)
    return min(candidates, key=lambda each: each in taken, default=None)


def _where(selection: Selection) -> tuple[str, list[object]]:
    filters = [
        ("currency = ?", selection.currency),
        ("tenant = ?", selection.of_tenant),
        ("instr(checks, ?)", selection.check and json.dumps(selection.check)),
        *(("instr(words, ?)", identifier_key(word)) for word in _words(selection.q)),
    ]
    conditions = [VIEWS[selection.view or "waiting"], *(condition for condition, value in filters if value)]
    return " AND ".join(conditions), [value for _, value in filters if value]


def _words(search: str) -> list[str]:
    """Punctuation is not in the index, so the "&" of a name is left out."""
    return ([word for word in search.split() if any(map(str.isalnum, word))] or search.split())[:_MOST_WORDS]


def _order_by(selection: Selection) -> str:
    column, direction = ORDERS[selection.order]
    return f"{column} {direction}, tenant {direction}, document_id {direction}"


def _rows(index: Index, query: str, values: list[object]) -> list[Row]:
    cursor = index.db.cursor()
    cursor.row_factory = sqlite3.Row
    return [{**row, "checks": json.loads(row["checks"])} for row in cursor.execute(query, values)]
