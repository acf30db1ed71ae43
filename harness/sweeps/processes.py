"""A pool of worker processes in which one that dies takes only its own task with it.

It imports nothing of the engine, so that a worker is set up before those imports begin.
"""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack
from queue import Empty, SimpleQueue

from ...market.errors import InputError
from ..garbage import collect_rarely
from ..stops import Stopper


def cores() -> int:
    """Those that this process may use, which under a batch system are fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Processes(ExitStack):
    def __init__(self) -> None:
        super().__init__()
        self._free: SimpleQueue[tuple[ProcessPoolExecutor, int]] = SimpleQueue()

    def call[T](self, task: Callable[[], T], stopper: Stopper) -> T:
        """Run a task in a free worker, or a new one. It gets SIGTERM once `stopper` has been asked to stop."""
        try:
            process, pid = self._free.get_nowait()
        except Empty:
            process, pid = self._start_one()
        doing = process.submit(task)
        while not wait([doing], timeout=0.2).done:
            if stopper.stop:
                os.kill(pid, signal.SIGTERM)
        if isinstance(doing.exception(), BrokenProcessPool):
            raise InputError("Its worker process died. Run the sweep again to go on from its record.")
        self._free.put((process, pid))
        return doing.result()

    def _start_one(self) -> tuple[ProcessPoolExecutor, int]:
        process = self.enter_context(ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _set_up))
        try:
            return process, process.submit(os.getpid).result()
        except BrokenProcessPool:
            raise InputError('No worker could start. A script needs an `if __name__ == "__main__":` guard.') from None


def _set_up() -> None:
    collect_rarely()
    # A run handles signals itself, and between runs there is nothing to stop.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=_die_with_parent, daemon=True).start()


def _die_with_parent() -> None:
    """Or a killed sweep would leave workers that hold its run folders."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
