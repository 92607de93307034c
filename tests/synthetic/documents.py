"""Makes one document from a seed."""

import json
from dataclasses import dataclass
from random import Random
from typing import Any

from tests.synthetic.invoices import HEADS, lay_out_invoice
from tests.synthetic.printer import Printer
from tests.synthetic.receipts import ITEM_STYLES, lay_out_receipt
from tests.synthetic.rendering import RENDERINGS, as_words, damage
from tests.synthetic.sales import Fields, draw_sale
from tests.synthetic.vocabulary import Vocabulary


@dataclass(frozen=True)
class Document:
    event: Fields
    """With the right extraction. Its metadata names the layout (as `group`), rendering, country and trade."""
    decoys: dict[str, list[str]]
    """What the page prints that belongs in no field, by kind: name, code, date, amount, tax_id."""


def generate(seed: int) -> Document:
    """The same seed always gives the same document."""
    rng = Random(seed)
    words = Vocabulary(rng)
    sale = draw_sale(words)
    printer = Printer(sale, words)
    receipt = sale.document_type == "receipt"
    layout = rng.choice(ITEM_STYLES if receipt else HEADS)
    bands = (lay_out_receipt if receipt else lay_out_invoice)(printer, layout)
    bands = [kept for band in bands if (kept := [block for block in band if block.rows])]
    if damaged := rng.random() < 0.2:
        damage(bands, rng)
    [rendering] = rng.choices(list(RENDERINGS), [5, 3, 3, 2, 1, 2, 1, 2])
    metadata = {"group": layout, "rendering": rendering, "country": words.country_code, "trade": sale.trade}
    event = {
        "event_id": f"synthetic-{seed}",
        "document_type": sale.document_type,
        "source_text": RENDERINGS[rendering](bands),
        "extraction": _as_text(sale.fields),
        "metadata": metadata | {"damaged": damaged},
    }
    if rendering == "words":
        event["words"] = as_words(bands, rng)
    return Document(event, _as_text(printer.decoys))


def _as_text(values: Any) -> Any:
    return json.loads(json.dumps(values, default=str))
