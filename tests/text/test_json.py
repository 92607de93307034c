import pytest
from hypothesis import given

from crossfoot.text import jsontext
from crossfoot.text.limits import MAX_NESTING, MAX_RECORD_BYTES
from tests.support.json_values import json_values, nested


@given(json_values)
def test_json_comes_back_as_it_went(value):
    text = jsontext.render(value)
    assert jsontext.parse(text) == value
    assert jsontext.render(jsontext.parse(text)) == text


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        (b"", "empty"),
        (b'{"a": "cut', "truncated"),
        (b'{"a": NaN}', "not valid JSON"),
        (b'{"a": 1} x', "trailing characters"),
        (b'{"a": "caf\xe9"}', "UTF-8"),
        (b'{"a": "\\ud800"}', "not valid JSON"),
        (b"1e" + b"9" * 30, "out of range"),
        (b"9" * 100_000, "out of range"),
        (b"[" * 1_000_000, "nested more than 32"),
        (jsontext.render(nested(MAX_NESTING + 1)), "nested more than 32"),
        (b" " * MAX_RECORD_BYTES + b"1", "the limit is 4,194,304"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_parsed_is_refused_with_the_cause(text, fault):
    with pytest.raises(jsontext.Undecodable, match=fault):
        jsontext.parse(text)


def test_what_is_just_within_the_limits_is_read():
    assert jsontext.parse(jsontext.render(nested(MAX_NESTING))) == nested(MAX_NESTING)
    assert jsontext.parse(b" " * (MAX_RECORD_BYTES - 1) + b"1") == 1
    assert jsontext.parse(b'"' + b"[" * 100 + b'"') == "[" * 100


def test_the_digest_that_stored_ids_are_made_with_does_not_change():
    # The first half of the SHA-256 of ["default",{"a":1.50,"b":"é"}].
    assert (
        jsontext.digest("default", jsontext.parse('{"b": "é", "a": 1.50}'.encode()))
        == "bfe4315d8b881979a875d7e5d02a4d5e"
    )
