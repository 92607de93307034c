import pytest

from tests.support.archive import crossfoot


def test_it_tells_every_step_in_order_for_each_tenant(history):
    story, other = crossfoot("explain", *history.options, "life").lines
    assert [(step["entry"]["kind"], step["entry"]["result"]) for step in story["steps"]] == [
        ("reading", "applied"),
        ("reading", "repeated"),
        ("decision", "refused"),
        ("decision", "applied"),
        ("replay", "refused"),
    ]
    assert (story["standing"], story["revision"], list(story["policies"])) == ("booked", 1, history.policies)
    assert "Crane hire" in story["steps"][0]["event"]["source_text"]
    assert (other["tenant"], len(other["steps"])) == ("north", 1)


def test_people_see_checks_skips_decisions_and_policies(history):
    words = crossfoot("explain", *history.options, "life", "--tenant", "default", "--page", terminal=True).words
    at = 0
    for text in (
        "life, of tenant default: booked, revision 1",
        "reading first-reading",
        "failed: required_missing",
        "skipped:",
        "off: source_missing",
        "read by ocr-2",
        "Crane hire",
        "this content was judged before",
        "override_needed: checks still fail",
        "correct, by ana",
        "note: printed \\x1b[2J by the total",
        "stale: the review is no longer open",
        "tolerance.EUR = 0.05",
    ):
        at = words.index(text, at)
    assert "north" not in words


@pytest.mark.parametrize(("document", "standing"), [("both", "discarded"), ("voided", "voided")])
def test_it_says_where_the_document_stands(history, document, standing):
    assert crossfoot("explain", *history.options, document).json["standing"] == standing


def test_the_verdict_outlives_the_event(history):
    words = crossfoot("explain", *history.options, "expired", terminal=True).words
    assert "event: removed by retention" in words
    assert "failed: amount_above_limit" in words


@pytest.mark.parametrize(("name", "hint"), [("lif", "waiting to be judged"), ("first-reading", 'document "life"')])
def test_an_unknown_document_gets_a_hint(history, name, hint):
    ran = crossfoot("explain", *history.options, name)
    assert (ran.code, ran.out) == (1, "")
    assert hint in ran.err
