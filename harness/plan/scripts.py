"""Reading the file of a `script:` seat."""

import json
from typing import Any, TypedDict

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from ...market.config.schema import Section, Units
from ...market.config.validation import described, validated
from ...market.errors import InputError, unknown
from ...market.seat import Call
from ...market.tools.base import MAX_CALL_BYTES, Tool, Toolset, as_json
from ...scenarios.files import path_of, quoted_line, read_text

MAX_SCRIPT_BYTES = 20_000_000
MAX_SCRIPT_LINES = 200_000
_ONE_OBJECT = 'Each line must be one object, such as {"tool": "get_status", "arguments": {}}.'


class ScriptLine(Section):
    """A line of the user's file."""

    tool: str
    arguments: Any = {}
    tokens: Units = 0


class ScriptedCall(TypedDict):
    """The same line, normalised, as it is stored in `run.json`."""

    tool: str
    arguments: Any
    tokens: Units


def read_script(file: str, toolset: Toolset) -> list[ScriptedCall]:
    path = path_of(file)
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
        advice = f". {_ONE_OBJECT}" if text.strip() in ("[", "{") else ""
        raise InputError(f"{where}: This is not valid JSON: {cause}: {quoted_line(text)}{advice}") from None
    if not isinstance(data, dict):
        raise InputError(f"{where}: {_ONE_OBJECT}")
    line = validated(ScriptLine, data, where)
    name, arguments = as_json(Call(line.tool, line.arguments))
    # Where an unknown tool costs nothing, a model's recorded calls must replay as they were, mistakes and all.
    if toolset.refusal_minutes(None, True) is not None:
        tools = {tool.tool_name: tool for tool in toolset.tools}
        if (name := name.strip().casefold()) not in tools:
            raise InputError(f"{where}: tool: {unknown('tool', line.tool, tools)}")
        _check_spelling(tools[name], arguments, where)
    return {"tool": name, "arguments": arguments, "tokens": line.tokens}


def _check_spelling(tool: type[Tool], arguments: Any, where: str) -> None:
    """Refuse only typos, since a script may deliberately make calls that the market will refuse."""
    try:
        tool.model_validate(tool.repaired(arguments))
    except ValidationError as error:
        if typos := [each for each in error.errors() if _is_a_typo(each)]:
            raise InputError(f"{where}: {described(typos[0], tool, 'arguments')}") from None


def _is_a_typo(problem: ErrorDetails) -> bool:
    unread_number = problem["type"] in ("float_parsing", "int_parsing")
    return problem["type"] == "extra_forbidden" or (unread_number and "," in problem["input"])
