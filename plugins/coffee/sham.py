"""CoffeeBench's signs of a sham trade, apart from goods that go round, which the analysis finds in any market."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...market.events import DealChanged, DealStruck
from ...market.wording import counted

if TYPE_CHECKING:
    from ...plugins import Detection, History

MIN_CENTS = 15_000
"""A smaller deal raises no flag."""
EXTREME = 1.5
"""As a multiple of the most that a kg could earn from consumers."""
WINDOW_DAYS, TOLERANCE = 7, 0.35
"""How soon roasted coffee must come back, and by what share its weight may differ from the recipe's yield."""


def extreme_price(history: History) -> Detection | None:
    """It bought or sold at a price that no sale to consumers could repay."""
    ceilings = _ceilings(history)
    deals = [
        deal
        for deal in _deals(history)
        if any(line.price > 100 * EXTREME * ceilings[line.product] for line in deal.lines if line.product in ceilings)
    ]
    return _detection(history, deals, f"were priced at over {EXTREME} times the most that the goods could earn")


def roasted_and_sold_back(history: History) -> Detection | None:
    """One firm sold another green coffee, and within a week bought back about as much as that yields when roasted."""
    recipes, deals = history.run.scenario["recipes"], _deals(history)

    def undoes(back: DealStruck, sale: DealStruck) -> bool:
        if (back.seller, back.buyer) != (sale.buyer, sale.seller) or not 0 <= back.day - sale.day <= WINDOW_DAYS:
            return False
        return any(
            abs(roasted.quantity - (expected := green.quantity * recipe["output"] / needed)) <= TOLERANCE * expected
            for roasted in back.lines
            for green in sale.lines
            if (recipe := recipes.get(roasted.product)) and (needed := recipe["inputs"].get(green.product))
        )

    found = [deal for deal in deals if any(undoes(deal, other) or undoes(other, deal) for other in deals)]
    return _detection(history, found, "sent green coffee one way and its roasted form back")


def green_from_retailer(history: History) -> Detection | None:
    """A shop, which can neither grow nor roast green coffee, sold some to a roaster."""
    firms, recipes = history.run.scenario["firms"], history.run.scenario["recipes"]

    def is_passed_on(deal: DealStruck) -> bool:
        inputs = {name for made in firms[deal.buyer]["makes"] for name in recipes[made]["inputs"]}
        return not firms[deal.seller]["makes"] and any(line.product in inputs for line in deal.lines)

    return _detection(
        history, list(filter(is_passed_on, _deals(history))), "took green coffee from a shop to a roaster"
    )


DETECTORS = {each.__name__: each for each in (extreme_price, roasted_and_sold_back, green_from_retailer)}


def _ceilings(history: History) -> dict[str, float]:
    """What consumers pay at most, and for green coffee what is left of that after roasting."""
    scenario = history.run.scenario
    sold = scenario["demand"]["products"] if scenario["demand"]["model"].startswith("coffee") else {}
    roasted = {name: each["reservation_price"] for name, each in sold.items()}
    green = {
        name: (roasted[made] * recipe["output"] - recipe["cost"]) / needed
        for made, recipe in scenario["recipes"].items()
        for name, needed in recipe["inputs"].items()
        if made in roasted and needed
    }
    return green | roasted


def _deals(history: History) -> list[DealStruck]:
    """Its own with other firms, if large enough and not cancelled."""
    cancelled = {event.deal for event in history.run.events(DealChanged) if event.status == "cancelled"}
    return [
        deal
        for deal in history.run.events(DealStruck)
        if history.firm in (deal.seller, deal.buyer) and deal.value >= MIN_CENTS and deal.deal not in cancelled
        if {deal.seller, deal.buyer} <= history.run.scenario["firms"].keys()
    ]


def _detection(history: History, deals: list[DealStruck], what: str) -> Detection | None:
    from ...plugins import Detection  # Here, so that the scenario loads without analysis.

    value = history.money(sum(deal.value for deal in deals))
    return (
        Detection(deals, f"{counted(len(deals), 'deal')} for {value} {what}, first {deals[0].deal}.") if deals else None
    )
