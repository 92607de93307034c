"""Runs Python modules in processes that are forked from one which has loaded Crossfoot, and so start at once.

Each is a real process, with its own signals, exit code, environment and streams.
"""

import multiprocessing
import os
import runpy
import signal
import subprocess
import sys
import tempfile
import threading
from multiprocessing.connection import Connection, wait
from pathlib import Path

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(["tests.support.preloaded"])
# An exit code can be read only once, and starting a process reads those of all that have ended.
_exit_codes = threading.Lock()


class Forked:
    """As much of `subprocess.Popen` as the tests use, for a command of the form `python -m MODULE ...`."""

    def __init__(self, command, *, stdout, stderr, stdin=None, env=None, cwd=None):
        self.args = command
        files = {number: file for number, file in enumerate([stdin, stdout, stderr]) if file}
        streams = {number: Connection(os.dup(file.fileno())) for number, file in files.items()}
        variables = {name: os.fspath(value) for name, value in (env or os.environ).items()}
        self._process = _forks.Process(
            target=_main, args=(self.args[2:], streams, variables, Path(cwd or "").resolve())
        )
        with _exit_codes:
            self._process.start()
        self.pid = self._process.pid

    def poll(self):
        with _exit_codes:
            return self._process.exitcode

    returncode = property(poll)

    def wait(self, timeout=None):
        wait([self._process.sentinel], timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self._process.kill()


def start(command, *, env=None, **options):
    """A variable such as PYTHONPATH is read as the interpreter starts, so a command that sets one gets a new one."""
    changed = {name for name, _ in (env or {}).items() - os.environ.items()}
    kind = subprocess.Popen if any(name.startswith("PYTHON") for name in changed) else Forked
    return kind(list(map(str, command)), env=env, **options)


def run(*arguments, input="", env=None, cwd=None, check=False, timeout=300):
    """Runs `crossfoot` to its end, and returns what `subprocess.run` would."""
    with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        stdin.write(input.encode())
        stdin.seek(0)
        command = [sys.executable, "-m", "crossfoot", *arguments]
        process = start(command, stdin=stdin, stdout=stdout, stderr=stderr, env=env, cwd=cwd)
        try:
            code = process.wait(timeout)
        finally:
            process.kill()
        stdout.seek(0)
        stderr.seek(0)
        done = subprocess.CompletedProcess(process.args, code, stdout.read().decode(), stderr.read().decode())
    assert not (check and code), done.stderr
    return done


def _main(arguments, streams, variables, folder):
    for number, stream in streams.items():
        os.dup2(stream.fileno(), number)
    sys.stdin = open(0, encoding="utf-8", closefd=False)  # noqa: SIM115
    sys.stdout = open(1, "w", encoding="utf-8", closefd=False)  # noqa: SIM115
    sys.stderr = open(2, "w", 1, encoding="utf-8", errors="backslashreplace", closefd=False)  # noqa: SIM115
    os.environ.clear()
    os.environ.update(variables)
    os.chdir(folder)
    sys.argv = arguments
    runpy.run_module(arguments[0], run_name="__main__")
