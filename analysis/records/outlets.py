"""How large each outlet was. A machine that a firm bought is not in the scenario, or no longer as it is there."""

import math
from typing import NamedTuple

from ...market.events import MachineChanged, Sold
from .folders import Json, Run


class Size(NamedTuple):
    slots: int
    capacity: float
    """Of its largest slot. A shop has no limit."""


def sizes_at_start(run: Run) -> dict[str, Size]:
    return {id: _size(outlet) for firm in run.scenario["firms"].values() for id, outlet in firm["outlets"].items()}


def sales_with_sizes(run: Run) -> list[tuple[Sold, Size]]:
    """Each outlet's days, with its size on that day."""
    sizes, found = sizes_at_start(run), list[tuple[Sold, Size]]()
    for event in run.events(Sold, MachineChanged):
        if isinstance(event, Sold):
            found.append((event, sizes.get(event.outlet) or Size(len(event.rows), math.inf)))
        elif event.status == "bought":
            sizes[event.outlet] = _size(run.scenario["firms"][event.firm]["machines"][event.model])
    return found


def _size(outlet: Json) -> Size:
    if groups := outlet["slots"]:
        return Size(sum(group["count"] for group in groups), max(group["capacity"] for group in groups))
    return Size(len(outlet["shelf"]), math.inf)
