"""What the processes of `forked` find loaded: the commands, their libraries, and the page reader's words."""

import gc
from importlib import import_module

import crossfoot
from crossfoot.cli import COMMANDS, command

for name in COMMANDS:
    command(name)
for name in ("anthropic", "psycopg", "pytest", "rich.console"):
    import_module(name)
crossfoot.verify({"event_id": "1", "source_text": "Acme Ltd\n1 May 2026\nTotal $9.50", "extraction": {"total": "9.50"}})
gc.freeze()
