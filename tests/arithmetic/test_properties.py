from decimal import ROUND_HALF_UP, Decimal

from hypothesis import given, settings
from hypothesis import strategies as st

from crossfoot.text.currencies import minor_unit
from tests.support.sums import arithmetic, document, failed, line, tax_line

HEAD = ("subtotal", "discount", "charges", "tax", "rounding", "total", "prepaid", "withheld", "amount_due")


@st.composite
def invoices(draw):
    """The fields of a correct invoice, worked out as EN 16931 prescribes."""
    currency = draw(st.sampled_from(["EUR", "JPY", "KWD"]))
    unit, lines, bases = minor_unit(currency), [], {}
    for index in range(draw(st.integers(1, 5))):
        quantity = Decimal(draw(st.integers(4, 400))) / draw(st.sampled_from([1, 4]))
        price, rate = draw(st.integers(100, 10**6)) * unit, draw(st.sampled_from([0, 7, 19]))
        amount = (quantity * price).quantize(unit, ROUND_HALF_UP)
        lines.append(line(quantity, price, amount, tax_rate=rate, description=f"Item {'ABCDE'[index]}"))
        bases[rate] = bases.get(rate, 0) + amount
    subtotal, discount, prepaid = sum(bases.values()), draw(st.integers(0, 50)) * unit, draw(st.integers(0, 40)) * unit
    bases[rate] -= discount
    rows = [tax_line(rate, base, (base * rate / 100).quantize(unit, ROUND_HALF_UP)) for rate, base in bases.items()]
    tax = sum(row["amount"] for row in rows)
    total = subtotal - discount + tax
    head = {"subtotal": subtotal, "discount": discount, "tax": tax, "total": total, "prepaid": prepaid}
    return head | {"amount_due": total - prepaid, "currency": currency, "line_items": lines, "tax_lines": rows}


def page_of(fields):
    rows = ["{description}   {quantity}   {unit_price}   {amount}".format(**each) for each in fields["line_items"]]
    foot = "Subtotal {subtotal}\nDiscount {discount}\nVAT {tax}\nTotal {total}\nPaid {prepaid}\nAmount due {amount_due}"
    return "\n".join([*rows, foot.format(**fields)])


@given(invoices(), st.booleans())
def test_a_correct_invoice_ties_exactly(fields, has_page):
    verdict = arithmetic(document(page_of(fields) if has_page else None, **fields), tolerance={"default": "0"})
    assert (verdict.findings, verdict.calculated_total) == ([], fields["total"])


@given(invoices())
def test_so_does_its_negative(fields):
    for part in (fields, *fields["line_items"], *fields["tax_lines"]):
        part.update({name: -part[name] for name in part.keys() & {*HEAD, "quantity", "amount", "base"}})
    assert arithmetic(document(**fields)).findings == []


@given(invoices(), st.data(), st.integers(2, 10**5), st.sampled_from([-1, 1]))
def test_any_one_amount_that_is_off_by_more_than_the_tolerance_is_caught(fields, data, units, sign):
    page = page_of(fields)
    slots = [(fields, name) for name in HEAD if name in fields]
    slots += [(part, "amount") for part in (*fields["line_items"], *fields["tax_lines"])]
    part, name = data.draw(st.sampled_from(slots))
    part[name] += sign * units * minor_unit(fields["currency"])
    assert failed(arithmetic(document(page, **fields)))


@given(invoices(), st.data(), st.booleans())
def test_a_dropped_or_doubled_line_is_caught(fields, data, doubled):
    page, lines = page_of(fields), fields["line_items"]
    chosen = data.draw(st.sampled_from(lines))
    fields["line_items"] = [*lines, chosen] if doubled or len(lines) == 1 else [x for x in lines if x is not chosen]
    assert "line_sum_mismatch" in failed(arithmetic(document(page, **fields)))


@given(invoices(), st.sampled_from([10, 100, 1000]))
def test_a_total_with_its_point_moved_gets_the_right_one_suggested(fields, factor):
    verdict = arithmetic(document(page_of(fields), **fields | {"total": fields["total"] * factor}))
    assert {(each.field, Decimal(each.suggestion)) for each in verdict.findings} == {("total", fields["total"])}


EXTREMES = ["0", "1", "-1", "100", "-100", "20", "120", "0.5", "999999999999999.99", "0.00000000000000000001"]
numbers = st.sampled_from(EXTREMES)


def some_of(*names):
    return st.dictionaries(st.sampled_from(names), numbers)


@settings(max_examples=250)
@given(
    st.builds(
        lambda head, **rest: document(**head | rest),
        some_of(*HEAD),
        total=numbers,
        line_items=st.lists(
            st.builds(
                lambda figures, more: line(*figures) | more,
                st.tuples(numbers, numbers, numbers | st.none()),
                some_of("price_base_quantity", "discount", "charges", "tax_rate"),
            ),
            max_size=3,
        ),
        tax_lines=st.lists(st.builds(tax_line, *[numbers | st.none()] * 3), max_size=3),
        currency=st.sampled_from([None, "EUR", "JPY", "IDR", "KWD", "CHF"]),
        document_type=st.sampled_from(["invoice", "credit_note"]),
        page=st.sampled_from([None, "x", " ".join(EXTREMES) + " 100% 20%\nDiscount -20\nVAT 20\nTotal 120"]),
    )
)
def test_no_figures_make_a_check_crash(event):
    verdict = arithmetic(event)
    assert verdict.status != "reject"
    assert "check_crashed" not in {finding.detected_pattern for finding in verdict.findings}
    assert verdict.to_json()
