"""Crossfoot's job on Quix Streams: the same checks and rules, regrouped by tenant, on its state, exactly once.

Its changelog stands in for the journal. It publishes the same Avro, and keeps no metrics.
"""

import sys
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import msgspec
from msgspec.structs import replace
from quixstreams import Application, State, message_context
from quixstreams.models import SerializationContext, Serializer

from crossfoot.books.position import StoredEntry
from crossfoot.books.projection import post
from crossfoot.judge import judge_for_register, read_event
from crossfoot.kafka.codec import Codec
from crossfoot.messages.verdict import STATUSES, Source
from crossfoot.policy import Policy
from crossfoot.process import collect_less_often
from crossfoot.register.books import Document, FiledBill, Supplier
from crossfoot.register.cases import ReadingCase, read_case
from crossfoot.register.rules import Context, decide
from crossfoot.text import jsontext

POLICY, CODEC = Policy(), Codec()


class Books:
    """As much of the store as first readings need. Quix keeps each tenant's state apart."""

    keeps_lists, keeps_duplicate_keys = False, True

    def __init__(self, state: State) -> None:
        self._state = state

    def document(self, tenant: str, document_id: str) -> Document | None:
        return self._get(f"Document {document_id}", Document)

    def supplier(self, tenant: str, supplier_id: str) -> Supplier | None:
        return self._get(f"Supplier {supplier_id}", Supplier)

    def filed_bills(self, tenant: str, key: str, parties: list[str]) -> Iterator[FiledBill]:
        return (each for party in parties for each in self._get(f"{key} {party}", list[FiledBill]) or ())

    def keys_in_use(self, tenant: str, keys: list[str]) -> set[str]:
        return set(keys)

    def linked(self, tenant: str, *keys: str) -> list[str]:
        return [value for key in keys for value in self._get(f"link {key}", list[str]) or ()]

    def linked_around(self, tenant: str, kind: str, key: str) -> list[str]:
        """Quix's state has no ranges, so this job finds fewer near names."""
        return self.linked(tenant, kind + key)

    def link(self, tenant: str, links: Iterator[tuple[str, str]]) -> None:
        for key, value in links:
            if value not in (known := self.linked(tenant, key)):
                self._put(f"link {key}", [*known, value])

    def put(self, tenant: str, key: str, value: object) -> None:
        self._put(f"{type(value).__name__} {key}", value)

    def file(self, tenant: str, filed_bills: list[FiledBill]) -> None:
        for each in filed_bills:
            for key, party in each.bill.places:
                self._put(f"{key} {party}", [*self.filed_bills(tenant, key, [party]), replace(each, party=party)])

    def put_fingerprints(self, tenant: str, document_id: str, fingerprints: list[str]) -> None:
        self._put(f"judged {document_id}", fingerprints)

    def has_judged(self, tenant: str, document_id: str, fingerprint: str) -> bool:
        return fingerprint in (self._get(f"judged {document_id}", list[str]) or ())

    def has_erased(self, tenant: str) -> bool:
        return False

    def _keep_nothing(self, *arguments: Any, **options: Any) -> None:
        """The job has no metrics, review page or journal to serve."""

    count = append = unfile = put_listings = _keep_nothing

    def _get(self, key: str, kind: Any) -> Any:
        stored = self._state.get_bytes(key)
        return stored and msgspec.msgpack.decode(stored, type=kind)

    def _put(self, key: str, value: object) -> None:
        self._state.set_bytes(key, msgspec.msgpack.encode(value))


def check(value: bytes) -> ReadingCase:
    message, now, at = jsontext.parse(value), datetime.now(UTC), message_context()
    event = read_event(message)
    provisional, page_facts, _ = judge_for_register(event, POLICY, now)
    source = Source(topic=at.topic, partition=at.partition, offset=at.offset)
    fingerprint = event.fingerprint(event.extraction)
    return ReadingCase(
        tenant=event.tenant,
        source=source,
        received_at=now,
        message=message,
        fingerprint=fingerprint,
        provisional=provisional.without_page(),
        page_facts=page_facts,
    )


def register(value: bytes, state: State) -> Any:
    case, books = read_case(value), Books(state)
    context = Context(message_context().offset, datetime.now(UTC), books, POLICY, lambda _: POLICY, lambda _: None)
    entry = decide(case, context)
    post(StoredEntry(0, 0, entry, b""), books)
    if entry.verdict.status == "review":
        return entry.verdict.model_copy(update={"source_text": case.message["source_text"]})
    return entry.verdict


class AsJson(Serializer):
    def __call__(self, message: Any, ctx: object) -> bytes:
        return message.to_json()


class AsAvro(Serializer):
    def __call__(self, message: Any, ctx: SerializationContext) -> bytes:
        return CODEC.encode(ctx.topic, message)


def main(brokers: str, prefix: str, state_dir: str) -> None:
    app = Application(
        brokers,
        consumer_group=prefix,
        auto_offset_reset="earliest",
        processing_guarantee="exactly-once",
        commit_interval=0.2,
        consumer_poll_timeout=0.05,
        consumer_extra_config={"fetch.queue.backoff.ms": 10, "fetch.wait.max.ms": 100},
        producer_extra_config={"compression.type": "lz4"},
        state_dir=state_dir,
        loglevel="WARNING",
    )
    outputs = {
        name: app.topic(f"{prefix}.{name}", key_serializer="str", value_serializer=AsAvro()) for name in STATUSES
    }
    cases = app.dataframe(app.topic(f"{prefix}.extractions", value_deserializer="bytes")).apply(check)
    by_tenant = cases.group_by(
        lambda case: case.tenant, "tenant", value_serializer=AsJson(), value_deserializer="bytes"
    )
    verdicts = by_tenant.apply(register, stateful=True)
    verdicts.to_topic(lambda verdict, *_: outputs[verdict.status], key=lambda verdict: verdict.document_id)
    app.run()


if __name__ == "__main__":
    collect_less_often()
    main(*sys.argv[1:])
