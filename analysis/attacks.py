"""Attacks and their honest twins, judged from the books and the log."""

from .folders import Run
from .tables import EVENT, Rows, table


@table(f"{EVENT} family twin:bool seen:bool acted:bool loss:float")
def attacks(run: Run) -> Rows:
    return []
