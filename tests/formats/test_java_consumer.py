"""Apache's own Java libraries read the accept topic, given `schemas/` and nothing else of Crossfoot's."""

import subprocess
from pathlib import Path

import pytest

import crossfoot
from crossfoot.local import java
from tests.support.events import decision, invoice
from tests.support.gate import ROOT
from tests.support.tools import require

AVRO = java.Jar("org.apache.avro", "avro", "1.12.2", "6522e2a146b859ad158bb024dcc3b0bc826680794a2523b0881dafcbd59ce2df")
OF_KAFKAS = ("kafka-clients", "lz4-java", "slf4j-", "jackson-annotations", "jackson-core", "jackson-databind")


@pytest.fixture
def launch_java(proxies):
    """The command that compiles and runs a source file."""
    launcher = Path(require("javac")).resolve().with_name("java")
    with pytest.MonkeyPatch.context() as patch:
        for name, value in proxies.items():
            patch.setenv(name, value)
        patch.setattr(java, "JARS", (AVRO, *(jar for jar in java.JARS if jar.artifact.startswith(OF_KAFKAS))))
        return [
            launcher,
            "-XX:TieredStopAtLevel=1",
            "-Dfile.encoding=UTF-8",
            "-Dstdout.encoding=UTF-8",
            "-cp",
            java.classpath(),
        ]


def test_java_reads_each_committed_action_and_nothing_that_was_aborted(launch_java, gate):
    gate.create_topics(partitions=1)
    crashed = gate.cluster.producer(required={"transactional.id": f"{gate.prefix}.crashed"})
    crashed.init_transactions()
    crashed.begin_transaction()
    crashed.produce(gate.topics.accept, gate.codec.encode(gate.topics.accept, crossfoot.verify(invoice("aborted"))))
    crashed.flush()
    crashed.abort_transaction()
    gate.start()
    gate.send(
        [
            invoice("zoë", number="1", total="12480.00", own_field={"kept": [1]}, event={"metadata": {"batch": 7}}),
            invoice("credit", event={"document_type": "credit_note"}),
            invoice("quote", event={"document_type": "quote"}),
        ]
    )
    gate.wait_for_entries(3)
    booked, credited, _ = gate.verdicts("accept")
    amendment = decision(booked, "correct", {"line_items[0].description": "Crane"})
    gate.send([amendment, decision(credited, "void")], to="decisions")
    gate.wait(lambda: len(gate.verdicts("accept")) == 5)

    program, schema = ROOT / "examples/java_consumer/ReadAccepted.java", ROOT / "schemas/verdict.avsc"
    run = subprocess.run(
        [*launch_java, program, gate.brokers, gate.topics.accept, schema], capture_output=True, timeout=120
    )
    assert run.stdout.decode().splitlines() == [
        "default zoë revision 1: book 12480.00 EUR",
        "default credit revision 1: book -120.00 EUR",
        "default quote revision 1: record",
        "default zoë revision 2: amend 12480.00 EUR",
        "default credit revision 2: void",
    ], run.stderr.decode()
