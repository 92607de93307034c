"""Loading what the ERP knows, also into an installation that was made without the topics for it."""

import json

from confluent_kafka.admin import NewTopic

from crossfoot.kafka.topics import OPTIONAL, settings_of
from tests.support.bills import IBAN, OTHER_IBAN, bill, later

SUPPLIERS = f"Supplier ID;Name;IBAN;City\r\nV-17;Marlin Castings;{IBAN};Cork\r\n;Nobody;;\r\nV-17;Marlin Two;;\r\n"
PAID = "supplier_id,invoice_number,invoice_date,total\nV-17,58213,2026-02-17,690.00\n"


def make(gate, roles):
    topics = [NewTopic(gate.topics.of(role), 1, config=settings_of(role)) for role in roles]
    for outcome in gate.cluster.admin.create_topics(topics).values():
        outcome.result()
    gate.wait(lambda: {each.topic for each in topics} <= gate.cluster.partition_counts().keys(), "the topics")


def test_the_service_runs_without_the_erps_topics_and_reads_them_once_they_are_made(gate):
    make(gate, [role for role in gate.topics.all() if role not in OPTIONAL])
    gate.start(create=False)
    gate.run("send", input=json.dumps(bill(supplier_name="Kiln Foods")), check=True)
    gate.wait_for_entries(1)

    make(gate, OPTIONAL)
    loaded = gate.run("send", "--to", "suppliers", input=SUPPLIERS)
    assert (loaded.returncode, json.loads(loaded.stdout)["sent"]) == (1, 1)
    assert [line.split(" ")[:2] for line in loaded.stderr.splitlines()] == [
        ["These", "columns"],
        ["row", "3"],
        ["row", "4"],
    ]
    options = "--column", "total=Betrag", "--date-order", "day_first"
    gate.run(
        "send",
        "--to",
        "past-bookings",
        *options,
        input=PAID.replace("total", "Betrag").replace("Total", "Betrag"),
        check=True,
    )
    gate.wait_for_entries(3)
    gate.send([bill(), later(1, iban=OTHER_IBAN) | {"source_url": "https://files.example/a.pdf"}, later(2, iban=IBAN)])
    verdicts = [entry.verdict for entry in gate.wait_for_entries(6)[3:]]
    assert [[each.check for each in verdict.findings] for verdict in verdicts] == [
        ["duplicate"],
        ["account_not_listed"],
        [],
    ]
    assert {verdict.supplier_id for verdict in verdicts} == {"V-17"}
    assert len(gate.verdicts("accept")) == 2
    assert [each.source_url for each in gate.verdicts("review")] == [None, "https://files.example/a.pdf"]
