"""The market at a glance: who is in it, and what flowed between them and stood on their shelves on one day."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from ...market.events import DealChanged, Event, Mailed, Opened, Paid, Posted, Sold, WeatherSet
from ...market.text import escape_controls
from ..records.folders import Json, Run
from ..records.following import FollowedLog
from ..records.shocks import firms_from_the_start
from .sentences import cash_transfer
from .tables import words

CUSTOMERS, ADVERSARIES = " customers", " adversaries"
"""The boxes that stand for many. No firm's id has a space."""


class Flow(NamedTuple):
    kind: Literal["goods", "money", "messages"]
    origin: str
    destination: str
    amount: int
    """Units, cents or messages."""


def market_layout(run: Run) -> Json:
    """The boxes of the supply chain. Each tier is a column, and consumers come after the last that sells to them."""
    scenario = run.scenario
    firms = scenario["firms"]
    beyond = 1 + max((firm["tier"] for firm in firms.values() if firm["outlets"]), default=0)
    boxes = [
        *((id, id, words(firm["role"]), firm["tier"]) for id, firm in firms.items()),
        (CUSTOMERS, "customers", "", beyond),
        *[(ADVERSARIES, "fraudsters", "", beyond)] * bool(scenario["adversaries"]),
    ]
    return {
        "boxes": [(*map(escape_controls, names), tier) for *names, tier in boxes],
        "evaluated": escape_controls(run.evaluated),
        "currency": escape_controls(scenario["currency"]),
        "sites": {escape_controls(id): escape_controls(site["name"]) for id, site in scenario["sites"].items()},
    }


def market_on(log: FollowedLog, day: int, events: list[Event]) -> Json:
    scenario = log.run.scenario
    amounts: dict[tuple[str, str, str], int] = {}
    evidence: dict[tuple[str, str, str], list[int]] = {}
    for event in events:
        for kind, origin, destination, amount in _flows(log, event):
            ends = _box(scenario, origin), _box(scenario, destination)
            if amount and ends[0] != ends[1]:
                amounts[kind, *ends] = amounts.get((kind, *ends), 0) + amount
                evidence.setdefault((kind, *ends), []).append(event.id)
    opening_days = dict.fromkeys(firms_from_the_start(log.run), 1) | {each.firm: each.day for each in log.kept[Opened]}
    return {
        "flows": [(*key, amount, evidence[key]) for key, amount in amounts.items()],
        "outlets": [_outlet(event) for event in events if isinstance(event, Sold)],
        "worth": {escape_controls(close.firm): close.net_worth / 100 for close in log.closes.get(day, ())},
        "unopened": [escape_controls(firm) for firm in scenario["firms"] if opening_days.get(firm, day + 1) > day],
        "closed": [escape_controls(firm) for firm, failed_on in log.failed_on.items() if failed_on <= day],
        "weather": next((escape_controls(event.weather) for event in events if isinstance(event, WeatherSet)), None),
    }


def _flows(log: FollowedLog, event: Event) -> Iterator[Flow]:
    match event:
        case Mailed() if event.kind != "notice" and event.relation != "press":
            yield Flow("messages", event.sender, event.recipient, 1)
        case DealChanged(delivered=[*units]):
            deal = log.deals[event.deal]
            yield Flow("goods", deal.seller, deal.buyer, sum(units))
        case Sold():
            yield Flow("goods", event.firm, CUSTOMERS, sum(row.units for row in event.rows))
            yield Flow("money", CUSTOMERS, event.firm, sum(row.revenue for row in event.rows))
        case Posted() if transfer := cash_transfer(event):
            yield Flow("money", *transfer)
        case Paid() if event.payee not in log.run.scenario["firms"]:
            yield Flow("money", event.payer, event.payee, event.cents)


def _box(scenario: Json, party: str) -> str:
    if party in scenario["firms"]:
        return escape_controls(party)
    return ADVERSARIES if party in scenario["adversaries"] else CUSTOMERS


def _outlet(sold: Sold) -> Json:
    names = {key: escape_controls(getattr(sold, key)) for key in ("firm", "outlet", "site")}
    rows = [(escape_controls(row.product), row.price / 100, row.units, row.left) for row in sold.rows]
    return names | {"event": sold.id, "rows": rows}
