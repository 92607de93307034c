"""Every policy that the manual shows is valid."""

import re
import tomllib

import pytest

from crossfoot.files.policy import policy_from
from tests.docs.test_links import PAGES, ROOT

NO_POLICY = ("[project", "[people")
BLOCKS = [
    pytest.param(block, id=page.name)
    for page in PAGES
    for block in re.findall(r"```toml\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    if not block.startswith(NO_POLICY)
]


@pytest.mark.parametrize("block", BLOCKS)
def test_a_policy_loads_with_its_tables(block):
    tables = tomllib.loads(block)
    assert policy_from(tables).model_fields_set == tables.keys()


def test_the_policy_to_start_from_is_the_example():
    assert (ROOT / "examples/policy.toml").read_text() in (ROOT / "docs/production.md").read_text()
