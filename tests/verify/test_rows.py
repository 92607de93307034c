"""An ERP's export as spreadsheets save it."""

import pytest

from crossfoot.errors import CrossfootError
from crossfoot.files.rows import read_rows
from crossfoot.messages.master_data import ListedSupplier, PastBooking


@pytest.fixture
def read(tmp_path):
    def read(content, model=ListedSupplier):
        (tmp_path / "export").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_rows(tmp_path / "export", model)[0]

    return read


@pytest.mark.parametrize(
    "content",
    [
        'supplier_id,name,status\n007,"Jäger, Söhne",blocked\n',
        "\ufeffSupplier ID;Name;Status;City;\r\n007;Jäger, Söhne;Blocked;Kiel;\r\n;;;;\r\n",
        "sep=;\r\nSUPPLIERID; NAME; STATUS\r\n007; Jäger, Söhne ; BLOCKED",
        "\nsupplier-id\tname\tstatus\r007\tJäger, Söhne\tblocked\r",
        '{"supplierId": "007", "name": "Jäger, Söhne", "status": "blocked"}\n',
    ],
)
def test_every_form_gives_the_same_row(read, content):
    (row,) = read(content)
    assert row.error is None
    assert ListedSupplier.model_validate(row.message) == ListedSupplier(
        supplier_id="007", name="Jäger, Söhne", status="blocked"
    )


def test_bad_rows_are_reported_by_number_and_the_rest_are_kept(read):
    rows = ["A;1;17.02.2026;1.234,50", "A;2;03/04/2026;5", "A;4,8E+11;;5", "A;3;;1.234", ";4;;5", "A;5;;5;x", "A;6;;5"]
    found = read("\n".join(["Supplier name;Invoice number;Invoice date;Total", *rows]), PastBooking)
    faults = {row.position: str(row.error) for row in found if row.error}
    causes = {
        "row 3": "ambiguous",
        "row 4": "rounded",
        "row 5": "thousands",
        "row 6": "supplier_name",
        "row 7": "longer",
    }
    assert faults.keys() == causes.keys()
    assert all(cause in faults[row] for row, cause in causes.items()), faults
    assert [str(PastBooking.model_validate(row.message).total) for row in found if not row.error] == ["1234.50", "5"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("supplier_id,name\n1,Jäger".encode("cp1252"), "CSV UTF-8"),
        ("supplier_id,name\n1,Jäger".encode("utf-16"), "CSV UTF-8"),
        ("1,Jäger\n2,Orr", "no column for supplier_id or name"),
        ("supplier_id,name,staus\n1,Orr,blocked", 'did you mean "status"'),
        ("supplier_id,name,Name\n1,Orr,Orr", "two columns for name"),
        ('supplier_id,name\n1,"Orr\n2,Kiln', "is not CSV"),
    ],
)
def test_a_file_that_cannot_be_read_as_meant_is_refused(read, content, message):
    with pytest.raises(CrossfootError, match=message):
        read(content)
