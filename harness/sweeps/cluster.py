"""Playing runs on a Dask cluster. Workers need no shared disk: records travel with the task and its result."""

import json
import tempfile
import uuid
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from filelock import FileLock

from ...analysis.records.folders import CALLS, EVENTS, LOCK, PLAN, RESULT
from ...market.errors import InputError
from ..episode.loop import RunHooks
from ..extras import require
from ..models.meter import ModelCall, SharedBudget
from ..record.folder import Record, explained, replace_file
from ..record.reopen import open_run
from ..record.result import RunResult
from ..termination import Stop
from .experiment import Job
from .jobs import play_job, spent_in

MAX_LOST_WORKERS = 3

FILES = (CALLS, EVENTS, PLAN, RESULT)
"""The result is written last, since it holds the digest of the log."""

type Files = dict[str, bytes]


class Cluster(ExitStack):
    def __init__(self, address: str) -> None:
        super().__init__()
        self._dask = require("distributed", "dask")
        try:
            self._client = self.enter_context(self._dask.Client(address, timeout=20, set_as_default=False))
        except (OSError, ValueError) as error:
            raise InputError(f"--scheduler {address}: No Dask scheduler answered: {error}") from None

    @property
    def threads(self) -> int:
        return sum(self._client.nthreads().values())

    def play(self, job: Job, folder: Path, hooks: RunHooks, allowance: float | None, io_bound: bool) -> RunResult:
        """`allowance` is what the run may cost over all its attempts. An `io_bound` run mostly waits for replies."""
        with open_run(job.plan, folder)[1] as record:
            for _ in range(MAX_LOST_WORKERS):
                channel = f"vendmarket-{uuid.uuid4().hex}" if io_bound else None
                left = None if allowance is None else allowance - spent_in(folder)
                lines = self._dask.Queue(channel, client=self._client) if channel else None
                task = self._client.submit(_task, job, _files_in(folder), channel, left, pure=False)
                if lines:
                    self._record_replies(task, lines, record, hooks)
                if (outcome := task.result()) is not None:
                    break
            else:
                raise InputError(f"{MAX_LOST_WORKERS} workers died while playing it.")
        result, files = outcome
        # The record is closed by now, since Windows does not replace a file that is open.
        with explained(folder), FileLock(folder / LOCK, timeout=0):
            (folder / RESULT).unlink(missing_ok=True)
            for name, content in files.items():
                replace_file(folder / name, content.decode())
        return result.model_copy(update={"path": folder})

    def _record_replies(self, task: Any, lines: Any, record: Record, hooks: RunHooks) -> None:
        """Record each reply here as soon as it is paid for, so that none is lost if the worker dies."""
        stop, finished = self._dask.Event(f"{lines.name}-stop", client=self._client), False
        try:
            while not finished:
                finished = _is_done(task)
                for line in lines.get(batch=True):
                    call = ModelCall(**json.loads(line))
                    hooks.shared_budget.spend_on(call)
                    record.write_call(call)
                if hooks.stop_token.stop:
                    stop.set()
        except Stop:
            stop.set()
            raise


def _is_done(task: Any) -> bool:
    try:
        task.exception(timeout=0.25)
    except TimeoutError:
        return False
    return True


def _files_in(folder: Path) -> Files:
    return {name: (folder / name).read_bytes() for name in FILES if (folder / name).exists()}


def _task(job: Job, files: Files, channel: str | None, allowance: float | None) -> tuple[RunResult, Files] | None:
    """Runs on a worker. Returns None if Dask has moved it from a dead one, since `files` is then out of date."""
    hooks, send = RunHooks(shared_budget=SharedBudget.for_sweep(allowance)), None
    if channel:
        dask = require("distributed", "dask")
        client = dask.get_client()
        started, stop = dask.Event(f"{channel}-started", client), dask.Event(f"{channel}-stop", client)
        lines = dask.Queue(channel, client)
        if started.is_set():
            return None
        started.set()
        # Waiting on a model should not hold one of the worker's threads.
        dask.secede()

        def send_to_client(line: bytes) -> None:
            lines.put(line.decode())
            if stop.is_set():
                hooks.stop_token.request(Stop("interrupted", "The sweep was interrupted."))

        send = send_to_client
    with tempfile.TemporaryDirectory() as scratch:
        for file, content in files.items():
            (Path(scratch) / file).write_bytes(content)
        return play_job(job, Path(scratch), hooks, send), _files_in(Path(scratch))
