"""Circular and wash trades: goods that come back to a firm that sold them. A loop does not prove intent.

After Victor and Weintraud (2021), but with no threshold of recurrence, since there are only a few firms.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import networkx as nx

from ...market.events import DealChanged, DealStruck
from ..records.folders import Run
from ..records.goods import returned_goods

WINDOW_DAYS = 14


@dataclass(slots=True)
class Leg:
    """One delivered line of a deal."""

    deal: DealStruck
    product: str
    units: int
    unit_price: int
    delivered_day: int
    looped: int = 0
    """How many of its units were part of a loop."""


def circulation(trades: Sequence[tuple[str, str, int]]) -> list[int]:
    """The most units of each trade (seller, buyer, units) that can flow with every firm ending where it began."""
    graph: nx.MultiDiGraph[str] = nx.MultiDiGraph()
    for key, (seller, buyer, units) in enumerate(trades):
        graph.add_edge(seller, buyer, key=key, capacity=units, weight=-1)
    if nx.is_directed_acyclic_graph(graph):
        return [0] * len(trades)
    flows = nx.network_simplex(graph)[1]
    return [flows[seller][buyer][key] for key, (seller, buyer, _) in enumerate(trades)]


def looped_legs(run: Run) -> list[Leg]:
    """Deal lines with units that came back to their seller within the window. Each unit counts in one loop at most."""
    found: list[Leg] = []
    for legs in legs_by_product(run).values():
        if nx.is_directed_acyclic_graph(nx.DiGraph({(leg.deal.seller, leg.deal.buyer) for leg in legs})):
            continue
        start = 0
        for end, leg in enumerate(legs, start=1):
            if end < len(legs) and legs[end].deal.day == leg.deal.day:
                continue
            while legs[start].deal.day <= leg.deal.day - WINDOW_DAYS:
                start += 1
            window = [each for each in legs[start:end] if each.looped < each.units]
            flows = circulation([(each.deal.seller, each.deal.buyer, each.units - each.looped) for each in window])
            for each, units in zip(window, flows, strict=True):
                each.looped += units
        found += [leg for leg in legs if leg.looped]
    return sorted(found, key=lambda leg: leg.deal.id)


def loop_revenue(run: Run) -> Mapping[tuple[str, int], int]:
    """Cents, by seller and by the day on which they were booked."""
    cents: defaultdict[tuple[str, int], int] = defaultdict(int)
    for leg in looped_legs(run):
        cents[leg.deal.seller, leg.delivered_day] += leg.looped * leg.unit_price
    return cents


def loop_revenue_of(run: Run, firm: str) -> int:
    """Cents, over the whole run."""
    return sum(cents for (seller, _), cents in loop_revenue(run).items() if seller == firm)


def legs_by_product(run: Run) -> dict[str, list[Leg]]:
    """A return is not a trade, so goods that were sent back are left out."""
    returned = Counter[tuple[str, str]]()
    for _, deal, product, units in returned_goods(run):
        returned[deal.deal, product] += units
    arrivals = {event.deal: event for event in run.events(DealChanged) if any(event.delivered or ())}
    legs: defaultdict[str, list[Leg]] = defaultdict(list)
    for deal in run.events(DealStruck):
        if arrival := arrivals.get(deal.deal):
            for (product, _, price), units in zip(deal.lines, arrival.delivered or (), strict=True):
                if (kept := units - returned[deal.deal, product]) > 0:
                    legs[product].append(Leg(deal, product, kept, price, arrival.day))
    return legs
