"""Playing runs on a Dask cluster. Workers need no shared disk: records travel with the task and its result."""

import json
import tempfile
import uuid
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ...market.errors import InputError
from ..episode import Watch
from ..extras import require
from ..models.meter import ModelCall, Purse
from ..record import CALLS, EVENTS, PLAN, RESULT
from ..result import RunResult
from ..runs import open_run
from ..stops import Stop
from .experiment import Job
from .work import work

MAX_LOST_WORKERS = 3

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

    def play(self, job: Job, folder: Path, watch: Watch, allowance: float | None, uses_models: bool) -> RunResult:
        """Each model reply comes back as it is paid for, so a worker that dies loses none."""
        with open_run(job.plan, folder)[1] as record:
            for _ in range(MAX_LOST_WORKERS):
                name = f"vendmarket-{uuid.uuid4().hex}" if uses_models else None
                lines = self._dask.Queue(name, client=self._client) if name else None
                spent = sum(call.cost_usd or 0 for call in record.model_calls())
                left = None if allowance is None else allowance - spent
                task = self._client.submit(_work, job, _files_in(folder), name, left, pure=False)
                finished = False
                while not finished:
                    finished = _is_done(task)
                    for line in lines.get(batch=True) if lines else ():
                        call = ModelCall(**json.loads(line))
                        record.write_call(call)
                        watch.purse.spend(call.cost_usd or 0)
                    if watch.stopper.stop and name:
                        self._dask.Event(f"{name}-stop", client=self._client).set()
                if (outcome := task.result()) is not None:
                    result, files = outcome
                    # The result goes last, since it vouches for the logs.
                    for file in (CALLS, EVENTS, PLAN, RESULT):
                        record.replace(file, files[file].decode())
                    return result.model_copy(update={"path": folder})
        raise InputError(f"{MAX_LOST_WORKERS} workers died while playing it.")


def _is_done(task: Any) -> bool:
    try:
        task.exception(timeout=0.25)
    except TimeoutError:
        return False
    return True


def _files_in(folder: Path) -> Files:
    return {name: (folder / name).read_bytes() for name in (PLAN, EVENTS, CALLS, RESULT) if (folder / name).exists()}


def _work(job: Job, files: Files, name: str | None, allowance: float | None) -> tuple[RunResult, Files] | None:
    """Runs on a worker. Returns None if Dask has moved it from a dead one, since `files` is then out of date."""
    watch, send = Watch(purse=Purse.of_a_sweep(allowance)), None
    if name:
        dask = require("distributed", "dask")
        client = dask.get_client()
        started, stop, lines = (
            dask.Event(f"{name}-started", client),
            dask.Event(f"{name}-stop", client),
            dask.Queue(name, client),
        )
        if started.is_set():
            return None
        started.set()
        # Waiting on a model should not hold one of the worker's threads.
        dask.secede()

        def send_home(line: bytes) -> None:
            lines.put(line.decode())
            if stop.is_set():
                watch.stopper.ask(Stop("interrupted", "The sweep was interrupted."))

        send = send_home
    with tempfile.TemporaryDirectory() as scratch:
        for file, content in files.items():
            (Path(scratch) / file).write_bytes(content)
        return work(job, Path(scratch), watch, send), _files_in(Path(scratch))
