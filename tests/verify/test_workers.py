import json
import re
import subprocess
import sys

import psutil
import pytest

from tests.support.command import crossfoot
from tests.support.events import invoice
from tests.support.waiting import wait_for
from tests.synthetic import MISTAKES, labelled_events

POLICY = """
tolerance.EUR = "0.05"
[extractors.other]
total = "sums[0].gross"
[tenants.north.dates]
order = "day_first"
"""


@pytest.fixture(scope="module")
def events():
    return [json.dumps(event) for event in labelled_events(range(14), MISTAKES)][:130]


@pytest.mark.parametrize(
    "command", [["verify"], ["calibrate"], ["replay", "--sweep", "dates.order=day_first", "--file"]]
)
def test_two_workers_give_what_one_gives(command, events, tmp_path):
    assert len(events) == 130
    (tmp_path / "policy").write_text(POLICY)
    lines = events if command == ["calibrate"] else [*events, '{"cut', '{"event_id": 1e99999}']

    def output(workers):
        run = crossfoot(*command, "-", "--policy", tmp_path / "policy", "--workers", workers, stdin="\n".join(lines))
        assert run.returncode == 0, run.stderr
        messages = re.sub(r"(?m)^\w+: [\d,]+ records.*\n", "", run.stderr)  # a slow run also logs its progress
        return [json.loads(line) | {"decided_at": None} for line in run.stdout.splitlines()], messages

    assert output(2) == output(1)


@pytest.mark.parametrize("victim", ["worker", "parent"])
def test_workers_answer_line_by_line_and_a_death_leaves_nothing_waiting(victim):
    line, pipes = json.dumps(invoice("a")) + "\n", dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with psutil.Popen([sys.executable, "-m", "crossfoot", "verify", "--workers", "2"], text=True, **pipes) as process:
        for _ in range(103):
            print(line, end="", file=process.stdin, flush=True)
            assert json.loads(process.stdout.readline())["status"] == "accept"
        workers = [child for child in process.children() if "spawn_main" in " ".join(child.cmdline())]
        assert workers
        for each in workers if victim == "worker" else [process]:
            each.kill()
        if victim == "worker":
            wait_for(lambda: not any(each.is_running() for each in workers))
        errors = process.communicate(line)[1]  # ends only once no process holds the pipes
    assert victim == "parent" or (process.returncode, "a worker was killed" in errors) == (1, True)
