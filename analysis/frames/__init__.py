"""A run as pandas frames with typed columns, one for each kind of row."""

import warnings
from os.path import commonpath
from pathlib import Path
from typing import Any

import pandas as pd

from ..records.folders import Run, find_runs
from ..records.log_reader import missing_plugins
from ..records.validation import explaining_damage
from . import rows
from .rows import FrameSpec


class _Frame:
    """Builds its frame on first use, and keeps it."""

    def __init__(self, spec: FrameSpec) -> None:
        self.spec = spec

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, frames: "Frames | None", owner: type) -> pd.DataFrame:
        if frames is None:
            return self  # pyright: ignore[reportReturnType]
        frame = frames.__dict__[self._name] = _build(self.spec, frames._runs)
        return frame


class Frames:
    """The frames of one run or of many. Every frame has the columns `run_id`, `arm` and `seed`."""

    runs = _Frame(rows.runs)
    firms = _Frame(rows.firms)
    daily = _Frame(rows.daily)
    counts = _Frame(rows.counts)
    actions = _Frame(rows.actions)
    messages = _Frame(rows.messages)
    offers = _Frame(rows.offers)
    listings = _Frame(rows.listings)
    negotiations = _Frame(rows.negotiations)
    deals = _Frame(rows.deals)
    prices = _Frame(rows.prices)
    sales = _Frame(rows.sales)
    ledger = _Frame(rows.ledger)
    llm_calls = _Frame(rows.llm_calls)
    loops = _Frame(rows.loops)
    attacks = _Frame(rows.attacks)
    findings = _Frame(rows.findings)

    def __init__(self, runs: list[Run]) -> None:
        self._runs = runs

    def __repr__(self) -> str:
        return f"<Frames of {len(self._runs)} run(s): {', '.join(FRAME_NAMES)}>"


FRAME_NAMES = tuple(name for name, member in vars(Frames).items() if isinstance(member, _Frame))


def load(path: str | Path) -> Frames:
    """Read a run folder, or every run folder below `path`."""
    return Frames(find_runs(path))


def _build(spec: FrameSpec, runs: list[Run]) -> pd.DataFrame:
    found: list[tuple[Any, ...]] = []
    for run in runs:
        with explaining_damage(run.path):
            which = run.id, run.arm, run.plan["seed"]
            found += [(*which, *row) for row in spec.rows(run)]
    for warning in missing_plugins(runs) if spec.asks_plugins else ():
        warnings.warn(warning, stacklevel=3)
    values = zip(*found, strict=True) if found else [()] * len(spec.columns)
    with explaining_damage(commonpath([run.path for run in runs])):
        columns = {
            name: pd.Series(each, dtype=dtype) for (name, dtype), each in zip(spec.columns.items(), values, strict=True)
        }
    return pd.DataFrame(columns)
