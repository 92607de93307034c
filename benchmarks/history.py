"""A long history in minutes: a sample is judged, and its cases and entries are copied under new ids and numbers."""

import json
from collections.abc import Iterator
from itertools import count
from typing import Any, NamedTuple

from benchmarks.documents import invoices
from benchmarks.rig import PARTITIONS
from crossfoot.kafka.layout import partition_of
from crossfoot.kafka.reader import Reader
from crossfoot.text import jsontext
from tests.support.events import decision
from tests.support.gate import Gate

_SAMPLE = 2000
_FIRST_SERIAL = 900_000  # far from those that a rig sends


class Judged(NamedTuple):
    case: bytes
    entry: dict[str, Any]


def judged_sample(gate: Gate) -> list[Judged]:
    """Every second review is decided, and the others stay in the queue."""
    gate.create_topics(partitions=1)
    service = gate.start()
    gate.send(invoices(_FIRST_SERIAL, _SAMPLE))
    reviews = [entry.verdict for entry in gate.wait_for_entries(_SAMPLE, 600) if entry.verdict.status == "review"][::2]
    gate.send([decision(each, "discard") for each in reviews], to="decisions")
    entries = gate.wait_for_entries(_SAMPLE + len(reviews), 600)
    service.stop()
    with Reader.of(gate.cluster, gate.topics.cases) as cases:
        return [Judged(case.value, json.loads(entry.to_json())) for case, entry in zip(cases, entries, strict=True)]


def write_history(gate: Gate, sample: list[Judged], documents: int) -> None:
    gate.create_topics(PARTITIONS)
    producer, offsets, readings = gate.cluster.producer(), [0] * PARTITIONS, 0
    for original, case, entry in _copies(sample):
        readings += original["kind"] == "reading"
        if readings > documents:
            break
        partition = partition_of(original["tenant"], PARTITIONS)
        place = b'{"case":%d,"sequence":%d,' % (offsets[partition], offsets[partition] + 1)
        producer.produce(gate.topics.cases, case, partition=partition)
        producer.produce(gate.topics.journal, place + entry[1:], partition=partition)
        offsets[partition] += 1
        if sum(offsets) % 5000 == 0:
            producer.flush()
    producer.flush()


def _copies(sample: list[Judged]) -> Iterator[tuple[dict[str, Any], bytes, bytes]]:
    placeless = [
        {key: value for key, value in each.entry.items() if key not in ("case", "sequence")} for each in sample
    ]
    entries = list(map(jsontext.render, placeless))
    for copy in count():
        for (case, original), entry in zip(sample, entries, strict=True):
            yield original, _renamed(case, original, copy), _renamed(entry, original, copy)


def _renamed(text: bytes, original: dict[str, Any], copy: int) -> bytes:
    for name in filter(None, (original["document_id"], original.get("imprint", {}).get("digest"))):
        text = text.replace(name.encode(), jsontext.digest(copy, name)[: len(name)].encode())
    return text.replace(b"INV-", b"INV-%d" % (1000 + copy))
