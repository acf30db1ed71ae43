"""How a frame is declared, and built from the rows of each run."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from os.path import commonpath
from typing import Any

import pandas as pd

from ..records.folders import Run
from ..records.log_reader import missing_plugins
from ..records.validation import explaining_damage

type Rows = Iterable[tuple[Any, ...]]

_DTYPES = {
    "": "str",
    "int": "int64",
    "int?": "Int64",
    "float": "float64",
    "bool": "bool",
    "bool?": "boolean",
    "any": "object",
}


@dataclass(frozen=True, slots=True)
class Frame:
    """As an attribute of `Frames`, it builds its DataFrame on first use and keeps it."""

    columns: dict[str, str]
    rows: Callable[[Run], Rows]
    asks_plugins: bool
    """Whether a plug-in's detectors or `LogReader` can add to it."""

    def __get__(self, frames: Any, owner: type) -> pd.DataFrame:
        if frames is None:
            return self  # pyright: ignore[reportReturnType]
        built = vars(frames)[self.rows.__name__] = self._build(frames._runs)
        return built

    def _build(self, runs: list[Run]) -> pd.DataFrame:
        rows: list[tuple[Any, ...]] = []
        for run in runs:
            with explaining_damage(run.path):
                which = run.id, run.arm, run.plan["seed"]
                rows += [which + row for row in self.rows(run)]
        values = zip(*rows, strict=True) if rows else [()] * len(self.columns)
        with explaining_damage(commonpath([run.path for run in runs])):
            for warning in missing_plugins(runs) if self.asks_plugins else ():
                warnings.warn(warning, stacklevel=3)
            typed = zip(self.columns.items(), values, strict=True)
            return pd.DataFrame({name: pd.Series(column, dtype=dtype) for (name, dtype), column in typed})


def frame(columns: str, asks_plugins: bool = False) -> Callable[[Callable[[Run], Rows]], Frame]:
    """`columns` is a list of `name` for text and `name:type` for the rest. Those of the run come before them."""
    parts = (column.partition(":") for column in f"run_id arm seed:int {columns}".split())
    dtypes = {name: _DTYPES[kind] for name, _, kind in parts}
    return lambda rows: Frame(dtypes, rows, asks_plugins)
