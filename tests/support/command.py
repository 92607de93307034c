"""Runs the `crossfoot` command as a user does: in a pipe, or at a terminal."""

import contextlib
import os
import pty
import re
import sys

from tests.support import forked


def crossfoot(*arguments, stdin="", **variables):
    return forked.run(*arguments, input=stdin, env=os.environ | variables)


def at_a_terminal(*arguments, columns=100):
    """What the command shows, without its colours."""
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "crossfoot", *map(str, arguments)]
    variables = os.environ | {"COLUMNS": str(columns), "TERM": "xterm"}
    shown = b""
    with os.fdopen(theirs, "wb") as terminal:
        process = forked.start(command, stdout=terminal, stderr=sys.__stderr__, env=variables)
    with contextlib.suppress(OSError):  # how Linux says that the other end has closed
        while chunk := os.read(ours, 65536):
            shown += chunk
    process.wait()
    os.close(ours)
    return re.sub(r"\x1b\[[0-9;]*m", "", shown.decode()).replace("\r\n", "\n")
