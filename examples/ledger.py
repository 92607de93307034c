"""A ledger that books Crossfoot's accept topic into SQLite. It needs nothing of Crossfoot's but `schemas/`.

    python examples/ledger.py --brokers 127.0.0.1:9092 --database ledger.sqlite --until-end

Two things make it safe. It reads committed records only, so it never sees a verdict that was aborted. And it is
idempotent on tenant, document and revision, so a record that comes again after its own crash changes nothing.
"""

import argparse
import io
import json
import sqlite3
import sys
from collections import defaultdict
from contextlib import closing, suppress
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Any

import fastavro
from confluent_kafka import Consumer, KafkaError, KafkaException
from confluent_kafka.schema_registry import SchemaRegistryClient

FOLDER = Path(__file__).parents[1] / "schemas"


def prefix_of(schema: Any) -> bytes:
    fingerprint = fastavro.schema.fingerprint(fastavro.schema.to_parsing_canonical_form(schema), "CRC-64-AVRO")
    return b"\xc3\x01" + bytes.fromhex(fingerprint)


# The topic keeps what earlier releases wrote.
RELEASED = [FOLDER / "verdict.avsc", *FOLDER.glob("earlier/verdict-*.avsc")]
SCHEMAS = {
    prefix_of(each): each for each in (fastavro.parse_schema(json.loads(path.read_bytes())) for path in RELEASED)
}


def decode(value: bytes, registry: str | None) -> dict[str, Any]:
    if value.startswith(b"{"):
        return json.loads(value)
    if value.startswith(b"\0"):  # Confluent's framing
        if not registry:
            raise SystemExit("this record is framed for a Schema Registry: give --schema-registry")
        return fastavro.schemaless_reader(io.BytesIO(value[5:]), registered(registry, int.from_bytes(value[1:5])))
    if value[:10] not in SCHEMAS:
        raise SystemExit("this record has a schema that is not in schemas/")
    return fastavro.schemaless_reader(io.BytesIO(value[10:]), SCHEMAS[value[:10]])


@cache
def registered(registry: str, schema_id: int) -> Any:
    return fastavro.parse_schema(json.loads(SchemaRegistryClient({"url": registry}).get_schema(schema_id).schema_str))


class Ledger:
    """Each revision says what its document now stands for, so the latest revisions add up to the balance."""

    def __init__(self, path: Path) -> None:
        self.db = sqlite3.connect(path)
        self.db.execute(
            "CREATE TABLE IF NOT EXISTS revisions"
            " (tenant, document_id, revision, action, currency, payable, PRIMARY KEY (tenant, document_id, revision))"
        )
        self.db.execute(
            "CREATE TABLE IF NOT EXISTS amounts_due"
            " (tenant, document_id, revision, amount_due, PRIMARY KEY (tenant, document_id, revision))"
        )
        self.db.execute(
            "CREATE TABLE IF NOT EXISTS payments"
            " (tenant, document_id, revision, payment_method, pay_to, PRIMARY KEY (tenant, document_id, revision))"
        )

    def post(self, verdict: dict[str, Any]) -> None:
        """`book` and `amend` bring a total, `void` brings zero, and `record` brings nothing to pay."""
        document = verdict["document"] if isinstance(verdict["document"], dict) else {}
        currency = verdict.get("currency") or document.get("currency")  # version 1.0 had it only in the document
        identity = verdict["tenant"], verdict["document_id"], verdict["revision"]
        row = (*identity, verdict["action"], currency, verdict["payable"])
        self.db.execute("INSERT OR IGNORE INTO revisions VALUES (?, ?, ?, ?, ?, ?)", row)
        self.db.execute("INSERT OR IGNORE INTO amounts_due VALUES (?, ?, ?, ?)", (*identity, verdict.get("amount_due")))
        payment = verdict.get("payment_method"), verdict.get("pay_to")
        self.db.execute("INSERT OR IGNORE INTO payments VALUES (?, ?, ?, ?, ?)", (*identity, *payment))

    def summary(self) -> dict[str, Any]:
        """`amount_due` is what must still be sent of the balances, where that is less. It leaves out direct debits."""
        latest = self.db.execute(
            "SELECT action, currency, payable, coalesce(amount_due, payable), max(revision)"
            " FROM revisions LEFT JOIN amounts_due USING (tenant, document_id, revision) GROUP BY tenant, document_id"
        )
        booked = [row for action, *row, _ in latest if action in ("book", "amend")]
        sums: dict[str, dict[str, Decimal]] = {"balances": defaultdict(Decimal), "amount_due": defaultdict(Decimal)}
        for currency, *amounts in booked:
            for totals, amount in zip(sums.values(), amounts, strict=True):
                totals[currency or "unknown"] += Decimal(amount)  # never in SQL, which would sum floats
        if sums["amount_due"] == sums["balances"]:
            del sums["amount_due"]
        return {"documents": len(booked)} | {name: dict(sorted(totals.items())) for name, totals in sums.items()}


def follow(consumer: Consumer, ledger: Ledger, until_end: bool, registry: str | None) -> None:
    finished = set()
    while not (until_end and finished and len(finished) == len(consumer.assignment())):
        posted = False
        for message in consumer.consume(500, 0.2):
            if message.error() is None:
                ledger.post(decode(message.value(), registry))
                posted = True
            elif message.error().code() == KafkaError._PARTITION_EOF:
                finished.add(message.partition())
            elif message.error().fatal() or message.error().code() == KafkaError.UNKNOWN_TOPIC_OR_PART:
                raise SystemExit(message.error().str())
            else:
                print(message.error().str(), file=sys.stderr)
        if posted:
            # The books first, then the offsets: a crash in between only brings the same records again.
            ledger.db.commit()
            with suppress(KafkaException):  # and so does a rebalance
                consumer.commit(asynchronous=False)


def main() -> None:
    parser = argparse.ArgumentParser(description="Book Crossfoot's accept topic into SQLite, and print the balances.")
    parser.add_argument("--brokers", required=True)
    parser.add_argument("--topic", default="crossfoot.accept")
    parser.add_argument("--group", default="example-ledger")
    parser.add_argument("--database", type=Path, default=Path("ledger.sqlite"))
    parser.add_argument("--schema-registry", metavar="URL", help="if the service has one")
    parser.add_argument("--until-end", action="store_true", help="stop at the end of the topic, not at Ctrl-C")
    parser.add_argument("--kafka-config", type=Path, metavar="FILE", help="librdkafka's settings, one key=value a line")
    arguments = parser.parse_args()
    lines = arguments.kafka_config.read_text(encoding="utf-8-sig").splitlines() if arguments.kafka_config else []
    pairs = (line.partition("=") for line in map(str.strip, lines) if line and not line.startswith("#"))
    settings = {key.strip(): value.strip() for key, _, value in pairs} | {
        "bootstrap.servers": arguments.brokers,
        "group.id": arguments.group,
        "isolation.level": "read_committed",  # not the default in Java
        "enable.auto.commit": False,
        "auto.offset.reset": "earliest",
        "enable.partition.eof": True,
    }
    ledger = Ledger(arguments.database)
    with closing(Consumer(settings)) as consumer, suppress(KeyboardInterrupt):
        consumer.subscribe([arguments.topic])
        follow(consumer, ledger, arguments.until_end, arguments.schema_registry)
    print(json.dumps(ledger.summary(), default=str))


if __name__ == "__main__":
    main()
