"""Someone's text never reaches a terminal or /metrics with characters that a terminal obeys."""

import json
import unicodedata

import pytest
from prometheus_client import generate_latest

from crossfoot import verify
from crossfoot.cli.output import complain, console, print_verdict
from crossfoot.policy import Policy
from crossfoot.service.metrics import Metrics
from tests.support.desk import Desk
from tests.support.events import invoice

BIDI = "\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"
CONTROLS = BIDI + "".join(chr(code) for code in range(0x100) if unicodedata.category(chr(code)) == "Cc")
HOSTILE = f"é{CONTROLS}z"


def raw_controls_in(text):
    return set(text) & set(CONTROLS) - {"\n"}


@pytest.fixture
def verdict():
    return verify(invoice(HOSTILE, read_as={"supplier_name": HOSTILE}, event={"extractor": HOSTILE}))


def test_printed_json_escapes_them_and_keeps_its_value(verdict, capsysbinary):
    print_verdict(verdict, readable=False)
    printed = capsysbinary.readouterr().out.decode()
    assert not raw_controls_in(printed)
    assert json.loads(printed)["extractor"] == HOSTILE


def test_printed_text_escapes_them(verdict, capsys):
    console.cache_clear()
    print_verdict(verdict, readable=True)
    complain(HOSTILE)
    printed = capsys.readouterr()
    assert "\\u202e" in printed.err
    assert not raw_controls_in(printed.out + printed.err)


@pytest.mark.parametrize("control", ["\x00", "\r", "\x1b", "\x7f", "\x9b", "\u200f", "\u202e"])
def test_the_extractor_label_escapes_them(tmp_path, control):
    desk, metrics = Desk(tmp_path / "books.sqlite"), Metrics(Policy())
    metrics.count_committed([desk.read(invoice("a", event={"extractor": f"model{control}7"}))])
    desk.store.close()
    page = generate_latest(metrics.registry).decode()
    assert 'extractor="model' in page
    assert not raw_controls_in(page)
