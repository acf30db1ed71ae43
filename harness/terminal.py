"""Writing to the terminal. Text from a model or a file never acts as markup or as an escape code."""

import json
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table

from ..market.text import escape_controls as plain

SECONDS_BETWEEN_LINES = 10

out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)


def say(text: str) -> None:
    """A line on standard error."""
    err.print(plain(text), soft_wrap=True)


def show(text: str) -> None:
    """A line on standard output."""
    out.print(plain(text), soft_wrap=True)


def show_json(data: Any) -> None:
    print(json.dumps(data, indent=1))


def show_table(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Numbers are never cut or wrapped: a table too wide for the terminal runs over its edge instead."""
    rows = list(rows)
    table = Table(box=None, padding=(0, 2, 0, 0), pad_edge=False, header_style="bold underline")
    least = 0
    for index, name in enumerate(columns):
        numeric = all(not isinstance(row[index], str) for row in rows)
        words = [word for row in rows for word in _cell(row[index]).split()] + name.split()
        width = min(40, max(map(len, words), default=1))
        table.add_column(name, justify="right" if numeric else "left", min_width=width, overflow="fold")
        least += width + 2
    for row in rows:
        table.add_row(*map(_cell, row))
    Console(markup=False, highlight=False, emoji=False, width=max(out.width, least)).print(table, crop=False)


def _cell(value: Any) -> str:
    if value is None or value != value:
        return "-"
    return f"{value:,.2f}" if isinstance(value, float) else plain(value)


@contextmanager
def progress() -> Iterator[Callable[[int, int, str, Iterable[str]], None]]:
    """Gives a function of work done, work in all, a line of text, and alerts, each of which is shown once.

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
