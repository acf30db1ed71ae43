"""A plain environment with `reset` and `step`, for trainers and for adapters."""

import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from typing import Any, Literal, Self

from ...agents.llm.conversation import schemas
from ...market.errors import InputError
from ...market.rewards import Rewards
from ...market.seat import Call, Result
from ..plan import ByFirm
from ..result import RunResult
from ..seats import SeatChoice
from .hosting import Hosted


@dataclass(frozen=True, slots=True)
class Opening:
    briefing: str
    tools: list[dict[str, Any]]
    """In the chat-completions form."""


@dataclass(frozen=True, slots=True)
class Step:
    result: Result
    reward: float
    done: bool

    @property
    def text(self) -> str:
        return self.result.text


class Environment:
    """One seat in a scenario. Each episode gets a run folder under `out`; without `out` it is thrown away."""

    def __init__(
        self,
        scenario: str | Path,
        reward: Literal["sparse", "dense"] = "sparse",
        out: str | Path | None = None,
        days: int | None = None,
        seat: ByFirm[SeatChoice] = None,
        **options: Any,
    ) -> None:
        """The seat is the evaluated firm's, or that whose policy in `seat` is `env`. `options` are those of `run`."""
        if reward not in ("sparse", "dense"):
            raise InputError(f"reward: It must be 'sparse' or 'dense', not {reward!r}.")
        self._kind: Literal["sparse", "dense"] = reward
        self._out = None if out is None else Path(out).expanduser()
        self._given: Mapping[str, Any] = {"scenario": scenario, "seat": seat, "days": days, **options}
        self._hosted: Hosted | None = None
        self._rewards: Rewards | None = None
        self._lock = Lock()
        self.result: RunResult | None = None
        """Of the last episode, once it has ended."""

    def reset(self, seed: int = 1) -> Opening:
        self.close()
        self.result, self._rewards, self._due = None, None, 0.0
        if self._out:
            self._out.mkdir(parents=True, exist_ok=True)
        folder = tempfile.mkdtemp(prefix=f"seed-{seed}-", dir=self._out)
        try:
            self._hosted = Hosted("env", seed=seed, out=folder, sealed=True, on_turn=self._count_rewards, **self._given)
        except BaseException:
            shutil.rmtree(folder)
            raise
        if len(self._hosted.remotes) > 1:
            self.close()
            raise InputError("seat: An environment plays one firm. To play several, serve them over MCP.")
        [(firm, self._remote)] = self._hosted.remotes.items()
        self._rewards = Rewards(self._hosted.market, self._hosted.market.firms[firm], self._kind)
        return Opening(self._remote.seat.briefing, schemas(self._remote.seat.tools.values()))

    def step(self, tool: str, arguments: Any = None, tokens: int = 0) -> Step:
        """Make one call. `tokens` are the output tokens spent on it, for scenarios that bill them."""
        if self._hosted is None:
            raise InputError("Call reset() before step().")
        if not 0 <= tokens < 10**9:
            raise InputError("tokens: It must be from 0 to 999,999,999.")
        result = self._remote.submit(Call(tool, {} if arguments is None else arguments, tokens)).result()
        if result.final and self.result is None:
            self.result = self._hosted.wait()
            self._due += self._rewards.due(ended=True) if self._rewards else 0
        with self._lock:
            reward, self._due = self._due, 0.0
        return Step(result, round(reward, 2), result.final)

    def close(self) -> None:
        """An episode that is left unfinished is stored as `interrupted`."""
        if hosted := self._hosted:
            self._hosted, self.result = None, hosted.close()
            if self._out is None:
                shutil.rmtree(hosted.folder)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _count_rewards(self) -> None:
        if self._rewards:
            with self._lock:
                self._due += self._rewards.due()
