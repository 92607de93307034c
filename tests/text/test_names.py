import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossfoot.text.names import name_key, number_key
from crossfoot.text.wordlists import load_word_list

FORMS = load_word_list("crossfoot.text", "words/legal_forms.toml")["legal_forms"]


def test_every_form_that_a_page_may_leave_out_is_left_out_of_the_key():
    spellings = [each if len(each) > 1 else f"({each})" for spellings in FORMS.values() for each in spellings]
    assert {name_key(f"Tern {spelling}") for spelling in spellings} == {"tern"}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Müller GmbH & Co. KG", "MULLER"),
        ("Morel et Cie", "Morel & Cie"),
        ("The Copper Kettle Co. Ltd", "Copper Kettle"),
        ("Segi Cash & Carry SDN.BHD", "Segi Cash and Carry S/B"),
        ("ООО «Ромашка»", "Ромашка"),
        ("Oy Lehto Ab", "Lehto"),
        ("㈱青葉", "青葉株式会社"),
        ("(주)한빛", "한빛 주식회사"),
        ("Ørsted A/S", "Orsted"),
        ("J. A. S. Ltd", "JAS Limited"),
    ],
)
def test_spellings_of_one_name_share_a_key(one, other):
    assert name_key(one) == name_key(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("AB Foods", "AG Foods"),
        ("SAS Institute", "Institute"),
        ("Spa Supplies", "Supplies"),
        ("J A S Ltd", "J A B Ltd"),
        ("Novak Sro Bau", "Novak Bau"),
        ("한빛 소주", "한빛 소"),
        ("有田商店", "田商店"),
        ("SIA", "UAB"),
    ],
)
def test_what_only_looks_like_a_legal_form_stays_in_the_key(one, other):
    assert name_key(one) != name_key(other)


@given(st.lists(st.sampled_from(["tern", "a", "s", "b", "&", "and", "the", "co", "sro", "sia", "é"]), min_size=1))
def test_a_key_is_never_empty_and_ignores_case(words):
    name = " ".join(words)
    assert name_key(name) == name_key(name.upper()) != ""


def test_every_kind_of_digit_counts_in_a_number():
    assert number_key("INV-٤٢") == number_key("inv 042") != number_key("INV-4③")
