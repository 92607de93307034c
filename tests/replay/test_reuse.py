"""A reused result is the one that reading the page gives, whatever is changed."""

import json
import random
from collections import Counter
from pathlib import Path

import pytest

from crossfoot.checks import check
from crossfoot.checks.catalog import all_checks
from crossfoot.files.policy import policy_from, with_setting
from crossfoot.kafka.catalog import Catalog
from crossfoot.kafka.reader import Reader
from crossfoot.policy import Policy
from crossfoot.register.journal import Entry
from crossfoot.reports.policies import as_toml
from crossfoot.reports.replay import reuse
from crossfoot.reports.replay.rejudge import rejudge_stored
from crossfoot.reports.replay.reuse import PolicyChange
from crossfoot.second_pass.caller import Caller
from crossfoot.text import jsontext
from tests.support.archive import crossfoot
from tests.support.bills import IBAN, OTHER_IBAN, bill, later
from tests.support.events import invoice
from tests.support.model_server import ModelServer
from tests.support.pipeline import Pipeline
from tests.support.waiting import wait_for

TRADE = Path(__file__).parents[3] / "shared/corpus/trade/trade.jsonl"
TOLERANCES = ["0", "0.01", "0.02", "0.03", "0.05", "1", "20", '[{up_to = "500", allow = "0"}, {allow = "0.05"}]']
MODES = ["enforce", "shadow", "off"]
SETTINGS = {
    "tolerance.EUR": TOLERANCES,
    "tolerance.default": TOLERANCES,
    "review.above.EUR": ["100", "690", '"690.00"', "5000"],
    "review.above.default": ["1", "700"],
    "review.suppliers": ["[]", '["Marlin Castings"]', '["harbour cranes"]'],
    "required.invoice": ["[]", '["iban"]', '["supplier_name", "currency"]'],
    "fields.total": ["gross"],
    "extractors.ours.total": ["gross"],
    "evidence.proven": ["[]", '["total"]', '["supplier_name", "invoice_date", "currency", "total"]'],
    "evidence.above": ['[{total = {EUR = "500"}, proven = ["supplier_name", "invoice_number"]}]'],
    "evidence.weights": ["{supplier_name = {proven_from = 1000, features = {}}}"],
    "dates.order": ["unknown", "day_first", "month_first"],
    "vocabulary.grand_total": ['["subtotal"]', '["jumla"]'],
    "second_pass.mode": ["off", "risky"],
    "second_pass.revision.mode": ["off", "propose"],
    "duplicates.same_date_and_amount": ["true", "false"],
    "supplier_history.troubled": ["1", "5"],
    "purchase_orders.unknown": ["skip", "review"],
    "learning.enabled": ["true", "false"],
    "learning.up_to.CAD": ["100", "5000"],
    "audit.rate": ["0", "1"],
    "approval.bank_changes": ["true"],
    "retention.page_days": ["30"],
}
OF_A_TENANT = {"names": ['["Marlin Castings Ltd"]'], "tax_ids": ['["DE136695976"]'], "country": ["DE", "US"]}


def changed(policy, chance, failing, *, models=True):
    """One to three settings differ. The checks that fail somewhere in the history are changed most often."""
    switchable = [name for name, each in all_checks().items() if not each.always_enforced]
    for _ in range(chance.randint(1, 3)):
        name = chance.choice([each for each in chance.choice([failing, failing, switchable]) if each in switchable])
        general = [each for each in SETTINGS.items() if models or not each[0].startswith("second_pass")]
        key, values = chance.choice([(f"checks.{name}", MODES), chance.choice(general), chance.choice(general[:5])])
        if chance.random() < 0.2:
            key, values = chance.choice([(key, values), chance.choice(list(OF_A_TENANT.items()))])
            key = f"tenants.{chance.choice(['default', 'north'])}.{key}"
        policy = with_setting(policy, key, chance.choice(values))
    return policy


def off_by(total, name):
    event = invoice(name, supplier_name=f"Quay {name.title()} Ltd")
    page = event["source_text"].replace("120.00", total)
    return event | {"source_text": page, "extraction": event["extraction"] | {"total": total}}


def ambiguous(day, read, **fields):
    return later(day, invoice_date=f"{day:02}/11/2026", currency="CAD", read_as={"invoice_date": read}, **fields)


class WithAModel(Pipeline):
    def __init__(self, path, settings, caller):
        super().__init__(path, settings)
        self._stages["second-pass"]._caller = caller

    def process(self, role, record):
        stage = self._stages[role]
        stage.admit(record)
        (output,) = wait_for(lambda: stage.process(record), "the model's answers")
        stage.committed()
        return output


def history(path, policy, caller=None):
    """Something for each kind of setting to change, with reviewers' decisions."""
    pipeline = WithAModel(path, policy.settings, caller)

    def decide(event, outcome, corrections=None):
        if (entry := pipeline.send(event)).verdict.status != "reject":
            pipeline.answer(entry, outcome, corrections, override="seen")

    pipeline.send({"order_number": "PO-7781", "supplier_name": "Kiln Foods", "total": "689.98"}, "purchase-orders")
    decide(ambiguous(1, "2026-11-01"), "confirm")
    decide(off_by("120.05", "wrong"), "discard")
    decide(invoice("amended", total="240.00"), "correct", {"due_date": "2026-04-16"})
    for event in (
        *(off_by(total, name) for total, name in (("120.01", "cent"), ("120.02", "two"), ("120.03", "three"))),
        ambiguous(2, "2026-11-02"),
        ambiguous(3, "03/11/2026", supplier_name="Tern Glass"),
        bill(supplier_name="Kiln Foods", purchase_order="PO-7781", iban=IBAN),
        later(supplier_name="Kiln Foods", purchase_order="PO-9000", iban=OTHER_IBAN),
        bill(supplier_name="Otter Tools", tenant="north", customer_name="North AB"),
        bill(supplier_name="Otter Tools", tenant="north", invoice_number="77"),
        bill(supplier_name="Heron Paint", more="Total EUR 345.00"),
        bill(supplier_name="Wren Paper", currency="", read_as={"currency": "EUR"}),
        bill(supplier_name="Lark Oils", kind="quote"),
        invoice("twin", number="HC-AMENDED", total="240.00"),
        invoice("misread", total="600.00", read_as={"total": "100.00"}),
        invoice("dollars", total="720.00", currency="USD"),
        invoice("mapped", read_as={"total": None, "gross": "120.00"}, event={"extractor": "ours"}),
        invoice("pageless", total="360.00", event={"source_text": None}),
        b"not JSON",
    ):
        pipeline.send(event)
    return pipeline


def readings_of(pipeline):
    for record in pipeline.topics["journal"]:
        if (entry := Entry.from_json(record.value)).kind == "reading" and entry.verdict:
            yield entry, pipeline.topics["cases"][entry.case].value


def failing_in(pipeline):
    found = {each.check for entry, *_ in readings_of(pipeline) for each in entry.verdict.findings}
    return sorted(found | pipeline.policy.checks.keys())


def compare(pipeline, policies):
    """Counts the results that were reused, by whether they differ from the stored ones, and those that were not."""
    counts, readings = Counter(), list(readings_of(pipeline))
    changes = {
        tenant: [PolicyChange(pipeline.policy, each, tenant) for each in policies]
        for tenant in {entry.tenant for entry, *_ in readings}
    }
    for entry, case in readings:
        reused = {at: result for at, each in enumerate(changes[entry.tenant]) if (result := each.result_of(entry))}
        counts["read"] += len(policies) - len(reused)
        for at, result in zip(reused, rejudge_stored(entry, case, [policies[at] for at in reused]), strict=True):
            assert reused[at] == result, (entry.document_id, pipeline.policy.settings, policies[at].settings)
            counts["same" if result.findings == entry.verdict.deciding_findings else "changed"] += 1
            counts["with answers"] += bool(json.loads(case)["answers"])
    return counts


def test_every_table_of_the_policy_is_changed_here():
    assert {key.split(".")[0] for key in SETTINGS} | {"format_version", "checks", "tenants"} == set(Policy.model_fields)


@pytest.mark.parametrize("seed", range(4))
def test_a_reused_result_is_that_of_reading_the_page(seed, tmp_path):
    chance, old = random.Random(seed), Policy()
    usual = ["date_ambiguous", "total_mismatch", "total_role_mismatch", "value_unproven", "duplicate"]
    for _ in range(seed):
        old = changed(old, chance, usual, models=False)
    pipeline = history(tmp_path / "books", old)
    counts = compare(pipeline, [changed(old, chance, failing_in(pipeline)) for _ in range(30)])
    assert min(counts[each] for each in ("same", "changed", "read")) > 0


def test_documents_that_a_second_pass_leaves_alone_are_reused_only_while_it_would(tmp_path):
    old = policy_from({"second_pass": {"mode": "risky", "risky": {"unchecked_role": False, "sample": 0}}})
    pipeline, chance = history(tmp_path / "books", old), random.Random(1)
    assert compare(pipeline, [changed(old, chance, failing_in(pipeline)) for _ in range(20)])["same"] > 0


@pytest.mark.parametrize("revision", ["off", "propose"])
def test_results_that_rest_on_a_models_answers_are_reused_exactly(revision, tmp_path, monkeypatch):
    old = policy_from({"second_pass": {"mode": "all", "revision": {"mode": revision}}})
    with ModelServer(lambda call: {"total": "1.00"} if "HC-DOLLARS" in call.page else None) as model:
        for name, value in model.env.items():
            monkeypatch.setenv(name, value)
        with Caller(old.second_pass, attended=True) as caller:
            pipeline = history(tmp_path / "books", old, caller)
    failing, chance = failing_in(pipeline), random.Random(2)
    assert "second_pass_disagreement" in failing
    policies = [with_setting(old, "tolerance.EUR", "0.03"), *(changed(old, chance, failing) for _ in range(20))]
    counts = compare(pipeline, policies)
    assert min(counts[each] for each in ("with answers", "read")) > 0


@pytest.mark.skipif(not TRADE.exists(), reason="the published bills are not here")
def test_real_bills_are_reused_exactly_and_nearly_all_under_other_tolerances(tmp_path):
    pipeline = Pipeline(tmp_path / "books")
    for line in TRADE.read_bytes().splitlines()[::4]:
        pipeline.send(line)
    counts = compare(pipeline, [with_setting(Policy(), "tolerance.default", each) for each in ("0", "0.05", "1")])
    assert counts["read"] < counts["same"] / 4


def test_tolerances_limits_and_modes_barely_touch_a_page(tmp_path):
    pipeline = history(tmp_path / "books", Policy())
    dismissing = [entry for entry, *_ in readings_of(pipeline) if entry.verdict.dismissed]

    def read_again(key, value):
        new = with_setting(Policy(), key, value)
        entries = (entry for entry, *_ in readings_of(pipeline) if entry.event_id)
        return [each.document_id for each in entries if not PolicyChange(Policy(), new, each.tenant).result_of(each)]

    assert read_again("learning.enabled", "false") == [each.document_id for each in dismissing] != []
    assert read_again("tolerance.EUR", "0.03") == ["two", "three"]
    assert read_again("review.above.EUR", "500") == read_again("checks.total_mismatch", "shadow") == []


def test_another_version_or_a_users_check_means_reading_the_page(tmp_path, monkeypatch):
    entry = Pipeline(tmp_path / "books").send(invoice("a"))

    def is_reused(**verdict):
        stored = entry.model_copy(update={"verdict": entry.verdict.model_copy(update=verdict)})
        return PolicyChange(Policy(), Policy(), "default").result_of(stored) is not None

    assert [is_reused(), is_reused(version="9.9"), is_reused(checks={"ours": "passed"})] == [True, False, False]
    monkeypatch.setattr(reuse, "document_checks", lambda: (*reuse.DOCUMENT_CHECKS, check()(lambda subject: [])))
    assert not is_reused()


def test_the_report_and_the_requests_are_the_same_with_and_without_full(gate, tmp_path):
    pipeline = history(tmp_path / "books", policy_from({"review": {"above": {"EUR": "650"}}}))
    gate.create_topics(partitions=1)
    producer = gate.cluster.producer()
    for role in ("cases", "journal"):
        for record in pipeline.topics[role]:
            producer.produce(gate.topics.of(role), record.value)
    assert producer.flush(60) == 0
    Catalog(gate.cluster).record_policy(pipeline.policy)
    chance, path, changes, sent = random.Random(3), tmp_path / "new.toml", tmp_path / "changes.jsonl", []

    def applied(*more):
        """No service runs, so the books stay as they are and the requests stay on their topic."""
        ran = crossfoot("replay", *gate.options, "--policy", path, "--changes", changes, "--apply", *more)
        with Reader.of(gate.cluster, gate.topics.replays) as reader:
            requests = [jsontext.parse(each.value) for each in reader][len(sent) :]
        sent.extend(requests)
        report = json.loads(ran.out)
        return report.pop("reused"), (report, changes.read_text(), requests)

    ever_reused = 0
    for limit in ("200", "700", "5000"):
        new = changed(with_setting(pipeline.policy, "review.above.EUR", limit), chance, failing_in(pipeline))
        path.write_text(as_toml(new))
        (reused, quick), (none, full) = (applied("--apply-seconds", 1, *more) for more in ([], ["--full"]))
        assert (quick, none) == (full, 0)
        ever_reused += reused
    assert ever_reused > 0
    assert {each["action"] for each in sent} == {"book", "audit"}
