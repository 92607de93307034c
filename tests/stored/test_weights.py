"""A file of weights that `crossfoot train` wrote in release 2.0 still loads, whole, and is used."""

import tomllib
from pathlib import Path

from crossfoot import load_policy
from tests.page.reading import verdict_on

FOLDER = Path(__file__).parent / "v2"


def test_nothing_is_lost_and_the_policy_keeps_its_digest():
    policy = load_policy(FOLDER / "weights-policy.toml")
    stored = tomllib.loads((FOLDER / "weights.toml").read_text(encoding="utf-8"))
    assert policy.evidence.weights.model_dump(exclude_none=True) == stored
    assert policy.digest == "8de14333bf6e681a"


def test_its_weights_score_a_supplier_without_a_label():
    page = "Tern Freight Ltd\n4 Quay Road\n\nTotal 60.00"
    stored, shipped = (
        verdict_on(page, supplier_name="Tern Freight Ltd", policy=policy)
        for policy in (load_policy(FOLDER / "weights-policy.toml"), None)
    )
    assert stored.evidence["supplier_name"].by == "score"
    assert stored.evidence["supplier_name"].lead != shipped.evidence["supplier_name"].lead
    assert stored.findings == shipped.findings
