"""Reading the files that users write."""

import tomllib
from pathlib import Path
from typing import Any

from ..market.errors import InputError, unknown

SHIPPED = Path(__file__).parent
MAX_FILE_BYTES = 2_000_000


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    try:
        if path.is_file() and path.stat().st_size > limit:
            raise InputError(f"{path}: The file is larger than the limit of {limit:,} bytes.")
        with path.open(encoding="utf-8-sig") as file:
            return file.read(limit)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: The file is not UTF-8 text. Save it as UTF-8.") from None


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise InputError(f"{path}: Values are nested too deeply.") from None
    except ValueError as error:
        raise InputError(f"{path}: This is not valid TOML: {error}{_line_at_fault(text, error)}") from None


def _line_at_fault(text: str, error: ValueError) -> str:
    number = str(error).rpartition("at line ")[2].partition(",")[0]
    return f": {text.split('\n')[int(number) - 1].strip()[:100]!r}" if number.isdecimal() else "."


def names_in(folder: str) -> list[str]:
    return sorted(path.stem for path in (SHIPPED / folder).iterdir() if path.is_file())


def locate(what: str, name: str, folder: str, beside: Path | None = None) -> Path:
    """A shipped file by its name, or else a path. A path given in the file `beside` must stay in that file's folder."""
    for path in (SHIPPED / folder).iterdir():
        if path.stem == name.strip().casefold():
            return path
    path = beside.parent / name if beside else Path(name).expanduser()
    if beside and not path.resolve().is_relative_to(beside.parent.resolve()):
        raise InputError(f"{beside}: The {what} {name!r} is outside this file's folder. Move it there.")
    if not path.exists() or path.is_dir():
        cause = f"There is no file {str(path)!r}." if path.suffix else unknown(what, name, names_in(folder))
        raise InputError(f"{beside}: {cause}" if beside else cause)
    return path
