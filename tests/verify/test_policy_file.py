from decimal import Decimal

import pytest

import crossfoot
from crossfoot.files.policy import policy_from

POLICY = '[tolerance]\nEUR = "0.05"\n\n[checks]\nsource_missing = "off"\n'


@pytest.fixture
def load(tmp_path):
    def load(content):
        path = tmp_path / "policy.toml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return crossfoot.load_policy(path)

    return load


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + POLICY.replace("\n", "\r\n"),
        '# ours\nchecks = { source_missing = "off", required_missing = "enforce" }\ntolerance.eur = 0.05',
        POLICY + "[audit]\nrate = 0",
    ],
)
def test_the_digest_names_the_meaning_and_not_the_text(load, content):
    assert load(content).digest == load(POLICY).digest != load("").digest


def test_a_mapping_means_what_the_file_does(load):
    policy = policy_from({"tolerance": {"EUR": 0.05}, "checks": {"source_missing": "off"}})
    assert policy.digest == load(POLICY).digest
    assert policy.tolerance_for("EUR", Decimal(100)) == Decimal("0.05")


def test_a_recorded_policy_comes_back_under_its_digest(load):
    policy = load(POLICY + "[required]\nreceipt = []\n[review]\nabove.default = 1e4\n[audit]\nrate = 0.01")
    assert policy_from(policy.settings).digest == policy.digest


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        ("[tolerence]", 'did you mean "tolerance"'),
        ("[audit]\nrat = 1", 'audit: unknown key "rat"; did you mean "rate"'),
        ('[checks]\nsource_mising = "off"', 'did you mean "source_missing"'),
        ('[required]\ninvoice = ["suplier_name"]', 'did you mean "supplier_name"'),
        ("[checks]\nsource_missing = false", "checks.source_missing: .*'enforce', 'shadow' or 'off'"),
        ('[checks]\nschema_invalid = "off"', "always enforced"),
        ('[tolerance]\nZZZ = "1"', "ZZZ: is not an ISO 4217 currency"),
        ('[tolerance]\nEUR = "-1"', "must not be negative"),
        ("[tolerance]\nEUR = nan", "not a number"),
        ("[audit]\nrate = 5", "audit.rate"),
        ("audit = 0.01", "audit: must be a table"),
        ("format_version = 2", "the only format"),
        ("[tolerance]\nEUR = 0,05", "not valid TOML: .*line 2"),
        (POLICY.encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_a_policy_that_cannot_mean_what_was_meant_is_refused(load, content, fault):
    with pytest.raises(crossfoot.CrossfootError, match=fault):
        load(content)
