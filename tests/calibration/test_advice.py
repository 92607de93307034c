import json

from tests.support.archive import crossfoot
from tests.support.bills import bill
from tests.support.events import invoice

CORRECT, WRONG = {"label": {"correct": True}}, {"label": {"correct": False}}


def calibrate(folder, events, policy="", **options):
    (folder / "events.jsonl").write_text("\n".join(map(json.dumps, events)))
    (folder / "policy.toml").write_text(policy)
    return crossfoot("calibrate", folder / "events.jsonl", "--policy", folder / "policy.toml", **options)


def best(ran):
    return tuple(ran.json["advice"][0][name] for name in ("key", "value", "false_alarms_cleared", "errors_lost"))


def off_by(cents, tenant="default"):
    event, total = invoice("a", event={"tenant": tenant}), f"120.{cents:02}"
    page = event["source_text"].replace("120.00", total)
    return event | {"source_text": page, "extraction": event["extraction"] | {"total": total}}


def test_a_tenants_currency_clears_pages_that_show_none(tmp_path):
    events = [bill(currency="", read_as={"currency": "EUR"}) | CORRECT] * 3
    assert best(calibrate(tmp_path, events)) == ("tenants.default.currency", "EUR", 3, 0)
    assert calibrate(tmp_path, events, '[tenants.default]\ncurrency = "EUR"').json["false_alarms"]["count"] == 0


def test_a_tenant_gets_its_own_tolerance_where_one_for_all_would_lose_errors(tmp_path):
    events = [off_by(3, "north") | CORRECT, off_by(2, "north") | CORRECT, off_by(2, "south") | WRONG]
    assert best(calibrate(tmp_path, events)) == ("tenants.north.tolerance.EUR", "0.03", 2, 0)
    assert "List the other tenants too: south." in calibrate(tmp_path, events, terminal=True).words
    followed = calibrate(tmp_path, events, '[tenants.south]\n[tenants.north]\ntolerance = { EUR = "0.03" }').json
    assert (followed["false_alarms"]["count"], followed["uncovered"]["count"]) == (0, 0)


def test_it_finds_the_widest_tolerance_below_every_error(tmp_path):
    events = [off_by(cents) | CORRECT for cents in (2, 9, 9, 9)] + [off_by(5) | WRONG]
    assert best(calibrate(tmp_path, events)) == ("tolerance.EUR", "0.02", 1, 0)


def test_it_tries_the_required_fields_and_the_tenants_names(tmp_path):
    ran = calibrate(tmp_path, [bill() | CORRECT], '[required]\ninvoice = ["iban", "currency"]')
    assert ("required.invoice", '["currency"]') in [(each["key"], each["value"]) for each in ran.json["advice"]]
    ran = calibrate(tmp_path, [bill(customer_name="Tern Glass") | CORRECT], '[tenants.default]\nnames = ["Kiln"]')
    assert best(ran) == ("tenants.default.names", '["Kiln","Tern Glass"]', 1, 0)


def test_advice_that_lets_errors_through_is_not_the_headline(tmp_path):
    words = calibrate(tmp_path, [off_by(5) | CORRECT, *[off_by(2) | WRONG] * 4], terminal=True).words
    assert "No setting that was tried clears a false alarm without letting an error through. 5 labelled" in words
    assert words.index("Settings that would let errors through") < words.index("lets 4 more of the errors through")
