"""Imports and runs make many objects and few cycles, so Python's default garbage collections mostly cost time."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager

THRESHOLDS = 250_000, 20


def collect_rarely() -> None:
    """For a process that vendmarket started. It also skips the collection at exit."""
    gc.set_threshold(*THRESHOLDS)
    atexit.register(gc.freeze)


@contextmanager
def collecting_rarely() -> Iterator[None]:
    """For a run in the user's process. Of overlapping runs, the first sets the threshold and restores it."""
    original = gc.get_threshold()
    if not 0 < original[0] < THRESHOLDS[0]:
        yield
        return
    gc.set_threshold(*THRESHOLDS)
    try:
        yield
    finally:
        gc.set_threshold(*original)
