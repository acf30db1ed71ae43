"""From what `--seat` says to the policy that plays."""

import json
import sys
from importlib import import_module
from pathlib import Path
from typing import Any, TypedDict

from ..agents import Call, Policy
from ..agents.policy import Informed
from ..agents.shipped import REFERENCES
from ..market.errors import InputError, nearest, unknown
from ..market.parts import TOOLSETS
from ..market.schema import Section, Units, validated
from ..market.seat import SHIPPED, Player
from ..market.tools.base import MAX_CALL_BYTES, Toolset, as_json
from ..scenarios import Scenario
from ..scenarios.files import path_of, quoted_line, read_text
from .models.access import Access, scrubbed
from .outside.command import Command
from .outside.remote import Remote

OUTSIDERS = ("human", "mcp", "env")
MAX_SCRIPT_BYTES = 20_000_000
MAX_SCRIPT_LINES = 200_000

type SeatChoice = str | Policy | type[Policy]


class ScriptLine(Section):
    """As it is written."""

    tool: str
    arguments: Any = {}
    tokens: Units = 0


class ScriptedCall(TypedDict):
    """As it is recorded."""

    tool: str
    arguments: Any
    tokens: Units


def label(choice: SeatChoice) -> str:
    """How a policy is named in the record."""
    if isinstance(choice, str):
        name = choice.strip().encode(errors="replace").decode()
        kind, colon, rest = name.partition(":")
        if kind.casefold() in ("script", "py", "cmd") or name.casefold() in (*SHIPPED, *OUTSIDERS):
            # A command line may hold a key.
            return kind.casefold() + colon + scrubbed(rest, Access().secrets({}))
        return name
    if isinstance(choice, Remote):
        return choice.label
    kind = choice if isinstance(choice, type) else type(choice)
    return f"py:{kind.__module__}:{kind.__qualname__}"


def is_model(name: str) -> bool:
    return not (name in SHIPPED or is_own(name) or name.startswith("script:"))


def is_own(name: str) -> bool:
    """Whether it is the user's code, agent or hands, which a replay cannot run and so takes from the record."""
    return name in OUTSIDERS or name.startswith(("py:", "cmd:"))


def shipped_player(scenario: Scenario, firm: str, name: str) -> Player:
    """A policy that plays inside the model."""
    seat = scenario.firms.get(firm) or scenario.adversaries[firm]
    available = {"reference": seat.reference, "idle": "idle"} | seat.policies
    if name not in available:
        raise InputError(f"--seat: {scenario.name} has no {name} for {firm}. It has: {', '.join(available)}.")
    player = REFERENCES[available[name]]()
    if isinstance(player, Informed):
        player.rules = scenario
    return player


def own_player(choice: SeatChoice, patience: float) -> Player:
    """`patience` is how many seconds an outside program may go without a call."""
    name = label(choice)
    if isinstance(choice, str):
        if name == "human":
            return import_module(".outside.human", __package__).Human()
        if name in OUTSIDERS:
            raise InputError(f"--seat {name}: That seat is played through `vendmarket serve` or an Environment.")
        if name.startswith("cmd:"):
            return Command(choice.partition(":")[2], patience)
        choice = _import_policy(name.removeprefix("py:"))
    if isinstance(choice, Policy):
        return choice
    if not (isinstance(choice, type) and issubclass(choice, Policy)):
        raise InputError(f"--seat {name}: It is not a subclass of vendmarket.agents.Policy.")
    try:
        return choice()
    except Exception as error:
        raise InputError(f"--seat {name}: It could not be created: {error!r}") from None


def not_a_policy(name: str, providers: list[str]) -> InputError:
    provider, slash, model = name.partition("/")
    close = nearest(provider, providers) if slash else nearest(name, SHIPPED)
    hint = f" Did you mean {f'{close}{slash}{model}'!r}?" if close else ""
    return InputError(
        f"--seat: {name[:100]!r} is neither a policy nor a model that litellm knows.{hint} "
        "Use reference, idle, another shipped policy, script:FILE, py:module:Class, cmd:COMMAND or PROVIDER/MODEL."
    )


def read_script(scenario: Scenario, firm: str, file: str) -> list[ScriptedCall]:
    path, toolset = path_of(file), TOOLSETS[scenario.firms[firm].tools]
    lines = read_text(path, MAX_SCRIPT_BYTES).split("\n")
    if len(lines) - (lines[-1] == "") > MAX_SCRIPT_LINES:
        raise InputError(f"{path}: A script can have at most {MAX_SCRIPT_LINES:,} lines.")
    calls = [_call(text, toolset, f"{path}, line {n}") for n, text in enumerate(lines, start=1) if text.strip()]
    if not calls:
        raise InputError(f"{path}: The script has no calls. To do nothing, use --seat idle.")
    return calls


def _call(text: str, toolset: Toolset, where: str) -> ScriptedCall:
    # Escapes and spaces can make a call several times as long here as in the log.
    if len(text) > 10 * MAX_CALL_BYTES:
        raise InputError(f"{where}: A call can have at most {MAX_CALL_BYTES:,} bytes.")
    try:
        data = json.loads(text)
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", "It is too large or too deeply nested")
        raise InputError(f"{where}: This is not valid JSON: {cause}: {quoted_line(text)}") from None
    if not isinstance(data, dict):
        raise InputError(f'{where}: Each line must be one object, such as {{"tool": "get_status", "arguments": {{}}}}.')
    line = validated(ScriptLine, data, where)
    tool, arguments = as_json(Call(line.tool, line.arguments))
    # Where an unknown tool costs nothing, a model's recorded calls must replay as they were, mistakes and all.
    if toolset.malformed_calls_count:
        tools = {each.tool_name.casefold(): each.tool_name for each in toolset.tools}
        if (tool := tools.get(tool.strip().casefold())) is None:
            raise InputError(f"{where}: tool: {unknown('tool', line.tool, tools.values())}")
    return {"tool": tool, "arguments": arguments, "tokens": line.tokens}


def _import_policy(source: str) -> type[Policy]:
    module, _, name = source.partition(":")
    if not (module and name):
        raise InputError(f"--seat py:{source}: Write it as py:module:Class.")
    # An installed command does not search the working folder, which is where users keep their policy.
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        found = import_module(module)
    except Exception as error:
        raise InputError(f"--seat py:{source}: It could not be imported: {error}") from None
    if not hasattr(found, name):
        classes = [key for key, value in vars(found).items() if isinstance(value, type)]
        raise InputError(f"--seat py:{source}: {unknown('class', name, classes)}")
    return getattr(found, name)
