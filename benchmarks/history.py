"""A long history in minutes: a sample is judged, and its cases and entries are copied."""

import json
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.documents import invoices
from benchmarks.rig import PARTITIONS
from crossfoot.kafka.layout import partition_of
from crossfoot.kafka.reader import Reader
from crossfoot.text import jsontext
from tests.support.events import decision
from tests.support.gate import Gate

_MOST_GENERATED = 2000
_FIRST_SERIAL = 900_000  # far from those that a rig sends
_TENANT = "the-sampled-tenant"


class Judged(NamedTuple):
    case: bytes
    entry: dict[str, Any]
    unplaced: bytes
    """The entry without its place in the journal."""


Copy = Callable[[Judged, int], tuple[str, bytes, bytes]]
"""Gives the tenant, the case and the entry of the copy that has this number."""


def generated(documents: int) -> list[dict[str, Any]]:
    return list(invoices(_FIRST_SERIAL, min(documents, _MOST_GENERATED)))


def of_one_tenant(events: Path | None) -> list[dict[str, Any]]:
    """A sample for `under_new_tenants`: the events in a file, or generated ones."""
    found = map(jsontext.parse, events.read_bytes().splitlines()) if events else generated(200)
    return [{key: value for key, value in each.items() if key != "label"} | {"tenant": _TENANT} for each in found]


def judged_sample(gate: Gate, events: list[dict[str, Any]]) -> list[Judged]:
    """Every second review is decided, and the others stay in the queue."""
    gate.create_topics(partitions=1)
    service = gate.start()
    gate.send(events)
    verdicts = [entry.verdict for entry in gate.wait_for_entries(len(events), 600) if entry.verdict]
    reviews = [each for each in verdicts if each.status == "review"][::2]
    gate.send([decision(each, "discard") for each in reviews], to="decisions")
    gate.wait_for_entries(len(events) + len(reviews), 600)
    service.stop()
    with Reader.of(gate.cluster, gate.topics.cases) as cases, Reader.of(gate.cluster, gate.topics.journal) as journal:
        pairs = zip(cases, journal, strict=True)
        return [Judged(case.value, json.loads(entry.value), _unplaced(entry.value)) for case, entry in pairs]


def _unplaced(entry: bytes) -> bytes:
    fields = jsontext.parse_trusted(entry)
    return jsontext.render({key: value for key, value in fields.items() if key not in ("case", "sequence")})


def copied_id(name: str, number: int) -> str:
    return jsontext.digest(number, name)[: len(name)]


def under_new_ids(original: Judged, number: int) -> tuple[str, bytes, bytes]:
    """For generated invoices. Each tenant's books grow, since a copy has another invoice number too."""
    entry, texts = original.entry, (original.case, original.unplaced)
    for name in filter(None, (entry["document_id"], entry.get("imprint", {}).get("digest"))):
        texts = (*(each.replace(name.encode(), copied_id(name, number).encode()) for each in texts),)
    return entry["tenant"], *(each.replace(b"INV-", b"INV-%d" % (1000 + number)) for each in texts)


def under_new_tenants(original: Judged, number: int) -> tuple[str, bytes, bytes]:
    tenant = f"tenant-{number}"
    return tenant, *(each.replace(_TENANT.encode(), tenant.encode()) for each in (original.case, original.unplaced))


def write_history(gate: Gate, sample: list[Judged], documents: int, copy: Copy = under_new_ids) -> None:
    gate.create_topics(PARTITIONS)
    producer, offsets = gate.cluster.producer({"linger.ms": 100}), [0] * PARTITIONS
    for tenant, case, entry in _copies(sample, documents, copy):
        partition = partition_of(tenant, PARTITIONS)
        place = b'{"case":%d,"sequence":%d,' % (offsets[partition], offsets[partition] + 1)
        producer.produce(gate.topics.cases, case, partition=partition)
        producer.produce(gate.topics.journal, place + entry[1:], partition=partition)
        offsets[partition] += 1
        if sum(offsets) % 5000 == 0:
            producer.flush()
    producer.flush()


def _copies(sample: list[Judged], readings: int, copy: Copy) -> Iterator[tuple[str, bytes, bytes]]:
    for number in count():
        for original in sample:
            readings -= original.entry["kind"] == "reading"
            if readings < 0:
                return
            yield copy(original, number)
