"""Which firms get the lowest possible score when a run stops early: only those that caused the stop."""

from ...agents.shipped import OUTSIDERS
from ..models.meter import Meter
from ..plan.schema import Plan
from ..termination import Stop

OTHERS_SHARE = 0.1
"""If other firms and provider errors used more than this share of a cap, the evaluated seat is not to blame."""
OWN_SHARE = 0.5
"""The share of the timeout that the seat must have used to be blamed. The simulation itself also takes time."""


def floored_firms(stop: Stop, plan: Plan, meter: Meter) -> list[str]:
    if stop.firm:
        return [stop.firm]
    evaluated = plan.scenario.evaluated
    match stop.status:
        case "forfeited":
            return [firm for firm, seat in plan.seats.items() if seat in OUTSIDERS]
        case "budget":
            own = meter.spent_by[evaluated]
            return [evaluated] if own and meter.own.spent - own <= OTHERS_SHARE * meter.own.spent else []
        case "timeout" if limit := plan.caps.timeout:
            seconds = meter.seconds_by.copy()
            for attempt in plan.attempts:
                for firm, waited in attempt.waited_for.items():
                    seconds[firm] += waited
            own = seconds.pop(evaluated, 0)
            return [evaluated] if own > OWN_SHARE * limit and sum(seconds.values()) <= OTHERS_SHARE * limit else []
        case _:
            return []
