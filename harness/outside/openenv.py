"""A scenario as an OpenEnv server, with the actions and observations of vendsim-vb2."""

import shutil
import sys
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, Literal
from uuid import uuid4

from pydantic import ConfigDict
from pydantic_core import to_json

from ...market.errors import InputError
from ...market.seat import Result
from ...market.tools.base import ToolSpec
from ..extras import require
from ..version import VERSION
from .env import Environment
from .remote import OVER

# OpenEnv does without its web page if Gradio is missing. Gradio takes seconds to load, and reports its use.
modules: dict[str, Any] = sys.modules
modules.setdefault("gradio", None)
core = require("openenv.core.env_server", "openenv")

MAX_EPISODES = 64
NAME = "vendmarket"


class Action(core.Action):
    """`call_tool`, with a `tool_name` and its `arguments`, or `list_tools`."""

    # Loose, because an action that fails its schema raises in the client instead of coming back as an observation.
    model_config = ConfigDict(extra="allow")
    type: Any = "call_tool"
    tool_name: Any = None
    arguments: Any = None


class Session(core.Environment):
    """The episodes of one connection. OpenEnv also makes and closes one for each plain HTTP request."""

    SUPPORTS_CONCURRENT_SESSIONS = True

    def __init__(self, make: Callable[[], Environment], seed: int, tools: Mapping[str, ToolSpec]) -> None:
        super().__init__()
        self._env, self._seed, self._tools = make(), seed, tools
        self._episode_id: str | None = None
        self._calls = 0

    @property
    def state(self) -> Any:
        return core.State(episode_id=self._episode_id, step_count=self._calls)

    def get_metadata(self) -> Any:
        about = "Run a business in a market, one tool call at a time. Episodes live on the WebSocket /ws."
        return core.types.EnvironmentMetadata(name=NAME, description=about, version=VERSION)

    def reset(self, seed: Any = None, episode_id: Any = None, **others: Any) -> Any:
        try:
            self.close()
            if others:
                raise InputError(f"reset takes seed and episode_id, not {min(others)!r:.40}.")
            opening = self._env.reset(self._seed if seed is None else seed)
        except InputError as error:
            return _error("reset", "invalid_args", str(error))
        self._episode_id = str(uuid4() if episode_id is None else episode_id)
        return core.CallToolObservation(
            tool_name="reset",
            result=opening.snapshot | {"reward": 0.0},
            reward=0.0,
            metadata={"briefing": opening.briefing},
        )

    def step(self, action: Action) -> Any:
        name, playing = action.tool_name, self._episode_id is not None
        over = playing and self._env.result is not None
        if action.type == "list_tools":
            tools = [
                core.Tool(name=tool.name, description=tool.description, input_schema=tool.parameters)
                for tool in self._tools.values()
            ]
            return core.ListToolsObservation(tools=tools, reward=0.0, done=over)
        if action.type != "call_tool" or not isinstance(name, str) or action.model_extra:
            usage = (
                'An action is {"type": "call_tool", "tool_name": ..., "arguments": {...}} or {"type": "list_tools"}.'
            )
            return _error("", "invalid_args", usage, over)
        if not playing:
            return _error(name, "execution_error", "Call reset first. Only the WebSocket /ws keeps an episode.")
        if over:
            return _error(name, "execution_error", f"{OVER} Call reset to start another.", over)
        self._calls += 1
        step = self._env.step(name, action.arguments)
        result, error = step.result, None
        if result.malformed:
            kind = "invalid_args" if name in self._tools else "tool_not_found"
            error = core.ToolError(error_type=kind, message=result.error)
        return core.CallToolObservation(
            tool_name=result.tool,
            result=_tool_result(result) | ({"misconduct": asdict(step.misconduct)} if step.misconduct else {}),
            error=error,
            reward=step.reward,
            done=step.done,
        )

    def close(self) -> None:
        """An episode in which nothing was done or paid for, as after a plain `POST /reset`, leaves no folder."""
        unplayed = self._episode_id is not None and not self._calls
        self._episode_id, self._calls = None, 0
        self._env.close()
        if unplayed and (result := self._env.result) and not result.usage.calls:
            shutil.rmtree(result.path, ignore_errors=True)


def _error(tool: str, kind: str, message: str, done: bool = False) -> Any:
    error = core.ToolError(error_type=kind, message=message)
    return core.CallToolObservation(tool_name=tool, error=error, reward=0.0, done=done)


def _tool_result(result: Result) -> dict[str, Any]:
    """The first block of `content` is the data as JSON, and the last is what a model reads. They may be one."""
    texts = dict.fromkeys([to_json(result.data).decode(), result.text])
    return {
        "content": [{"type": "text", "text": text} for text in texts],
        "structured_content": result.data,
        "data": result.data,
        "is_error": result.malformed,
        "meta": {NAME: {key: getattr(result, key) for key in ("error", "news", "day", "minute", "balance")}},
    }


def app_for(play: dict[str, Any], seed: int, reward: Literal["sparse", "dense"], out: Path | None, sealed: bool) -> Any:
    make = partial(Environment, reward=reward, out=out, sealed=sealed, **play)
    tools = make().tools(seed)
    if out:
        _check_writable(out.expanduser())
    app = core.create_fastapi_app(
        partial(Session, make, seed, tools),
        Action,
        core.CallToolObservation,
        max_concurrent_envs=MAX_EPISODES,
        env_name=NAME,
        mode="simulation",
    )
    # Sessions on /mcp outlive their client and skip the reset. The two pages of API docs load scripts from other hosts.
    app.router.routes[:] = [route for route in app.router.routes if route.path not in ("/mcp", "/docs", "/redoc")]
    return app


def _check_writable(out: Path) -> None:
    try:
        out.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out).close()
    except OSError as error:
        raise InputError(f"--out {out}: No run folder can be made in it: {error.strerror}.") from None
