"""Writing to the terminal. Text from a model or a file never acts as markup or as an escape code."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)


def plain(value: object) -> str:
    return _CONTROL.sub(lambda control: control[0].encode("unicode_escape").decode(), str(value))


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
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    least = 0
    for index, name in enumerate(columns):
        numeric = all(not isinstance(row[index], str) for row in rows)
        words = [word for row in rows for word in _cell(row[index]).split()] + name.split()
        width = min(40, max(map(len, words), default=1))
        table.add_column(name, justify="right" if numeric else "left", min_width=width, overflow="fold")
        least += width + 2
    for row in rows:
        table.add_row(*map(_cell, row))
    Console(markup=False, highlight=False, emoji=False, width=max(out.width, least)).print(table)


def _cell(value: Any) -> str:
    if value is None or value != value:
        return "-"
    return f"{value:,.2f}" if isinstance(value, float) else plain(value)
