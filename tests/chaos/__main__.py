import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

from tests.chaos.faults import DATABASE_KINDS, KINDS
from tests.chaos.run import fault_run

parser = argparse.ArgumentParser(
    description="Strike three brokers and three instances with faults, then check the topics."
)
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--events", type=int, default=200_000)
parser.add_argument("--faults", type=int, default=100)
parser.add_argument("--database", action="store_true", help="keep the books in PostgreSQL, and strike that too")
parser.add_argument("--without-transactions", action="store_true", help="to see the checker fail")
arguments = parser.parse_args()

for name in [name for name in os.environ if name.startswith("ANTHROPIC_")]:
    del os.environ[name]
folder, started = Path(tempfile.mkdtemp(prefix="crossfoot-chaos-")), time.monotonic()
print(f"seed {arguments.seed}; logs and state are in {folder}")
outcome = fault_run(
    folder,
    seed=arguments.seed,
    events=arguments.events,
    faults=arguments.faults,
    kinds=DATABASE_KINDS if arguments.database else KINDS,
    transactions=not arguments.without_transactions,
    say=lambda words: print(f"{time.monotonic() - started:6.0f} s  {words}", flush=True),
)
for name, count in [
    *sorted(outcome.faults.items()),
    *sorted(outcome.cases.items()),
    ("model calls", outcome.model_calls),
]:
    print(f"{count:>9,}  {name}")
print(*outcome.violations[:20], f"{len(outcome.violations):,} violations, with seed {arguments.seed}", sep="\n")
sys.exit(bool(outcome.violations))
