"""What release 2.0 stored is still read, whole.

The files in v2/ are one history of invented bills: its topics, its cache and its backup on the embedded store. Those
in v2/database/ continue it, after a move to PostgreSQL and the erasure of one document.
"""

import base64
import gzip
import json
import subprocess
from itertools import groupby
from pathlib import Path

import pytest

from crossfoot import load_policy
from crossfoot.books.backup import Backup
from crossfoot.books.scope import Scope
from crossfoot.kafka.catalog import Catalog
from crossfoot.kafka.codec import Codec
from crossfoot.messages.paths import leaves
from crossfoot.messages.values import Model
from crossfoot.messages.verdict import Verdict
from crossfoot.register.cases import read_case
from crossfoot.register.journal import Entry
from crossfoot.reports.export import entries_in, rows_of
from tests.support.archive import crossfoot
from tests.support.bills import IBAN, OTHER_IBAN
from tests.support.events import decision, invoice
from tests.support.postgres import query
from tests.support.tools import require

FOLDER = Path(__file__).parent / "v2"
ERASED = {"supplier_name": "Zebulon Quarries Ltd", "number": "ZQ-90417", "iban": OTHER_IBAN, "total": "7770.00"}


def records(name):
    for line in map(json.loads, (FOLDER / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()):
        value = base64.b64decode(line["base64"]) if "base64" in line else line["text"] and line["text"].encode()
        yield line["offset"], line["key"], value


JOURNAL = [Entry.from_json(value) for _, _, value in records("journal")]
VERDICTS = {entry.document_id: entry.verdict for entry in JOURNAL if entry.verdict}


def copy_to(gate, role, *names):
    """Keeps every offset: each gap is the marker of a transaction."""
    producer = gate.cluster.producer(required={"transactional.id": f"{gate.prefix}.copy"})
    producer.init_transactions()
    found = [record for name in names for record in records(name)]
    for _, run in groupby(enumerate(found), lambda each: each[1][0] - each[0]):
        producer.begin_transaction()
        for _, (_, key, value) in run:
            producer.produce(gate.topics.of(role), value, key, 0)
        producer.commit_transaction()


def goes_on_as_it_would_have(gate):
    gate.start(policy=(FOLDER / "policy.toml").read_text())
    count = len(gate.journal())
    paid = {"supplier_name": "Marlin Castings Ltd", "number": "58213", "total": "690.00"}
    events = [invoice("copy", number="HC-BOOKED", iban=IBAN), invoice("paid", **paid), invoice("again", **ERASED)]
    events += [
        invoice("blocked", event={"tenant": "north"}),
        invoice("account", total="66.00", iban="DE89370400440532013000"),
    ]
    gate.send(events)
    gate.send([decision(VERDICTS["misread"], "void")], to="decisions")
    verdicts = {entry.document_id: entry.verdict for entry in gate.wait_for_entries(count + 6)[count:]}
    expected = dict.fromkeys(["copy", "paid", "again"], "duplicate") | {
        "blocked": "supplier_blocked",
        "account": "iban_changed",
    }
    assert {name: verdicts[name].checks[check] for name, check in expected.items()} == dict.fromkeys(expected, "failed")
    assert (verdicts["misread"].action, verdicts["misread"].revision) == ("void", 2)
    story = crossfoot("explain", *gate.options, "large").json
    assert (story["standing"], "Harbour Cranes" in story["steps"][0]["event"]["source_text"]) == ("in_review", True)


@pytest.mark.parametrize("name", ["cases", "journal", "database/cases", "database/journal"])
def test_no_value_of_an_internal_record_is_lost(name):
    read = Entry.from_json if name.endswith("journal") else read_case
    for _, _, stored in records(name):
        written_again = json.loads(Model.to_json(read(read(stored).to_json())))
        assert dict(leaves(json.loads(stored))).items() <= dict(leaves(written_again)).items()


@pytest.mark.parametrize("kind", ["bookings", "decisions", "overrides"])
def test_an_export_needs_nothing_that_it_leaves_unparsed(kind):
    rows = list(rows_of(kind, entries_in(value for _, _, value in records("journal")), Scope()))
    assert rows == list(rows_of(kind, JOURNAL, Scope()))
    assert rows or kind == "overrides"


def test_published_avro_says_what_the_journal_says():
    values = [value for role in ("accept", "review", "reject") for _, _, value in records(role)]
    published = [Codec().read_published(Verdict, each).without_page() for each in values]
    assert {each.verdict_id: each for each in published} == {
        e.verdict.verdict_id: e.verdict for e in JOURNAL if e.verdict
    }
    assert load_policy(FOLDER / "policy.toml").digest == VERDICTS["booked"].policy


def test_the_topics_and_a_state_folder_open(gate):
    gate.create_topics(partitions=1)
    for role in ("cases", "journal", "catalog"):
        copy_to(gate, role, role)
    assert crossfoot("adopt", *gate.options).code == 0
    cache = gate.folder / "state-a" / gate.topics.journal / "a" / "0.sqlite"
    cache.parent.mkdir(parents=True)
    cache.write_bytes(gzip.decompress((FOLDER / "0.sqlite.gz").read_bytes()))
    saved = crossfoot("backup", *gate.options, "--from-state", gate.folder / "state-a", gate.folder / "rescued").json
    assert (saved["entries"], saved["without_case"]) == (len(JOURNAL), 0)
    rescued, backed_up = (Backup(each, lambda _: None) for each in (gate.folder / "rescued", FOLDER / "backup.gz"))
    assert list(rescued.records(lambda _: None)) == list(backed_up.records(lambda _: None))
    goes_on_as_it_would_have(gate)


def test_a_database_opens_with_its_erasure(gate, postgres):
    url, psql = gate.use_database(postgres.new_database()), Path(require("initdb")).resolve().with_name("psql")
    dump = gzip.decompress((FOLDER / "database/dump.sql.gz").read_bytes())
    subprocess.run([psql, "--quiet", "--set=ON_ERROR_STOP=1", url], input=dump, check=True, capture_output=True)
    assert len(crossfoot("export", "--database", url).lines) == 3
    gate.create_topics(partitions=1)
    for role in ("cases", "journal"):
        copy_to(gate, role, role, f"database/{role}")
    copy_to(gate, "catalog", "database/catalog")
    assert crossfoot("adopt", *gate.options).code == 0
    goes_on_as_it_would_have(gate)
    assert query(url, "SELECT max(version) FROM crossfoot.migrations") == [(2,)]


@pytest.mark.parametrize(("name", "store"), [("backup.gz", "postgres"), ("database/backup.gz", "sqlite")])
def test_a_backup_is_restored_into_the_other_store(gate, name, store, request):
    gate.use_database(request.getfixturevalue("postgres").new_database() if store == "postgres" else None)
    assert crossfoot("restore", *gate.options, "--create-topics", FOLDER / name).json["entries"] >= len(JOURNAL)
    assert Catalog(gate.cluster).policy(VERDICTS["booked"].policy)
    goes_on_as_it_would_have(gate)
