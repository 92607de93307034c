"""The review page's lists. Counts and searches stop early, so that a large table answers as quickly as a small one."""

import json
import re
from typing import Any

from crossfoot.books.listing import MOST_COUNTED, WAITING, DocumentKey, Listing, ListQuery, Standing, Summary
from crossfoot.books.postgres.connection import Connection
from crossfoot.books.postgres.keys import DIGEST_BYTES, from_text, tenant_id, to_text
from crossfoot.books.store import Filter

COLUMNS = ", ".join((*Listing._fields[:-1], *Summary._fields))
_LIKE_SIGNS = re.compile(r"[\\%_]")
_OF_TENANTS = f"substring(id FOR {DIGEST_BYTES}) = ANY(%s)"


def row_of(listing: Listing) -> list[Any]:
    values = (*listing[:-1], *listing.summary[:-1], json.dumps(listing.summary.checks))
    return [to_text(each) if isinstance(each, str) else each for each in values]


def listing_of(row: tuple[Any, ...]) -> Listing:
    values: list[Any] = [from_text(each) if isinstance(each, str) else each for each in row]
    return Listing._make((*values[:6], Summary._make((*values[6:-1], json.loads(values[-1])))))


def listings(
    db: Connection, query: ListQuery, limit: int, skip: int, after: tuple[float, DocumentKey] | None
) -> list[Listing]:
    where, values = _matching(query)
    # Few matches are sorted. Many lie close enough together to be picked off the index of the order.
    is_few = bool(query.terms) and sum(count_listings(db, query).values()) <= MOST_COUNTED
    columns, beyond = (query.sort_by, "tenant", "document_id"), "<" if query.descending else ">"
    if after:
        where += f" AND {query.sort_by} {beyond}= %s AND ({', '.join(columns)}) {beyond} (%s, %s, %s)"
        values += after[0], after[0], *map(to_text, after[1])
    order = ", ".join(f"{column} {'DESC' if query.descending else 'ASC'}" for column in columns)
    rows = db.execute(
        f"WITH found AS {'' if is_few else 'NOT'} MATERIALIZED (SELECT {COLUMNS} FROM listings WHERE {where})"
        f" SELECT * FROM found ORDER BY {order} LIMIT %s OFFSET %s",
        [*values, limit, skip],
        prepare=False,
    )
    return [listing_of(row) for row in rows]


def count_listings(db: Connection, query: ListQuery) -> dict[Standing, int]:
    where, values = _matching(query)
    rows = db.execute(
        f"SELECT standing, count(*) FROM (SELECT standing FROM listings WHERE {where} LIMIT %s) found GROUP BY 1",
        [*values, query.most_counted],
        prepare=False,
    )
    return dict(rows.fetchall())


def filter_values(db: Connection, query: ListQuery, name: Filter, limit: int) -> set[str]:
    """Those that the tenants' documents have ever had."""
    where, values = ("true", []) if query.tenants is None else (_OF_TENANTS, [list(map(tenant_id, query.tenants))])
    rows = db.execute(f"SELECT DISTINCT value FROM facets WHERE {where} AND name = %s LIMIT %s", [*values, name, limit])
    return {from_text(value) for (value,) in rows}


def _matching(query: ListQuery) -> tuple[str, list[Any]]:
    conditions: list[tuple[str, list[Any]]] = [
        ("standing = ANY(%s)", [list(query.standings)]) if query.standings else ("NOT is_aside", [])
    ]
    if query.standings and set(query.standings) <= set(WAITING):
        conditions.append(("waiting IS NOT NULL", []))
    if query.tenants is not None:
        conditions.append((_OF_TENANTS, [list(map(tenant_id, query.tenants))]))
    if query.currency:
        conditions.append(("currency = %s", [to_text(query.currency)]))
    if query.check:
        conditions.append(("strpos(checks, %s) > 0", [json.dumps(query.check)]))
    for term in query.terms:
        patterns = ["%" + _LIKE_SIGNS.sub(r"\\\g<0>", to_text(each)) + "%" for each in term]
        conditions.append((f"({' OR '.join(['words LIKE %s'] * len(term))})", patterns))
    return " AND ".join(text for text, _ in conditions), [value for _, values in conditions for value in values]
