"""A pool of worker processes in which one that dies takes only its own run with it."""

import multiprocessing
import os
import signal
import sys
import threading
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack
from multiprocessing.connection import wait
from pathlib import Path
from queue import Empty, SimpleQueue

from ...market.errors import InputError
from ..episode import Watch
from ..result import RunResult
from .experiment import Job
from .work import work


class Processes(ExitStack):
    def __init__(self) -> None:
        super().__init__()
        self._free: SimpleQueue[tuple[ProcessPoolExecutor, int]] = SimpleQueue()

    def play(self, job: Job, folder: Path, watch: Watch) -> RunResult:
        try:
            process, pid = self._free.get_nowait()
        except Empty:
            context = multiprocessing.get_context("spawn")
            process = self.enter_context(ProcessPoolExecutor(1, context, initializer=_start, initargs=(sys.path,)))
            pid = process.submit(os.getpid).result()
        playing = process.submit(work, job, folder.resolve())
        while True:
            try:
                playing.exception(timeout=0.2)
                break
            except TimeoutError:
                if watch.stopper.stop:
                    os.kill(pid, signal.SIGTERM)
        if isinstance(playing.exception(), BrokenProcessPool):
            raise InputError("Its worker process died. Run the sweep again to go on from its record.")
        self._free.put((process, pid))
        return playing.result()


def _start(import_path: list[str]) -> None:
    sys.path[:] = import_path
    # A run handles signals itself, and between runs there is nothing to stop.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=_die_with_parent, daemon=True).start()


def _die_with_parent() -> None:
    """Or a killed sweep would leave workers that hold its run folders."""
    if parent := multiprocessing.parent_process():
        wait([parent.sentinel])
        os._exit(1)
