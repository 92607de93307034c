import pytest

from crossfoot.files.policy import load_policy
from tests.support.archive import crossfoot

RICH = """
[tolerance]
eur = 0.05
USD = [{ allow = "0.01", up_to = 100 }, { allow = "1" }]
[checks]
source_missing = "off"
[tenants."Nord GmbH"]
names = ["Nord \\u202e"]
[second_pass]
mode = "risky"
"""


@pytest.mark.parametrize("text", ["", RICH])
def test_what_it_prints_is_the_same_policy_with_its_defaults(tmp_path, text):
    (tmp_path / "short.toml").write_text(text)
    printed = crossfoot("policy", tmp_path / "short.toml", "--toml").out
    (tmp_path / "full.toml").write_text(printed)
    assert "deadline_seconds = 900" in printed
    assert load_policy(tmp_path / "full.toml").digest == load_policy(tmp_path / "short.toml").digest


def test_a_policy_that_is_not_valid_fails(tmp_path):
    (tmp_path / "bad.toml").write_text("[tolerence]")
    ran = crossfoot("policy", tmp_path / "bad.toml")
    assert ran.code == 1
    assert 'did you mean "tolerance"' in ran.err


def test_recorded_policies_are_listed_printed_and_compared(history, tmp_path):
    first, second = history.policies
    assert [each["policy"] for each in crossfoot("policy", *history.options, "--list").lines] == [first, second]
    assert crossfoot("policy", *history.options, second[:8]).json["settings"]["tolerance"] == {"EUR": "0.05"}
    (tmp_path / "new.toml").write_text('[tolerance]\nEUR = "0.10"')
    words = crossfoot("policy", *history.options, second, tmp_path / "new.toml", terminal=True).words
    assert words.endswith("tolerance.EUR: 0.05 → 0.10")
    assert "no recorded policy" in crossfoot("policy", *history.options, "0000000000").err
    assert "give --brokers" in crossfoot("policy", first).err
