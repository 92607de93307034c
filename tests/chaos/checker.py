"""Proves the guarantee from the topics alone. It imports nothing of Crossfoot's, and reads JSON output only."""

import hashlib
import json
import re
from collections import Counter, defaultdict
from contextlib import closing, suppress
from datetime import datetime

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, TopicPartition

INPUTS = ("extractions", "decisions", "purchase-orders", "replays")
STATUSES = ("accept", "review", "reject")
PROBE = "probe-"
"""Starts the name of a tenant with one bill, which is erased or is booked after a backup. Its entries may be lost."""


def records(brokers, topic):
    """Every committed record of a topic that is at rest."""
    settings = {"bootstrap.servers": brokers, "group.id": "checker", "enable.auto.commit": False, "log_level": 0}
    settings |= {"isolation.level": "read_committed", "enable.partition.eof": True, "fetch.queue.backoff.ms": 10}
    with closing(Consumer(settings | {"fetch.wait.max.ms": 20})) as consumer:
        unread = set(consumer.list_topics(topic, timeout=60).topics[topic].partitions)
        consumer.assign([TopicPartition(topic, number, OFFSET_BEGINNING) for number in unread])
        while unread:
            message = consumer.poll(60)
            assert message is not None, f"no answer from {topic}"
            if not message.error():
                yield message
            elif message.error().code() == KafkaError._PARTITION_EOF:
                unread.discard(message.partition())


def inputs_in(brokers, prefix, roles=INPUTS):
    """The content of each record, by its position and its time: a topic that is made again repeats positions."""
    return {
        (record.topic(), record.partition(), record.offset(), record.timestamp()[1]): _content(record.value())
        for role in roles
        for record in _of_others(brokers, f"{prefix}.{role}")
    }


def violations(brokers, prefix, daily_counts=None, today="", deleted_inputs=None):
    """What is wrong, in words; nothing if the guarantee holds. `daily_counts` are the service's, for `today` in UTC."""
    inputs = inputs_in(brokers, prefix) | (deleted_inputs or {})
    journal = [_slim(json.loads(record.value())) for record in _of_others(brokers, f"{prefix}.journal")]
    published = {
        role: [_slim_verdict(json.loads(record.value())) for record in _of_others(brokers, f"{prefix}.{role}")]
        for role in (*STATUSES, "audit")
    }
    results = [_source(json.loads(record.value())) for record in _of_others(brokers, f"{prefix}.decision-results")]
    found = [
        *_unequal("input record", inputs.keys(), "journal", (entry["source"] for entry in journal)),
        *_unequal("decision", (at[:3] for at in inputs if at[0].endswith(".decisions")), "results", results),
        *_unjustified_drops(journal, inputs),
        *_journal_against_topics(journal, published),
        *_broken_revisions(published["accept"]),
        *_booked_twins(entry["verdict"] for entry in journal if entry["verdict"]),
    ]
    probes = [each for role in STATUSES for each in _of_probes(brokers, f"{prefix}.{role}")]
    booked = Counter(each["tenant"] for each in probes if each["status"] == "accept")
    found += [f"the one bill of {tenant} was booked {count} times" for tenant, count in booked.items() if count > 1]
    firsts = [each for role in STATUSES for each in published[role] if each["source"][0].endswith(".extractions")]
    todays = Counter(verdict["status"] for verdict in firsts if verdict["day"] == today)
    most = todays + Counter(each["status"] for each in probes)
    if daily_counts is not None and not todays <= Counter(daily_counts) <= most:
        found.append(f"the daily counts are {daily_counts}, and the topics hold {dict(todays)}")
    return found


def _of_others(brokers, topic):
    return (record for record in records(brokers, topic) if not _is_of_a_probe(record))


def _of_probes(brokers, topic):
    return (json.loads(record.value()) for record in records(brokers, topic) if _is_of_a_probe(record))


def _is_of_a_probe(record):
    return f'"tenant":"{PROBE}'.encode() in (record.value() or b"")


def _content(value):
    with suppress(ValueError, TypeError, AttributeError):
        event = json.loads(value)
        value = json.dumps([event.get("source_text"), event.get("extraction")]).encode()
    return hashlib.md5(value or b"").digest()


def _source(message):
    return message["source"]["topic"], message["source"]["partition"], message["source"]["offset"]


def _slim(entry):
    kept = {name: entry.get(name) for name in ("kind", "result", "audit")}
    return kept | {
        "source": (*_source(entry), round(datetime.fromisoformat(entry["received_at"]).timestamp() * 1000)),
        "document": (entry["tenant"], entry.get("document_id")),
        "verdict": entry.get("verdict") and _slim_verdict(entry["verdict"]),
        "audit_only": entry.get("replay", {}).get("action") == "audit",
    }


def _slim_verdict(verdict):
    fields = verdict.get("document") if verdict.get("action") in ("book", "amend") else {}
    number = re.sub(r"\W", "", fields.get("invoice_number", "")).upper()
    kept = {name: verdict.get(name) for name in ("verdict_id", "status", "action", "revision", "payable", "decided_by")}
    return kept | {
        "document": (verdict["tenant"], verdict["document_id"]),
        "invoice": (verdict["tenant"], fields.get("supplier_name"), number),
        "overridden": bool((verdict.get("review") or {}).get("override")),
        "source": _source(verdict),
        "day": verdict["decided_at"][:10],
    }


def _unequal(what, expected, where, found):
    expected, found = Counter(expected), Counter(found)
    for key in expected | found:
        if expected[key] != found[key] or found[key] > 1:
            yield f"{what} {key} is in the {where} {found[key]} times"


def _unjustified_drops(journal, inputs):
    """A reading may go without a verdict only as a repeat of one with the same content, or behind a later one."""
    judged = defaultdict(list)
    for entry in journal:
        source, earlier = entry["source"], judged[entry["document"]]
        if entry["kind"] != "reading":
            continue
        if entry["verdict"]:
            earlier.append(source)
        elif entry["result"] == "repeated" and any(inputs.get(each) == inputs.get(source) for each in earlier):
            continue
        elif not (entry["result"] == "late" and any(each > source and each[3] >= source[3] for each in earlier)):
            yield f"reading {source} was dropped as {entry['result']} without cause"


def _journal_against_topics(journal, published):
    def identity(verdict):
        return tuple(verdict.values())

    with_verdicts = [entry for entry in journal if entry["verdict"]]
    for role in STATUSES:
        ours = (
            each["verdict"] for each in with_verdicts if each["verdict"]["status"] == role and not each["audit_only"]
        )
        yield from _unequal("verdict", map(identity, ours), f"{role} topic", map(identity, published[role]))
    audits = (entry["verdict"] for entry in with_verdicts if entry["audit"])
    yield from _unequal("audit", map(identity, audits), "audit topic", map(identity, published["audit"]))


def _broken_revisions(accepted):
    """One document's verdicts share a partition, so they are read here in the order in which a ledger reads them."""
    revisions, booked = Counter(), set()
    for verdict in accepted:
        document = verdict["document"]
        revisions[document] += 1
        if verdict["revision"] != revisions[document]:
            yield f"{document} has revision {verdict['revision']} where {revisions[document]} is due"
        if (verdict["action"] == "book") == (document in booked):
            yield f"{document} got {verdict['action']} while it was{'' if document in booked else ' not'} booked"
        if verdict["revision"] > 1 and verdict["decided_by"] != "reviewer":
            yield f"{document} was revised by {verdict['decided_by']}"
        (booked.discard if verdict["action"] == "void" else booked.add)(document)


def _booked_twins(verdicts):
    holders, invoice_of = defaultdict(set), {}
    for verdict in verdicts:
        if verdict["status"] != "accept":
            continue
        document, invoice = verdict["document"], verdict["invoice"]
        holders[invoice_of.pop(document, None)].discard(document)
        if verdict["action"] != "void":
            if holders[invoice] and not verdict["overridden"]:
                yield f"invoice {invoice} was booked as {document} while booked as {holders[invoice]}"
            holders[invoice].add(document)
            invoice_of[document] = invoice
