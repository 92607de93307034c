"""What flows while the faults strike: readings of every kind, and a reviewer's decisions on them."""

import random
import threading
import time
from contextlib import contextmanager
from itertools import islice

from crossfoot.kafka.reader import Reader
from crossfoot.kafka.sender import Sender
from crossfoot.messages.verdict import Verdict
from crossfoot.text import jsontext
from tests.chaos.checker import PROBE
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


class Valve:
    """Lets a fault hold the traffic back. Each flow sends inside `open`, and has all of it delivered on leaving."""

    def __init__(self):
        self._changed, self._flowing, self._is_shut = threading.Condition(), 0, False
        self.times_shut = 0

    @contextmanager
    def open(self):
        with self._changed:
            self._changed.wait_for(lambda: not self._is_shut)
            self._flowing += 1
        try:
            yield
        finally:
            with self._changed:
                self._flowing -= 1
                self._changed.notify_all()

    @contextmanager
    def shut(self):
        with self._changed:
            self._is_shut = True
            self._changed.wait_for(lambda: not self._flowing)
        try:
            yield
        finally:
            with self._changed:
                self._is_shut, self.times_shut = False, self.times_shut + 1
                self._changed.notify_all()


def send_readings(cluster, valve, count, seed, allowed):
    """`allowed()` is how many may have been sent by now, which spreads them over the faults."""
    unsent, sent, senders = readings(count, seed), 0, {}
    while sent < count:
        time.sleep(0.05)
        with valve.open():
            if valve.times_shut not in senders:  # the topic may be another by now
                senders = {valve.times_shut: Sender(cluster, cluster.topics.extractions)}
            with senders[valve.times_shut] as sender:
                for reading in islice(unsent, max(0, int(allowed()) - sent)):
                    sent += 1
                    if isinstance(reading, dict):
                        sender.send(reading["document_id"], jsontext.render(reading), "a reading")
                    else:
                        sender.send(None, reading, "a broken record")
        assert not sender.failures, sender.failures[:3]


def review(cluster, valve, seed, done):
    """Answers some reviews and audits, some of them twice and some in two ways, until `done` is set."""
    rng, topics, sender = random.Random(seed), cluster.topics, Sender(cluster, cluster.topics.decisions)
    with Reader.of(cluster, topics.review, topics.audit) as reader:
        while not done.is_set():
            shown = reader.poll(0.2)
            with valve.open(), sender:
                for record in shown:
                    for message in _decisions(Verdict.from_json(record.value), rng):
                        sender.send(message["document_id"], jsontext.render(message), "a decision")
    assert not sender.failures, sender.failures[:3]


def _decisions(verdict, rng):
    if verdict.tenant.startswith(PROBE) or rng.random() < 0.7:
        return []
    outcomes = ["confirm", "correct", "void"] if verdict.status == "accept" else ["confirm", "correct", "discard"]
    messages = []
    for outcome in rng.sample(outcomes, rng.choice([1, 1, 2])):
        corrections = {"line_items[0].description": "Crane hire, corrected"} if outcome == "correct" else None
        messages.append(decision(verdict, outcome, corrections, override="sure" if rng.random() < 0.05 else None))
    return messages * rng.choice([1, 2])
