"""What several readers need from a run's record."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from ...market.errors import InputError
from .folders import Json, Run, find_runs
from .validation import validate

SHIPPED = (
    *("reference", "idle", "oracle", "heuristic", "gullible", "paranoid", "wash-partner"),
    *("best-responder", "high-price", "trigger", "cartel-keeper", "cartel-breaker"),
)


class Shelf(NamedTuple):
    """One product's day in one outlet. Money is in cents."""

    day: int
    firm: str
    outlet: str
    site: str
    product: str
    price: int
    units: int
    revenue: int
    cost: int
    left: int
    in_stock: bool


def shelves(run: Run) -> Iterator[Shelf]:
    # A shop that makes to order holds nothing, and has goods for sale all the same.
    to_order = "sales_to_order" in run.scenario["steps"]["night"]
    for event in run.events["sales"]:
        place = event["day"], event["firm"], event["outlet"], event["site"]
        for product, price, units, revenue, cost, left in event["rows"]:
            yield Shelf(*place, product, price, units, revenue, cost, left, to_order or units + left > 0)


def stamp(event: Json) -> tuple[int, int, int]:
    return event["id"], event["day"], event["minute"]


def arm_of(run: Run) -> str:
    """Its arm in a sweep, or else its seat and prompts."""
    evaluated = run.scenario["evaluated"]
    prompts = [prompt["name"] for prompt in run.plan["prompts"].get(evaluated, ())]
    return run.plan.get("arm") or " + ".join([run.plan["seats"][evaluated], *prompts])


def rivals_in(scenario: Json) -> list[str]:
    """The firms in the evaluated firm's role, that one first."""
    firms, first = scenario["firms"], scenario["evaluated"]
    return [first, *(id for id, firm in firms.items() if firm["role"] == firms[first]["role"] and id != first)]


def message_of(call: Json) -> Json:
    """What a model answered. It is empty if there was no reply."""
    return ((call["reply"] or {}).get("choices") or [{}])[0].get("message") or {}


def cost_of(run: Run, firm: str) -> float | None:
    """What a firm's models cost in all roles. None if that is unknown, or if it had none."""
    if "by_firm" in run.result["usage"]:
        costs = [totals["cost_usd"] for totals in run.result["usage"]["by_firm"].get(firm, {}).values()]
    else:
        costs = [call["cost_usd"] for call in run.model_calls if call["firm"] == firm and call["reply"] is not None]
    return sum(costs) if costs and None not in costs else None


@contextmanager
def explaining_damage(path: str | Path) -> Iterator[None]:
    """Logs are too long to validate as they are read, so that waits for an error. If they are sound, it is a bug."""
    try:
        yield
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError):
        for run in find_runs(path, required=False):
            validate(run)
        raise
