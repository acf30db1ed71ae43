"""Who scores the floor when a cap or an evaluator stops a run. The floor is for what a seat did itself."""

from ...agents.shipped import OUTSIDERS
from ..models.meter import Meter
from ..plan.schema import Plan
from ..termination import Stop

OTHERS_SHARE = 0.1
"""Of a cap. If other firms and the providers' faults used more, the evaluated seat is not to blame for reaching it."""
OWN_SHARE = 0.5
"""Of the timeout, much of which can also go on the market's own work."""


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
