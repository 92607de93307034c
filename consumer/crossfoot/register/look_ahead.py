"""Tells what the rules will look up for a reading, so that a database can be asked for many readings at once."""

from crossfoot.register.cases import ReadingCase
from crossfoot.register.duplicate_keys import duplicate_keys_of
from crossfoot.register.identity import identify, supplier_named
from crossfoot.register.similar_bills import where_to_look
from crossfoot.register.tombstones import closed_with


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
    if (bill := duplicate_keys_of(case.provisional.document_type, case.provisional.header, case.page_facts)) is None:
        return []
    identify(case.tenant, bill, questions)
    supplier_named(case.tenant, questions, *(case.page_facts.other_names if case.page_facts else ()))
    questions.linked(case.tenant, *map(closed_with, bill.accounts))
    return [*dict(where_to_look(bill)), *bill.as_anyones]
