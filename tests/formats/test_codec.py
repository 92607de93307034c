"""Crossfoot's own messages, as JSON and in Avro's single-object encoding."""

import contextlib
import io
import json
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import avro.io
import avro.schema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import crossfoot
from crossfoot.kafka.codec import Codec
from crossfoot.local.demo import sample_events
from crossfoot.messages.decision import Decision, DecisionResult, ReplayRequest
from crossfoot.messages.event import Event
from crossfoot.messages.master_data import PurchaseOrder
from crossfoot.messages.verdict import Source, Verdict
from crossfoot.text.jsontext import Undecodable
from crossfoot.text.limits import MAX_NESTING, MAX_RECORD_BYTES
from tests.support.events import invoice
from tests.support.json_values import json_values, nested

SCHEMAS = Path(__file__).parents[2] / "schemas"
FORMATS = pytest.mark.parametrize("output_format", ["avro", "json"])
AVRO_EVENT = Codec().encode("topic", Event(**invoice("a", event={"event_id": "a", "metadata": {"batch": 7}})))


def there_and_back(message, output_format="avro"):
    codec = Codec(output_format)
    return codec.read_published(type(message), codec.encode("topic", message))


@FORMATS
def test_every_sample_verdict_comes_back_as_it_went(output_format):
    events = [*sample_events(), b"\xff", {"event_id": "a", "extraction": "text"}]
    events += [
        {
            "event_id": "b",
            "document_type": "contract",
            "extraction": {"notice_period": {"value": 9, "span": {"start": 1, "end": 2}}},
        },
        {"event_id": "c", "document_type": "pricing_explanation", "extraction": {"explanation": "Ten at 2.00."}},
    ]
    for verdict in map(crossfoot.verify, events):
        assert there_and_back(verdict, output_format) == verdict


@FORMATS
@pytest.mark.parametrize(
    "message",
    [
        Decision(
            decision_id="1",
            document_id="a",
            verdict_id="v",
            reviewer="ana",
            outcome="correct",
            corrections={"total": Decimal("1.50"), "tax": None},
        ),
        DecisionResult(
            result="refused", refusal="stale", message="Too late.", decided_at=datetime(2026, 3, 1, tzinfo=UTC)
        ),
        PurchaseOrder(order_number="PO-1", total="1,200.50", order_date="1 March 2026", currency="eur"),
        ReplayRequest(document_id="a", replaces="v", policy="p", action="book"),
    ],
    ids=lambda message: type(message).__name__,
)
def test_every_other_message_comes_back_as_it_went(message, output_format):
    assert there_and_back(message, output_format) == message


def test_an_event_gets_the_same_verdict_by_way_of_avro():
    for sample in sample_events():
        if (direct := crossfoot.verify(sample)).status != "reject":
            by_avro = crossfoot.verify(there_and_back(Event(**sample)))
            assert (by_avro.verdict_id, by_avro.findings) == (direct.verdict_id, direct.findings)


@given(json_values, st.sampled_from(["note", "other_fields", "", "model_config"]))
def test_someone_elses_json_passes_through_avro_untouched(value, name):
    extraction = {"total": "1", name: value, "line_items": [{"amount": "1", name: value}, {name: {}}]}
    verdict = crossfoot.verify({"event_id": "a", "extraction": extraction, "metadata": [value]})
    assert verdict.document == extraction
    assert there_and_back(verdict) == verdict


@FORMATS
@pytest.mark.parametrize(
    "event",
    [
        {"event_id": "deep", "extraction": {"total": "1", "deep": nested(MAX_NESTING - 2)}},
        {"deep": nested(MAX_NESTING - 1)},
        {"large": "x" * (MAX_RECORD_BYTES - 100)},
    ],
    ids=["deep", "deep reject", "large reject"],
)
def test_a_verdict_on_input_at_the_limits_can_still_be_read(event, output_format):
    verdict = crossfoot.verify(event)
    assert verdict.document is not None
    assert there_and_back(verdict, output_format) == verdict


def test_apaches_avro_library_reads_a_verdict_from_the_schema_file():
    schema = avro.schema.parse((SCHEMAS / "verdict.avsc").read_text())
    value = Codec().encode("topic", crossfoot.verify(invoice("a", event={"metadata": {"batch": 7}})))
    record = avro.io.DatumReader(schema).read(avro.io.BinaryDecoder(io.BytesIO(value[10:])))
    assert (record["payable"], record["document"]["invoice_date"]) == ("120.00", "2026-03-17")
    assert json.loads(record["metadata"]) == {"batch": 7}


@pytest.mark.parametrize(
    ("value", "headers", "fault"),
    [
        (None, None, "null"),
        (b"", None, "empty"),
        (AVRO_EVENT + b"\x00\x00", None, "2 bytes that its schema does not account for"),
        (b"\xc3\x01" + bytes(9), None, "of no schema of Crossfoot's"),
        (b"\x00\x00\x00\x00\x07body", None, "schema 7, and no Schema Registry is configured"),
        (b"\x00\x00", None, "schema id is truncated"),
        (b"body", [("__value_schema_id", b"\x01short")], "schema id is truncated"),
        (AVRO_EVENT + bytes(MAX_RECORD_BYTES), None, "the limit is"),
    ],
    ids=range(8),
)
def test_a_record_that_will_never_be_readable_says_why(value, headers, fault):
    with pytest.raises(Undecodable, match=fault):
        Codec().decode(value, headers)


def test_no_truncation_of_an_avro_record_passes():
    for length in range(len(AVRO_EVENT)):
        with pytest.raises(Undecodable):
            Codec().decode(AVRO_EVENT[:length])


@settings(max_examples=300)
@given(st.integers(10, len(AVRO_EVENT)), st.binary(min_size=1, max_size=10) | st.just(b"\xfe" + b"\xff" * 8 + b"\x01"))
def test_damaged_avro_is_refused_or_read_as_an_object(at, junk):
    with contextlib.suppress(Undecodable):
        assert isinstance(Codec().decode(AVRO_EVENT[:at] + junk + AVRO_EVENT[at + 1 :]), dict)


def test_a_foreign_message_on_a_verdict_topic_is_named_as_such():
    with pytest.raises(Undecodable, match="not a message that this version of Crossfoot wrote"):
        Codec().read_published(Verdict, b'{"hello": 1}')


@given(st.integers(-(2**63), 2**63 - 1), st.text())
def test_any_whole_number_and_any_text_come_back_as_they_went(offset, topic):
    source = Source(topic=topic, partition=0, offset=offset)
    result = DecisionResult(result="applied", message="", source=source, decided_at=datetime(2026, 3, 1, tzinfo=UTC))
    assert there_and_back(result) == result
