"""Generated invoices and receipts with their right extractions, for fitting and testing the page reader.

A sale is drawn (sales), laid out in blocks of cells (invoices, receipts), and rendered as text (rendering).
"""

import copy
from collections.abc import Iterable, Iterator, Sequence
from random import Random

from tests.synthetic.documents import Document, generate
from tests.synthetic.mistakes import MISTAKES, Mistake
from tests.synthetic.sales import Fields

__all__ = ["MISTAKES", "Document", "generate", "labelled_events"]


def labelled_events(seeds: Iterable[int], mistakes: Sequence[Mistake] = MISTAKES) -> Iterator[Fields]:
    """Each document read rightly, and then once with each mistake that can be made on it."""
    for document in map(generate, seeds):
        name, truth = document.event["event_id"], document.event["extraction"]
        yield document.event | {"label": {"correct": True}}
        for mistake in mistakes:
            fields, kind = copy.deepcopy(truth), mistake.__name__
            mistake(fields, document.decoys, Random(name + kind))
            if fields != truth:
                label = {"error_class": kind, "extraction": truth}
                yield document.event | {"event_id": f"{name}-{kind}", "extraction": fields, "label": label}
