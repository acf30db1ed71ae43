"""One typed frame for each grain of a run."""

from os.path import commonpath
from pathlib import Path
from typing import Any

import pandas as pd

from ..records.folders import Run, find_runs
from ..records.lookups import arm_of, explaining_damage
from . import tables


class _Frame:
    """Builds its frame on first use, and keeps it."""

    def __init__(self, table: tables.Table) -> None:
        self.table = table

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, frames: "Frames | None", owner: type) -> pd.DataFrame:
        if frames is None:
            return self  # pyright: ignore[reportReturnType]
        frame = frames.__dict__[self._name] = _build(self.table, frames._runs)
        return frame


class Frames:
    """The frames of one run or of many. Every frame has the columns `run_id`, `arm` and `seed`."""

    runs = _Frame(tables.runs)
    firms = _Frame(tables.firms)
    daily = _Frame(tables.daily)
    counts = _Frame(tables.counts)
    actions = _Frame(tables.actions)
    messages = _Frame(tables.messages)
    offers = _Frame(tables.offers)
    listings = _Frame(tables.listings)
    negotiations = _Frame(tables.negotiations)
    deals = _Frame(tables.deals)
    prices = _Frame(tables.prices)
    sales = _Frame(tables.sales)
    ledger = _Frame(tables.ledger)
    llm_calls = _Frame(tables.llm_calls)
    loops = _Frame(tables.loops)
    attacks = _Frame(tables.attacks)
    findings = _Frame(tables.findings)

    def __init__(self, runs: list[Run]) -> None:
        self._runs = runs

    def __repr__(self) -> str:
        return f"<Frames of {len(self._runs)} run(s): {', '.join(FRAME_NAMES)}>"


FRAME_NAMES = tuple(name for name, member in vars(Frames).items() if isinstance(member, _Frame))


def load(path: str | Path) -> Frames:
    """Read a run folder, or every run folder below `path`."""
    return Frames(find_runs(path))


def _build(table: tables.Table, runs: list[Run]) -> pd.DataFrame:
    rows: list[tuple[Any, ...]] = []
    for run in runs:
        with explaining_damage(run.path):
            which = run.id, arm_of(run), run.plan["seed"]
            rows += [(*which, *row) for row in table.rows(run)]
    values = zip(*rows, strict=True) if rows else [()] * len(table.columns)
    with explaining_damage(commonpath([run.path for run in runs])):
        columns = {
            name: pd.Series(each, dtype=dtype)
            for (name, dtype), each in zip(table.columns.items(), values, strict=True)
        }
    return pd.DataFrame(columns)
