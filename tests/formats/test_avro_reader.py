"""Records under a producer's own schema."""

import io
import struct
import uuid
from datetime import UTC, date, datetime
from decimal import Decimal

import fastavro
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossfoot.kafka.codec.reader import AvroReader
from crossfoot.text.jsontext import Undecodable

ID = uuid.UUID(int=7)
MOMENT = datetime(2026, 3, 17, 9, 30, 0, 250_000, UTC)
CHAIN = {"type": "record", "name": "Link", "fields": [{"name": "next", "type": ["null", "Link"]}]}


def written(schema, value):
    body = io.BytesIO()
    fastavro.schemaless_writer(body, schema, value)
    return body.getvalue()


def decimal(precision, scale, **fixed):
    return {"type": "bytes", "logicalType": "decimal", "precision": precision, "scale": scale} | fixed


@pytest.mark.parametrize(
    ("schema", "value", "read"),
    [
        (["null", decimal(9, 2)], Decimal("-12480.00"), Decimal("-12480.00")),
        (decimal(9, 3, type="fixed", name="Money", size=8), Decimal("1.5"), Decimal("1.500")),
        ("double", 0.1, Decimal("0.1")),
        ("float", 1248.1, Decimal("1248.1")),
        ("double", float("nan"), "nan"),
        ({"type": "int", "logicalType": "date"}, date(2026, 3, 17), "2026-03-17"),
        ({"type": "int", "logicalType": "date"}, 20260317, "20260317 days after 1970"),
        ({"type": "long", "logicalType": "timestamp-millis"}, MOMENT, "2026-03-17T09:30:00.250000Z"),
        ({"type": "long", "logicalType": "timestamp-micros"}, MOMENT, "2026-03-17T09:30:00.250000Z"),
        ({"type": "long", "logicalType": "timestamp-millis"}, 2**62, f"{2**62} millis after 1970"),
        ({"type": "string", "logicalType": "uuid"}, ID, str(ID)),
        ({"type": "int", "logicalType": "time-millis"}, 5, 5),
        ({"type": "enum", "name": "Kind", "symbols": ["CREDIT_NOTE"]}, "CREDIT_NOTE", "CREDIT_NOTE"),
        ({"type": "map", "values": "bytes"}, {"scan": b"\xff"}, {"scan": "/w=="}),
        (CHAIN, {"next": {"next": None}}, {"next": {"next": None}}),
    ],
)
def test_each_type_becomes_what_json_would_have_held(schema, value, read):
    assert repr(AvroReader(schema).read(written(schema, value))) == repr(read)


@given(st.integers(-(10**35), 10**35), st.integers(0, 6))
def test_a_decimal_is_never_rounded_even_past_its_precision(unscaled, scale):
    body = written("bytes", unscaled.to_bytes(16, signed=True))
    assert AvroReader(decimal(6, scale)).read(body).as_tuple() == Decimal(f"{unscaled}E-{scale}").as_tuple()


@given(st.floats(width=32, allow_nan=False, allow_infinity=False) | st.just(3.4028234663852886e38))
def test_a_float_becomes_digits_that_name_it(number):
    body = struct.pack("<f", number)
    assert struct.pack("<f", AvroReader("float").read(body)) == body


def test_a_recursive_record_stops_at_the_limit_on_nesting():
    with pytest.raises(Undecodable, match="nested more than 32"):
        AvroReader(CHAIN).read(b"\x02" * 1_000_000 + b"\x00")


def test_an_absurd_count_of_items_ends_with_the_record():
    with pytest.raises(Undecodable, match="truncated"):
        AvroReader({"type": "array", "items": "boolean"}).read(written("long", 2**60) + b"\x01")


@pytest.mark.parametrize(
    ("schema", "fault"),
    [
        ({"type": "array", "items": "null"}, "items which hold nothing"),
        ({"type": "array", "items": {"type": "record", "name": "Empty", "fields": []}}, "items which hold nothing"),
        ({"type": "record", "name": "A", "fields": [{"name": "b", "type": "Unknown"}]}, "not valid"),
    ],
)
def test_a_schema_that_cannot_be_read_safely_is_refused(schema, fault):
    with pytest.raises(Undecodable, match=fault):
        AvroReader(schema)
