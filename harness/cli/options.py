"""Options that several commands share, and their parsing."""

import inspect
import re
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ...market.errors import InputError

ScenarioName = Annotated[str, Argument(metavar="SCENARIO", help="A shipped name or the path of a TOML file.")]
Seats = Annotated[
    list[str] | None,
    Option(
        "--seat",
        metavar="[FIRM=]POLICY",
        help="reference, idle, human, script:FILE, py:module:Class, cmd:COMMAND or a litellm model. "
        "FIRM can be * for the rivals.",
    ),
]
Prompts = Annotated[list[str] | None, Option("--prompt", metavar="[FIRM=]NAME|FILE", help="Added to the briefing.")]
Days = Annotated[int | None, Option("--days", metavar="N", help="Overrides the scenario's length.")]
Settings = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Overrides a key of the scenario.")]
Seed = Annotated[int, Option("--seed", metavar="N", help="The seed of all random draws.")]
Out = Annotated[Path | None, Option("--out", metavar="DIR", help="The run folder. By default a new one under runs/.")]
ApiBases = Annotated[list[str] | None, Option("--api-base", metavar="[MODEL=]URL", help="Where a model is served.")]
KeyVariables = Annotated[
    list[str] | None, Option("--api-key-env", metavar="MODEL=VARIABLE", help="The variable that holds a model's key.")
]
Budget = Annotated[float | None, Option("--budget", metavar="USD", help="The most that all models may cost.")]
Timeout = Annotated[float | None, Option("--timeout", metavar="SECONDS", help="The most wall-clock time for the run.")]
RunFolder = Annotated[Path, Argument(metavar="RUN", help="A run folder.")]
RunFolders = Annotated[Path, Argument(metavar="PATH", help="A run folder, or a folder of them.")]
Firm = Annotated[str | None, Option("--firm", metavar="FIRM", help="By default the evaluated one.")]
ModelSettings = Annotated[list[str] | None, Option("--set", metavar="llm.KEY=VALUE", help="A setting of the model.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON alone on standard output.")]
DryRun = Annotated[
    bool, Option("--dry-run", help="Only count the runs and forecast their cost. It needs no key, and writes nothing.")
]
type Choices = dict[str, Any]
type Access = dict[str, Any]

_FIRM = re.compile(r"\s*+(?!(?:script|py|cmd):)([\w*:-]*+)\s*=(.*)", re.DOTALL | re.IGNORECASE)
_MODEL = re.compile(r"(?!https?://)([^=]*)=(.*)", re.DOTALL)


def seats(given: list[str] | None) -> dict[str, str]:
    return _once_each("--seat", _split(given, _FIRM))


def prompts(given: list[str] | None) -> dict[str, list[str]]:
    by_firm: dict[str, list[str]] = {}
    for firm, name in _split(given, _FIRM):
        by_firm.setdefault(firm, []).append(name)
    return by_firm


def settings(given: list[str] | None) -> dict[str, Any]:
    """Overrides apply in order, so a key that is given again moves to the end. Its tables merge."""
    from ...scenarios.layers import merged, parse_override

    found: dict[str, Any] = {}
    for key, value in map(parse_override, given or ()):
        found |= merged({key: found.pop(key, None)}, {key: value})
    return found


def choices(seat: Seats = None, prompt: Prompts = None, days: Days = None, overrides: Settings = None) -> Choices:
    return {"seat": seats(seat), "prompt": prompts(prompt), "days": days, "set": settings(overrides)}


def access(
    api_base: ApiBases = None, api_key_env: KeyVariables = None, budget: Budget = None, timeout: Timeout = None
) -> Access:
    variables = _once_each("--api-key-env", _split(api_key_env, _MODEL))
    if "" in variables:
        raise InputError("--api-key-env: Write it as MODEL=VARIABLE.")
    return {
        "api_base": _once_each("--api-base", _split(api_base, _MODEL)),
        "api_key_env": variables,
        "budget": budget,
        "timeout": timeout,
    }


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Replace a parameter named `choices` or `access` with that function's options, since Typer has no groups."""
    parameters = inspect.signature(command, eval_str=True).parameters
    parsers = {parser.__name__: parser for parser in (choices, access) if parser.__name__ in parameters}
    groups = {name: inspect.signature(parser).parameters for name, parser in parsers.items()}

    @wraps(command)
    def wrapper(**given: Any) -> None:
        parsed = {name: parser(*map(given.pop, groups[name])) for name, parser in parsers.items()}
        command(**parsed, **given)

    expanded = [each for name, own in parameters.items() for each in groups.get(name, {name: own}).values()]
    keywords = [each.replace(kind=each.KEYWORD_ONLY) for each in expanded]
    wrapper.__signature__ = inspect.Signature(keywords)  # pyright: ignore[reportAttributeAccessIssue]
    wrapper.__annotations__ = {each.name: each.annotation for each in keywords}
    return wrapper


def _split(given: list[str] | None, pattern: re.Pattern[str]) -> list[tuple[str, str]]:
    """Split each NAME=VALUE into a pair. A bare VALUE gets the empty name."""
    return [(match[1].strip(), match[2]) if (match := pattern.match(text)) else ("", text) for text in given or ()]


def _once_each(option: str, pairs: list[tuple[str, str]]) -> dict[str, str]:
    if len(dict(pairs)) < len(pairs):
        raise InputError(f"{option}: It is given twice for the same name. Give each once, as NAME=VALUE.")
    return dict(pairs)
