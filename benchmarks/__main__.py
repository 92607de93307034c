import argparse
import os
import sys
import tempfile
from contextlib import ExitStack
from functools import cache
from itertools import count
from pathlib import Path

from benchmarks import commands, history, replay, scale, service
from benchmarks.rig import Release
from tests.support.broker import throwaway_broker
from tests.support.gate import ROOT
from tests.support.postgres import Postgres

PARTS = ["side-by-side", "service", "two-cores", "commands", "replay", "long-replay", "scale"]
STORES = ["SQLite", "PostgreSQL"]

parser = argparse.ArgumentParser(description="Measure Crossfoot on a real broker, by default with generated invoices.")
parser.add_argument("--only", choices=PARTS, action="append", help="run this part and not the others")
parser.add_argument("--store", choices=STORES, action="append", help="for service, commands and the replays")
parser.add_argument("--other", metavar="PYTHON", help="of another release's environment, for service and replay")
parser.add_argument("--round", type=int, default=4000, metavar="N", help="events in one round of a comparison")
parser.add_argument("--readings", type=int, default=20_000, metavar="N", help="for replay")
parser.add_argument("--set", default="tolerance.default=0.05", metavar="KEY=VALUE", help="what the replays change")
parser.add_argument("--documents", type=int, default=1_000_000, metavar="N", help="for long-replay and scale")
parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 100_000], metavar="N", help="for commands")
parser.add_argument("--events", type=Path, metavar="FILE", help="JSON Lines, for the replays and for --baseline")
parser.add_argument("--baseline", metavar="COMMAND", help="a filter from events to verdicts, to compare verify with")
parser.add_argument("--policy", type=Path, metavar="FILE", help="for that comparison")
arguments = parser.parse_args()
if arguments.baseline and not arguments.events:
    parser.error("--baseline needs --events")

for name in [name for name in os.environ if name.startswith("ANTHROPIC_")]:
    del os.environ[name]
if arguments.baseline:
    commands.against_baseline(arguments.events, arguments.baseline, arguments.policy)
stores, serials = arguments.store or STORES, count()


def gate(store: str = "SQLite", python: str = sys.executable) -> Release:
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="crossfoot-bench-")))
    made = stack.enter_context(Release(broker.address, f"bench-{next(serials)}", folder))
    made.python = python
    made.use_database(postgres.new_database() if store == "PostgreSQL" else None)
    return made


@cache
def sample(documents: int) -> list[history.Judged]:
    return history.judged_sample(gate(), history.generated(documents))


@cache
def sample_to_replay(python: str) -> list[history.Judged]:
    """Each release replays what it has judged itself."""
    return history.judged_sample(gate(python=python), history.of_one_tenant(arguments.events))


def to_replay(store: str, readings: int, python: str = sys.executable) -> Release:
    return replay.prepare(gate(store, python), sample_to_replay(python), readings)


def measure(part: str) -> None:
    match part:
        case "side-by-side":
            service.side_by_side(gate(), gate("PostgreSQL"), gate(), arguments.round, ROOT / ".venv-quix/bin/python")
        case "service":
            releases = {"": sys.executable} | ({"the other release ": arguments.other} if arguments.other else {})
            runs = {f"{whose}on {store}": (store, python) for store in stores for whose, python in releases.items()}
            service.in_turns({name: gate(*run) for name, run in runs.items()}, arguments.round)
            for name, run in runs.items():
                service.one_tenant(gate(*run), arguments.round, name)
        case "two-cores":
            commands.on_two_cores(gate(), sample(arguments.round), arguments.round)
        case "commands":
            for size in arguments.sizes:
                for store in stores:
                    commands.with_a_history(gate(store), gate(store), sample(min(arguments.sizes)), size, store)
        case "replay":
            for store in stores:
                other = arguments.other and to_replay(store, arguments.readings, arguments.other)
                replay.compare(to_replay(store, arguments.readings), other, store, arguments.set)
        case "long-replay":
            for store in stores:
                replay.measure(to_replay(store, arguments.documents), f"on {store}", 2, arguments.set)
        case "scale":
            sizes = arguments.documents, arguments.round
            scale.at_scale(gate(), sample(arguments.documents), *sizes, postgres.new_database(), broker.data_dir)


with throwaway_broker() as broker, Postgres(durable=True) as postgres:
    for part in arguments.only or PARTS:
        with ExitStack() as stack:
            measure(part)
