"""Each extracted line is one printed row, with its cells in their columns."""

import pytest

from tests.page.reading import verdict_on

PAGE = """Description            Qty   Unit price   Amount
Mooring rope 12 mm       3        20.00    60.00
Deck paint, grey         2        45.50    91.00
  second coat included
Shackle, pack of 10      4         6.25    25.00
Total                                     176.00"""
ROWS = [
    ("Mooring rope 12 mm", "3", "20.00", "60.00"),
    ("Deck paint, grey second coat included", "2", "45.50", "91.00"),
    ("Shackle, pack of 10", "4", "6.25", "25.00"),
]


def failed(rows, page=PAGE):
    lines = [dict(zip(("description", "quantity", "unit_price", "amount"), row, strict=True)) for row in rows]
    checks = verdict_on(page, total="176.00", line_items=lines).checks
    return [name for name, result in checks.items() if name.startswith("line_") and result == "failed"]


@pytest.mark.parametrize("page", [PAGE, "\n".join(" ".join(line.split()) for line in PAGE.splitlines())])
class TestWithAndWithoutColumns:
    def test_the_printed_rows_pass_in_any_order(self, page):
        assert failed(ROWS, page) == failed(ROWS[::-1], page) == []

    def test_descriptions_that_slipped_by_a_row(self, page):
        assert failed([(ROWS[at - 1][0], *row[1:]) for at, row in enumerate(ROWS)], page) == ["line_row_mismatch"]

    def test_quantity_and_price_that_changed_places(self, page):
        assert failed([ROWS[0], (ROWS[1][0], "45.50", "2", "91.00"), ROWS[2]], page) == ["line_column_mismatch"]

    def test_all_rows_as_one_line(self, page):
        assert failed([("Mooring rope 12 mm", None, None, "176.00")], page) == ["line_row_mismatch"]


def test_a_pack_size_is_not_the_quantity():
    assert failed([*ROWS[:2], ("Shackle, pack of 10", "10", None, "25.00")]) == ["line_column_mismatch"]
