import json
import re
from pathlib import Path

import pytest

from crossfoot.checks.catalog import all_checks
from crossfoot.checks.reference import OWN_GROUP, check_groups, with_reference
from tests.support.command import at_a_terminal, crossfoot

PAGE = Path(__file__).parents[2] / "docs" / "checks.md"
BUILT_IN = [each for title, group in check_groups().items() if title != OWN_GROUP for each in group]


def test_the_page_is_up_to_date():
    page = PAGE.read_text(encoding="utf-8")
    assert page == with_reference(page), "docs/checks.md is stale: run `make docs`"


def test_every_check_is_in_exactly_one_group():
    assert sorted(each.name for group in check_groups().values() for each in group) == sorted(all_checks())


@pytest.mark.parametrize("check", BUILT_IN, ids=lambda check: check.name)
def test_a_check_says_when_it_fails_and_what_it_cannot_see(check):
    assert check.fails_when.endswith((".", '."'))
    assert not check.fails_when.startswith("Cannot see")
    assert check.cannot_see


def test_a_pipe_gets_every_check_with_its_mode(tmp_path):
    policy = tmp_path / "policy.toml"
    policy.write_text('[checks]\nsource_missing = "shadow"')
    listed = {row["name"]: row for row in map(json.loads, crossfoot("checks", "--policy", policy).stdout.splitlines())}
    assert listed.keys() == all_checks().keys()
    assert (listed["source_missing"]["mode"], listed["duplicate"]["mode"]) == ("shadow", "enforce")
    assert listed["source_missing"]["fails_when"] == "The event has no page text."


def test_a_terminal_gets_the_named_check_in_full():
    shown = at_a_terminal("checks", "source_missing")
    assert re.search(r"fails when +The event has no page text", shown)
    assert "structured" in shown
    assert "duplicate" not in shown


def test_a_mistyped_name_gets_the_nearest():
    result = crossfoot("checks", "duplicat")
    assert (result.returncode, result.stderr) == (1, 'crossfoot: unknown check "duplicat"; did you mean "duplicate"?\n')
