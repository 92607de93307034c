"""The database's store, without Kafka."""

import json
import os
import random
import shutil
import subprocess
import tempfile
import threading
import zlib
from contextlib import ExitStack, closing, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from crossfoot.books.erasing import documents_naming
from crossfoot.books.listing import WAITING, ListQuery, terms_of
from crossfoot.books.position import Position
from crossfoot.books.postgres import schema
from crossfoot.books.postgres.connection import Database
from crossfoot.books.postgres.store import FIRST_BILLS, PostgresStore, drop_old_pages, take_over
from crossfoot.books.scope import Scope
from crossfoot.books.sql import DatabaseDown, Fenced
from crossfoot.books.sqlite import CACHE_VERSION
from crossfoot.errors import CrossfootError
from crossfoot.files.policy import policy_from
from crossfoot.local.broker import free_port
from tests.chaos.traffic import readings
from tests.support.bills import IBAN, OTHER_IBAN
from tests.support.desk import START
from tests.support.events import invoice
from tests.support.pipeline import Pipeline
from tests.support.postgres import PASSWORD, query
from tests.support.waiting import wait_for

SECRET = {"supplier_name": "Zebulon Quarries Ltd", "number": "ZQ-90417", "iban": OTHER_IBAN, "total": "7770.00"}
SECRET |= {"supplier_tax_id": "DE136695976"}
POOL_MODES = ("session", "transaction")
WORDS = ["zebulon", "90417", OTHER_IBAN[4:].lower(), "136695976", "7770.00", "scan-771"]


@pytest.fixture
def pipeline(postgres):
    with postgres.store() as store:
        store.erasure_key = b"a key"
        yield Pipeline(store)


def traces_in(postgres, url, words=WORDS):
    """Looks inside hexadecimal and compressed values too."""
    texts = []
    for cell in postgres.dump(url).split():
        raw = bytes.fromhex(cell[3:]) if cell.startswith("\\\\x") else cell.encode()
        try:
            texts.append(zlib.decompress(raw))
        except zlib.error:
            texts.append(raw)
    whole = b" ".join(texts).lower()
    return [word for word in words if word.encode() in whole]


def test_both_stores_give_the_same_answers_wherever_the_commits_fall(pipeline, tmp_path):
    def run(each):
        rng, outcomes = random.Random(1), []
        for event in readings(200, seed=1):
            entries = [each.send(event, commit=rng.random() < 0.1)]
            if (verdict := entries[0].verdict) and rng.random() < 0.3:
                outcome = rng.choice(["void", "confirm"] if verdict.action else ["confirm", "discard"])
                entries += [
                    each.answer(entries[0], outcome, override="sure", decision_id=f"{len(outcomes)}-{n}") for n in "12"
                ]
            outcomes += [(one.result, one.refusal, one.facts, one.verdict and one.verdict.findings) for one in entries]
        each.send(invoice("last"), commit=True)
        found = ListQuery(terms=terms_of("quay hc-d1"), sort_by="size")
        lists = [[row[:5] for row in each.store.listings(one, 500)] for one in (ListQuery(sort_by="size"), found)]
        books, views = each.store, (ListQuery(), ListQuery(WAITING), ListQuery(WAITING, check="duplicate"))
        filters = [books.filter_values(one, name, 99) for one in views for name in ("tenant", "currency", "check")]
        judged = [(one.case, one.said) for one in books.readings(Scope())]
        counts = [books.count_listings(one) for one in views], books.counts("verdicts", START)
        queue = {name: size for name, (size, _) in books.queue().items()}
        assert all([*filters, judged, queue])
        return outcomes, lists, filters, judged, counts, queue, books.tenants(), books.tenants_with("d7")

    assert run(pipeline) == run(Pipeline(tmp_path / "books.sqlite"))


def test_any_text_fits(pipeline):
    odd = "\0\uffff0😀'%\\" * 70
    entry = pipeline.send(invoice(odd, supplier_name=odd, purchase_order="😀" * 9000, event={"tenant": odd}))
    pipeline.answer(entry, "confirm", override=odd)
    (row,) = pipeline.store.listings(ListQuery(tenants=frozenset({odd})), 9)
    assert (row.tenant, row.document_id, pipeline.store.tenants_with(odd)) == (odd, odd, [odd])


def test_a_former_owner_that_froze_in_its_transaction_neither_writes_nor_holds_up_the_next(pipeline):
    database, former = Database(pipeline.store.url), pipeline.store
    pipeline.send(invoice("a"))
    pipeline.send(invoice("b", total="240.00"), commit=False)
    taken = []

    def freeze_while_another_takes_over():
        with former.writing(Position(0, 2, 2, 0, 1)):
            successor = threading.Thread(target=lambda: taken.append(take_over(database, 0)))
            successor.start()
            successor.join()

    with pytest.raises(DatabaseDown):
        freeze_while_another_takes_over()
    with pytest.raises(Fenced):
        former.commit(Position(0, 2, 2, 0, 1))
    successor = PostgresStore(database, 0, *taken)
    assert (successor.position(0).sequence, successor.document("default", "b")) == (1, None)


@pytest.mark.parametrize("document", [None, "scan-771"])
def test_an_erasure_leaves_no_trace_and_the_bill_is_still_not_paid_twice(pipeline, postgres, document):
    pipeline.send(invoice("other", iban=IBAN, event={"tenant": "default" if document else "north"}))
    booked = pipeline.send(invoice("scan-771", **SECRET))
    pipeline.insist(booked, "correct", {"line_items[0].description": "Zebulon's gravel"}, override="agreed")
    assert traces_in(postgres, pipeline.store.url) == WORDS
    pipeline.erase("default", document)
    assert traces_in(postgres, pipeline.store.url) == []
    assert query(pipeline.store.url, "SELECT document_id FROM crossfoot.bookings") == [("other",)]

    assert pipeline.send(invoice("scan-771", **SECRET)).result == "repeated"
    assert traces_in(postgres, pipeline.store.url) == []
    for name, change in enumerate(
        [{}, {"supplier_name": "Zebulon Quarrles"}, {"number": "ZQ-90417A"}, {"total": "60.00"}]
    ):
        findings = pipeline.send(invoice(f"copy-{name}", **SECRET | change)).verdict.findings
        assert any("(erased), which was paid before" in each.message for each in findings), change
    assert pipeline.send(invoice("next", **SECRET | {"number": "ZQ-90418"})).verdict.action == "book"
    under_its_id = pipeline.send(invoice("scan-771", supplier_name="Another Firm", total="36.00"))
    assert (under_its_id.document_id, under_its_id.verdict.status) == ("scan-771~2", "review")


def citing(event):
    return event | {"source_text": event["source_text"] + "Replaces invoice ZQ-90417\n"}


@pytest.mark.parametrize("outcome", [None, "void"])
def test_what_follows_an_erased_document_fares_as_if_it_were_there(pipeline, outcome):
    bill, following = SECRET | {"purchase_order": "PO-5001"}, SECRET | {"number": "ZQ-90418", "total": "60.00"}
    slips = [{"supplier_name": name} for name in ("Zebulon Quaries Ltd", "Sebulon Quarries", "Zebulon Quarries Group")]
    unnamed = {"supplier_tax_id": None}
    others = [
        invoice("a", **bill),
        invoice("a", supplier_name="Another Firm", number="Q-1", event={"document_type": "quote"}),
        invoice("b", **SECRET | {"number": "ZQ-90417-1"}),
        invoice("b", **SECRET | {"number": "90417", "invoice_date": "2026-03-25"}),
        invoice("b", **SECRET | {"invoice_date": "2025-03-17"}),
        invoice("b", **SECRET | {"number": "ZQ-90418", "invoice_date": "2026-04-17"}),
        invoice("b", **SECRET | {"number": "ZR-90417", "invoice_date": "2026-09-17"}),
        invoice("b", **bill | {"number": "ZQ-91000", "invoice_date": "2026-04-02"}),
        invoice("b", supplier_name="Another Firm", iban=OTHER_IBAN),
        citing(invoice("b", **SECRET | {"number": "ZQ-90533", "invoice_date": "2026-03-25"})),
        *(
            invoice("b", **SECRET | unnamed | slip | change)
            for slip in slips
            for change in ({"number": "R-ZQ-90417"}, {"number": "2026-90417"}, {"invoice_date": "2026-03-11"})
        ),
        invoice("b", **SECRET | unnamed | slips[0] | {"number": "R-ZQ-90417", "iban": None}),
        invoice("b", supplier_name="Another Firm", number="AF-90417", total=SECRET["total"]),
        invoice("b", **following),
        *(invoice("b", **following | unnamed | slip | {"iban": IBAN}) for slip in ({}, *([] if outcome else slips))),
    ]

    def after(other, tenant, erased):
        order = {"order_number": "PO-5001", "supplier_name": bill["supplier_name"], "total": bill["total"]}
        pipeline.send(order | {"tenant": tenant, "currency": "EUR"}, "purchase-orders")
        booked = pipeline.send(invoice("a", **bill, event={"tenant": tenant}))
        assert booked.verdict.action == "book"
        if outcome:
            pipeline.answer(booked, outcome)
        if erased:
            pipeline.erase(tenant, "a")
        verdict = pipeline.send(other | {"tenant": tenant}).verdict
        return verdict and (verdict.document_id, verdict.status, verdict.revision)

    kept, erased = ([after(each, f"{at} {erased}", erased) for at, each in enumerate(others)] for erased in (0, 1))
    assert dict(enumerate(erased)) == dict(enumerate(kept))


def test_reading_the_input_again_brings_back_nothing_that_was_corrected_or_discarded(pipeline, postgres):
    misread = invoice("scan-771", **SECRET, read_as={"total": "7710.00"})
    pipeline.answer(pipeline.send(misread), "correct", {"total": SECRET["total"]})
    forged = invoice("forged", **SECRET | {"number": "ZQ-2", "total": "60.00", "iban": IBAN})
    pipeline.answer(pipeline.send(forged), "discard")
    pipeline.erase("default")
    assert [pipeline.send(each).result for each in (misread, forged)] == ["repeated"] * 2
    assert traces_in(postgres, pipeline.store.url) == []
    assert pipeline.send(forged | {"document_id": "again"}).verdict.status == "review"


@pytest.mark.parametrize("spoil", [lambda text: text[:-9].encode(), lambda text: text.encode("utf-16")])
def test_a_record_that_cannot_be_decoded_is_erased_with_its_tenant(pipeline, spoil):
    entry = pipeline.send(spoil(json.dumps({"tenant": "north"} | invoice("scan-771", **SECRET))))
    assert (entry.tenant, entry.verdict.status, bool(entry.verdict.raw)) == ("north", "reject", True)
    pipeline.erase("north")
    assert query(pipeline.store.url, "SELECT kind FROM crossfoot.entries") == [("erasure",)]
    assert query(pipeline.store.url, "SELECT count(*) FROM crossfoot.cases") == [(0,)]


def test_reading_ahead_takes_only_the_first_few_claims_under_a_crowded_key(pipeline):
    with Database(pipeline.store.url).session() as db:
        db.run("INSERT INTO claims SELECT 'key', int4send(n), 0, n, 'id', 'body' FROM generate_series(1, 3000) n")
        explained = (
            f"EXPLAIN (ANALYZE, FORMAT json) SELECT * FROM unnest(%b::bytea[]) wanted, LATERAL ({FIRST_BILLS}) f"
        )
        steps = [db.rows(explained, [b"key", b"other"])[0][0][0]["Plan"]]
    for step in steps:
        steps += step.get("Plans", [])
    assert max(step["Actual Rows"] + step.get("Rows Removed by Filter", 0) for step in steps) <= 8


@pytest.mark.parametrize(
    "setup",
    [
        "CREATE PUBLICATION everything FOR ALL TABLES; GRANT CREATE ON DATABASE {name} TO {name}",
        "CREATE SCHEMA tools; CREATE EXTENSION pg_trgm SCHEMA tools; GRANT USAGE ON SCHEMA tools TO {name};"
        " GRANT CREATE ON DATABASE {name} TO {name}",
        "CREATE EXTENSION pg_trgm; CREATE SCHEMA crossfoot AUTHORIZATION {name}",
    ],
)
def test_it_starts_on_a_database_that_an_administrator_has_prepared(postgres, setup):
    url = postgres.new_database()
    name = url.rpartition("/")[2].partition("?")[0]
    query(url, f"CREATE ROLE {name} LOGIN PASSWORD '{PASSWORD}'; {setup.format(name=name)}")
    with closing(Database(url.replace("//test:", f"//{name}:"))) as database:
        schema.migrate(database, "journal")
        schema.follow_journal(database, "its copy")
        pipeline = Pipeline(PostgresStore(database, 0, take_over(database, 0)))
        pipeline.answer(pipeline.send(invoice("a")), "void")
        assert [row.standing for row in pipeline.store.listings(ListQuery(terms=terms_of("harbour")), 9)] == ["voided"]


@pytest.mark.skipif(not shutil.which("pgbouncer"), reason="needs PgBouncer")
def test_a_pool_in_transaction_mode_is_named_and_one_in_session_mode_works(postgres):
    name, port = postgres.new_database().rpartition("/")[2].partition("?")[0], free_port()
    modes = (f"{mode} = host=127.0.0.1 port={postgres.port} dbname={name} pool_mode={mode}" for mode in POOL_MODES)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        Path(folder, "users").write_text(f'"test" "{PASSWORD}"')
        settings = f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_file = {folder}/users"
        Path(folder, "ini").write_text("\n".join(["[databases]", *modes, "[pgbouncer]", settings]))
        line = ["pgbouncer", "--quiet", *(["--user", "nobody"] if os.geteuid() == 0 else []), f"{folder}/ini"]
        with subprocess.Popen(line) as bouncer, ExitStack() as stack:
            stack.callback(bouncer.kill)
            session, transaction = (Database(f"postgresql://test:{PASSWORD}@127.0.0.1:{port}/{m}") for m in POOL_MODES)
            stack.callback(session.close)

            def migrated():
                with suppress(DatabaseDown):
                    return schema.migrate(session, "journal")

            assert wait_for(migrated, "PgBouncer").journal_id == "journal"
            with pytest.raises(CrossfootError, match="a pool in transaction mode"):
                schema.installation_of(transaction)


def test_the_documents_that_quote_an_erased_one_are_named(pipeline):
    for name, number in (("scan-771", "ZQ-90417"), ("twin", "90417")):
        pipeline.send(invoice(name, **SECRET | {"number": number}))
    pipeline.send(invoice("other"))
    with Database(pipeline.store.url).transaction_on(0, is_long=False) as db:
        assert documents_naming(db, "default", "scan-771") == ["twin"]


def test_a_database_that_went_back_in_time_is_noticed_before_the_commit(pipeline):
    pipeline.send(invoice("a"))
    pipeline.store.confirm()
    query(pipeline.store.url, "UPDATE crossfoot.positions SET sequence = 0")
    with pytest.raises(DatabaseDown, match="lost its latest entries"):
        pipeline.store.confirm()


def test_erasing_a_document_keeps_what_its_suppliers_others_have_taught(pipeline):
    pipeline.send(invoice("kept", **SECRET | {"number": "ZQ-1", "total": "60.00"}))
    pipeline.send(invoice("erased", **SECRET))
    pipeline.erase("default", "erased")
    changed = pipeline.send(invoice("new", **SECRET | {"number": "ZQ-2", "total": "66.00", "iban": IBAN}))
    assert [each.check for each in changed.verdict.findings] == ["iban_changed"]


def test_a_paid_invoice_of_the_first_day_outlasts_its_erasure(pipeline):
    past = {"supplier_name": SECRET["supplier_name"], "invoice_number": SECRET["number"], "invoice_date": "2026-03-17"}
    pipeline.send(past | {"currency": "EUR", "total": SECRET["total"]}, "past-bookings")
    pipeline.erase("default")
    assert pipeline.send(invoice("a", **SECRET)).verdict.status == "review"


def test_old_pages_are_dropped_but_not_their_bookings_nor_those_that_wait(pipeline, postgres):
    def with_mark(name, **fields):
        event = invoice(name, supplier_name=f"Firm {name}", **fields)
        return event | {"source_text": f"{event['source_text']}mark-{name}"}

    pipeline.send(with_mark("booked"))
    pipeline.send(with_mark("waiting", read_as={"conflict_detected": True}))
    pipeline.send(with_mark("exempt", event={"tenant": "north"}))
    pipeline.answer(pipeline.send({"document_id": "broken", "payload": [with_mark("broken")]}), "discard")
    policy = policy_from({"retention": {"page_days": 30}, "tenants": {"north": {"retention": {"page_days": 400}}}})
    marks, url = [f"mark-{name}" for name in ("booked", "waiting", "exempt", "broken")], pipeline.store.url
    for days, left in ((29, marks), (31, marks[1:3])):
        sum(drop_old_pages(Database(url), 0, policy, datetime.now(UTC) + timedelta(days=days)))
        assert traces_in(postgres, url, marks) == left
    assert pipeline.send(invoice("copy", supplier_name="Firm booked", number="HC-BOOKED")).verdict.status == "review"


def test_the_views_give_what_is_booked(pipeline):
    pipeline.send(invoice("a"))
    pipeline.send(invoice("a", total="240.00"))
    pipeline.send(invoice("credit", total="24.00", event={"document_type": "credit_note"}))
    pipeline.answer(pipeline.send(invoice("void", total="48.00")), "void")
    url = pipeline.store.url
    for view in ("totals_by_tenant", "totals_by_supplier"):
        assert query(url, f"SELECT currency, documents, payable FROM crossfoot.{view}") == [("EUR", 2, 96)]
    assert query(url, "SELECT document_id, standing FROM crossfoot.queue") == [("a", "amendment")]


def test_a_migration_runs_once_and_a_later_version_is_refused(pipeline, monkeypatch):
    database, released = Database(pipeline.store.url), schema.migrations()
    pipeline.send(invoice("a"))
    with monkeypatch.context() as patch:
        patch.setattr(schema, "migrations", lambda: [*released, "CREATE TABLE later ()"])
        assert schema.migrate(database, "another") == schema.migrate(database, "journal")
    with pytest.raises(CrossfootError, match="by a later version"):
        schema.migrate(database, "journal")


def test_the_form_of_the_rows_does_not_change_without_a_migration():
    assert (CACHE_VERSION, len(schema.migrations())) == (7, 2)


@pytest.mark.parametrize(
    "address",
    [
        "postgresql://test:se@cret@127.0.0.1:{port}/postgres",
        "postgresql://test:se/cret@127.0.0.1:{port}/postgres",
        "postgresql://test:se%cret@127.0.0.1:{port}/postgres",
        "postgresql://test:secret@127.0.0.1:{port}/postgres",
        "host=127.0.0.1 port={port} password=se cret",
        "host=127.0.0.1;password=secret port={port}",
        "postgresql://127.0.0.1:{port}/postgres&password=secret",
        "postgresql://127.0.0.1:{port}?user=test&password=se@cret",
        "postgresql://test:secret/postgres",
        f"postgresql://test:{PASSWORD}@127.0.0.1:{{port}}/none",
    ],
)
def test_an_error_holds_no_password(postgres, address):
    with pytest.raises(CrossfootError) as refusal, Database(address.format(port=postgres.port)).session():
        pass
    assert not isinstance(refusal.value, DatabaseDown)
    assert not any(part in str(refusal.value) for part in ("cret", PASSWORD))
