import re
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossfoot.cli.reporting import write_file
from crossfoot.errors import CrossfootError
from crossfoot.reports.render import (
    Axis,
    Bar,
    BarChart,
    CrossTable,
    Heading,
    Note,
    Plot,
    Point,
    Table,
    Tile,
    Tiles,
    as_html,
)

MARKUP = '<script>alert("x")</script>'


def draw(*blocks):
    return as_html(MARKUP, blocks)


def body_of(page):
    return ElementTree.fromstring(re.search("<main>.*</main>", page, re.DOTALL)[0])


@given(st.floats(0, 1) | st.integers(0, 10**9))
def test_an_axis_reaches_its_largest_value_in_a_few_steps(largest):
    axis = Axis.covering(largest, smallest_step=0.001)
    assert axis.percent(largest) <= 100
    assert 1 <= axis.steps <= 5


def test_a_bar_and_its_interval_are_drawn_to_scale():
    body = body_of(draw(BarChart([Bar("a", 0.5, "half", interval=(0.25, 0.9))], shares=True)))
    interval = body.find(".//line[@class='interval']")
    assert body.find(".//rect").get("width") == "50.0%"
    assert (interval.get("x1"), interval.get("x2")) == ("25.0%", "90.0%")
    assert [text.text for text in body.iter("text")] == ["0%", "20%", "40%", "60%", "80%", "100%"]


def test_points_that_coincide_share_one_label():
    body = body_of(draw(Plot([Point(0, 0, "a"), Point(0, 0, "b"), Point(10, 5, "c")], "x", "y")))
    assert [(dot.get("cx"), dot.get("cy")) for dot in body.iter("circle")] == [("0.0", "260.0"), ("600.0", "0.0")]
    assert "a, b" in [text.text for text in body.iter("text")]


def test_a_cell_is_shaded_by_its_share_of_the_row():
    table = CrossTable(["a"], ["x", "y", "z"], {("a", "x"): 99, ("a", "y"): 1})
    assert [table.shade("a", column) for column in table.columns] == [4, 1, 0]


@pytest.mark.parametrize(
    "block",
    [
        BarChart([Bar(MARKUP, 1, MARKUP)]),
        Plot([Point(1, 1, MARKUP)], MARKUP, MARKUP),
        CrossTable([MARKUP], [MARKUP], {(MARKUP, MARKUP): 1}, MARKUP),
        Table(MARKUP, [MARKUP], [[MARKUP]]),
        Tiles([Tile(MARKUP, MARKUP, MARKUP)]),
        Heading(MARKUP),
        Note(MARKUP),
    ],
)
def test_text_stays_text_and_nothing_is_fetched(block):
    page = draw(block)
    assert MARKUP in "".join(body_of(page).itertext())
    assert not re.search(r"<script|<link|src=|href=|url\(|@import", page)


def test_a_report_that_cannot_be_written_says_why(tmp_path):
    with pytest.raises(CrossfootError, match="No such file or directory"):
        write_file(tmp_path / "absent" / "report.html", [""])
