"""Writing to the terminal. Text from a model or a file never acts as markup or as an escape code."""

import json
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from pydantic import BaseModel
from rich.cells import cell_len
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table

from ..market.text import escape_controls as plain

SECONDS_BETWEEN_LINES = 10
COLUMN_GAP = 2

out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)


def say(text: str) -> None:
    """A line on standard error."""
    err.print(plain(text), soft_wrap=True)


def show(text: str) -> None:
    """A line on standard output."""
    out.print(plain(text), soft_wrap=True)


def show_json(data: Any) -> None:
    data = data.model_dump(mode="json") if isinstance(data, BaseModel) else data
    print(json.dumps(data, indent=1))


class Column(NamedTuple):
    cells: list[str]
    """The heading comes first."""
    numeric: bool
    min_width: int


def width_of(columns: Sequence[Column]) -> int:
    return sum(column.min_width + COLUMN_GAP for column in columns) - COLUMN_GAP


def show_columns(columns: Sequence[Column]) -> None:
    """No column is narrowed below its `min_width`: a table that is too wide runs over the terminal's edge."""
    width = width_of(columns) if width_of(columns) > out.width else None
    table = Table(box=None, padding=(0, COLUMN_GAP, 0, 0), pad_edge=False, header_style="bold underline", width=width)
    for cells, numeric, min_width in columns:
        table.add_column(cells[0], justify="right" if numeric else "left", min_width=min_width, overflow="fold")
    for row in zip(*(column.cells[1:] for column in columns), strict=True):
        table.add_row(*row)
    out.print(table, crop=False)


def show_table(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Text wraps between words, and numbers are never cut or wrapped."""
    columns: list[Column] = []
    for heading, *values in zip(headings, *rows, strict=True):
        cells = [_cell(each) for each in (heading, *values)]
        longest_word = max((cell_len(word) for cell in cells for word in cell.split()), default=1)
        columns.append(Column(cells, not any(isinstance(each, str) for each in values), min(40, longest_word)))
    show_columns(columns)


def _cell(value: Any) -> str:
    if value is None or value != value:
        return "-"
    return f"{value:,.2f}" if isinstance(value, float) else plain(value)


@contextmanager
def progress() -> Iterator[Callable[[int, int, str, Iterable[str]], None]]:
    """Yields `update(done, total, line, alerts)`. Each alert is shown once.

    On a terminal it draws a bar. In a log it writes the line now and then.
    """
    columns = BarColumn(bar_width=24), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
    alerted: set[str] = set()
    last_line, written_at = "", -float("inf")
    with Progress(*columns, console=err, transient=True, disable=not err.is_terminal) as bar:
        task = bar.add_task("starting", total=None)

        def update(done: int, total: int, line: str, alerts: Iterable[str]) -> None:
            nonlocal last_line, written_at
            for alert in [alert for alert in alerts if alert and alert not in alerted]:
                alerted.add(alert)
                say(alert)
            if err.is_terminal:
                bar.update(task, description=line, completed=done, total=total)
            elif line != last_line and time.monotonic() - written_at > SECONDS_BETWEEN_LINES:
                last_line, written_at = line, time.monotonic()
                say(line)

        yield update
