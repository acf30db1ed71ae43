"""A pool of worker processes in which a worker that dies fails only its own task.

It imports nothing of the engine, so that a worker is set up before those imports begin.
"""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from queue import Empty, SimpleQueue

from ...market.errors import InputError
from ..episode.tuning import tune_own_process
from ..termination import STOP_SIGNALS, StopToken

type _Worker = tuple[ProcessPoolExecutor, Callable[[], None]]
"""A pool of one process, and the function that interrupts it."""


def cores() -> int:
    """The cores that this process may use, which under a batch system are fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Processes(ExitStack):
    def __init__(self) -> None:
        super().__init__()
        self._free: SimpleQueue[_Worker] = SimpleQueue()

    def call[T](self, task: Callable[[], T], stop_token: StopToken) -> T:
        """Run a task in a free worker, or a new one. It gets SIGINT once `stop_token` has been asked to stop."""
        try:
            process, interrupt = self._free.get_nowait()
        except Empty:
            process, interrupt = self._start_one(stop_token)
        future = process.submit(_run_and_collect, task)
        while not wait([future], timeout=0.2).done:
            if stop_token.stop:
                interrupt()
        if isinstance(future.exception(), BrokenProcessPool):
            raise InputError("Its worker process died. Run the sweep again to go on from its record.")
        self._free.put((process, interrupt))
        return future.result()

    def _start_one(self, stop_token: StopToken) -> _Worker:
        context = multiprocessing.get_context("spawn")
        # Not a signal from here, which on Windows would kill the worker before it had stored its result.
        interrupts, sender = map(self.enter_context, context.Pipe(duplex=False))
        process = self.enter_context(ProcessPoolExecutor(1, context, _set_up, (interrupts,)))
        try:
            with _blocking_stop_signals():
                started = process.submit(os.getpid)
            started.result()
        except BrokenProcessPool:
            # The signal that killed it may reach the sweep a moment later.
            stop_token.sleep(0.5)
            raise InputError('No worker could start. A script needs an `if __name__ == "__main__":` guard.') from None
        return process, lambda: sender.send(None)


@contextmanager
def _blocking_stop_signals() -> Iterator[None]:
    """Ctrl-C reaches every process of the terminal. One started in this block gets none before it is set up."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    # Starting this helper of multiprocessing would unblock them.
    resource_tracker.ensure_running()
    before = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _set_up(interrupts: Connection) -> None:
    tune_own_process()
    # A run handles signals itself, and between runs there is nothing to stop.
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    if hasattr(signal, "pthread_sigmask"):
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
    threading.Thread(target=_watch_parent, args=(interrupts, threading.get_ident()), daemon=True).start()


def _run_and_collect[T](task: Callable[[], T]) -> T:
    """A market is full of cycles, and a worker collects so rarely that it would hold those of many finished runs."""
    result = task()
    gc.collect(generation=1)
    return result


def _watch_parent(interrupts: Connection, main_thread: int) -> None:
    """Pass on the parent's interrupts, and exit when it does, so that no orphan keeps a run folder locked."""
    with suppress(EOFError, OSError):
        while True:
            interrupts.recv()
            if hasattr(signal, "pthread_kill"):
                signal.pthread_kill(main_thread, signal.SIGINT)
            else:
                signal.raise_signal(signal.SIGINT)
    os._exit(1)
