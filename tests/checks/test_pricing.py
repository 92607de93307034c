from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossfoot import verify

FIGURES = [
    {"role": "quantity", "value": "50", "labels": ["seats"]},
    {"role": "unit_price", "value": "24.00", "labels": ["seats"]},
    {"role": "line_amount", "value": "1200.00", "labels": ["seats"]},
    {"role": "line_amount", "value": "300.00", "labels": ["onboarding"]},
    {"role": "subtotal", "value": "1500.00"},
    {"role": "discount_rate", "value": "10"},
    {"role": "discount", "value": "-150.00"},
    {"role": "charges", "value": "40.00"},
    {"role": "tax_rate", "value": "19"},
    {"role": "tax", "value": "264.10"},
    {"role": "total", "value": "1654.10"},
]


def judged(text, figures=FIGURES, currency="EUR", policy=None):
    event = {"event_id": "p", "document_type": "pricing_explanation", "extraction": {"explanation": text}}
    return verify(event | {"pricing": figures and {"currency": currency, "figures": figures}}, policy)


def patterns(verdict):
    return [finding.detected_pattern for finding in verdict.findings]


@pytest.mark.parametrize(
    "text",
    [
        "50 seats at €24 each come to €1,200, and onboarding is €300. The subtotal is €1,500.00.",
        "A 10% discount takes off €150, shipping adds €40 and VAT at 19% is €264.10, so your total is €1,654.10.",
        "After a 10% discount you pay €1,654.10.",
        "Your total including VAT is €1,654.10.",
        "The total, including VAT of €264.10, is €1,654.10.",
        "The total, including VAT, is €1,654.10. The total, before tax, is €1,500.",
        "The total, after the discount, is €1,654.10, and onboarding, plus VAT, is €300.",
        "With VAT it comes to €1,654.10.",
        "The total before tax is €1,500.",
        "It is €1,500 plus VAT, or €1,654.10 incl. VAT.",
        "€1,500 plus VAT is €1,654.10.",
        "You pay €264.10 in VAT, and €24 per seat.",
        "You get 10% off €1,500.",
        "The discount is 10% of €1,500.",
        "VAT is due on the €1,200 for the seats.",
        "A total of 50 seats, a total of €1,200. Altogether: €1,654.10.",
        "The total discount is €150 and the total VAT is €264.10.",
        "The total is €1,654.10 per year.",
        "The discount brings the total to €1,654.10.",
        "The onboarding fee is €300.",
        "The total with shipping and VAT is €1,654.10.",
        "Before VAT, the total is €1.5k.",
        "The total for onboarding is €300.",
        "Seats and onboarding come to €1,500.",
        "Your price after the 10% discount is €1,654.10.",
        "Total incl. VAT (19%): €1,654.10",
        "Total (50 seats): €1,654.10",
        "Subtotal: €1,500\nDiscount (10%): -€150\nVAT (19%): €264.10\nTotal: €1,654.10",
        "1. **Subtotal:** 1500 EUR\n2. **Total:** 1654.10 EUR",
        "Quote Q-2041 of 17 March 2026 (valid until 2026-04-16, 17:30, or 3 May): the total is 1,654.10 euros.",
        "Die Zwischensumme beträgt 1.500,00 €, zzgl. 19 % MwSt. in Höhe von 264,10 €. Der Gesamtbetrag ist 1.654,10 €.",
        "La TVA s'élève à 264,10 € et le total est de 1 654,10 €.",
        "El descuento es de 150 € y el total asciende a 1.654,10 €.",
        "消費税は264.10ユーロ、合計は１，６５４．１０ユーロです。",
    ],
)
def test_a_faithful_explanation_is_recorded(text):
    verdict = judged(text)
    assert ([finding.message for finding in verdict.findings], verdict.action) == ([], "record")


@pytest.mark.parametrize(
    "text",
    [
        "Your total is €264.10.",
        "Your total for the first year comes to €1,500.",
        "The total including VAT is €1,500.",
        "Your total, including VAT, is €264.10.",
        "It comes to €1,500 including VAT.",
        "It comes to €1,654.10 before tax.",
        "You pay €1,500.",
        "Total (incl. 19% VAT): €264.10",
        "The total for 50 seats is €264.10.",
        "VAT at 19% is €150.",
        "VAT (19%): €150",
        "That includes €150 in VAT.",
        "VAT is 10%.",
        "You get a 19% discount.",
        "You save €264.10.",
        "The seats are €300.",
        "Onboarding costs €1,200.",
        "It is €40 each.",
        "Shipping is €150.",
        "The total is €1,654.10, of which VAT is €40.",
        "Der Gesamtbetrag beträgt 264,10 €.",
        "Le total est de 264,10 €.",
        "Il totale è di 264,10 €.",
        "Het totaal bedraagt € 264,10.",
        "O total é de 264,10 €.",
        "Totalbelopp är 264,10 €.",
        "合計は264.10ユーロです。",
        "总价为264.10欧元。",
    ],
)
def test_a_real_figure_in_another_role(text):
    assert patterns(judged(text)) == ["other_role"]


@pytest.mark.parametrize(
    ("text", "pattern"),
    [
        ("The total is €1,645.10.", "value_differs"),
        ("The total is about €1,650.", "invented"),
        ("The total is €1,654.", "value_differs"),
        ("It is €24 million each.", "value_differs"),
        ("You have 500 seats.", "value_differs"),
        ("VAT is 20 per cent.", "value_differs"),
        ("That is 24% less.", "invented"),
        ("There is €19 on top.", "invented"),
        ("It is valid for 30 days.", "invented"),
        ("The total is $1,654.10.", "other_currency"),
        ("The total is GBP1,654.10.", "other_currency"),
    ],
)
def test_a_figure_that_the_engine_did_not_give(text, pattern):
    assert patterns(judged(text)) == [pattern]


def test_a_finding_has_both_figures_and_the_words_around():
    (finding,) = judged("Your total is €264.10.").findings
    assert finding.message == '264.10 in "Your total is €264.10." is the engine\'s tax; its total is 1654.10'
    assert (finding.expected, finding.found, str(finding.delta)) == ("1654.10", "264.10", "-1390.00")


def test_a_discount_that_the_engine_never_gave():
    assert patterns(judged("Your discount is €40.", [{"role": "charges", "value": "40"}])) == ["other_role"]


def test_money_may_be_rounded_to_the_coin_and_a_rate_may_have_three_decimals():
    figures = [{"role": "unit_price", "value": "0.125"}, {"role": "tax_rate", "value": "8.875"}]
    assert patterns(judged("It is $0.13 each, or $0.125 each, and sales tax is 8.875%.", figures, "USD")) == []
    assert patterns(judged("It is $0.10 each.", figures, "USD")) == ["value_differs"]


def test_what_cannot_be_told_is_skipped():
    assert judged("Expect €264.10 there.").checks["figure_in_wrong_role"] == "skipped"
    assert judged("Thank you.").checks["figure_not_from_engine"] == "skipped"
    verdict = judged("The total is €5.", None)
    assert (patterns(verdict), verdict.checks["figure_not_from_engine"]) == (["missing"], "skipped")


def test_a_policy_adds_words():
    assert patterns(judged("Jumla: €264.10")) == []
    assert patterns(judged("Jumla: €264.10", policy={"vocabulary": {"total": ["jumla"]}})) == ["other_role"]


@given(st.integers(1, 10**11), st.sampled_from([",.", ".,", " ,", "'."]), st.integers(1, 999))
def test_an_amount_is_itself_in_any_notation_and_nothing_else(cents, marks, error):
    def written(cents):
        return f"{cents // 100:,}".replace(",", marks[0]) + f"{marks[1]}{cents % 100:02}"

    figures = [{"role": "total", "value": f"{cents // 100}.{cents % 100:02}"}]
    assert patterns(judged(f"The total is €{written(cents)}.", figures)) == []
    assert patterns(judged(f"The total is €{written(cents + error)}.", figures)) == ["value_differs"]


@given(st.lists(st.sampled_from([*"€%.,-(\n", "1", "9" * 40, "total", "VAT", "incl", "of", "is", "for", "seats"])))
def test_no_text_crashes_a_check(words):
    assert "check_crashed" not in patterns(judged("x " + " ".join(words)))


def test_the_example_gives_the_tax_as_the_total():
    verdict = verify((Path(__file__).parents[2] / "examples" / "pricing_explanation.json").read_bytes())
    assert [(finding.found, finding.expected) for finding in verdict.findings] == [("237.50", "1487.50")]
