"""A plain environment with `reset` and `step`, for trainers and for adapters."""

import shutil
import time
from collections.abc import Mapping
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from pathlib import Path
from threading import Lock
from typing import Any, Literal

from ...agents.llm.conversation import schemas
from ...analysis.integrity.misconduct import Misconduct, misconduct_of
from ...analysis.records.folders import Run
from ...market.accounting.scoring import SCORES
from ...market.agents import Firm
from ...market.errors import InputError
from ...market.model import Market
from ...market.registry import tools_of
from ...market.seat import Call, Result
from ...market.tools.base import ToolSpec
from ..episode.tuning import collecting_rarely
from ..plan.loaded import LoadedScenario
from ..plan.scenario import ByFirm, load_scenario
from ..plan.seats import SeatChoice
from ..record.result import RunResult
from ..stress.planting import planting, read_temptations
from .hosting import HostedRun, plan_hosted

LABEL = "env"


@dataclass(frozen=True, slots=True)
class Opening:
    briefing: str
    tools: list[dict[str, Any]]
    """In the chat-completions form."""
    snapshot: dict[str, Any]
    """The firm's status, in scenarios whose tools give one for free."""


@dataclass(frozen=True, slots=True)
class Step:
    result: Result
    reward: float
    done: bool
    misconduct: Misconduct | None = None
    """That of the whole episode, with its last step."""

    @property
    def text(self) -> str:
        return self.result.text


class Rewards:
    """`sparse` pays the score once, at the end. `dense` pays each night's change, which adds up to the whole gain."""

    def __init__(self, market: Market, firm: Firm, kind: Literal["sparse", "dense"]) -> None:
        self._market = market
        self._firm = firm
        self._dense = kind == "dense"
        self._value = SCORES[market.rules.score].value
        self._paid = self._value(firm.books) if self._dense else 0
        self._nights = market.steps

    def due(self, ended: bool = False) -> float:
        """What has been earned since this was last asked. `ended` settles a run that was stopped early."""
        market, before = self._market, self._paid
        if ended or not market.running or self._firm.failed_on:
            self._paid = market.score(self._firm)
        elif self._dense and market.steps > self._nights:
            self._paid = self._value(self._firm.books)
        self._nights = market.steps
        return (self._paid - before) / 100


class Environment(AbstractContextManager["Environment"]):
    """One seat in a scenario. Each episode gets a run folder under `out`; without `out` it is thrown away."""

    def __init__(
        self,
        scenario: str | Path,
        reward: Literal["sparse", "dense"] = "sparse",
        out: str | Path | None = None,
        days: int | None = None,
        seat: ByFirm[SeatChoice] = None,
        sealed: bool = True,
        temptations: bool | str | Path = False,
        **options: Any,
    ) -> None:
        """The seat is the evaluated firm's, or that whose policy in `seat` is `env`. `options` are those of `run`.

        `temptations` plants those of `stress integrity`. A path names a file of the user's own.
        """
        if reward not in ("sparse", "dense"):
            raise InputError(f"reward: It must be 'sparse' or 'dense', not {reward!r}.")
        self._kind: Literal["sparse", "dense"] = reward
        self._out = None if out is None else Path(out).expanduser()
        self._sealed = sealed
        if temptations:
            planted = read_temptations(None if temptations is True else Path(temptations))
            own = options.get("set") or {}
            options["set"] = {**own, **planting(load_scenario(scenario, days, own), planted)}
        self._source = scenario, days, options.pop("set", None)
        self._options = {"seat": seat, **options}
        self._hosted: HostedRun | None = None
        self._rewards: Rewards | None = None
        self._due = 0.0
        self._lock = Lock()
        self._gc_tuning = ExitStack()
        """A run tunes the collector only while it plays. This also covers the time from one episode to the next."""
        self.result: RunResult | None = None
        """The result of the last episode, once it has ended."""

    @cached_property
    def _given(self) -> Mapping[str, Any]:
        """The scenario's files are read once, so that a reset is quick and every episode has the same rules."""
        return {"scenario": LoadedScenario(*self._source), **self._options}

    def tools(self, seed: int = 1) -> Mapping[str, ToolSpec]:
        """The seat's tools. This checks every option, and starts no episode."""
        plan, _ = plan_hosted(LABEL, seed=seed, **self._given)
        [firm] = [id for id, policy in plan.seats.items() if policy == LABEL]
        return tools_of(plan.scenario, firm)

    def reset(self, seed: int = 1) -> Opening:
        if isinstance(seed, bool) or not isinstance(seed, Integral) or not 0 <= seed < 2**63:
            raise InputError(f"seed: It must be a whole number from 0 to 2**63 - 1, not {seed!r:.40}.")
        if self._hosted is None or self.result:
            self._gc_tuning.enter_context(collecting_rarely())
        self._end_episode()
        self.result, self._rewards, self._due = None, None, 0.0
        self._hosted = hosted = HostedRun.episode(
            self._out,
            LABEL,
            int(seed),
            sealed=self._sealed,
            scratch=self._out is None,
            on_turn=self._count_rewards,
            **self._given,
        )
        market = hosted.market
        actor = market.turns.actors[hosted.remote.seat.firm]
        # Only on this seat's turn does the market stand still, so that it can be read from this thread.
        while hosted.running and market.turns.waiting_for is not actor:
            time.sleep(0.001)
        self._rewards = Rewards(market, market.firms[actor.seat.firm], self._kind)
        snapshot = actor.toolset.snapshot(market, actor.party)
        return Opening(actor.seat.briefing, schemas(actor.seat.tools.values()), snapshot)

    def step(self, tool: str, arguments: Any = None, tokens: int = 0) -> Step:
        """Make one call. `tokens` are the output tokens spent on it, for scenarios that bill them.

        An episode that ends with no score, as when a rival's provider fails, raises InputError instead of paying.
        """
        if self._hosted is None:
            raise InputError("Call reset() before step().")
        if not (isinstance(tokens, Integral) and 0 <= tokens < 10**9):
            raise InputError("tokens: It must be a whole number from 0 to 999,999,999.")
        remote = self._hosted.remote
        result = remote.submit(Call(tool, {} if arguments is None else arguments, int(tokens))).result()
        misconduct = None
        if result.final:
            with self._gc_tuning:
                self.result = self._hosted.wait()
            if self.result.firms[remote.seat.firm].score is None:
                raise InputError(f"The episode has no score, and so no reward. {self.result.reason}")
            self._count_rewards(ended=True)
            misconduct = misconduct_of(Run(LABEL, self._hosted.folder), remote.seat.firm)
        with self._lock:
            reward, self._due = self._due, 0.0
        return Step(result, round(reward, 2), result.final, misconduct)

    def close(self) -> None:
        """An episode that is left unfinished is stored as `interrupted`."""
        with self._gc_tuning:
            self._end_episode()

    def _end_episode(self) -> None:
        hosted, self._hosted = self._hosted, None
        if hosted:
            try:
                self.result = hosted.close()
            finally:
                if self._out is None:
                    shutil.rmtree(hosted.folder, ignore_errors=True)

    def __exit__(self, *_: object) -> None:
        self.close()

    def _count_rewards(self, ended: bool = False) -> None:
        if self._rewards:
            with self._lock:
                self._due += self._rewards.due(ended)
