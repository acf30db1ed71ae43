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
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from queue import Empty, SimpleQueue

from ...market.errors import InputError
from ..garbage import collect_rarely
from ..stops import STOP_SIGNALS, Stopper


def cores() -> int:
    """Those that this process may use, which under a batch system are fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True, slots=True)
class _Worker:
    process: ProcessPoolExecutor
    interrupt: Callable[[], None]


class Processes(ExitStack):
    def __init__(self) -> None:
        super().__init__()
        self._free: SimpleQueue[_Worker] = SimpleQueue()

    def call[T](self, task: Callable[[], T], stopper: Stopper) -> T:
        """Run a task in a free worker, or a new one. It gets SIGINT once `stopper` has been asked to stop."""
        try:
            worker = self._free.get_nowait()
        except Empty:
            worker = self._start_one()
        doing = worker.process.submit(task)
        while not wait([doing], timeout=0.2).done:
            if stopper.stop:
                worker.interrupt()
        if isinstance(doing.exception(), BrokenProcessPool):
            raise InputError("Its worker process died. Run the sweep again to go on from its record.")
        self._free.put(worker)
        return doing.result()

    def _start_one(self) -> _Worker:
        context = multiprocessing.get_context("spawn")
        # Not a signal from here, which on Windows would kill the worker before it had stored its result.
        interrupts, sender = map(self.enter_context, context.Pipe(duplex=False))
        process = self.enter_context(ProcessPoolExecutor(1, context, _set_up, (interrupts,)))
        try:
            process.submit(os.getpid).result()
        except BrokenProcessPool:
            raise InputError('No worker could start. A script needs an `if __name__ == "__main__":` guard.') from None
        return _Worker(process, lambda: sender.send(None))


def _set_up(interrupts: Connection) -> None:
    collect_rarely()
    # A run handles signals itself, and between runs there is nothing to stop.
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=_obey_parent, args=(interrupts, threading.get_ident()), daemon=True).start()


def _obey_parent(interrupts: Connection, main_thread: int) -> None:
    """Pass on its interrupts, and die with it. Otherwise a killed sweep would leave workers that hold its folders."""
    with suppress(EOFError, OSError):
        while True:
            interrupts.recv()
            if hasattr(signal, "pthread_kill"):
                signal.pthread_kill(main_thread, signal.SIGINT)
            else:
                signal.raise_signal(signal.SIGINT)
    os._exit(1)
