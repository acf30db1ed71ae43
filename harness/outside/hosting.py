"""A run that plays on a thread of its own while outside agents send it calls."""

import tempfile
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from threading import Event, Lock, Thread
from typing import Any, Self

from ...analysis.records.folders import PLAN
from ...market.errors import InputError
from ...market.model import Market
from ...market.registry import parts_of
from ..api.runs import explaining_divergence, final_result, prepare_run
from ..episode.loop import Episode, Progress, RunHooks, RunResources
from ..plan.loaded import LoadedScenario
from ..plan.schema import Plan
from ..record.folder import explained
from ..record.reopen import check_same_run, open_run
from ..record.result import RunResult
from ..record.scratch import ScratchRecord
from ..termination import Stop
from .remote import Remote


def plan_hosted(
    label: str, scenario: str | Path | LoadedScenario, several: bool = False, **options: Any
) -> tuple[Plan, RunResources]:
    """The outside seats are those whose policy is `label`, or else the evaluated firm's. `options` are `run`'s."""
    plan, resources = prepare_run(scenario, remote=label, **options)
    if not several and list(plan.seats.values()).count(label) > 1:
        raise InputError("--seat: Only one firm can be played this way. For several, use --protocol mcp-http.")
    return plan, resources


class HostedRun:
    """Resumes if `out` already holds this run. `remotes` has the outside seats, by firm."""

    def __init__(
        self,
        label: str,
        scenario: str | Path | LoadedScenario,
        *,
        out: str | Path | None = None,
        sealed: bool = False,
        on_turn: Callable[[], None] | None = None,
        lazy: bool = False,
        scratch: bool = False,
        **options: Any,
    ) -> None:
        """`on_turn` is called on the run's thread, before any result is handed over. `options` go to `plan_hosted`.

        A `lazy` run neither makes nor locks its folder until `start()`. Any other starts at once.
        With `scratch`, `out` is an empty folder that the caller will delete.
        """
        plan, resources = plan_hosted(label, scenario, **options)
        plan.unsealed = plan.unsealed or not sealed
        self.plan, self._resources, self._out, self._scratch = plan, resources, out, scratch
        self.remotes: Mapping[str, Remote] = {
            id: each for id, each in resources.own.items() if isinstance(each, Remote) and each.label == label
        }
        self.result: RunResult | None = None
        self._error: BaseException | None = None
        self._on_turn = on_turn
        self._live = Event()
        self._hooks = RunHooks(self._turn)
        self._starting = Lock()
        self._thread: Thread | None = None
        if not lazy:
            self.start()
            return
        if out is not None and ((folder := Path(out).expanduser()) / PLAN).exists():
            check_same_run(plan, folder)
        self._take_seats(Market(plan.scenario, parts_of(plan.scenario), plan.seed, {}, plan.briefings))

    def start(self) -> None:
        """Open the folder, and return once its record has been replayed. After a refusal it can be tried again."""
        with self._starting:
            if self._thread is None:
                self._open()
        self._live.wait()
        if self._error:
            raise self._error

    def _open(self) -> None:
        with ExitStack() as stack:
            if self._scratch and self._out:
                plan, self._record = self.plan, ScratchRecord(Path(self._out))
            else:
                plan, self._record = open_run(self.plan, self._out)
            stack.enter_context(self._record)
            self.plan, self.folder = plan, self._record.folder
            if (over := final_result(self.folder)) and over.status == "forfeited":
                self._hooks.stop_token.request(Stop("forfeited", over.reason or ""))
            with explaining_divergence(plan, self.folder):
                self._episode = Episode(plan, self._record, self._resources, self._hooks)
            self._take_seats(self._episode.market)
            thread = Thread(target=self._play, args=(stack.pop_all(),), daemon=True)
        thread.start()
        self._thread = thread

    def _take_seats(self, market: Market) -> None:
        self.market = market
        """For the host only. Agents must see the market only through their seats."""
        for firm, remote in self.remotes.items():
            remote.seat = market.turns.actors[firm].seat

    @classmethod
    def episode(cls, parent: Path | None, label: str, seed: int, **options: Any) -> Self:
        """Start a run in a new folder under `parent`, or else in a temporary one."""
        with explained(parent or tempfile.gettempdir()):
            if parent:
                parent.mkdir(parents=True, exist_ok=True)
            folder = Path(tempfile.mkdtemp(prefix=f"seed-{seed}-", dir=parent))
        try:
            return cls(label, seed=seed, out=folder, **options)
        except BaseException:
            # Only if it is empty: a rival's model may already have been paid.
            with suppress(OSError):
                folder.rmdir()
            raise

    @property
    def remote(self) -> Remote:
        """The outside seat, where there is only one."""
        [remote] = self.remotes.values()
        return remote

    @property
    def started(self) -> bool:
        """While another thread is opening the folder, this waits for it."""
        with self._starting:
            return self._thread is not None

    @property
    def running(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    def finalize(self) -> RunResult:
        """End the run for good. One that has not reached its end is forfeited."""
        return self._end(Stop("forfeited", "The run was finalized before its end."))

    def close(self) -> RunResult:
        """Stop the run so that it can be resumed."""
        return self._end(Stop("interrupted", "The server was stopped. Start it again with the same --out to go on."))

    def _end(self, stop: Stop) -> RunResult:
        self._hooks.stop_token.request(stop)
        for remote in self.remotes.values():
            remote.wake()
        return self.wait()

    def wait(self) -> RunResult:
        assert self._thread
        self._thread.join()
        if self.result is None:
            raise self._error or InputError(f"{self.folder}: The run left no result.")
        return self.result

    def _turn(self, _: Progress) -> None:
        if self._on_turn:
            self._on_turn()
        if self._record.caught_up:
            self._live.set()

    def _play(self, resources: ExitStack) -> None:
        try:
            with resources, explaining_divergence(self.plan, self.folder):
                self.result = self._episode.play()
        except BaseException as error:
            self._error = error
        finally:
            self._live.set()
