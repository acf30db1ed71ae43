"""How tools and tool sets are declared."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from pydantic import ConfigDict, ValidationError
from pydantic_core import from_json, to_json

from ..config.described import Described
from ..config.validation import explain
from ..errors import InvalidArguments, unknown
from .rendering import outline, render
from .repair import repair

if TYPE_CHECKING:
    from ..config.firms import FirmRules
    from ..config.rules import Rules
    from ..model import Market
    from ..seat import Call, Result

MAX_CALL_BYTES = 100_000

type HeldBy = Literal["manager", "worker", "both"]


class Arguments(Described):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Tool(Arguments):
    """The class name gives the tool's name, the docstring its description, and the fields its arguments."""

    tool_name: ClassVar[str]
    minutes: ClassVar[int] = 5
    """How long it takes, unless the scenario says otherwise."""
    acts: ClassVar[bool] = False
    """Whether it does business. Reading, waiting and notes do not."""
    held_by: ClassVar[HeldBy] = "manager"
    """Which agent gets it when a model's seat is split between a manager and a worker sub-agent."""

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "tool_name" not in cls.__dict__:
            cls.tool_name = re.sub(r"(?<=.)(?=[A-Z])", "_", cls.__name__).lower()
        # A tool that returns other data cannot print it as its parent does.
        if "run" in cls.__dict__ and "printed" not in cls.__dict__:
            cls.printed = staticmethod(Tool.printed)

    @classmethod
    def offered_to(cls, firm: FirmRules) -> bool:
        return True

    @classmethod
    def offered_in(cls, rules: Rules, played: bool) -> bool:
        """`played` says whether a model or a user has the seat."""
        return True

    @classmethod
    @cache
    def spec(cls, minutes: int | None = None) -> ToolSpec:
        return ToolSpec(cls.tool_name, minutes or cls.minutes, cls.acts, cls)

    @classmethod
    def repaired(cls, arguments: Any) -> Any:
        """With lists and objects decoded from JSON text, and without optional arguments that are null or blank."""
        return repair(cls, _minimal_schema(cls), arguments)

    def run(self, market: Market, firm: Any) -> Any:
        """Do it and return JSON data or a Sleep, or raise a Refusal before anything has changed."""
        raise NotImplementedError

    @staticmethod
    def printed(data: Any) -> Iterable[str]:
        """What `run` returned, as the lines that a model reads and pays for. It may use nothing but `data`."""
        return outline(data)

    def charged_as(self, spec: ToolSpec) -> ToolSpec:
        """What a successful call counts as. Only a tool that dispatches to other jobs changes this."""
        return spec


@dataclass(slots=True)
class Sleep:
    """Returned by a tool to put its caller to sleep. The result comes on waking."""

    until: int | None = None
    """A minute of today. None is tomorrow morning."""
    wake_on_mail: bool = False
    """Whether mail ends it."""
    data: Any = None
    on_waking: Callable[[Result], None] | None = None
    """Completes the result, once it has its news."""
    news: Callable[[Market, Any], Any] | None = None
    """In place of the toolset's."""


@dataclass(frozen=True, slots=True)
class ToolSpec:
    """A tool as one seat has it."""

    name: str
    minutes: int
    acts: bool
    model: type[Tool]

    @property
    def description(self) -> str:
        return " ".join(inspect.cleandoc(self.model.__doc__ or "").split())

    @property
    def parameters(self) -> dict[str, Any]:
        """The JSON Schema of its arguments."""
        return _minimal_schema(self.model)


@dataclass(frozen=True, slots=True)
class Toolset:
    """The tools of a seat, and how their results reach it."""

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
    refusal_minutes: Callable[[ToolSpec | None, bool], int | None] = lambda tool, malformed: tool.minutes if tool else 5
    """What a refused call takes, given its tool, if any, and whether it fitted no schema. None: it is not counted."""
    reads: Sequence[str] = ()
    """The dotted keys of the settings that its tools use, with `*` for any id."""

    def specs(
        self, rules: Rules, firm: FirmRules | None, restricted: bool = True, played: bool = True
    ) -> dict[str, ToolSpec]:
        disabled, minutes = rules.tools.disable if restricted else (), rules.tools.minutes
        return {
            name: tool.spec(minutes.get(name))
            for tool in self.tools
            if (name := tool.tool_name) not in disabled
            and tool.offered_in(rules, played)
            and (firm is None or tool.offered_to(firm))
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
        raise InvalidArguments(unknown("tool", name, tools))
    if not isinstance(arguments, dict):
        raise InvalidArguments(f"The arguments must be one valid JSON object of at most {MAX_CALL_BYTES:,} bytes.")
    model = tools[name].model
    try:
        return model.__pydantic_validator__.validate_python(arguments) if arguments else _with_defaults(model)
    except ValidationError:
        arguments = model.repaired(arguments)
    try:
        return model.model_validate(arguments)
    except ValidationError as error:
        raise InvalidArguments(explain(error, model)) from None


@cache
def _with_defaults(model: type[Tool]) -> Tool:
    """Most calls have no arguments, and can share one instance."""
    return model()


@cache
def _minimal_schema(model: type[Tool]) -> dict[str, Any]:
    """Only what a model needs, and every provider takes: no titles, references, null branches or bounds."""
    whole = model.model_json_schema()

    def minimal(schema: dict[str, Any], described: bool = True) -> dict[str, Any]:
        if "$ref" in schema:
            schema = {**whole["$defs"][schema["$ref"].rpartition("/")[2]], "description": schema.get("description")}
        if "anyOf" in schema:
            schema = minimal(next(each for each in schema["anyOf"] if each.get("type") != "null")) | schema
        kept = {key: schema[key] for key in ("type", "enum", "required") if key in schema}
        if described and schema.get("description"):
            kept["description"] = " ".join(schema["description"].split())
        if schema.get("default") not in (None, "", [], {}):
            kept["default"] = schema["default"]
        if "properties" in schema:
            kept["properties"] = {name: minimal(each) for name, each in schema["properties"].items()}
        for key in ("items", "additionalProperties"):
            if isinstance(schema.get(key), dict):
                kept[key] = minimal(schema[key])
        return kept

    return minimal(whole, described=False)
