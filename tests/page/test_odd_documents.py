"""Every registered check survives odd pages and incomplete extractions, and points only inside the page."""

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import crossfoot
from crossfoot.checks.catalog import document_checks
from crossfoot.page.vocabulary import word_list
from crossfoot.policy.vocabulary import KINDS

NUMBERS = ["0", "-0.00", "1", "-1", "60.00", "12.50", "0.001", "100", "999999999999999.99", "0.00000000000000000001"]
TEXTS = [
    "Tern Ltd",
    "Ltd",
    "-",
    "7",
    "A-1",
    "(",
    "株式会社",
    "ß",
    "\u200b.",
    "\u0301",
    "a b c",
    "& (x)",
    "x" * 300,
    "½",
]
DAYS = ["2026-03-04", "2026-04-03", "2024-02-29", "0001-01-01", "9999-12-31"]
LABELS = (
    "Total|Subtotal|VAT|Cash|Change|Invoice|Invoice no.|Date|Due date|Order|Bill to|From|Credit note|Currency|Quote"
)
PIECES = [*NUMBERS, *TEXTS, *DAYS, *LABELS.split("|"), "04/03/26", "31 Feb 2026", "May", "1 250,00", "€", "$", "%", "İ"]

number, text, day = (st.sampled_from(values) for values in (NUMBERS, TEXTS, DAYS))
gap = st.sampled_from([" ", "", "\n", "\n", "   ", ": ", "\t", "\r\n", "\n\n", " | "])
pages = st.lists(st.tuples(st.sampled_from(PIECES), gap).map("".join), max_size=30).map("".join) | st.text(max_size=60)
lines = st.fixed_dictionaries(
    {},
    optional={"description": text}
    | dict.fromkeys(["quantity", "unit_price", "price_base_quantity", "discount", "amount", "tax_rate"], number),
)
tax_rows = st.fixed_dictionaries({}, optional=dict.fromkeys(["rate", "base", "amount"], number))
extractions = st.fixed_dictionaries(
    {"total": number},
    optional={
        **dict.fromkeys(["supplier_name", "customer_name", "invoice_number", "purchase_order"], text),
        **dict.fromkeys(["iban", "supplier_tax_id"], text),
        **dict.fromkeys(["subtotal", "discount", "charges", "tax", "rounding", "prepaid", "withheld"], number),
        **dict.fromkeys(["invoice_date", "due_date"], day),
        "amount_due": number,
        "currency": st.sampled_from(["EUR", "USD", "JPY", "KWD", "GEL"]),
        "line_items": st.lists(lines, max_size=3),
        "tax_lines": st.lists(tax_rows, max_size=2),
    },
)


@settings(derandomize=True, deadline=None, max_examples=600, suppress_health_check=[HealthCheck.too_slow])
@given(pages, extractions, st.sampled_from(["invoice", "credit_note", "receipt", "quote"]))
def test_no_check_crashes(page, extraction, document_type):
    event = {"event_id": "e", "document_type": document_type, "source_text": page, "extraction": extraction}
    findings = crossfoot.verify(event).findings
    assert [finding.check for finding in findings if finding.detected_pattern == "check_crashed"] == []
    assert all(0 <= finding.span.start <= finding.span.end <= len(page) for finding in findings if finding.span)


def test_without_a_page_its_checks_are_skipped():
    extraction = {
        "total": "1",
        "tax": "1",
        "supplier_name": "Tern",
        "invoice_number": "7",
        "invoice_date": "2026-03-04",
    }
    results = crossfoot.verify({"event_id": "e", "extraction": extraction}).checks
    of_the_page = [check.name for check in document_checks() if ".checks.page." in check.run.__module__]
    assert {results[name] for name in of_the_page if name != "source_missing"} == {"skipped"}


def test_the_vocabulary_has_only_known_kinds_and_no_empty_phrase():
    for kinds in word_list("labels").values():
        assert kinds.keys() <= KINDS.keys()
        assert all(all(phrases) for phrases in kinds.values())
