"""Imports and runs make many objects and few cycles, so Python's default garbage collections mostly cost time."""

import atexit
import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager

THRESHOLDS = 250_000, 20


def tune_own_process() -> None:
    """For a process that vendmarket started, before it imports numpy. It also skips the collection at exit."""
    # Our matrices are tiny. A thread for each core would cost start-up time, and 80 MB of address space each.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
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
