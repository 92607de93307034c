"""One page gives the same verdict in every form that a reader writes, and spans point into the text as it was sent."""

import pytest

import crossfoot

HEAD = [["Invoice no.", "Invoice date", "Due date"], ["TF-8812", "17 March 2026", "16 April 2026"]]
TABLE = [
    ["Description", "Qty", "Unit price", "Amount"],
    ["Rope & tackle", "3", "20.00", "60.00"],
    ["Deck paint", "2", "45.50", "91.00"],
    ["Subtotal", "", "", "151.00"],
    ["VAT 20%", "", "", "30.20"],
    ["Total GBP", "", "", "181.20"],
]
RIGHT = {
    "supplier_name": "Tern Freight Ltd",
    "invoice_number": "TF-8812",
    "invoice_date": "2026-03-17",
    "currency": "GBP",
    "total": "181.20",
}


def columns(rows):
    return "\n".join("".join(cell.ljust(18) for cell in row).rstrip() for row in rows)


def pipes(rows):
    lines = ["| " + " | ".join(row) + " |" for row in rows]
    return "\n".join([lines[0], "|" + "---|" * len(rows[0]), *lines[1:]])


def html(rows):
    cells = ("".join(f"<td>{cell.replace('&', '&amp;')}</td>\n" for cell in row) for row in rows)
    return "<table>\n" + "".join(f"<tr>\n{row}</tr>\n" for row in cells) + "</table>"


def as_text(form):
    return {"source_text": f"Tern Freight Ltd\n\n{form(HEAD)}\n\n{form(TABLE)}"}


def as_words():
    """The text runs down each column, so only the boxes say what stands beside what."""
    rows = [["Tern Freight Ltd"], [], *HEAD, [], *TABLE]
    cells = sorted((x, y, cell) for y, row in enumerate(rows) for x, cell in enumerate(row) if cell)
    words = [
        {"text": cell, "page": 1, "box": [x / 4, y / 40, x / 4 + len(cell) / 100, (y + 0.8) / 40]}
        for x, y, cell in cells
    ]
    return {"source_text": "\n".join(cell for *_, cell in cells), "words": words}


FORMS = {"columns": as_text(columns), "pipes": as_text(pipes), "html": as_text(html), "words": as_words()}


def verdict_on(page, **fields):
    return crossfoot.verify({"event_id": "e", "extraction": RIGHT | fields} | page)


@pytest.mark.parametrize("form", FORMS)
def test_the_labels_prove_each_value(form):
    lines = [{"description": "Rope & tackle", "amount": "60.00"}, {"description": "Deck paint", "amount": "91.00"}]
    verdict, text = verdict_on(FORMS[form], line_items=lines, tax="30.20"), FORMS[form]["source_text"]
    assert verdict.findings == []
    proofs = [verdict.evidence[field] for field in ("invoice_number", "invoice_date", "total")]
    assert [(each.level, each.by) for each in proofs] == [("proven", "label")] * 3
    assert [text[each.span.start : each.span.end] for each in proofs] == ["TF-8812", "17 March 2026", "181.20"]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("field", "wrong", "printed"), [("total", "151.00", "151.00"), ("invoice_date", "2026-04-16", "16 April 2026")]
)
def test_a_value_from_another_cell_is_marked_where_it_stands(form, field, wrong, printed):
    verdict, text = verdict_on(FORMS[form], **{field: wrong}), FORMS[form]["source_text"]
    (finding,) = verdict.findings
    assert (finding.suggestion, text[finding.span.start : finding.span.end]) == (RIGHT[field], printed)
    assert verdict.evidence[field].level == "contradicted"


def test_words_of_another_page_are_not_believed():
    words = [{"text": word, "box": [0, row / 9, 0.2, (row + 1) / 9]} for row, word in enumerate(["Summe", "5,00"])]
    assert verdict_on(FORMS["columns"] | {"words": words}).status == "accept"
