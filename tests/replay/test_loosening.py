import pytest

from crossfoot.files.policy import policy_from, with_setting
from crossfoot.reports.replay.settings import loosened_by_omission


@pytest.mark.parametrize(
    ("live", "new", "keys"),
    [
        ({"review": {"above": {"GBP": 5, "EUR": 5}}}, {"review": {"above": {"eur": 9}}}, ["review.above.GBP"]),
        ({"review": {"suppliers": ["Pinned"]}}, {"review": {}}, ["review.suppliers"]),
        ({"review": {"suppliers": ["Pinned"]}}, {"review": {"suppliers": []}}, []),
        ({"duplicates": {"same_date_and_amount": True}}, {}, ["duplicates.same_date_and_amount"]),
        ({"duplicates": {"same_date_and_amount": True}}, {"duplicates": {"same_date_and_amount": False}}, []),
        ({"tolerance": {"EUR": "0.05"}, "dates": {"order": "day_first"}}, {}, []),
        ({"tolerance": {"EUR": "0"}}, {}, ["tolerance.EUR"]),
        ({"tolerance": {"EUR": "0.02"}}, {"tolerance": {"default": "1"}}, ["tolerance.EUR"]),
        ({"approval": {}}, {}, ["approval"]),
        ({"required": {"invoice": []}}, {}, []),
        ({"required": {"invoice": ["iban"]}}, {}, ["required.invoice"]),
        ({"second_pass": {"mode": "all", "concurrency": 2}}, {}, ["second_pass.mode"]),
        ({"tenants": {"north": {"review": {"above": {"EUR": 5}}}}}, {}, ["tenants.north.review.above.EUR"]),
        ({"tenants": {"n": {"review": {"above": {"gbp": 5}}}}}, {}, ["tenants.n.review.above.GBP"]),
        ({"tenants": {"n": {"tolerance": {"€": "0"}}}}, {}, ["tenants.n.tolerance.EUR"]),
        ({"required": {"quote": ["supplier_name"]}}, {}, ["required.quote"]),
        ({"tenants": {"north": {"names": ["North Ltd"]}}}, {}, ["tenants.north.names"]),
        (
            {"checks": {"duplicate": "enforce"}, "tenants": {"north": {"checks": {"tax_mismatch": "enforce"}}}},
            {"checks": {"tax_mismatch": "off"}},
            ["tenants.north.checks.tax_mismatch"],
        ),
    ],
)
def test_what_a_file_drops_by_silence(live, new, keys):
    live, new = policy_from(live), policy_from(new)
    assert loosened_by_omission(live, new) == keys
    assert loosened_by_omission(live, with_setting(new, "audit.rate", "0.5")) == keys
    assert with_setting(live, "audit.rate", "0").digest == live.digest
