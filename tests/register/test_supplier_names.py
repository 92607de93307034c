"""One supplier under several spellings of its legal form, and two suppliers that only look alike."""

import pytest

from crossfoot.register.journal import Entry
from tests.stored.test_first_release import values
from tests.support.desk import post_to
from tests.support.events import invoice

IBAN, OTHER_IBAN = "IE29AIBK93115212345678", "DE89370400440532013000"


def failed(entry):
    return [finding.check for finding in entry.verdict.deciding_findings]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Novak s.r.o.", "Novak"),
        ("Novak", "Novák, spol. s r. o."),
        ("Maju Berhad", "Maju Bhd"),
        ("Kowalski sp. z o.o.", "Kowalski"),
        ("Hansen A/S", "Hansen"),
        ("SARL Morel", "Morel S.A.R.L."),
    ],
)
def test_one_bill_is_booked_once_whatever_the_legal_form(desk, first, second):
    assert desk.read(invoice("first", number="HC-2041", supplier_name=first)).verdict.action == "book"
    again = desk.read(invoice("second", number="HC-2041", supplier_name=second))
    assert (again.verdict.status, failed(again)) == ("review", ["duplicate"])


@pytest.mark.parametrize(
    ("first", "second"),
    [("AB Foods Ltd", "SB Foods Ltd"), ("SA Recycling LLC", "Recycling LLC"), ("Cargo S & L", "Cargo A & B")],
)
def test_initials_that_spell_a_legal_form_still_tell_suppliers_apart(desk, first, second):
    one = desk.read(invoice("first", number="HC-2041", supplier_name=first, iban=IBAN))
    other = desk.read(invoice("second", number="HC-2041", supplier_name=second, iban=OTHER_IBAN))
    assert one.verdict.supplier_id != other.verdict.supplier_id
    assert other.verdict.action == ("book" if second not in first else None)


def test_books_rebuilt_from_the_first_release_know_a_supplier_without_its_legal_form(desk):
    journal = [value.replace(b"Harbour Cranes Ltd", b"Novak s.r.o.") for value in values("journal")]
    assert journal != values("journal")
    entries = [Entry.from_json(value) for value in journal]
    desk.cases = [None] * (max(entry.case for entry in entries) + 1)
    for entry in entries:
        post_to(desk.store, entry)
    (finding,) = desk.read(invoice("new", number="HC-LARGE", supplier_name="Novak")).verdict.findings
    assert (finding.check, finding.expected) == ("duplicate", "large")
