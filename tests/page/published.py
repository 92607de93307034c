"""The published documents of docs/measurements.md, where a copy of them is at hand."""

import json
from pathlib import Path

CORPUS = Path(__file__).parents[2] / "../shared/corpus"


def rightly_read_pages():
    for file in sorted([*CORPUS.glob("documents/*.jsonl"), *CORPUS.glob("wider/*.jsonl")]):
        rows = [] if "conflicts" in file.name else map(json.loads, file.read_bytes().splitlines())
        yield from (row for row in rows if row["source_text"])
