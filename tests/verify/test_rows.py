"""An ERP's export as spreadsheets save it."""

import csv
import io
import random
from datetime import date, datetime, timedelta

import openpyxl
import pytest

from crossfoot.errors import CrossfootError
from crossfoot.files.rows import read_rows
from crossfoot.messages.master_data import ListedSupplier, PastBooking, PurchaseOrder
from tests.support.bills import bill, failed
from tests.support.pipeline import Pipeline


@pytest.fixture
def read(tmp_path):
    def read(content, model=ListedSupplier, *options):
        (tmp_path / "export").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_rows(tmp_path / "export", model, *options)[0]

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


@pytest.mark.parametrize("remark", ["```", "End of report,", "Page 1 of 2"])
def test_a_remark_under_the_orders_is_no_order(tmp_path, remark):
    (tmp_path / "export").write_text(f"PO Number,Total\nPO-7,10.00\nPO 8,\n{remark}\n")
    rows, notes = read_rows(tmp_path / "export", PurchaseOrder)
    assert [row.message["order_number"] for row in rows] == ["PO-7", "PO 8"]
    assert notes == ["row 4 is a remark and not an order, and is left out."]


def test_bad_rows_are_reported_by_number_and_the_rest_are_kept(read):
    rows = ["A;1;17.02.2026;1.234,50", "A;2;03/04/2026;5", "A;4,8E+11;;5", "A;3;;lots", ";4;;5", "A;5;;5;x", "A;6;;5"]
    found = read("\n".join(["Supplier name;Invoice number;Invoice date;Total", *rows]), PastBooking)
    faults = {row.position: str(row.error) for row in found if row.error}
    causes = {
        "row 3": "ambiguous",
        "row 4": "rounded",
        "row 5": "not a number",
        "row 6": "supplier_name",
        "row 7": "longer",
    }
    assert faults.keys() == causes.keys()
    assert all(cause in faults[row] for row, cause in causes.items()), faults
    assert [str(PastBooking.model_validate(row.message).total) for row in found if not row.error] == ["1234.50", "5"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("supplier_id,name\n1,Ромашка".encode("cp1251"), "CSV UTF-8"),
        (b"PK\x03\x04 and no more", "cannot be read as xlsx"),
        ("Vendor ID,Vendor No,Name\n1,2,Orr", 'two columns for supplier_id.*--column "supplier_id=Vendor ID"'),
        ("Vendor ID,Name,Bank A/C\n1,Orr,31926819", '--column "bank_account=Bank A/C" or --column "ignore=Bank A/C"'),
        ("Vendor ID,Name,Remit\n1,Orr,NL91ABNA0417164300", '--column "iban=Remit"'),
        ("Vendor ID,Name,Approval\n1,Orr,Blocked", '--column "blocked=Approval"'),
        ("Vendor ID,Name,Hold Reason\n1,Orr,Dispute", '--column "blocked=Hold Reason"'),
        *(
            (f"Vendor ID,Name,{heading}\n1,Orr,31926819", "seems to hold accounts")
            for heading in ["Account No.", "Approved Account", "Mandate Account", "Payee A/C", "ACH #", "BBAN"]
        ),
        ("1,Jäger\n2,Orr", "no column for supplier_id or name"),
        ("supplier_id,name,staus\n1,Orr,blocked", 'did you mean "status"'),
        ("supplier_id,name,Name\n1,Orr,Orr", "two columns for name"),
        ('supplier_id,name\n1,"Orr\n2,Kiln', "is not CSV"),
    ],
)
def test_a_file_that_cannot_be_read_as_meant_is_refused(read, content, message):
    with pytest.raises(CrossfootError, match=message):
        read(content)


def as_csv(rows, delimiter=",", encoding="utf-8", dates="{0.month}/{0.day}/{0.year}", amounts="{:,.2f}".format):
    def shown(cell):
        return dates.format(cell) if isinstance(cell, date) else amounts(cell) if isinstance(cell, float) else cell

    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([map(shown, row) for row in rows])
    return text.getvalue().encode(encoding)


def as_xlsx(rows, formats=()):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Exported by the ERP"])
    sheet = book.create_sheet("Data")
    for row in rows:
        sheet.append(row)
    for place, shown in formats:
        sheet[place].number_format = shown
    book.save(file)
    return file.getvalue()


SAVED = {
    "csv": as_csv,
    "windows": lambda rows: as_csv(rows, encoding="cp1252", dates="{:%d-%b-%y}", amounts="${:,.2f} ".format),
    "unicode text": lambda rows: as_csv(rows, "\t", "utf-16", "{:%m/%d/%y}"),
    "german": lambda rows: as_csv(rows, ";", "utf-8-sig", "{:%d.%m.%Y}", lambda x: f"{x:.2f}".replace(".", ",")),
    "xlsx": as_xlsx,
}
SHEETS = {
    ListedSupplier: (
        [
            ["Vendor ID", "Vendor Name", "Routing Number", "Account Number", "Status", "GL Account", "Payment Method"],
            ["V-1", "Jäger, Söhne", 21000021, 31926819, "Inactive", 6100, "ACH"],
            [17, "Total", "N/A", None, "Active", 6100, "Direct Debit"],
            ["Total", "2 vendors"],
        ],
        [
            {"supplier_id": "V-1", "name": "Jäger, Söhne", "status": "blocked"}
            | {"bank_code": "021000021", "bank_account": "31926819", "payment_method": "transfer"},
            {"supplier_id": "17", "name": "Total", "payment_method": "direct_debit"},
        ],
    ),
    PastBooking: (
        [
            ["Vendor", "Invoice #", "Invoice Date", "Due Date", "Amount"],
            ["Jäger", 58213, datetime.fromisoformat("2024-08-03"), None, 1234.5],
            ["Orr", "C-7", datetime.fromisoformat("2024-08-23"), None, 40.0],
            [None, None, None, None, 1274.5],
        ],
        [
            {"supplier_name": "Jäger", "invoice_number": "58213", "invoice_date": "2024-08-03", "total": "1234.5"},
            {"supplier_name": "Orr", "invoice_number": "C-7", "invoice_date": "2024-08-23", "total": "40"},
        ],
    ),
    PurchaseOrder: (
        [["PO #", "Vendor", "Amount", "Status"], ["PO-7", "Orr", 1000.0, "Canceled"], ["Grand Total", None, 1000.0]],
        [{"order_number": "PO-7", "supplier_name": "Orr", "total": "1000", "status": "cancelled"}],
    ),
}


@pytest.mark.parametrize("model", SHEETS)
@pytest.mark.parametrize("form", SAVED)
def test_an_export_gives_the_same_rows_however_it_is_saved(read, model, form):
    rows, expected = SHEETS[model]
    found = read(SAVED[form]([["Northwind, Inc."], ["Date", "today"], [], *rows]), model)
    assert [(row.position, row.error) for row in found] == [(f"row {5 + at}", None) for at in range(len(expected))]
    assert [model.model_validate(row.message) for row in found] == [model.model_validate(each) for each in expected]


def test_a_number_is_read_as_its_format_shows_it(read):
    sheet = as_xlsx([["Vendor ID", "Invoice #", "Amount"], [7, 12, 690.004]], [("A2", "000"), ("C2", "#,##0.00")])
    assert read(sheet, PastBooking)[0].message == {"supplier_id": "007", "invoice_number": "12", "total": "690.00"}


def test_columns_that_are_not_known_can_be_named(read):
    columns = ["supplier_id=who", "name=Who", "bank_account=Bank A/C", "ignore=Old account"]
    (row,) = read("Who,Bank A/C,Old account,Active\nOrr,31926819,12345678,No", ListedSupplier, columns)
    assert row.message == {"supplier_id": "Orr", "name": "Orr", "bank_account": "31926819", "status": "blocked"}
    with pytest.raises(CrossfootError, match="FIELD=HEADING"):
        read("Who\nOrr", ListedSupplier, ["nmae=Who"])


@pytest.mark.parametrize(
    ("heading", "cells", "order", "meant"),
    [
        ("Date", ["8/3/2024", "8/23/2024"], "day_first", "2024-08-03"),
        ("Date", ["8/3/2024", "8/4/2024"], "day_first", "2024-03-08"),
        ("Date", ["8/3/2024", "8/4/2024"], None, "--date-order"),
        ("Date", ["8/3/2024", "8/23/2024", "23/8/2024"], None, "--date-order"),
        ("Date", ["24-03-17", "24-04-02"], None, "--date-order"),
        ("Date", ["Thursday, 26 March 2020"], None, "2020-03-26"),
        ("Date", ["2024-03-04 00:00:00", "23/04/2024"], None, "swapped"),
        ("Date", ["2024-03-04 00:00:00", "2024-03-14 00:00:00", "23/04/2024"], None, "2024-03-04"),
        ("Date", ["45507"], None, "2024-08-03"),
        ("Total", ["1.234", "5,50"], None, "1234"),
        ("Total", ["1,234", "(5.50)", "7"], None, "1234"),
        ("Total", ["1.234", "5"], None, "thousands"),
        ("Total", ["1.23450E+03"], None, "1234.50"),
        ("Total", ["1.23E+03"], None, "rounded"),
        ("ABA", ["21000021"], None, "021000021"),
        ("BLZ", ["21000021"], None, "21000021"),
        ("Bank account", ["1234567890123450"], None, "rounded"),
        ("Bank account", ["1234567890123450", "1234567890123457"], None, "1234567890123450"),
        ("Bank account", ["****6819"], None, "no account"),
    ],
)
def test_a_column_is_read_as_a_whole(read, heading, cells, order, meant):
    rows = [f"Vendor;Invoice #;Amount;{heading}", *(f"Orr;{at};5;{cell}" for at, cell in enumerate(cells))]
    first = read("\n".join(rows), PastBooking, (), order)[0]
    assert meant in (str(first.error) if first.error else first.message.values())


@pytest.mark.parametrize("seed", range(3))
def test_no_column_of_dates_is_read_in_the_wrong_order(read, seed):
    rng = random.Random(seed)
    for form in ["%m/%d/%Y", "%d/%m/%Y", "%d.%m.%y", "%m/%d/%y", "%d-%m-%y", "%b %d, %Y"] * 10:
        days = [date(2025, 1, 1) + timedelta(rng.randrange(700)) for _ in range(rng.randint(1, 6))]
        rows = read("Vendor;Amount;Date\n" + "\n".join(f"Orr;5;{day:{form}}" for day in days), PastBooking)
        assert all(row.error or row.message["invoice_date"] == str(day) for row, day in zip(rows, days, strict=True))


@pytest.mark.parametrize("number", ["4.40291e+17", "4,40291E+17", "440291123456789000", 440291123456789123])
def test_a_paid_bill_whose_number_is_spoilt_is_not_paid_again(tmp_path, number):
    rows = [["Vendor", "Invoice #", "Date", "Amount"], ["Marlin Castings", number, "2026-02-17", 690.0]]
    (tmp_path / "paid").write_bytes((as_csv if isinstance(number, str) else as_xlsx)(rows))
    (row,), notes = read_rows(tmp_path / "paid", PastBooking)
    assert "by supplier, date and amount" in notes[-1]
    pipeline = Pipeline(tmp_path / "books")
    pipeline.send(row.message, "past-bookings")
    assert failed(pipeline.send(bill(invoice_number="440291123456789123"))) == [("duplicate", "no_number")]


@pytest.mark.parametrize(
    ("sheet", "columns"),
    [
        ("Vendor,Invoice #,Date,Amount\nV-0023,58213,2026-02-17,690.00", []),
        ("Vendor,Name 1,Invoice #,Date,Amount\n100023,Marlin Castings,58213,2026-02-17,690.00", []),
        ("Vendor,Invoice #,Date,Amount\nMarlin Castings,58213,2026-02-17,690.00-", ["minus_total=Amount"]),
        ("Vendor,Reference,Date,Amount\nMarlin Castings,58213,2026-03-20,690.00", ["invoice_number=Reference"]),
    ],
)
def test_a_bill_in_a_ledgers_export_is_not_paid_again(read, tmp_path, sheet, columns):
    if columns:
        with pytest.raises(CrossfootError, match=columns[0]):
            read(sheet, PastBooking)
    pipeline = Pipeline(tmp_path / "books")
    pipeline.send(read(sheet, PastBooking, columns)[0].message, "past-bookings")
    assert failed(pipeline.send(bill())) == [("duplicate", "same_number")]


@pytest.mark.parametrize(
    ("headings", "blocked", "active", "columns"),
    [
        ("Status,On Hold", "Active,Yes", "Active,No", []),
        ("Status,On Hold", "Inactive,No", "Active,", ["status=On Hold"]),
        ("Posting Block,Payment Block", ",A", ",", []),
        ("Blocked,Withholding", "All,Yes", ",Yes", []),
        ("Active", "", "X", []),
        ("Active", "F", "", []),
        ("Active", "Nee", "WAHR", []),
        ("Approval", "Blocked", "Approved", ["blocked=Approval"]),
        ("Inactive,Bank Account", "T,****6819", "F,31926819", []),
    ],
)
def test_a_supplier_is_blocked_if_any_column_says_so(read, headings, blocked, active, columns):
    rows = read(f"Vendor ID,Name,{headings}\n1,Orr,{blocked}\n2,Kiln,{active}", ListedSupplier, columns)
    assert [row.error or ListedSupplier(**row.message).status for row in rows] == ["blocked", "active"]


def test_an_account_under_another_name_is_not_dropped_from_json(read):
    assert "bank_account" in str(read('{"supplier_id": "1", "name": "Orr", "account_number": "31926819"}')[0].error)
