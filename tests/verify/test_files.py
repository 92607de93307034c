import json

import pytest

from crossfoot.errors import CrossfootError
from crossfoot.files.messages import read_items

A, B = {"event_id": "a", "lines": [{"text": "é\u2028"}]}, {"event_id": "b"}
LINE_A, LINE_B = json.dumps(A, ensure_ascii=False), json.dumps(B)


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "events"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_items(path))

    return read


@pytest.mark.parametrize(
    ("content", "messages"),
    [
        (f"{LINE_A}\n{LINE_B}", [A, B]),
        (f"\ufeff\r\n{LINE_A}\r\n \r\n\ufeff{LINE_B}\r\n\r\n", [A, B]),
        (json.dumps([A, B]), [A, B]),
        ("\ufeff" + json.dumps([A, B], indent=2).replace("\n", "\r\n"), [A, B]),
        (f"[\n{LINE_A},\n{LINE_B}\n]\n", [A, B]),
        (json.dumps(A, indent=2), [A]),
        ("[]", []),
        ("\n\n", []),
    ],
)
def test_each_layout_gives_the_same_messages(read, content, messages):
    assert [item.message for item in read(content)] == messages


@pytest.mark.parametrize(
    "bad", [b"{", b"[", b'{"event_id": "cut', b"junk", b"\xff", b'{"a": "\xe9"}', b"[" * 100_000], ids=range(7)
)
def test_a_bad_line_is_named_by_its_number_and_the_rest_go_on(read, bad):
    items = read(b"\n".join([bad, LINE_A.encode(), b"", bad, LINE_B.encode()]))
    assert [(item.position, item.text) for item in items if item.error] == [("line 1", bad), ("line 4", bad)]
    assert [item.message for item in items if not item.error] == [A, B]


def test_a_bad_item_of_an_array_leaves_the_others(read):
    items = read(b'[{"a": "\xe9"}, ' + LINE_B.encode() + b"]")
    assert [(item.position, item.message) for item in items] == [("item 1", None), ("item 2", B)]


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        (f"[\n\n{LINE_A},\n{LINE_A},\n{LINE_B}\n", "cut off after line 5"),
        ('{\n  "a": 1,\n\n  "b": oops,\n  "c": 2\n}', "invalid character near line 4"),
        (json.dumps(B, indent=2) + "\n" + json.dumps(B, indent=2), "trailing characters near line 4"),
        (LINE_A.encode("utf-16"), "UTF-16 text; save it as UTF-8"),
    ],
)
def test_a_file_that_is_broken_as_a_whole_gives_one_message(read, content, fault):
    with pytest.raises(CrossfootError, match=fault):
        read(content)


def test_a_file_that_cannot_be_opened_is_named(tmp_path):
    with pytest.raises(CrossfootError, match=r"cannot read .*absent: No such file"):
        list(read_items(tmp_path / "absent"))
