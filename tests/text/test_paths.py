import pytest

from crossfoot.messages.paths import BadPath, changes_between, leaves, value_at, with_values

DOCUMENT = {"total": "6.00", "line_items": [{"amount": "1.00"}, {"amount": "2.00"}, {"amount": "3.00"}]}


def test_each_index_means_the_line_that_the_sender_saw():
    changed = with_values(DOCUMENT, {"line_items[0]": None, "line_items[2].amount": "4", "line_items[3].amount": "5"})
    assert changed["line_items"] == [{"amount": "2.00"}, {"amount": "4"}, {"amount": "5"}]
    assert len(DOCUMENT["line_items"]) == 3


def test_removing_what_is_not_there_adds_nothing():
    assert with_values(DOCUMENT, {"line_items[3].amount": None, "tax_lines[0].rate": None, "tax": None}) == DOCUMENT


def test_a_line_that_is_null_can_be_removed():
    assert with_values({"line_items": [None, {}]}, {"line_items[0]": None}) == {"line_items": [{}]}


@pytest.mark.parametrize(
    "path", ["", "a..b", "[0]", "line_items[-1]", "line_items[9].amount", "total.net", "line_items.x"]
)
def test_a_path_that_leads_nowhere_is_refused(path):
    with pytest.raises(BadPath):
        with_values(DOCUMENT, {path: "1"})


def test_each_leaf_is_found_by_its_path():
    assert [value_at(DOCUMENT, path) for path, _ in leaves(DOCUMENT)] == ["6.00", "1.00", "2.00", "3.00"]


def test_trailing_zeros_change_an_invoice_number_and_not_an_amount():
    changes = changes_between({"total": "6.0", "invoice_number": "6.0"}, {"total": "6.00", "invoice_number": "6.00"})
    assert [(each.field, each.old, each.new) for each in changes] == [("invoice_number", "6.0", "6.00")]
