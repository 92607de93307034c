"""Prints the labelled events to which `make weights` fits the weights that Crossfoot ships."""

import json
import sys
import tomllib
from pathlib import Path

from tests.page.published import CORPUS, rightly_read_pages
from tests.synthetic import labelled_events

GENERATED = range(900)
WEIGHT_OF_A_GENERATED_PAGE = 0.4


def events():
    for row in rightly_read_pages():
        event = {key: row[key] for key in ("event_id", "document_type", "source_text", "extraction")}
        yield event | {"metadata": {"group": row["metadata"].get("group")}, "label": {"correct": True}}
    for file in sorted(Path(__file__).parent.glob("*pages.toml")):
        for name, page in tomllib.loads(file.read_text(encoding="utf-8")).items():
            event = {"event_id": name, "document_type": page.get("type", "invoice"), "source_text": page["page"]}
            yield event | {"extraction": page["right"], "metadata": {"group": name}, "label": {"correct": True}}
    for event in labelled_events(GENERATED, ()):
        yield event | {"label": {"correct": True, "weight": WEIGHT_OF_A_GENERATED_PAGE}}


if __name__ == "__main__":
    if not CORPUS.is_dir():
        sys.exit("the published documents are not here")
    for event in events():
        print(json.dumps(event))
