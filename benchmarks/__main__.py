import argparse
import os
import tempfile
from contextlib import ExitStack
from pathlib import Path

from benchmarks import measures
from tests.support.broker import throwaway_broker
from tests.support.gate import ROOT, Gate

PARTS = ["side-by-side", "one-tenant", "scale"]

parser = argparse.ArgumentParser(description="Measure Crossfoot on a real broker, with invoices that are generated.")
parser.add_argument("--only", choices=PARTS, action="append", help="run this part and not the others")
parser.add_argument("--round", type=int, default=20_000, metavar="N", help="events in one round of a comparison")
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
    measures.against_baseline(arguments.events, arguments.baseline, arguments.policy)

with throwaway_broker() as broker:
    for part in arguments.only or PARTS:
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="crossfoot-bench-")))
            gate = stack.enter_context(Gate(broker.address, part, folder))
            if part == "side-by-side":
                rival = stack.enter_context(Gate(broker.address, "quix", folder))
                measures.side_by_side(gate, rival, arguments.round, ROOT / ".venv-quix/bin/python")
            elif part == "one-tenant":
                measures.one_tenant(gate, arguments.round)
            else:
                measures.at_scale(gate, arguments.documents, broker.data_dir)
