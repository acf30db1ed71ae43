"""From what `--seat` says to the policy that plays."""

import json
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from ..agents import Call, Policy
from ..agents.policy import Informed
from ..agents.shipped import REFERENCES
from ..market.errors import InputError, nearest, unknown
from ..market.parts import TOOLSETS
from ..market.schema import Section, Units, validated
from ..market.seat import SHIPPED, Player
from ..market.tools.base import as_json
from ..scenarios import Scenario
from ..scenarios.files import read_text
from .models.access import Access, scrubbed
from .outside.command import Command
from .outside.remote import Remote

OUTSIDERS = ("human", "mcp", "env")
MAX_SCRIPT_BYTES = 100_000_000

type SeatChoice = str | Policy | type[Policy]


class ScriptLine(Section):
    tool: str
    arguments: Any = {}
    tokens: Units = 0


def label(choice: SeatChoice) -> str:
    """How a policy is named in the record."""
    if isinstance(choice, str):
        name = choice.strip()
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
    if isinstance(choice, str):
        if label(choice) == "human":
            return import_module(".outside.human", __package__).Human()
        if label(choice) in OUTSIDERS:
            raise InputError(f"--seat {choice}: That seat is played through `vendmarket serve` or an Environment.")
        if label(choice).startswith("cmd:"):
            return Command(choice.partition(":")[2], patience)
        choice = _import_policy(label(choice).removeprefix("py:"))
    try:
        player = choice() if isinstance(choice, type) else choice
    except Exception as error:
        raise InputError(f"--seat {label(choice)}: It could not be created: {error!r}") from None
    if not isinstance(player, Policy):
        raise InputError(f"--seat {label(choice)}: It is not a subclass of vendmarket.agents.Policy.")
    return player


def not_a_policy(name: str, providers: list[str]) -> InputError:
    provider, slash, model = name.partition("/")
    close = nearest(provider, providers) if slash else nearest(name, SHIPPED)
    hint = f" Did you mean {f'{close}{slash}{model}'!r}?" if close else ""
    return InputError(
        f"--seat: {name[:100]!r} is neither a policy nor a model that litellm knows.{hint} "
        "Use reference, idle, another shipped policy, script:FILE, py:module:Class, cmd:COMMAND or PROVIDER/MODEL."
    )


def read_script(scenario: Scenario, firm: str, file: str) -> list[dict[str, Any]]:
    path = Path(file).expanduser()
    toolset = TOOLSETS[scenario.firms[firm].tools]
    tools = {tool.tool_name.casefold(): tool.tool_name for tool in toolset.tools}
    calls: list[dict[str, Any]] = []
    for number, text in enumerate(read_text(path, MAX_SCRIPT_BYTES).split("\n"), start=1):
        if not text.strip():
            continue
        where = f"{path}, line {number}"
        try:
            data = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{where}: This is not valid JSON: {getattr(error, 'msg', 'it is too large')}.") from None
        if not isinstance(data, dict):
            raise InputError(
                f'{where}: Each line must be one object, such as {{"tool": "get_status", "arguments": {{}}}}.'
            )
        line = validated(ScriptLine, data, where)
        # Where an unknown tool costs nothing, a model's recorded calls must replay as they were, mistakes and all.
        tool = tools.get(line.tool.strip().casefold()) if toolset.malformed_calls_count else line.tool
        if tool is None:
            raise InputError(f"{where}: tool: {unknown('tool', line.tool, tools.values())}")
        calls.append({"tool": tool, "arguments": as_json(Call(tool, line.arguments))[1], "tokens": line.tokens})
    if not calls:
        raise InputError(f"{path}: The script has no calls. To do nothing, use --seat idle.")
    return calls


def _import_policy(source: str) -> type[Policy]:
    module, _, name = source.partition(":")
    if not (module and name):
        raise InputError(f"--seat py:{source}: Write it as py:module:Class.")
    # An installed command does not search the working folder, which is where users keep their policy.
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        return getattr(import_module(module), name)
    except Exception as error:
        raise InputError(f"--seat py:{source}: It could not be imported: {error}") from None
