"""Frames as files for other tools."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from ...market.errors import InputError, unknown
from ...market.text import escape_controls
from ..records.atomic_write import replacing
from . import FRAME_NAMES, load


def export(path: str | Path, out: str | Path, format: Literal["csv", "parquet"] = "csv") -> list[Path]:
    """Write one file for each frame of the runs below `path`. Lists and tables in a cell become JSON."""
    if format not in ("csv", "parquet"):
        raise InputError(f"format: {unknown('format', format, ('csv', 'parquet'))}")
    frames, folder = load(path), Path(out).expanduser()
    files = [folder / f"{name}.{format}" for name in FRAME_NAMES]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for file in files:
            frame: pd.DataFrame = getattr(frames, file.stem)
            frame = _converted(frame, "object", json.dumps)
            with replacing(file) as temporary:
                if format == "parquet":
                    temporary.write(frame.to_parquet(index=False))
                else:
                    _converted(frame, "str", _as_text).to_csv(temporary, index=False, encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{error.filename or out}: {error.strerror}.") from None
    return files


def _converted(frame: pd.DataFrame, dtype: str, to_text: Callable[[Any], str]) -> pd.DataFrame:
    names = [name for name in frame.columns if frame[name].dtype == dtype]
    return frame.assign(**{name: frame[name].map(to_text, na_action="ignore").astype("str") for name in names})


def _as_text(cell: str) -> str:
    """An apostrophe stops a spreadsheet from running a cell as a formula."""
    cell = escape_controls(cell)
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
