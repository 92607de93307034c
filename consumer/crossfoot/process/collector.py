"""Python's garbage collector, set for reading pages. Only Crossfoot's own processes do this, never the library."""

import gc

_YOUNG_OBJECTS = 20_000
"""A page is thousands of objects, all freed with it. At Python's 700, the search for cycles takes 8% of the CPU."""


def collect_less_often() -> None:
    gc.set_threshold(_YOUNG_OBJECTS)
