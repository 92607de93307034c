"""What belongs to a process: its log, its garbage collector, its workers and threads."""

import gc

_YOUNG_OBJECTS = 20_000
"""A page is thousands of objects, all freed with it. At Python's 700, the search for cycles takes 8% of the CPU."""


def collect_less_often() -> None:
    gc.set_threshold(_YOUNG_OBJECTS)
