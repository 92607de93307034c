"""What belongs to a whole process: its garbage collector, its log of JSON lines, and its threads."""

import gc
import json
import logging
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from crossfoot.errors import CrossfootError

_YOUNG_OBJECTS = 20_000
"""A page is thousands of objects, all freed with it. At Python's 700, the search for cycles takes 8% of the CPU."""
# Long and low enough that a process which gets little of a busy machine does not pass for an idle one.
_LOOK_SECONDS, _IDLE_SHARE = 0.1, 0.04
_turn = threading.Condition()
_holder: object | None = None
_LAST_SECONDS = 5.0
_STANDARD = frozenset(vars(logging.makeLogRecord({}))) | {"message", "asctime"}


def collect_less_often() -> None:
    gc.set_threshold(_YOUNG_OBJECTS)


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        line |= {name: value for name, value in vars(record).items() if name not in _STANDARD}
        if record.exc_info and (error := record.exc_info[1]):
            # An exception's own text may quote the page, so only its type and place are logged.
            line["error"] = type(error).__name__
            line["traceback"] = "".join(traceback.format_tb(error.__traceback__))
        return json.dumps(line, default=str)


def _is_news(record: logging.LogRecord) -> bool:
    # Settings go to every kind of client, and each remarks on those that are meant for another.
    if "CONFWARN" in record.getMessage():
        return False
    # While Kafka is down, a client repeats one failure many times a second. Once in ten seconds is enough.
    line = (record.getMessage(), record.created // 10)
    if line in _recent_lines:
        return False
    _recent_lines.append(line)
    return True


_recent_lines: deque[tuple[str, float]] = deque(maxlen=100)
CLIENT_LOG = logging.getLogger("librdkafka")
"""For the Kafka clients."""
CLIENT_LOG.addFilter(_is_news)
CLIENT_LOG.addHandler(logging.NullHandler())


def log_as_json(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    # Other libraries stay at warning whatever the level: the model's client logs whole requests at debug.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    for name in ("crossfoot", "librdkafka"):
        logging.getLogger(name).setLevel(level.upper())
    logging.captureWarnings(True)


@contextmanager
def computing() -> Iterator[None]:
    """Lets one of a process's threads compute at a time. It guards no data: two threads may be inside at once.

    Kafka's client and SQLite let go of Python's lock at every call, and two threads that take it from each other at
    that rate are slower than one. A thread that waits for a database, a broker or a registry loses its turn.
    """
    global _holder
    with _turn:
        while _holder is not None:
            used = time.process_time()
            if not _turn.wait(_LOOK_SECONDS) and time.process_time() - used < _IDLE_SHARE * _LOOK_SECONDS:
                break  # the process is idle, so the holder is waiting for something
        mine = _holder = object()
    try:
        yield
    finally:
        with _turn:
            if _holder is mine:
                _holder = None
                _turn.notify()


@contextmanager
def repeating(
    name: str, every_seconds: float, work: Callable[[], None], last: Callable[[], None] | None = None
) -> Iterator[None]:
    """Calls `work` on a thread of its own until the block ends, and then gives `last` a few seconds."""
    ending = threading.Event()

    def attempt(step: Callable[[], None]) -> None:
        try:
            step()
        except CrossfootError as trouble:  # the next turn tries again
            logging.getLogger(__name__).warning("%s must wait: %s", name, trouble)

    def run() -> None:
        while not ending.wait(every_seconds):
            attempt(work)
        if last:
            attempt(last)

    thread = threading.Thread(target=run, name=name, daemon=True)
    thread.start()
    try:
        yield
    finally:
        ending.set()
        thread.join(_LAST_SECONDS if last else 0)
