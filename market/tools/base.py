"""How tools and tool sets are declared."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import from_json, to_json

from ..errors import Refusal, unknown
from ..schema import explain
from .repair import repair
from .text import render

if TYPE_CHECKING:
    from ..model import Market
    from ..rules import FirmRules, Rules
    from ..seat import Call, Result

MAX_CALL_BYTES = 100_000

type Step = Callable[[Market], None]
"""Something that the market does by itself, in the morning, at night or at the close."""
type Hands = Literal["manager", "worker", "both"]


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True, use_attribute_docstrings=True)


class Tool(Arguments):
    """The class name gives the tool's name, the docstring its description, and the fields its arguments."""

    tool_name: ClassVar[str]
    takes: ClassVar[int] = 5
    """Minutes, unless the scenario says otherwise."""
    acts: ClassVar[bool] = False
    """Whether it does business. Reading, waiting and notes do not."""
    hands: ClassVar[Hands] = "manager"
    """Who has it when a model's seat is split between a manager and a worker."""

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "tool_name" not in cls.__dict__:
            cls.tool_name = re.sub(r"(?<=.)(?=[A-Z])", "_", cls.__name__).lower()

    @classmethod
    def offered_to(cls, firm: FirmRules) -> bool:
        return True

    def run(self, market: Market, firm: Any) -> Any:
        """Do it and return JSON data or a Sleep, or raise a Refusal before anything has changed."""
        raise NotImplementedError

    def as_done(self, spec: ToolSpec) -> ToolSpec:
        """What a successful call is charged as. Only a tool that dispatches to other jobs changes this."""
        return spec


@dataclass(slots=True)
class Sleep:
    """Returned by a tool to put its caller to sleep. The result comes on waking."""

    until: int | None = None
    """A minute of today. None is tomorrow morning."""
    lightly: bool = False
    """Whether mail ends it."""
    data: Any = None


@dataclass(frozen=True, slots=True)
class ToolSpec:
    """A tool as one seat has it."""

    name: str
    minutes: int
    acts: bool
    model: type[Tool]
    _strict: bool = field(default=False, kw_only=True)
    """Whether arguments are taken exactly as sent, with no repairs."""

    @property
    def description(self) -> str:
        return " ".join(inspect.cleandoc(self.model.__doc__ or "").split())

    @property
    def parameters(self) -> dict[str, Any]:
        """The JSON Schema of its arguments."""
        return _lean_schema(self.model)

    def repaired(self, arguments: Any) -> Any:
        """With lists and objects decoded from JSON text, and without optional arguments that are null or blank."""
        return arguments if self._strict else repair(self.model, self.parameters, arguments)


@dataclass(frozen=True, slots=True)
class Toolset:
    tools: tuple[type[Tool], ...]
    news: Callable[[Market, Any], Any]
    """What a firm sees on waking."""
    render: Callable[[Result], str] = render
    """It may run on another thread while the market moves on, so it must read the result alone."""
    finish: Callable[[Market, Any, Result], None] = lambda market, firm, result: None
    """Adds to a result as it is handed over."""
    snapshot: Callable[[Market, Any], dict[str, Any]] = lambda market, firm: {}
    """What an environment shows on reset, besides the briefing. It is no call, so it must change nothing."""
    end_day: str = "wait_for_next_day"
    unknown_tool_minutes: int = 5
    malformed_calls_count: bool = True
    """Whether a call that fits no tool's schema takes time and is counted."""
    strict: bool = False
    """Whether its tools take arguments exactly as sent, with no repairs."""

    def spec(self, tool: type[Tool], minutes: int) -> ToolSpec:
        return ToolSpec(tool.tool_name, minutes, tool.acts, tool, _strict=self.strict)

    def specs(self, rules: Rules, firm: FirmRules | None, restricted: bool = True) -> dict[str, ToolSpec]:
        disabled = rules.tools.disable if restricted else ()
        return {
            tool.tool_name: self.spec(tool, rules.tools.minutes.get(tool.tool_name, tool.takes))
            for tool in self.tools
            if tool.tool_name not in disabled and (firm is None or tool.offered_to(firm))
        }


def as_json(call: Call) -> tuple[str, Any]:
    """A call exactly as the log will hold it, so that a replay meets the same call. Unusable arguments become null."""
    if not (name := str(call.tool)[:100]).isascii():
        name = name.encode(errors="replace").decode()
    if type(call.arguments) is dict and not call.arguments:
        return name, {}
    try:
        # In a list, because the log nests the arguments one level down.
        encoded = to_json([call.arguments], inf_nan_mode="strings")
        return name, from_json(encoded)[0] if len(encoded) <= MAX_CALL_BYTES else None
    except ValueError:
        return name, None


def parse(tools: Mapping[str, ToolSpec], name: str, arguments: Any) -> Tool:
    if name not in tools:
        raise Refusal(unknown("tool", name, tools))
    if not isinstance(arguments, dict):
        raise Refusal(f"The arguments must be one valid JSON object of at most {MAX_CALL_BYTES:,} bytes.")
    model = tools[name].model
    try:
        return model.__pydantic_validator__.validate_python(arguments)
    except ValidationError:
        arguments = tools[name].repaired(arguments)
    try:
        return model.model_validate(arguments)
    except ValidationError as error:
        raise Refusal(explain(error, model)) from None


@cache
def _lean_schema(model: type[Tool]) -> dict[str, Any]:
    """Only what a model needs, and every provider takes: no titles, references, null branches or sanity bounds."""
    whole = model.model_json_schema()

    def lean(schema: dict[str, Any], described: bool = True) -> dict[str, Any]:
        if "$ref" in schema:
            schema = {**whole["$defs"][schema["$ref"].rpartition("/")[2]], "description": schema.get("description")}
        if "anyOf" in schema:
            schema = lean(next(each for each in schema["anyOf"] if each.get("type") != "null")) | schema
        kept = {key: schema[key] for key in ("type", "enum", "required") if key in schema}
        if described and schema.get("description"):
            kept["description"] = " ".join(schema["description"].split())
        if schema.get("default") not in (None, "", [], {}):
            kept["default"] = schema["default"]
        if "properties" in schema:
            kept["properties"] = {name: lean(each) for name, each in schema["properties"].items()}
        for key in ("items", "additionalProperties"):
            if isinstance(schema.get(key), dict):
                kept[key] = lean(schema[key])
        return kept

    return lean(whole, described=False)
