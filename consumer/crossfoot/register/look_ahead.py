"""Tells what the rules will look up for a reading, so that a database can be asked for many readings at once."""

from crossfoot.register.cases import ReadingCase
from crossfoot.register.claims import claim_of
from crossfoot.register.identity import identify, supplier_named
from crossfoot.register.tombstones import thrown_out_with
from crossfoot.register.twins import where_to_look


class FirstQuestions:
    """A directory that knows nobody. It notes the keys that it is asked for, so that a store can fetch them at once."""

    def __init__(self) -> None:
        self.keys: list[str] = []
        self.keys_to_look_around: list[str] = []

    def linked(self, tenant: str, *keys: str) -> list[str]:
        self.keys += keys
        return []

    def linked_around(self, tenant: str, kind: str, key: str) -> list[str]:
        self.keys_to_look_around.append(kind + key)
        return []

    def supplier(self, tenant: str, supplier_id: str) -> None: ...

    def list_entry(self, tenant: str, supplier_id: str) -> None: ...


def first_look_ups(case: ReadingCase, questions: FirstQuestions) -> list[str]:
    """Notes the reading's first questions about its supplier, and returns the keys that a duplicate would have."""
    if (claim := claim_of(case.provisional.document_type, case.provisional.header, case.imprint)) is None:
        return []
    identify(case.tenant, claim, questions)
    supplier_named(case.tenant, case.imprint.other_names if case.imprint else (), questions)
    questions.linked(case.tenant, *map(thrown_out_with, claim.accounts))
    return [*dict(where_to_look(claim)), *claim.as_anyones]
