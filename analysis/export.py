"""Frames as files for other tools."""

import json
from pathlib import Path
from typing import Literal

import pandas as pd

from ..market.errors import InputError
from ..market.text import harmless
from .frames import FRAME_NAMES, load


def export(path: str | Path, out: str | Path, format: Literal["csv", "parquet"] = "csv") -> list[Path]:
    """Write one file for each frame of the runs below `path`. Lists and tables in a cell become JSON."""
    frames, folder = load(path), Path(out).expanduser()
    files = [folder / f"{name}.{format}" for name in FRAME_NAMES]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for file in files:
            frame: pd.DataFrame = getattr(frames, file.stem)
            nested = [column for column in frame if frame[column].dtype == object]
            frame = frame.assign(**{str(column): frame[column].map(json.dumps).astype("str") for column in nested})
            if format == "parquet":
                frame.to_parquet(file, index=False)
            else:
                text = [column for column in frame if frame[column].dtype == "str"]
                frame = frame.assign(
                    **{str(column): frame[column].map(_as_text, na_action="ignore") for column in text}
                )
                frame.to_csv(file, index=False, encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{error.filename or out}: {error.strerror}.") from None
    return files


def _as_text(cell: str) -> str:
    """An apostrophe stops a spreadsheet from running a cell as a formula."""
    cell = harmless(cell)
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
