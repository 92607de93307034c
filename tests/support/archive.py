"""A history that a `Desk` made, put on real topics, and the commands that read it, run in this process."""

import json
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from io import BytesIO, StringIO, TextIOWrapper
from unittest.mock import patch

from crossfoot.cli import main
from crossfoot.cli.output import console
from crossfoot.kafka.catalog import Catalog


def archive(desk, gate):
    """On one partition and outside transactions, a case's offset is its place in the desk's list."""
    gate.create_topics(partitions=1)
    producer = gate.cluster.producer()
    for case, entry in zip(desk.cases, desk.journal, strict=True):
        producer.produce(gate.topics.cases, case.to_json())
        producer.produce(gate.topics.journal, entry.to_json(), timestamp=int(entry.received_at.timestamp() * 1000))
    assert producer.flush(60) == 0
    catalog = Catalog(gate.cluster)
    for policy in desk.policies.values():
        catalog.record_policy(policy)


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def lines(self):
        assert self.code == 0, self.err
        return [json.loads(line) for line in self.out.split("\n")[:-1]]

    @property
    def json(self):
        (only,) = self.lines
        return only

    @property
    def words(self):
        """The output, whatever the terminal's width made of it."""
        assert self.code == 0, self.err
        return " ".join(self.out.split())


def crossfoot(*arguments, terminal=False):
    out, err = TextIOWrapper(BytesIO(), encoding="utf-8", write_through=True), StringIO()
    out.isatty = lambda: terminal
    console.cache_clear()
    plain = patch.dict("os.environ", {"COLUMNS": "200", "TTY_COMPATIBLE": "0"})
    with (
        plain,
        patch.object(sys, "argv", ["crossfoot", *map(str, arguments)]),
        redirect_stdout(out),
        redirect_stderr(err),
    ):
        try:
            main()
        except SystemExit as ending:
            return Ran(ending.code, out.buffer.getvalue().decode(), err.getvalue())
        finally:
            console.cache_clear()
    raise AssertionError("the command line always ends with an exit code")
