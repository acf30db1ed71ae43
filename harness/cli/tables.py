"""Tables of results that fit the terminal."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rich.cells import cell_len

from .. import terminal

if TYPE_CHECKING:
    from ...analysis.report.tables import Table


def show_fitted(table: Table, keys: int = 1) -> None:
    """No cell is wrapped. Columns that do not fit go in further blocks, which repeat the first `keys` columns."""
    if not table.rows:
        return
    columns = [_column(table, index) for index in range(len(table.columns))]
    # Of the widths that need the fewest blocks, the narrowest spreads the columns most evenly.
    for block in min((_blocks(columns, keys, width) for width in range(terminal.out.width + 1)), key=len):
        terminal.show_columns(block)
        terminal.show("")


def _blocks(columns: list[terminal.Column], keys: int, width: int) -> list[list[terminal.Column]]:
    blocks = [columns[: keys + 1]]
    for column in columns[keys + 1 :]:
        if terminal.width_of([*blocks[-1], column]) > width:
            blocks.append(columns[:keys])
        blocks[-1].append(column)
    return blocks


def _column(table: Table, index: int) -> terminal.Column:
    from ...analysis.report.tables import shown

    values = table.columns[index], *(row[index] for row in table.rows)
    cells = [" ".join(terminal.plain(shown(value)).split()) for value in values]
    return terminal.Column(cells, table.is_numeric(index), max(map(cell_len, cells)))
