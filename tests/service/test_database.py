"""The service with its books in a real PostgreSQL."""

import csv
import json
import re
import urllib.request
from datetime import timedelta

import pytest
from confluent_kafka.admin import NewPartitions

from crossfoot.kafka.layout import partition_of
from crossfoot.kafka.reader import Reader
from crossfoot.review.server import review_page
from tests.books.test_postgres import SECRET, WORDS, traces_in
from tests.support import operator
from tests.support.archive import crossfoot
from tests.support.bills import IBAN
from tests.support.events import decision, invoice
from tests.support.postgres import PASSWORD, Postgres, query

LIMIT = '[review]\nabove = { EUR = "500" }'


def statuses(gate):
    return {verdict.document_id: verdict.status for verdict in gate.verdicts()}


def judged(gate, *events, to="extractions"):
    before = len(gate.journal())
    gate.send(events, to)
    return gate.wait_for_entries(before + len(events))[before:]


def stored(url):
    return query(url, "SELECT sum(sequence) FROM crossfoot.positions")[0][0]


def test_books_move_in_outlive_their_topics_and_refuse_any_other_database(gate, postgres):
    gate.create_topics(partitions=1)
    embedded = gate.start(policy=LIMIT)
    _, large = judged(gate, invoice("a"), invoice("large", total="600.00"))
    assert "erasing needs --database" in crossfoot("erase", *gate.options, "--tenant", "default").err
    assert embedded.stop() == 0

    url = gate.use_database(postgres.new_database())
    service = gate.start(name="b", policy=LIMIT)
    gate.wait(lambda: stored(url) == 2)
    older = postgres.new_database(copy_of=url)
    judged(gate, invoice("b", total="240.00"))
    gate.wait(lambda: stored(url) == 3)
    assert (service.stop(), service.state_dir.exists()) == (0, False)
    for role in ("journal", "cases"):
        operator.configure(gate, role, "retention.ms", str(7 * 24 * 3600 * 1000))
        operator.expire(gate, role)
    gate.forget("journal")

    for database, cause in (
        (None, "has no --database"),
        (older, "an older copy"),
        (postgres.new_database(), "another"),
    ):
        gate.use_database(database)
        assert cause in gate.run("run", "--state-dir", gate.folder / "refused").stderr
    gate.use_database(url)
    service.launch()
    judged(gate, invoice("twin", number="HC-B", total="240.00"))
    assert statuses(gate)["twin"] == "review"
    assert service.metric("crossfoot_books_retention_seconds") == 7 * 24 * 3600

    (step,) = crossfoot("explain", *gate.options, "large").json["steps"]
    assert "Harbour Cranes" in step["event"]["source_text"]
    with review_page(gate.cluster, gate.folder / "unused") as page:
        assert "4 Quay Road" in urllib.request.urlopen(f"{page}document?id=large").read().decode()
    applied = crossfoot(
        "replay", *gate.options, "--set", "review.above.EUR=1000", "--apply", "--applied-by", "ana"
    ).json
    assert (applied["replayed"], applied["applied"], gate.journal()[-1].replay.applied_by) == (4, 1, "ana")
    judged(gate, decision(large.verdict, "correct", {"line_items[0].description": "Crane"}), to="decisions")
    assert [each["document_id"] for each in crossfoot("examples", *gate.options).lines] == ["large"]
    assert not (gate.folder / "unused").exists()


def test_the_register_waits_for_a_database_that_is_killed_or_frozen_and_says_so(gate):
    with Postgres() as postgres:
        url = gate.use_database(postgres.new_database())
        service = gate.start()
        judged(gate, invoice("a"))

        def waits_with(event):
            gate.send([event])
            gate.wait(lambda: service.get("/readyz") == (503, "waiting for the database\n"))
            gate.wait(lambda: service.metric("crossfoot_database_lag_seconds") > 0)
            assert (service.metric("crossfoot_database_available"), service.get("/healthz")[0]) == (0, 200)

        postgres.kill()
        waits_with(invoice("twin", number="HC-A"))
        postgres.start()
        gate.wait_for_entries(2)
        with postgres.frozen():
            waits_with(invoice("b", total="240.00"))
        gate.wait(lambda: stored(url) == 3 and service.get("/readyz")[0] == 200)
        assert statuses(gate) == {"a": "accept", "twin": "review", "b": "accept"}
        assert "is not answering" in service.log_path.read_text()
        assert PASSWORD not in service.log_path.read_text()


def test_a_failover_to_a_standby_that_lagged_books_nothing_twice(gate, postgres):
    url = gate.use_database(postgres.new_database())
    gate.start()
    judged(gate, invoice("a"))
    gate.wait(lambda: stored(url) == 1)
    standby = postgres.new_database(copy_of=url)
    judged(gate, invoice("b", total="240.00"))
    gate.wait(lambda: stored(url) == 2)
    postgres.put_in_place_of(url, standby)
    judged(gate, invoice("twin", number="HC-B", total="240.00"))
    assert statuses(gate) == {"a": "accept", "b": "accept", "twin": "review"}


def test_an_erasure_outlasts_a_rebuild_and_a_restore_into_either_store(gate, other_gate, postgres):
    url = gate.use_database(postgres.new_database())
    service = gate.start()
    judged(gate, invoice("kept", event={"tenant": "north"}), invoice("scan-771", **SECRET))
    dry = crossfoot("erase", *gate.options, "--tenant", "default")
    assert (dry.json["bookings"], dry.json["pages"], "Backups" in dry.err) == (1, 1, True)
    assert traces_in(postgres, url)
    done = crossfoot("erase", *gate.options, "--tenant", "default", "--yes").json
    assert done["leaves_kafka_by"]
    assert traces_in(postgres, url) == []
    assert not re.search("(?i)zebulon|scan-771", gate.journal()[-1].to_json().decode())
    judged(gate, invoice("after", event={"tenant": "default"}))
    assert service.stop() == 0

    rebuilt = gate.use_database(postgres.new_database())
    service = gate.start(name="b")
    gate.wait(lambda: stored(rebuilt) == 4)
    assert traces_in(postgres, rebuilt) == []
    assert crossfoot("backup", *gate.options, gate.folder / "first").code == 0

    assert crossfoot("restore", *other_gate.options, "--create-topics", gate.folder / "first").code == 0
    embedded = other_gate.start()
    judged(other_gate, invoice("copy", **SECRET), invoice("twin", number="HC-KEPT", event={"tenant": "north"}))
    assert statuses(other_gate) == {"copy": "review", "twin": "review"}
    assert (embedded.stop(), service.stop()) == (0, 0)

    operator.make_again(gate, "journal", "cases")
    assert crossfoot("backup", *gate.options, gate.folder / "second").code == 0
    restored = gate.use_database(postgres.new_database())
    assert crossfoot("restore", *gate.options, gate.folder / "second").json["later_bookings"] == 0
    assert traces_in(postgres, restored) == []
    gate.start(name="c")
    assert judged(gate, invoice("copy", **SECRET))[0].verdict.status == "review"


ORDERED = SECRET | {"purchase_order": "PO-5001"}
ORDER = {"order_number": "PO-5001", "supplier_name": SECRET["supplier_name"], "total": "7770.00", "currency": "EUR"}


def lose_the_books(gate, service, database):
    assert service.stop() == 0
    operator.make_again(gate, "journal", "cases")
    return gate.use_database(database)


def failed(entry):
    return {each.check for each in entry.verdict.findings}


def in_the_books_topics(gate):
    with Reader.of(gate.cluster, gate.topics.journal, gate.topics.cases) as records:
        return b" ".join(record.value or b"" for record in records).lower()


@pytest.mark.parametrize("backed_up", ["before the booking", "before the erasure", "after the erasure"])
def test_an_erased_bill_stays_erased_and_paid_whenever_the_backup_was_taken(gate, postgres, backed_up):
    def back_up_if(now):
        assert now != backed_up or crossfoot("backup", *gate.options, gate.folder / "books").code == 0

    gate.use_database(postgres.new_database())
    service = gate.start()
    judged(gate, ORDER | {"supplier_name": None}, to="purchase-orders")
    judged(gate, invoice("kept"))
    back_up_if("before the booking")
    assert judged(gate, invoice("scan-771", **ORDERED))[0].verdict.action == "book"
    back_up_if("before the erasure")
    assert crossfoot("erase", *gate.options, "--tenant", "default", "--document", "scan-771", "--yes").code == 0
    back_up_if("after the erasure")

    url = lose_the_books(gate, service, postgres.new_database() if backed_up != "before the erasure" else None)
    restored = crossfoot("restore", *gate.options, gate.folder / "books").json
    assert restored["later_erasures"] == (backed_up != "after the erasure")
    secrets = [word for word in WORDS if word != "7770.00"]  # which is also the order's total
    assert [word for word in secrets if word.encode() in in_the_books_topics(gate)] == []
    assert not url or traces_in(postgres, url, secrets) == []
    gate.start(name="b")
    following = invoice("next", **ORDERED | {"number": "ZQ-91000", "invoice_date": "2026-04-02", "iban": IBAN})
    entries = judged(gate, following, invoice("copy", **SECRET), invoice("twin", number="HC-KEPT"))
    checks = {entry.document_id: failed(entry) for entry in entries}
    assert checks["next"] >= {"purchase_order_mismatch", "iban_changed"}
    assert "duplicate" in checks["copy"] & checks["twin"]


def test_a_restore_under_a_new_prefix_repeats_the_erasure_of_a_tenant(gate, other_gate, postgres):
    gate.use_database(postgres.new_database())
    service = gate.start()
    assert crossfoot("backup", *gate.options, gate.folder / "books").code == 0
    judged(gate, invoice("scan-771", **SECRET))
    assert crossfoot("erase", *gate.options, "--tenant", "default", "--yes").code == 0
    judged(gate, invoice("after"))
    assert service.stop() == 0
    url, ledger = other_gate.use_database(postgres.new_database()), f"--topic=accept={gate.topics.accept}"
    assert crossfoot("restore", *other_gate.options, ledger, "--create-topics", gate.folder / "books").code == 0
    assert traces_in(postgres, url) == []
    assert query(url, "SELECT document_id FROM crossfoot.bookings") == [("after",)]


def test_a_restore_reads_again_the_suppliers_and_paid_invoices_since_the_backup(gate, postgres):
    listed = {"tenant": "north", "supplier_id": "S-1", "name": "Harbour Cranes Ltd"}
    paid = {"supplier_name": "Harbour Cranes Ltd", "invoice_date": "2026-03-17", "currency": "EUR", "total": "120.00"}
    gate.use_database(postgres.new_database())
    service = gate.start()
    judged(gate, listed, to="suppliers")
    judged(gate, paid | {"invoice_number": "HC-1001"}, to="past-bookings")
    assert crossfoot("backup", *gate.options, gate.folder / "books").code == 0
    judged(gate, listed | {"status": "blocked"}, b"no JSON", to="suppliers")
    judged(gate, *(paid | {"invoice_number": number} for number in ("HC-1001", "HC-2002")), to="past-bookings")

    lose_the_books(gate, service, postgres.new_database())
    assert crossfoot("restore", *gate.options, gate.folder / "books").json["later_records"] == 2
    gate.start(name="b")
    entries = judged(gate, invoice("blocked", event={"tenant": "north"}), invoice("paid", number="HC-2002"))
    assert {each.document_id: failed(each) for each in entries} == {
        "blocked": {"supplier_blocked"},
        "paid": {"duplicate"},
    }


def test_a_restore_that_is_refused_changes_nothing(gate, postgres):
    service = gate.start()
    judged(gate, invoice("a"))
    assert (crossfoot("backup", *gate.options, gate.folder / "first").code, service.stop()) == (0, 0)
    url = postgres.new_database()
    assert "never overwrites books" in crossfoot("restore", *gate.options, "--database", url, gate.folder / "first").err
    assert query(url, "SELECT 1 FROM pg_namespace WHERE nspname = 'crossfoot'") == []
    assert crossfoot("backup", *gate.options, gate.folder / "second").json["entries"] == 1


def test_an_empty_database_takes_one_installation(gate, other_gate, postgres):
    other_gate.use_database(gate.use_database(postgres.new_database()))
    gate.start()
    assert "the books of another journal" in other_gate.start(wait=False).last_words()
    assert judged(gate, invoice("a"))[0].verdict.status == "accept"


def test_an_erasure_reaches_its_tenant_after_partitions_were_added_to_the_cases(gate, postgres):
    url = gate.use_database(postgres.new_database())
    gate.create_topics(partitions=1)
    gate.start()
    tenant = next(name for name in "abcdefgh" if partition_of(name, 2) == 1)
    judged(gate, invoice("scan-771", **SECRET, event={"tenant": tenant}))
    (added,) = gate.cluster.admin.create_partitions([NewPartitions(gate.topics.cases, 2)]).values()
    added.result()
    gate.wait(lambda: len(gate.cluster.partitions_of(gate.topics.cases)) == 2)
    done = crossfoot("erase", *gate.options, "--tenant", tenant, "--yes")
    assert (done.code, traces_in(postgres, url)) == (0, [])


@pytest.mark.parametrize("store", ["sqlite", "postgres"])
def test_an_export_agrees_with_the_ledger_and_keeps_text_as_text(gate, store, request):
    gate.use_database(request.getfixturevalue("postgres").new_database() if store == "postgres" else None)
    gate.start(policy=LIMIT)
    credit = invoice("credit", total="24.00", event={"document_type": "credit_note"})
    events = [invoice("=1+1", number="7"), invoice("void", total="48.00"), invoice("large", total="600.00"), credit]
    verdicts = {entry.document_id: entry.verdict for entry in judged(gate, *events)}
    between = gate.journal()[-1].decided_at + timedelta(microseconds=1)
    amendment = decision(verdicts["=1+1"], "correct", {"total": "100.00"}, override="@agreed")
    judged(gate, amendment | {"decision_id": "shows the findings"}, to="decisions")
    judged(gate, amendment, decision(verdicts["void"], "void"), decision(verdicts["large"], "discard"), to="decisions")

    bookings = crossfoot("export", *gate.options).lines
    assert {each["document_id"]: (each["revision"], each["payable"]) for each in bookings} == {
        "=1+1": (2, "100.00"),
        "credit": (1, "-24.00"),
        "void": (2, "0"),
    }
    totals = crossfoot("export", *gate.options, "--totals").json
    assert {totals["currency"]: totals["payable"]} == gate.ledger()["balances"]
    periods = [
        crossfoot("export", *gate.options, "--totals", flag, between.isoformat()).json
        for flag in ("--until", "--since")
    ]
    assert [(each["documents"], each["payable"]) for each in periods] == [(3, "144.00"), (-1, "-68.00")]
    assert len(crossfoot("export", *gate.options, "decisions").lines) == 4
    changes = [
        crossfoot("export", *gate.options, kind, "--totals").json["payable"] for kind in ("decisions", "overrides")
    ]
    assert changes == ["-68.00", "-20.00"]
    judged(gate, invoice("again", number="HC-VOID", total="48.00"))
    assert "similar bill: void, voided" in crossfoot("explain", *gate.options, "again", terminal=True).words
    assert crossfoot("export", *gate.options, "--until", "1d").lines == []
    assert crossfoot("export", *gate.options, "--tenant", "nobody").code == 1
    crossfoot("export", *gate.options, "overrides", "--output", gate.folder / "overrides.csv")
    (row,) = csv.DictReader((gate.folder / "overrides.csv").read_text(encoding="utf-8-sig").splitlines())
    assert (row["document_id"], row["override"], json.loads(row["corrections"])) == (
        "'=1+1",
        "'@agreed",
        {"total": "100.00"},
    )
