"""Labels and exact rules stop a wrong name, date, number or currency, and let the right one pass."""

import pytest

from tests.page.reading import NOTHING_REQUIRED, verdict_on

MONEY = "\n\nHaulage   50.00\nVAT 20%   10.00\nTotal   60.00\n"
TERN = "Tern Freight Ltd\n4 Quay Road, Bristol BS1 4QA\n"


def findings_on(page, **fields):
    page = page.replace("{money}", MONEY) if "{money}" in page else page + MONEY
    return verdict_on(page, policy=NOTHING_REQUIRED, **fields).findings


# The field, a page, the right value and a wrong one.
KINDS = {
    "the supplier's bank": (
        "supplier_name",
        TERN + "{money}Bank: Harbour Bank plc",
        "Tern Freight Ltd",
        "Harbour Bank plc",
    ),
    "a bank as the supplier": (
        "supplier_name",
        "Harbour Bank plc\n1 Corn Street, Bristol BS1 1AA\n\nBill to:\nGull Stores Ltd",
        "Harbour Bank plc",
        "Gull Stores Ltd",
    ),
    "a bank as the customer": ("customer_name", TERN + "\nBill to:\nHarbour Bank plc", "Harbour Bank plc", "Total"),
    "a sole trader": (
        "supplier_name",
        "Maeve Orr\n4 Quay Road, Bristol BS1 4QA\n\nBill to:\nGull Stores Ltd\n9 Mill Street",
        "Maeve Orr",
        "Gull Stores Ltd",
    ),
    "a sole trader below the customer": (
        "supplier_name",
        "Gull Stores Ltd\n9 Mill Street, Leeds LS1 2AB\n\nFrom:\nMaeve Orr\n4 Quay Road, Bristol BS1 4QA",
        "Maeve Orr",
        "Gull Stores Ltd",
    ),
    "an account number in the buyer's label": (
        "supplier_name",
        "BILL TO 0044812\nGull Stores Ltd\n9 Mill Street\n\n" + TERN,
        "Tern Freight Ltd",
        "Gull Stores Ltd",
    ),
    "two columns that touch in one row": (
        "supplier_name",
        "Cedente/prestatore (fornitore)         Cessionario/committente (cliente)\n"
        "Identificativo fiscale IVA: IT02118200 Identificativo fiscale IVA: IT04417880\n"
        "Denominazione: FERRAMENTA SRL          Denominazione: CARPENTERIA SALA SNC",
        "Ferramenta Srl",
        "Carpenteria Sala Snc",
    ),
    "a line for someone's attention": (
        "supplier_name",
        TERN + "\nGull Stores Ltd\nATTN: Maeve Orr\n9 Mill Street",
        "Tern Freight Ltd",
        "Maeve Orr",
    ),
    "a label as the supplier": (
        "supplier_name",
        "Faktura\nVariabilní symbol: 20260117\n\nDodavatel:\nRacek s.r.o.\nPolní 12/4, 602 00 Brno",
        "Racek s.r.o.",
        "Variabilní symbol",
    ),
    "the place of delivery": (
        "customer_name",
        TERN + "\nBill to:              Ship to:\nGull Stores Ltd       Auk Depot Ltd",
        "Gull Stores Ltd",
        "Auk Depot Ltd",
    ),
    "an arrival": ("invoice_date", "Arrival: 14 March 2026\nDate: 17 March 2026", "2026-03-17", "2026-03-14"),
    "a debit": (
        "invoice_date",
        "Date: 17 March 2026{money}The total will be debited on 31 March 2026.",
        "2026-03-17",
        "2026-03-31",
    ),
    "an order's date": ("invoice_date", "Order date: 2 March 2026\n17 March 2026", "2026-03-17", "2026-03-02"),
    "a house number": ("invoice_date", "Polní 12/4/26\nDatum vystavení: 17.03.2026", "2026-03-17", "2026-04-12"),
    "a short year on a German page": (
        "invoice_date",
        "Rechnung\nRechnungsdatum: 26.04.19\nKundennummer 4471",
        "2019-04-26",
        "2026-04-19",
    ),
    "a dotted date that mirrors a written one": (
        "invoice_date",
        "Invoice date: 03.04.2026\nDelivered on 4 March 2026",
        "2026-04-03",
        "2026-03-04",
    ),
    "a code without a label": ("invoice_number", TERN + "KX-20417\nInvoice no. 8812", "8812", "KX-20417"),
    "a customer's number": ("invoice_number", TERN + "Customer no. 55120\nNo. 8812", "8812", "55120"),
    "a telephone": ("invoice_number", TERN + "Tel. 555-201-7788\nTF-8812", "TF-8812", "555-201-7788"),
    "an earlier invoice": (
        "invoice_number",
        TERN + "Invoice no. TF-8812{money}Your deposit was billed on invoice TF-8790.",
        "TF-8812",
        "TF-8790",
    ),
    "a tax label of several countries": ("currency", "Toronto, Canada\nGST 5%\nTotal $60.00{money}", "CAD", "AUD"),
    "a word that spells a code": ("currency", "Denver, CO 80202\nSvc Pln Monthly   $50.00", "USD", "PLN"),
    "a state with a country's name": ("currency", "Santa Fe, New Mexico 87501\nFee   $50.00", "USD", "MXN"),
}


@pytest.mark.parametrize(("field", "page", "right", "wrong"), KINDS.values(), ids=list(KINDS))
def test_the_right_value_passes_and_the_wrong_one_is_stopped_without_a_guess(field, page, right, wrong):
    assert findings_on(page, **{field: right}) == []
    findings = findings_on(page, **{field: wrong})
    assert {each.field for each in findings} == {field}
    assert {value for each in findings for value in (each.expected, each.suggestion)} <= {None, right}


def test_a_statement_with_the_customer_first():
    page = "Gull Stores Ltd\n9 Mill Street, Leeds LS1 2AB\n{money}\nRemit to:\nTern Freight Ltd\nPO Box 12, Bristol"
    assert findings_on(page, supplier_name="Tern Freight Ltd", customer_name="Gull Stores Ltd") == []
    (finding,) = findings_on(page, supplier_name="Gull Stores Ltd", customer_name="Tern Freight Ltd")
    assert finding.detected_pattern == "parties_swapped"


@pytest.mark.parametrize(
    "page",
    [
        TERN + "Invoice{money}Amount due 60.00    Amount paid ________",
        TERN + "Invoice{money}Correspondence address (not for payment): 4 Quay Road, Bristol",
        TERN + "Invoice / Delivery note",
        TERN + "Tax invoice / Receipt",
    ],
)
def test_words_that_only_look_like_a_stamp_or_another_title(page):
    assert findings_on(page) == []


@pytest.mark.parametrize("title", ["Invoice\nNot for payment", "Delivery note", "Lieferschein"])
def test_the_same_words_as_a_stamp_or_the_title(title):
    assert {each.check for each in findings_on(TERN + title)} & {"marked_not_payable", "document_type_mismatch"}


def test_a_score_leaves_a_value_unproven_and_contradicts_nothing():
    weights = {"supplier_name": {"proven_from": 1, "contradicted_below": 0, "features": {"bias": -9}}}
    policy = NOTHING_REQUIRED | {"evidence": {"weights": weights}}
    verdict = verdict_on(TERN + MONEY, supplier_name="Tern Freight Ltd", policy=policy)
    evidence = verdict.evidence["supplier_name"]
    assert (verdict.status, evidence.level, evidence.by, evidence.lead) == ("accept", "unproven", "score", "-9.00")
