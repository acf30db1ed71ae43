"""Tables of results that fit the terminal."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rich.cells import cell_len

from ...market.text import escape_controls
from .. import terminal

if TYPE_CHECKING:
    from ...analysis.report.tables import Table

GAP = "  "


def show_fitted(table: Table, keys: int = 1) -> None:
    """No cell is wrapped. Columns that do not fit go in further blocks, which repeat the first `keys` columns."""
    if not table.rows:
        return
    columns = [_padded(table, index) for index in range(len(table.columns))]
    width = terminal.out.width
    blocks = _blocks(columns, keys, width)
    # The narrowest width that needs no more blocks shares the columns out most evenly.
    while len(blocks) > 1 and width and len(narrower := _blocks(columns, keys, width - 1)) == len(blocks):
        blocks, width = narrower, width - 1
    for block in blocks:
        head, *lines = (GAP.join(cells).rstrip() for cells in zip(*block, strict=True))
        terminal.out.print(head, style="bold underline", soft_wrap=True)
        terminal.show("\n".join([*lines, ""]))


def _blocks(columns: list[list[str]], keys: int, width: int) -> list[list[list[str]]]:
    blocks = [columns[: keys + 1]]
    for column in columns[keys + 1 :]:
        if cell_len(GAP.join(each[0] for each in (*blocks[-1], column))) > width:
            blocks.append(columns[:keys])
        blocks[-1].append(column)
    return blocks


def _padded(table: Table, index: int) -> list[str]:
    """A column's name and cells, all of one width."""
    from ...analysis.report.tables import shown

    cells = [table.columns[index], *(shown(row[index]) for row in table.rows)]
    texts = [" ".join(escape_controls(cell).split()) for cell in cells]
    width, numeric = max(map(cell_len, texts)), table.is_numeric(index)
    rooms = [" " * (width - cell_len(text)) for text in texts]
    return [room + text if numeric else text + room for text, room in zip(texts, rooms, strict=True)]
