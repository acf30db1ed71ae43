"""What went wrong in a run."""

from ..folders import Run
from ..tables import Rows, table


@table("day:int firm finding source evidence:any detail")
def findings(run: Run) -> Rows:
    return []
