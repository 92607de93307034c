"""The page's money as a running account: the bill's own total is accepted, and no other figure is."""

import re
import tomllib
from decimal import Decimal
from pathlib import Path

import pytest
from babel.numbers import format_decimal
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.page.reading import NOTHING_REQUIRED, result_of, verdict_on

STATEMENTS = tomllib.loads(Path(__file__).with_name("statements.toml").read_text(encoding="utf-8"))
HEAD = "Tern Freight Ltd\nInvoice no. TF-8812\nDate: 17 March 2026\n\n"
FIGURE = re.compile(r"\d+(?:[ ,.]\d{3})*[.,]\d\d\b")


def judged(money, **fields):
    return verdict_on(HEAD + money, policy=NOTHING_REQUIRED, **fields)


def figures_of(page):
    return {Decimal(re.sub(r"\D", "", printed)).scaleb(-2) for printed in FIGURE.findall(page)}


def totals_named(verdict):
    """A finding on the sign only repeats the extracted figure."""
    findings = [each for each in verdict.findings if each.field == "total" and each.detected_pattern != "sign_flipped"]
    return {Decimal(value) for each in findings for value in (each.expected, each.suggestion) if value}


@pytest.mark.parametrize("kind", STATEMENTS)
def test_the_right_total_is_accepted(kind):
    verdict = judged(STATEMENTS[kind]["page"], **STATEMENTS[kind]["right"])
    assert [finding.message for finding in verdict.findings] == []
    assert verdict.evidence["total"].level == "proven"


@pytest.mark.parametrize("kind", STATEMENTS)
def test_every_other_figure_is_stopped_and_only_a_proven_total_is_named(kind):
    page, own = STATEMENTS[kind]["page"], Decimal(STATEMENTS[kind]["right"]["total"])
    verdicts = {figure: judged(page, total=str(figure)) for figure in figures_of(page) - {own}}
    assert verdicts
    assert [figure for figure, verdict in verdicts.items() if verdict.status == "accept"] == []
    named = set().union(*map(totals_named, verdicts.values()))
    assert named <= (set() if STATEMENTS[kind].get("is_open") else {own})


@pytest.mark.parametrize(
    "kind", [kind for kind, each in STATEMENTS.items() if {"prepaid", "withheld"} & {*each["right"]}]
)
def test_a_total_without_what_the_page_takes_off_it_is_stopped(kind):
    assert judged(STATEMENTS[kind]["page"], total=STATEMENTS[kind]["right"]["total"]).status == "review"


@pytest.mark.parametrize("row", ["400.00   469.00", "469.00   400.00"])
@pytest.mark.parametrize("total", ["400.00", "469.00"])
def test_neither_side_of_a_conversion_is_proven_without_a_currency(row, total):
    (finding,) = judged(f"Exchange rate 1.1725\nTotal   {row}", total=total).findings
    assert (finding.check, finding.detected_pattern) == ("value_unproven", "rival_value")


def test_an_open_total_is_shown_with_its_rival():
    (finding,) = judged(STATEMENTS["share_paid_by_another"]["page"], total="5200.00").findings
    assert (finding.check, finding.detected_pattern, finding.suggestion) == ("value_unproven", "rival_value", None)
    assert finding.message == 'total "5200.00" is not proven: the page could as well mean 3,900.00'


def test_a_total_that_is_labelled_as_holding_arrears_is_stopped():
    page = "Rent   80.00\nCalls   45.00\nTotal excluding previous balance   125.00\n"
    assert judged(page + "Total including previous balance   337.40", total="337.40").status == "review"


def test_a_tax_that_is_printed_twice_is_not_two_halves():
    assert result_of("amount_not_on_page", STATEMENTS["tax_printed_twice"]["page"], total="480", tax="160") == "failed"


WORDS = {
    "en_US": ("Subtotal", "Sales tax", "Total", "Deposit", "Previous balance", "Amount due"),
    "en_IN": ("Sub total", "GST", "Grand total", "Advance paid", "Previous balance", "Balance due"),
    "de_DE": ("Zwischensumme", "MwSt.", "Gesamtbetrag", "Anzahlung", "Saldovortrag", "Zu zahlen"),
    "de_CH": ("Zwischensumme", "MWST", "Total", "Anzahlung", "Saldovortrag", "Zu zahlen"),
    "fr_FR": ("Total HT", "TVA", "Total TTC", "Acompte", "Solde précédent", "Net à payer"),
    "es_ES": ("Subtotal", "IVA", "Total", "Anticipo", "Saldo anterior", "Total a pagar"),
}
amounts = st.integers(1_000, 50_000_000).map(lambda cents: Decimal(cents).scaleb(-2))


@st.composite
def running_accounts(draw):
    """A page, its true extraction, and all its figures."""
    locale = draw(st.sampled_from(list(WORDS)))
    net_label, tax_label, total_label, deposit_label, balance_label, due_label = WORDS[locale]
    lines = draw(st.lists(amounts, min_size=1, max_size=4, unique=True))
    net, rate = sum(lines), draw(st.sampled_from([5, 7, 19, 21]))
    tax = round(net * rate / 100, 2)
    right = {"total": net + tax}
    rows = [*zip(["Rope", "Paint", "Canvas", "Tar"], lines, strict=False)]
    rows += [(net_label, net), (f"{tax_label} {rate}%", tax), (total_label, net + tax)]
    if draw(st.booleans()):
        right["prepaid"] = round(right["total"] * draw(st.integers(10, 45)) / 100, 2)
        rows.append((deposit_label, right["prepaid"] * draw(st.sampled_from([1, -1]))))
    if draw(st.booleans()):
        right["previous_balance"] = draw(amounts.filter(lambda each: all(each != abs(value) for _, value in rows)))
        rows.append((balance_label, right["previous_balance"]))
    if len(right) > 1:
        right["amount_due"] = right["total"] - right.get("prepaid", 0) + right.get("previous_balance", 0)
        rows.append((due_label, right["amount_due"]))
    form = draw(st.sampled_from(["{} {}", "{}:      {}", "{}\t{}", "| {} | {} |", "{}\n{}", "{}   {} €"]))
    pattern = "#,##,##0.00" if locale == "en_IN" else draw(st.sampled_from(["#,##0.00", "0.00"]))
    page = "\n".join(form.format(label, format_decimal(value, pattern, locale=locale)) for label, value in rows)
    return page, right, {abs(value) for _, value in rows}


@settings(derandomize=True, deadline=None, max_examples=60)
@given(running_accounts())
def test_a_running_account_proves_its_own_total_and_no_other_figure(account):
    page, right, figures = account
    verdict = judged(page, **{field: str(value) for field, value in right.items()})
    assert (verdict.findings, verdict.evidence["total"].level) == ([], "proven")
    for figure in figures - {right["total"]}:
        verdict = judged(page, total=str(figure))
        assert verdict.status == "review", figure
        assert totals_named(verdict) <= {right["total"]}


LABELS = [*WORDS["en_US"], "", "Cash", "Change", "Rounding", "Discount", "Withholding tax", "Year to date", "Rate"]
LABELS += ["Total EUR", "Total USD", "Current charges", "Less", "We have received", "Carried forward", "Qty", "Jumla"]
# So few values that sums come about by accident.
FIGURES = ["0.00", "0.02", "10.00", "-10.00", "20.00", "30.00", "(30.00)", "40.00 CR", "50.00", "60.00", "2", "20%"]
rows = st.tuples(st.sampled_from(LABELS), *[st.sampled_from([*FIGURES, *[""] * more]) for more in (0, 24)])


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.lists(rows.map("   ".join), min_size=1, max_size=12).map("\n".join),
    st.sampled_from(["0", "10", "30", "-30", "60"]),
    st.sampled_from(["invoice", "credit_note", "receipt"]),
)
def test_no_account_makes_a_check_crash_or_name_a_total_that_is_not_printed(page, total, document_type):
    verdict = verdict_on(page, total=total, document_type=document_type)
    assert [each.check for each in verdict.findings if each.detected_pattern == "check_crashed"] == []
    assert set(map(abs, totals_named(verdict))) <= figures_of(page) | {2}
