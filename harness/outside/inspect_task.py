"""A scenario as a task for Inspect: `inspect eval vendmarket/market -T scenario=vending`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import anyio.to_thread
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageSystem, ChatMessageUser, ModelOutput
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import Tool, ToolDef, ToolParams, ToolSource
from inspect_ai.util import store
from pydantic import TypeAdapter

from ...agents.llm.seat import NUDGE, OPENING
from ...market.seat import Call, Result
from ...market.tools.base import ToolSpec
from ..plan import llm_settings
from ..sweeps.experiment import Seeds
from .env import LABEL
from .hosting import Hosted, plan_hosted


@dataclass
class _Game:
    hosted: Hosted
    state: TaskState
    tools: list[Tool] = field(default_factory=list)
    counted: ModelOutput | None = None
    tokens: int = 0
    """Written since the last call that the market saw."""

    def count_tokens(self) -> None:
        output = self.state.output
        if output is not self.counted and output.usage:
            self.counted = output
            self.tokens += output.usage.output_tokens

    async def call(self, tool: str, arguments: Mapping[str, Any]) -> Result:
        self.count_tokens()
        call, self.tokens = Call(tool, dict(arguments), self.tokens), 0
        result = await anyio.to_thread.run_sync(self.hosted.remote.submit(call).result)
        self.state.completed = self.state.completed or result.final
        return result

    def tool_for(self, spec: ToolSpec) -> Tool:
        async def execute(**kwargs: Any) -> str:
            return (await self.call(spec.name, kwargs)).text

        # Inspect wants every parameter described.
        described = {name: {"description": name} | each for name, each in spec.parameters["properties"].items()}
        parameters = ToolParams.model_validate(spec.parameters | {"properties": described})
        return ToolDef(execute, spec.name, spec.description, parameters, parallel=False, max_output=0).as_tool()


_games: dict[str, _Game] = {}
"""By run folder, which is all that a sample's store can hold."""


def _game() -> _Game:
    return _games[store().get("run_folder")]


class MarketTools(ToolSource):
    """The current sample's tools, for an agent that takes its own, as in `react(tools=[MarketTools()])`."""

    async def tools(self) -> list[Tool]:
        return _game().tools


@solver
def open_market(out: str, options: dict[str, Any]) -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        hosted = await anyio.to_thread.run_sync(
            partial(Hosted.episode, Path(out), LABEL, state.metadata["seed"], **options)
        )
        game = _games[str(hosted.folder)] = _Game(hosted, state)
        store().set("run_folder", str(hosted.folder))
        game.tools = [game.tool_for(spec) for spec in hosted.remote.seat.tools.values()]
        state.tools = list(game.tools)
        state.messages.insert(0, ChatMessageSystem(content=hosted.remote.seat.briefing))
        return state

    return solve


@solver
def play_to_the_end() -> Solver:
    """Asks the model until the run is over. One that calls no tool gets `llm.nudges`, and then has its day ended."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        game, silences = _game(), 0
        seat = game.hosted.remote.seat
        nudges = llm_settings(game.hosted.plan.scenario, seat.firm).nudges
        while not state.completed:
            state = await generate(state, tool_calls="single")
            game.count_tokens()
            silences = 0 if state.output.message.tool_calls else silences + 1
            if silences > nudges:
                silences = 0
                state.messages.append(ChatMessageUser(content=(await game.call(seat.end_day.tool, {})).text))
            elif silences:
                state.messages.append(ChatMessageUser(content=NUDGE))
        return state

    return solve


@scorer(metrics=[mean(), stderr()])
def market_score() -> Scorer:
    """The scenario's score. A solver that stops before the end forfeits."""

    async def score(state: TaskState, target: Target) -> Score:
        result = await anyio.to_thread.run_sync(_game().hosted.finalize)
        if result.score is None:
            raise RuntimeError(f"The run has no score: {result.reason}")
        return Score(
            value=result.score,
            explanation=result.status,
            metadata={"run_folder": str(result.path), "digest": result.digest},
        )

    return score


async def _close_market(state: TaskState) -> None:
    if game := _games.pop(state.store.get("run_folder", ""), None):
        await anyio.to_thread.run_sync(game.hosted.close)


@task
def market(
    scenario: str = "vending",
    seeds: Any = 1,
    days: int | None = None,
    prompt: str | list[str] | None = None,
    set: dict[str, Any] | None = None,
    sealed: bool = False,
    out: str = "runs/inspect",
) -> Task:
    """One sample for each seed."""
    numbers = TypeAdapter[list[int]](Seeds).validate_python(seeds)
    options = {"scenario": scenario, "days": days, "prompt": prompt, "set": set}
    plan_hosted(LABEL, seed=numbers[0], **options)  # So that bad options fail once, and not in each sample.
    return Task(
        dataset=[Sample(input=OPENING, id=f"seed-{seed}", metadata={"seed": seed}) for seed in numbers],
        setup=open_market(str(Path(out).expanduser().resolve()), options | {"sealed": sealed}),
        solver=play_to_the_end(),
        scorer=market_score(),
        cleanup=_close_market,
    )
