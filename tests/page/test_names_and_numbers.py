import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crossfoot.text.folding import FoldedText, fold
from tests.page.reading import evidence, result_of, verdict_on


@settings(derandomize=True, deadline=None)
@given(st.text(max_size=40), st.text(max_size=40))
def test_a_span_leads_back_to_the_original_text(before, after):
    original = f"{before} NEEDLE-42 {after}"
    folded = FoldedText(original)
    start = len(fold(f"{before} "))
    assert folded.text[start : start + 9] == "needle-42"
    assert original[slice(*folded.span(start, start + 9))].startswith("NEEDLE-42")


@pytest.mark.parametrize(
    ("printed", "name"),
    [
        ("TERN FREIGHT\nLIMITED", "Tern Freight Ltd"),
        ("Tern Freight", "Tern Freight Ltd"),
        ("Tern Freight Ltd", "Tern Freight"),
        ("Tern Freight and      Invoice 7\nStorage Ltd           Page 1", "Tern Freight and Storage Ltd"),
        ("Tern & Gull S.A.", "Tern and Gull SA"),
        ("MUELLER BAU GMBH", "Müller Bau GmbH"),
        ("TERN L0GIST1CS", "Tern Logistics"),
        ("T E R N  F R E I G H T", "Tern Freight"),
        ("ShipQuick\nA trading name of Tern Freight Ltd", "Tern Freight Ltd t/a ShipQuick"),
        ("Tern Superstore", "Tern"),
        ("Tern\nTern Freight Ltd", "Tern"),
        ("発行元：（株）白樺印刷東京支店", "白樺印刷"),
        ("㈱白樺印刷", "株式会社白樺印刷"),
        ("Lowe’s Home Centers, LLC", "Lowe's Home Centers LLC"),
    ],
)
def test_a_name_is_found_however_it_is_set(printed, name):
    assert result_of("supplier_not_on_page", printed, supplier_name=name) == "passed"
    assert result_of("customer_not_on_page", printed, customer_name=name) == "passed"


@pytest.mark.parametrize(
    ("printed", "name", "pattern", "suggestion"),
    [
        ("Tern Freight Ltd", "Gull Haulage Ltd", "not_printed", None),
        ("Tern Freight Ltd", "Tarn Freight Ltd", "misspelt", "Tern Freight Ltd"),
        ("Tern Freight Ltd", "Tern", "truncated", "Tern Freight Ltd"),
        ("Tern Freight Ltd", "Tern Ltd", "not_printed", None),
        ("Tern Freight Ltd", "Tern Freight GmbH", "misspelt", "Tern Freight Ltd"),
        ("Lantern Ltd", "Tern", "not_printed", None),
    ],
)
def test_another_name_is_not_found(printed, name, pattern, suggestion):
    assert evidence("supplier_not_on_page", printed, supplier_name=name)[:2] == (pattern, suggestion)


@pytest.mark.parametrize(
    ("page", "is_labelled"),
    [
        ("{supplier}\nBill to: {buyer}", False),
        ("Sold to\n{buyer}\n\nSold by\n{supplier}", True),
        ("From               To\n{supplier}   {buyer}", True),
        ("Käufer\nNummer:   12\nName:     {buyer}\n\nVerkäufer\nName:     {supplier}", True),
        ("{buyer} 御中\n{supplier}", False),
        ("{supplier}\n\n{buyer}\n1 Quay Road\n\n\n\n\n\n{supplier}  IBAN GB00", False),
    ],
)
def test_the_supplier_is_not_the_buyer_and_is_suggested_only_under_its_label(page, is_labelled):
    supplier, buyer = "Tern Freight Ltd", "Gull Foods Ltd"
    page = page.format(supplier=supplier, buyer=buyer)
    assert result_of("supplier_role_mismatch", page, supplier_name=supplier, customer_name=buyer) != "failed"
    assert evidence("supplier_role_mismatch", page, supplier_name=buyer, customer_name=supplier)[1:] == (
        supplier if is_labelled else None,
        buyer,
    )
    assert verdict_on(page, supplier_name=buyer).evidence["supplier_name"].level != "proven"


def test_the_tenants_own_name_is_never_the_supplier():
    page, policy = "Gull Foods Ltd\nTern Freight Ltd", {"tenants": {"default": {"names": ["GULL FOODS LIMITED"]}}}
    assert result_of("supplier_role_mismatch", page, supplier_name="Gull Foods Ltd") != "failed"
    assert result_of("supplier_role_mismatch", page, supplier_name="Gull Foods Ltd", policy=policy) == "failed"
    assert result_of("supplier_role_mismatch", page, supplier_name="Tern Freight Ltd", policy=policy) != "failed"


@pytest.mark.parametrize("name", ["Tax Invoice", "Mooring rope", "Harbour Savings"])
def test_a_label_an_item_or_a_bank_is_not_the_supplier(name):
    page = "Tax Invoice\nTern Freight\nMooring rope 60.00\nBank: Harbour Savings"
    assert evidence("supplier_role_mismatch", page, supplier_name=name)[0] == "other_text_as_supplier"


@pytest.mark.parametrize("label", ["VAT no.", "Customer VAT no."])
def test_the_buyers_tax_id_is_not_the_suppliers(label):
    page = f"Tern Freight Ltd\nVAT no. GB123456782\nBill to:\nGull GmbH\n{label} DE136695976"
    parties = {"supplier_name": "Tern Freight Ltd", "customer_name": "Gull GmbH"}
    assert result_of("supplier_role_mismatch", page, supplier_tax_id="GB123456782", **parties) == "passed"
    assert result_of("supplier_role_mismatch", page, supplier_tax_id="DE136695976", **parties) == "failed"


@pytest.mark.parametrize(
    ("printed", "right", "wrong", "pattern"),
    [
        ("TF-8812", "tf 8812", "8812", "truncated"),
        ("TF-8812", "TF8812", "TF-881", "truncated"),
        ("TF-8812", "TF-8812", "TF-8821", "character_misread"),
        ("0042", "0042", "42", "truncated"),
        ("8812/26", "8812/26", "8812", "truncated"),
        ("ＴＦ－８８１２", "TF-8812", "TF-8813", "character_misread"),
        ("554 / 1907", "554/1907", "990/1", "not_printed"),
    ],
)
def test_a_number_is_found_whole(printed, right, wrong, pattern):
    page = f"Invoice no.{printed}.\nTotal 60.00"
    assert result_of("number_not_on_page", page, invoice_number=right) == "passed"
    suggestion = None if pattern == "not_printed" else printed
    assert evidence("number_not_on_page", page, invoice_number=wrong) == (pattern, suggestion, suggestion)


@pytest.mark.parametrize(
    ("field", "printed", "right", "wrong"),
    [
        ("iban", "GB82 WEST 1234 5698 7654 32", "GB82WEST12345698765432", "GB82WEST123456987654"),
        ("iban", "GB82 WEST 1234     Page 1\n5698 7654 32", "GB82WEST12345698765432", "GB82WEST12345698765433"),
        ("supplier_tax_id", "VAT 123 4567 82", "GB123456782", "GB123456783"),
        ("supplier_tax_id", "VAT GB123456782", "123456782", "12345678"),
        ("purchase_order", "Order #PO-5510", "PO-5510", "PO-551"),
    ],
)
def test_an_identifier_is_found_whole(field, printed, right, wrong):
    assert result_of("identifier_not_on_page", printed, **{field: right}) == "passed"
    assert result_of("identifier_not_on_page", printed, **{field: wrong}) == "failed"


@pytest.mark.parametrize(
    "page",
    [
        "Invoice no. 8812\nOrder no. 5510",
        "Customer no: 5510 Invoice no: 8812",
        "Order no.    Invoice no.\n5510         8812",
        "Customer number\nInvoice number\n5510\n8812",
        "Invoice\n8812\nSuite 5510",
        "Rechnungsnummer 8812\nLieferscheinnummer 5510",
        "請求書番号：8812\n注文番号：5510",
    ],
)
def test_the_invoice_number_is_not_another_number(page):
    assert result_of("number_role_mismatch", page, invoice_number="8812") == "passed"
    assert evidence("number_role_mismatch", page, invoice_number="5510")[1:] == ("8812", "5510")


def test_only_a_receipt_may_go_by_its_order_number():
    assert result_of("number_role_mismatch", "Order no. 5510", invoice_number="5510") == "failed"
    assert (
        result_of("number_role_mismatch", "Order no. 5510", invoice_number="5510", document_type="receipt") == "skipped"
    )


def test_the_invoice_number_is_not_the_order():
    found = evidence("number_role_mismatch", "Invoice no. 8812", invoice_number="8812", purchase_order="8812")
    assert found == ("invoice_number_as_order", None, "8812")


@pytest.mark.parametrize(
    ("head", "right", "wrong"),
    [
        ("CREDIT NOTE\nInvoice no. 7", "credit_note", "invoice"),
        ("Invoice no. 7\n*** Credit memo ***", "credit_note", "invoice"),
        ("Avoir n° 7", "credit_note", "invoice"),
        ("Gutschriftsnummer: 7", "credit_note", "invoice"),
        ("C R E D I T  N O T E", "credit_note", "invoice"),
        ("Pro forma invoice\nInvoice no. 7", "quote", "invoice"),
        ("Angebot Nr. 7", "quote", "invoice"),
        ("Quote no. 4\nInvoice no. 7", "invoice", "quote"),
        ("Invoice\nPurchase order\n7", "invoice", "credit_note"),
        ("Invoice\nA credit note is issued for returns", "invoice", "quote"),
        ("Receipt no. 7\nCredit note 10.00", "invoice", "quote"),
    ],
)
def test_the_title_gives_the_type(head, right, wrong):
    page = f"Tern Freight Ltd\n{head}\nTotal 60.00"
    assert result_of("document_type_mismatch", page, document_type=right) == "passed"
    assert result_of("document_type_mismatch", page, document_type=wrong) == "failed"


def test_a_negative_invoice_and_a_credit_note_pass_for_each_other():
    assert result_of("document_type_mismatch", "Credit note\nTotal -60.00", total="-60.00") == "passed"
    assert result_of("document_type_mismatch", "Invoice\nTotal -60.00", document_type="credit_note") == "passed"
    assert result_of("document_type_mismatch", "Total 60.00") == "skipped"


@pytest.mark.parametrize("page", [None, "Tern Freight Ltd\nBill to: Gull Ltd\nTern Freight GmbH"])
def test_one_name_is_not_both_parties(page):
    def result(customer):
        return result_of("supplier_role_mismatch", page, supplier_name="Tern Freight Ltd", customer_name=customer)

    assert result("Tern Freight Ltd") == result("TERN FREIGHT LIMITED") == "failed"
    assert result("Tern Freight GmbH") != "failed"


def test_a_supplier_may_have_an_attention_line():
    page = "Invoice\nTern Freight Ltd\nAttn: Billing\n\nGull Ltd"
    parties = {"supplier_name": "Tern Freight Ltd", "customer_name": "Gull Ltd"}
    assert result_of("supplier_role_mismatch", page, **parties) != "failed"


def test_the_customer_number_is_not_the_order():
    page = "Customer no. 5510\nCustomer PO no. 7731\nCustomer reference no. 9904"
    found = evidence("number_role_mismatch", page, purchase_order="5510")
    assert found == ("customer_number_as_order", "7731", "5510")
    assert result_of("number_role_mismatch", page, purchase_order="7731") != "failed"
    assert result_of("number_role_mismatch", "Customer reference no. 9904", purchase_order="9904") != "failed"


def test_a_credit_note_does_not_go_by_the_number_of_its_invoice():
    page, given = "Credit note no. 219\nInvoice no. 8812", {"document_type": "credit_note"}
    assert result_of("number_role_mismatch", page, invoice_number="219", **given) == "passed"
    assert evidence("number_role_mismatch", page, invoice_number="8812", **given)[1:] == ("219", "8812")


def test_of_two_headings_for_the_documents_number_the_first_does_not_win():
    page = "Document No. Invoice No. Date\n22315512 INV-4471 15.03.2026\nTotal 60.00"
    assert result_of("number_role_mismatch", page, invoice_number="INV-4471") != "failed"


def test_a_name_after_an_article_is_not_in_the_second_column():
    page = "Seller: Buyer:\nThe Acme Company\nBeta LLC\nTotal 60.00"
    assert result_of("supplier_role_mismatch", page, supplier_name="Acme Company") != "failed"
