import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

import crossfoot
from crossfoot.text.folding import FoldedText, fold_value, nfkc
from tests.support.events import invoice

# Sorting this many marks in one run takes a quarter of an hour.
MANY = 500_000


@given(st.text(max_size=29))
def test_ordinary_text_is_normalised_as_unicode_says(text):
    assert nfkc(text) == unicodedata.normalize("NFKC", text)


def test_a_span_after_a_long_run_of_marks_points_into_the_original():
    original = "a" + "\u0301\u0316" * MANY + " total"
    folded = FoldedText(original)
    assert (folded.text, original[slice(*folded.span(2, 7))]) == ("a total", "total")


@pytest.mark.parametrize("marks", ["\u0301\u0316", "\u0f73", "\uff9e\u0316"])
def test_a_value_with_a_long_run_of_marks_is_folded(marks):
    folded = fold_value("A" + marks * (MANY // 2) + "B")
    assert (folded[0], folded[-1]) == ("a", "b")


def test_a_page_with_a_long_run_of_marks_is_judged():
    event = invoice("a")
    event["source_text"] += "\na" + "\u0301\u0316" * MANY
    assert crossfoot.verify(event).status == "accept"
