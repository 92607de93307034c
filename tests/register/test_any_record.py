"""Whatever arrives on an input topic, each stage can read what the last one wrote, and the journal gives the books."""

import copy
import random
from collections import Counter
from contextlib import closing

import msgspec
import pytest

from crossfoot.text import jsontext
from tests.support.events import decision, invoice
from tests.support.pipeline import Pipeline, rows_of

LONG_INTEGER = b"1" * 4301 + b"e0"
NUMBERS = [LONG_INTEGER, b"-" + LONG_INTEGER[1:], b"9" * 4300, b"0." + b"1" * 5000, b"999999999999999.99999"]
NUMBERS += [
    b"1e999999999999999999",
    b"0e-999999999",
    b"0e999999999",
    b"-0",
    b"-0e0",
    b"1e14",
    b"1e-20",
    b"-62135596800",
]
TEXTS = ["", " ", "\x00", "\x1b\u202e", "\x01" * 512, "😀" * 10_000, "NaN", "sNaN", "1000000000000000", "0e-999999999"]
TEXTS += ["0001-01-01", "0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59Z", "credit_note", "contract", "a~2"]
TEXTS += ['{"total": "120.00", "serial": ' + LONG_INTEGER.decode() + "}"]
ODD_VALUES = [
    *map(msgspec.Raw, [*NUMBERS, b"[" * 29 + b"]" * 29]),
    *TEXTS,
    None,
    True,
    0,
    [],
    {},
    [None],
    {"": {"": 0}},
]
KEYS = ["metadata", "extracted_at", "document_type", "tenant", "total", "other_fields", "due_date", "note", "", "a.b"]
LENIENT = {"checks": {"source_missing": "off"}, "fields": {"total": "gross"}}


def well_formed(rng, pipeline, verdicts):
    """A topic, and a message for it that may answer an earlier verdict."""
    topic = rng.choice(["extractions"] * 4 + ["decisions"] * 3 + ["replays"] * 2 + ["purchase-orders"])
    if topic == "purchase-orders":
        order = {"order_number": "PO-1", "supplier_name": "Harbour Cranes Ltd", "currency": "EUR", "total": "900.00"}
        return topic, order | {"order_date": "2026-03-01"}
    if topic == "extractions" or not verdicts:
        fields = {"number": f"N-{rng.randrange(99)}", "total": rng.choice(["120.00", "240.00"])}
        event = {"metadata": {"batch": 1}, "extractor": "model", "extracted_at": "2026-04-01T10:00:00Z"}
        read_as = rng.choice([{}, {}, {"currency": None}, {"total": None, "gross": fields["total"]}])
        name = f"d{rng.randrange(25)}"
        return "extractions", invoice(name, purchase_order="PO-1", read_as=read_as, event=event, **fields)
    verdict = rng.choice(verdicts[-4:])
    if topic == "decisions":
        outcome = rng.choice(["confirm", "correct", "correct", "discard", "void"])
        corrections = {"total": "120.00", "line_items[0].amount": "100.00"} if outcome == "correct" else None
        return topic, decision(verdict, outcome, corrections, override="seen", decision_id=str(rng.random()))
    finding = {"check": "own", "message": "look", "delta": "1.00", "span": {"start": 0, "end": 5}}
    request = {"tenant": verdict.tenant, "document_id": verdict.document_id, "replaces": verdict.verdict_id}
    policy = pipeline.record_policy(LENIENT).digest
    return topic, request | {"policy": policy, "action": rng.choice(["book", "audit"]), "findings": [finding]}


def places_in(value):
    for key in [*value, None] if isinstance(value, dict) else range(len(value)):
        yield value, key
        if key is not None and isinstance(value[key], dict | list):
            yield from places_in(value[key])


def odd_value(rng):
    value = rng.choice(ODD_VALUES)
    return value if isinstance(value, msgspec.Raw) else copy.deepcopy(value)


def damaged(rng, message):
    for _ in range(rng.choice([0, 1, 1, 2])):
        container, key = rng.choice(list(places_in(message)))
        container[rng.choice(KEYS) if key is None else key] = odd_value(rng)
    text = jsontext.render(message)
    return text[: rng.randrange(len(text))] if rng.random() < 0.03 else text


@pytest.mark.parametrize(("seed", "output_format"), [(0, "avro"), (1, "json")])
def test_every_record_ends_in_an_entry_without_an_unforeseen_error(tmp_path, seed, output_format):
    rng, verdicts, seen = random.Random(seed), [], Counter()
    pipeline = Pipeline(tmp_path / "live.sqlite", {"audit": {"rate": 0.5}}, output_format, outgoing_bytes=32 * 1024)
    with closing(pipeline.store):
        for _ in range(600):
            topic, message = well_formed(rng, pipeline, verdicts)
            entry = pipeline.send(damaged(rng, message), topic)
            assert not pipeline.failures()
            verdicts += filter(None, [entry.verdict])
            seen[entry.kind, entry.result] += 1
        with closing(pipeline.rebuilt(tmp_path / "rebuilt.sqlite")) as rebuilt:
            assert rows_of(rebuilt) == rows_of(pipeline.store)
    assert all(seen[kind, result] for kind in ("decision", "order", "replay") for result in ("applied", "refused"))


@pytest.mark.parametrize("number", NUMBERS, ids=lambda number: number[:24].decode())
def test_an_extreme_number_is_read_or_refused_wherever_it_stands(pipeline, number):
    odd = msgspec.Raw(number)
    for field in ("metadata", "extracted_at"):
        assert pipeline.send(invoice(field, event={field: odd})).verdict
    booking = pipeline.send(invoice("a"))
    assert pipeline.send(invoice("b", read_as={"total": odd})).verdict.status != "accept"
    assert pipeline.answer(booking, "correct", {"total": odd}).result == "refused"
    for finding in ({"span": {"start": odd, "end": 1}}, {"delta": odd}):
        pipeline.replay(booking, {}, "audit", findings=[{"message": "look"} | finding])
    assert (len(pipeline.topics["journal"]), pipeline.failures()) == (7, {})
