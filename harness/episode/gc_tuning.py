"""Imports and runs make many objects and few cycles, so Python's default garbage collections mostly cost time."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager

RARELY = 50_000, 20


def collect_rarely() -> None:
    """For a process of our own. It also spares the collection at exit."""
    gc.set_threshold(*RARELY)
    atexit.register(gc.freeze)


@contextmanager
def collecting_rarely() -> Iterator[None]:
    """For a run in the user's process, which gets its setting back. Of runs that overlap, the first does both."""
    theirs = gc.get_threshold()
    if not 0 < theirs[0] < RARELY[0]:
        yield
        return
    gc.set_threshold(*RARELY)
    try:
        yield
    finally:
        gc.set_threshold(*theirs)
