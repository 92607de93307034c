"""The tenants that any replica has seen. The catalog has them, since two spellings fall into two partitions."""

from crossfoot.kafka.catalog import Catalog, Key
from crossfoot.text import jsontext
from crossfoot.text.names import tenant_key

TENANTS = Key("tenant", str)


class Tenants:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._first: dict[str, str] = {}

    def all(self) -> list[str]:
        return list(self._catalog.read().under(TENANTS).values())

    def first_spelling(self, tenant: str) -> str:
        """Records the tenant, unless one whose name differs only in case or spacing came before it."""
        key = jsontext.digest(tenant_key(tenant))
        if key not in self._first:
            first = self._catalog.read().get(TENANTS / key)
            if first is None:
                self._catalog.put(TENANTS / key, tenant)
            self._first[key] = first or tenant
        return self._first[key]
