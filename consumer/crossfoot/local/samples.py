"""The demo's extraction events. Each one's `metadata` tells its story and what should become of it."""

import tomllib
from importlib.resources import files
from typing import Any

# Checks of a date's age count from the reading, so a fixed time keeps the samples from growing stale.
_EXTRACTED_AT = "2026-03-04T09:00:00Z"


def sample_events() -> list[dict[str, Any]]:
    """In the order in which they are to be sent: the later ones meet the history that the earlier ones leave."""
    events = []
    for file in sorted(files(__package__).joinpath("invoices").iterdir(), key=lambda file: file.name):
        events += tomllib.loads(file.read_text(encoding="utf-8"))["event"]
    return [{"extracted_at": _EXTRACTED_AT, **event} for event in events]
