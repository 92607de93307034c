"""What flows while the faults strike: readings of every kind, and a reviewer's decisions on them."""

import random
import time

from crossfoot.messages.verdict import Verdict
from crossfoot.stream.reader import Reader
from crossfoot.stream.sender import Sender
from crossfoot.text import jsontext
from tests.support.events import decision, invoice

TENANTS = 12


def readings(count, seed):
    """Mostly right. The rest are repeats, twins, second readings, misreadings, and records that are no events."""
    rng, recent = random.Random(seed), []
    for serial in range(count):
        name, draw = f"d{serial}", rng.random()
        envelope = {"tenant": f"tenant-{rng.randrange(TENANTS)}"}
        fields = {"supplier_name": f"Quay {rng.choice('ABCDEFGH')}{rng.choice('aeiou')}rt Supplies Ltd"}
        fields["total"] = f"{rng.randrange(1, 5000) * 6}.00"
        if draw < 0.16 and recent:
            earlier, envelope, fields = rng.choice(recent)
            if draw < 0.08:
                yield invoice(earlier, event=envelope, **fields)
            elif draw < 0.14:
                yield invoice(name, event=envelope, **fields | {"number": f"hc {earlier}"})
            else:
                yield invoice(earlier, event=envelope, **fields | {"total": f"{serial * 6 + 60_000}.00"})
        elif draw < 0.18:
            yield invoice(name, event=envelope, read_as={"total": fields["total"].replace(".", "0.")}, **fields)
        elif draw < 0.20:
            yield invoice(name, event=envelope | {"source_text": None}, **fields)
        elif draw < 0.205:
            yield invoice(name, event=envelope, read_as={"invoice_date": "2026-13-45"}, **fields)
        elif draw < 0.21:
            yield f'{{"event_id": "{name}", "extrac'.encode()
        else:
            recent = [*recent[-200:], (name, envelope, fields)]
            yield invoice(name, event=envelope, **fields)


def send_readings(cluster, count, seed, allowed):
    """`allowed()` is how many may have been sent by now, which spreads them over the faults."""
    with Sender(cluster, cluster.topics.extractions) as sender:
        for sent, reading in enumerate(readings(count, seed)):
            while sent >= allowed():
                time.sleep(0.05)
            if isinstance(reading, dict):
                sender.send(reading["document_id"], jsontext.render(reading), "a reading")
            else:
                sender.send(None, reading, "a broken record")
    assert not sender.failures, sender.failures[:3]


def review(cluster, seed, done):
    """Answers some reviews and audits, some of them twice and some in two ways, until `done` is set."""
    rng, topics = random.Random(seed), cluster.topics
    with Reader.of(cluster, topics.review, topics.audit) as reader, Sender(cluster, topics.decisions) as sender:
        while not done.is_set():
            for record in reader.poll(0.2):
                for message in _decisions(Verdict.from_json(record.value), rng):
                    sender.send(message["document_id"], jsontext.render(message), "a decision")
    assert not sender.failures, sender.failures[:3]


def _decisions(verdict, rng):
    if rng.random() < 0.7:
        return []
    outcomes = ["confirm", "correct", "void"] if verdict.status == "accept" else ["confirm", "correct", "discard"]
    messages = []
    for outcome in rng.sample(outcomes, rng.choice([1, 1, 2])):
        corrections = {"line_items[0].description": "Crane hire, corrected"} if outcome == "correct" else None
        messages.append(decision(verdict, outcome, corrections, override="sure" if rng.random() < 0.05 else None))
    return messages * rng.choice([1, 2])
