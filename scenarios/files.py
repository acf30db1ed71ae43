"""Finds and reads scenario, briefing and prompt files, with limits on size and depth."""

import math
import os
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from ..market.config.decoding import decode
from ..market.errors import InputError, short_repr, unknown
from ..market.registry import installed, is_bundled, load_errors

type Folder = Literal["worlds", "briefings", "prompts"]

MAX_FILE_BYTES = 1_000_000
MAX_DEPTH = 12
MAX_VALUES = 200_000

_PATTERNS = {"worlds": "*.toml", "briefings": "*.jinja", "prompts": "*.md"}
_TOO_DEEP = f"Values can be nested at most {MAX_DEPTH} deep."
# tomllib needs memory in the square of a dotted key's length, so a long one must not reach it.
_LONG_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){32}""")
_BROKEN_UNICODE = re.compile("[\ud800-\udfff]")


def path_of(name: str) -> Path:
    """Unlike Path.expanduser, this leaves the home of an unknown user as it is."""
    if "\0" in name or _BROKEN_UNICODE.search(name):
        raise InputError(f"{short_repr(name)} cannot be the name of a file.")
    return Path(os.path.expanduser(name.strip()))  # noqa: PTH111


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    if len(data) > limit:
        raise InputError(f"{path}: The file is larger than the limit of {limit:,} bytes.")
    return decode(data, path)


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        table = parse_toml(text, str(path))
    except tomllib.TOMLDecodeError as error:
        number = re.search(r"at line (\d+), column \d+\)$", str(error))
        line = text.split("\n")[int(number[1]) - 1] if number else text.rstrip().rpartition("\n")[2]
        raise InputError(f"{path}: This is not valid TOML: {error}: {quoted_line(line)}") from None
    check_values(table, str(path))
    return table


def parse_toml(text: str, source: str) -> dict[str, Any]:
    """Raises TOMLDecodeError for text that is not TOML, and InputError for TOML that is past a limit."""
    if _LONG_KEY.search(text):
        raise InputError(f"{source}: {_TOO_DEEP}")
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        raise
    except RecursionError:
        raise InputError(f"{source}: {_TOO_DEEP}") from None
    except ValueError:
        raise InputError(f"{source}: A number has too many digits.") from None


def quoted_line(line: str) -> str:
    """A line that could not be parsed, with advice on the commonest causes."""
    shown = short_repr(line.strip(), 100)
    if re.search("[\u2018\u2019\u201c\u201d\u201e]", line):
        return f'{shown}. Use straight quotes (").'
    if "\u00a0" in line:
        return f"{shown}. Retype the no-break space (\\xa0) as an ordinary one."
    if re.search(r"[=:] *-?\d+,\d", line):
        return f"{shown}. Write numbers with a decimal point and no separators, as in 1250.50."
    return shown


def check_values(table: dict[str, Any], source: str) -> None:
    """Refuse values that no setting accepts, also in tables that have no schema, before any further work."""
    stack: list[tuple[tuple[Any, ...], Any]] = [((), table)]
    count = 0
    while stack:
        keys, value = stack.pop()
        if cause := _TOO_DEEP if len(keys) > MAX_DEPTH else _problem_with(value) or (keys and _problem_with(keys[-1])):
            raise InputError(f"{source}: {'.'.join(str(key)[:60] for key in keys)}: {cause}")
        if isinstance(value, (dict, list)):
            if (count := count + len(value)) > MAX_VALUES:
                raise InputError(f"{source}: There can be at most {MAX_VALUES:,} values.")
            entries = value.items() if isinstance(value, dict) else enumerate(value)
            stack += [((*keys, key), each) for key, each in entries]


def _problem_with(value: Any) -> str | None:
    if isinstance(value, str):
        return None if value.isascii() or not _BROKEN_UNICODE.search(value) else "The text is not valid UTF-8."
    if isinstance(value, float) and not math.isfinite(value):
        return f"Input should be a finite number, not {value}."
    if isinstance(value, (int, float)) and abs(value) >= 2**63:
        return "The number is too large."
    return None


def _own_files(folder: Folder) -> list[Path]:
    return list((Path(__file__).parent / ("prompts" if folder == "prompts" else "worlds")).glob(_PATTERNS[folder]))


def _plugin_files(folder: Folder) -> Iterator[tuple[str, Path]]:
    for name, plugin in installed().items():
        yield from ((name, path) for path in plugin.scenarios.glob(_PATTERNS[folder])) if plugin.scenarios else ()


def names_in(folder: Folder) -> list[str]:
    return sorted({path.stem for path in (*_own_files(folder), *(path for _, path in _plugin_files(folder)))})


def shipped_file(name: str, folder: Folder) -> Path | None:
    """The file with that name that comes with vendmarket or a plug-in. Finding one of its own imports no plug-in."""
    if re.search(r"[./\\]", stem := name.strip().casefold()):
        return None
    if own := [path for path in _own_files(folder) if path.stem == stem]:
        return own[0]
    found = {plugin: path for plugin, path in _plugin_files(folder) if path.stem.casefold() == stem}
    if len(found) > 1 and not any(map(is_bundled, found)):
        raise InputError(f"The plug-ins {' and '.join(found)} each have a file called {stem!r}. Give the path of one.")
    return next(iter(found.values()), None)


def is_bundled_file(name: str, folder: Folder) -> bool:
    """Whether the name is that of a file which comes with vendmarket, and not with another package's plug-in."""
    bundled = (path for plugin, path in _plugin_files(folder) if is_bundled(plugin))
    return shipped_file(name, folder) in (*_own_files(folder), *bundled)


def locate(what: str, name: str, folder: Folder, beside: Path | None = None) -> Path:
    """A shipped file by its name, or else a path. A path given in the file `beside` must stay in that file's folder."""
    if path := shipped_file(name, folder):
        return path
    path = beside.parent / path_of(name) if beside else path_of(name)
    if beside:
        _check_within(beside.parent, path, f"The {what} {short_repr(name)}")
    # The user may name a pipe, but a scenario may not: reading it could hang. Path.is_file can raise here.
    if not (os.path.isfile if beside else os.path.exists)(path) or path.is_dir():
        raise InputError(
            f"There is no file {short_repr(str(path), 300)}."
            if path.suffix
            else f"{load_errors()} {unknown(what, name, names_in(folder))}".lstrip()
        )
    return path


def _check_within(folder: Path, path: Path, subject: str) -> None:
    folder, path = (Path(os.path.realpath(each)) for each in (folder, path))
    if not path.is_relative_to(folder):
        raise InputError(f"{subject} is outside this file's folder. Move it there.")
    # A downloaded scenario may have been saved beside .env or .ssh.
    if any(part.startswith(".") for part in path.relative_to(folder).parts):
        raise InputError(f"{subject} is a hidden file, which a scenario cannot name.")
