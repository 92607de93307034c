import argparse
import os
import tempfile
from contextlib import ExitStack
from functools import cache
from pathlib import Path

from benchmarks import commands, history, scale, service
from tests.support.broker import throwaway_broker
from tests.support.gate import ROOT, Gate
from tests.support.postgres import Postgres

PARTS = ["side-by-side", "one-tenant", "commands", "scale"]

parser = argparse.ArgumentParser(description="Measure Crossfoot on a real broker, with invoices that are generated.")
parser.add_argument("--only", choices=PARTS, action="append", help="run this part and not the others")
parser.add_argument("--round", type=int, default=4000, metavar="N", help="events in one round of a comparison")
parser.add_argument("--documents", type=int, default=1_000_000, metavar="N", help="for the run at scale")
parser.add_argument("--baseline", metavar="COMMAND", help="a filter from events to verdicts, to compare verify with")
parser.add_argument("--events", type=Path, metavar="FILE", help="JSON Lines, for that comparison")
parser.add_argument("--policy", type=Path, metavar="FILE", help="for that comparison")
arguments = parser.parse_args()
if bool(arguments.baseline) != bool(arguments.events):
    parser.error("--baseline and --events go together")

for name in [name for name in os.environ if name.startswith("ANTHROPIC_")]:
    del os.environ[name]
if arguments.baseline:
    commands.against_baseline(arguments.events, arguments.baseline, arguments.policy)

with throwaway_broker() as broker, Postgres(durable=True) as postgres:

    def gate(prefix: str, *, on_postgres: bool = False) -> Gate:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="crossfoot-bench-")))
        made = stack.enter_context(Gate(broker.address, prefix, folder))
        made.use_database(postgres.new_database() if on_postgres else None)
        return made

    sample = cache(lambda: history.judged_sample(gate("sample")))
    for part in arguments.only or PARTS:
        with ExitStack() as stack:
            if part == "side-by-side":
                gates = gate("embedded"), gate("shared", on_postgres=True), gate("quix")
                service.side_by_side(*gates, arguments.round, ROOT / ".venv-quix/bin/python")
            elif part == "one-tenant":
                service.one_tenant(gate("SQLite"), arguments.round)
                service.one_tenant(gate("PostgreSQL", on_postgres=True), arguments.round)
            elif part == "commands":
                commands.on_two_cores(gate(part), sample(), arguments.round)
            else:
                sizes = arguments.documents, arguments.round
                scale.at_scale(gate(part), sample(), *sizes, postgres.new_database(), broker.data_dir)
