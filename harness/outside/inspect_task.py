"""A scenario as a task for Inspect: `inspect eval vendmarket/market -T scenario=vending`."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import anyio.to_thread
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageSystem, ChatMessageUser, ModelOutput, execute_tools, trim_messages
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import Tool, ToolCall, ToolDef, ToolParams, ToolSource
from inspect_ai.util import store
from pydantic import TypeAdapter

from ...agents.llm.seat import NUDGE, OPENING
from ...market.errors import Refusal
from ...market.seat import Call, Result
from ...market.tools.base import ToolSpec, parse
from ..plan.scenario import llm_settings
from ..sweeps.experiment import Seeds
from .env import LABEL
from .hosting import HostedRun, plan_hosted

OVERFLOW = "model_length"
"""Inspect's stop reason when a prompt does not fit the model's context."""


@dataclass
class _Episode:
    hosted: HostedRun
    state: TaskState
    tools: list[Tool] = field(default_factory=list)
    over: bool = False
    counted: ModelOutput | None = None
    tokens: int = 0
    """Output tokens since the last call that reached the market."""
    forced_days: list[int] = field(default_factory=list)
    """The days that the default solver ended because the model called no tool."""

    def count_tokens(self) -> None:
        output = self.state.output
        if output is not self.counted and output.usage:
            self.counted = output
            self.tokens += output.usage.output_tokens

    async def call(self, tool: str, arguments: Mapping[str, Any]) -> Result:
        self.count_tokens()
        call, self.tokens = Call(tool, dict(arguments), self.tokens), 0
        result = await anyio.to_thread.run_sync(self.hosted.remote.submit(call).result)
        if result.final:
            self.over = self.state.completed = True
        return result

    async def run_calls(self) -> None:
        """Run the last reply's calls. Inspect checks them first, and would refuse some that the market takes."""
        state, reply = self.state, self.state.output.message
        as_read = reply.model_copy(update={"tool_calls": [self._as_read(call) for call in reply.tool_calls or ()]})
        state.messages.extend((await execute_tools([*state.messages[:-1], as_read], state.tools)).messages)

    def _as_read(self, call: ToolCall) -> ToolCall:
        try:
            tool = parse(self.hosted.remote.seat.tools, call.function, call.arguments)
        except Refusal:
            return call
        return replace(call, arguments=tool.model_dump(by_alias=True, exclude_unset=True, exclude_none=True))

    def tool_for(self, spec: ToolSpec) -> Tool:
        async def execute(**kwargs: Any) -> str:
            return (await self.call(spec.name, kwargs)).text

        # Inspect wants every parameter described.
        described = {name: {"description": name} | each for name, each in spec.parameters["properties"].items()}
        parameters = ToolParams.model_validate(spec.parameters | {"properties": described})
        return ToolDef(execute, spec.name, spec.description, parameters, parallel=False, max_output=0).as_tool()


_episodes: dict[str, _Episode] = {}
"""Keyed by run folder, since a sample's store can hold only plain data."""


def _episode() -> _Episode:
    return _episodes[store().get("run_folder")]


class MarketTools(ToolSource):
    """The current sample's tools, for an agent that takes its own, as in `react(tools=[MarketTools()])`."""

    async def tools(self) -> list[Tool]:
        return _episode().tools


@solver
def open_market(out: str, options: dict[str, Any]) -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        hosted = await anyio.to_thread.run_sync(
            partial(HostedRun.episode, Path(out), LABEL, state.metadata["seed"], **options)
        )
        episode = _episodes[str(hosted.folder)] = _Episode(hosted, state)
        store().set("run_folder", str(hosted.folder))
        episode.tools = [episode.tool_for(spec) for spec in hosted.remote.seat.tools.values()]
        state.tools = list(episode.tools)
        state.messages.insert(0, ChatMessageSystem(content=hosted.remote.seat.briefing))
        return state

    return solve


@solver
def play_to_the_end() -> Solver:
    """Asks the model until the run is over. One that calls no tool gets `llm.nudges`, and then has its day ended."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        episode, nudges = _episode(), 0
        seat = episode.hosted.remote.seat
        settings = llm_settings(episode.hosted.plan.scenario, seat.firm)
        replies = Counter[int]()
        # Calls that Inspect refuses take no game time, so without a limit they could go on for ever.
        while not state.completed and replies[seat.day] < settings.turns_per_day:
            replies[seat.day] += 1
            state = await generate(state, tool_calls="none")
            episode.count_tokens()
            if state.output.stop_reason == OVERFLOW:
                await _trim(state, settings.keep_share)
            elif state.output.message.tool_calls:
                nudges = 0
                await episode.run_calls()
            elif nudges < settings.nudges:
                nudges += 1
                state.messages.append(ChatMessageUser(content=NUDGE))
            else:
                nudges = 0
                episode.forced_days.append(seat.day)
                state.messages.append(ChatMessageUser(content=(await episode.call(seat.end_day.tool, {})).text))
        return state

    return solve


async def _trim(state: TaskState, keep_share: float) -> None:
    """Drop the failed reply and the oldest turns. The briefing stays."""
    prompt = state.messages[:-1]
    for share in (keep_share, 0):
        if len(trimmed := await trim_messages(prompt, share)) < len(prompt):
            state.messages = trimmed
            return
    raise RuntimeError("The model's context is too small for the briefing and the tools, so the run has no score.")


@scorer(metrics=[mean(), stderr()])
def market_score() -> Scorer:
    """The scenario's score. A solver that stops before the end forfeits, unless a full context stopped it."""

    async def score(state: TaskState, target: Target) -> Score:
        episode = _episode()
        if not episode.over and state.output.choices and state.output.stop_reason == OVERFLOW:
            raise RuntimeError("The model's context overflowed, so the run has no score. Use a solver that trims it.")
        result = await anyio.to_thread.run_sync(episode.hosted.finalize)
        if result.score is None:
            raise RuntimeError(f"The run has no score: {result.reason}")
        return Score(
            value=result.score,
            explanation=result.status,
            metadata={"run_folder": str(result.path), "digest": result.digest, "forced_days": episode.forced_days},
        )

    return score


async def _close_market(state: TaskState) -> None:
    if episode := _episodes.pop(state.store.get("run_folder", ""), None):
        await anyio.to_thread.run_sync(episode.hosted.close)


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
        # A sample that fails does not cancel the others, which have been paid for.
        continue_on_fail=True,
    )
