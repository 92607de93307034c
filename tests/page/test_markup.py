"""Markup is taken out with the way back to the source, and within stated limits."""

import tracemalloc

import pytest

from crossfoot.messages.event import Word
from crossfoot.page import boxes, layout
from crossfoot.page.layout import without_markup
from crossfoot.text.limits import PageTooLarge


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("", ""),
        ("Invoice # 7\nRye & Co <ap@rye.example>\n*****\n| 9.50 |", None),
        ("## Invoice\n**Total** \\$9.50", "Invoice\nTotal $9.50"),
        ("<p>Tea</p>\n|Total| 9.50<br>EUR |\nThanks", "Tea\n\n| Total | 9.50 |\n|  | EUR |\nThanks"),
        ("<TR><TD colspan=2> a|b </TD><td>&nbsp;9.50\n</td></TR>", "| a b |  | 9.50 |\n"),
        ("<tr><td rowspan=2>Tea</td><td>1</td></tr><tr><td>9.50</td></tr>", "| Tea | 1 |\n|  | 9.50 |\n"),
        ('<!-- PageFooter="Total 9.50" --><!-- PageBreak -->', "Total 9.50"),
    ],
)
def test_the_text_leads_back_to_its_source(source, text):
    page = without_markup(source)
    assert page.text == (source if text is None else text)
    if source:
        at = page.text.index("9.50")
        assert source[slice(*page.span(at, at + 4))] == "9.50"


def test_a_telephone_bill_of_200_pages_fits():
    call = ("03/04", "09:15", "555 0100", "Leeds, UK", "Peak", "12", "0.05", "0.60")
    row = "<tr>" + "".join(f"<td>{cell}</td>" for cell in call) + "</tr>\n"
    assert without_markup(f"<table>{row * 70}</table>" * 200).text.count("| 0.60 |") == 14_000


def test_padding_is_counted_before_it_is_built():
    source = ("<tr><td>" + "1<br>" * 40 + "<td colspan=38><td>") * 4000
    tracemalloc.start()
    try:
        with pytest.raises(PageTooLarge, match="more than 300,000 cells"):
            without_markup(source)
        assert tracemalloc.get_traced_memory()[1] < 30_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("part", "limit"),
    [("<td colspan=40>", "cells"), ("|", "cells"), ("<tr><td>", "cells"), ("a\\$", "tokens"), ("a<p>", "tokens")],
)
def test_every_way_to_grow_meets_a_limit(monkeypatch, part, limit):
    monkeypatch.setattr(layout, f"MAX_PAGE_{limit.upper()}", 1000)
    without_markup("<b>\n" + part * 20)
    with pytest.raises(PageTooLarge, match=f"more than 1,000 {limit}"):
        without_markup("<b>\n" + part * 1001)


@pytest.mark.parametrize(("rest", "pages", "limit"), [("", 10, "characters"), ("\n_" * 600, 1, "tokens")])
def test_a_page_of_boxes_is_bounded_too(monkeypatch, rest, pages, limit):
    words = [Word(text="a", page=page + 1, box=[0.99, 0, 0.991, 0.1]) for page in range(pages)]
    assert boxes.from_boxes("a " * pages + rest, words)
    monkeypatch.setattr(boxes, f"MAX_PAGE_{limit.upper()}", 1000)
    with pytest.raises(PageTooLarge, match=limit):
        boxes.from_boxes("a " * pages + rest, words)
