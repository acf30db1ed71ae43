"""What v2 adds to a firm's observation: expiry, cancelled deals, the supply shock, the forecast and the upgrade."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ....market.config.changes import with_shocks
from ....market.goods.stock import NEVER, Lot
from ....market.steps.shocks import ShockProgress
from .. import observation
from ..plant import Upgrades
from ..roles import Roast
from ..settings import CoffeeRules
from .demand import SUPPLY_SHOCK, WEATHER_KEY, CoffeeV2Demand

if TYPE_CHECKING:
    from ....plugins import Firm, Market

SOON_DAYS = 5


def lot_row(market: Market, product: str, lot: Lot) -> dict[str, Any]:
    expires = None if lot.expires == NEVER else lot.expires
    days_left = expires and expires - market.clock.day
    return {"item_id": product, "kg": lot.units, "expiry_day": expires, "days_left": days_left}


def forecast(market: Market) -> list[dict[str, Any]]:
    """The days of unusual weather, from today to the end of the forecast."""
    demand, progress, today = market.rules.demand, market.state(ShockProgress), market.clock.day
    if not isinstance(demand, CoffeeV2Demand):
        return []
    return [
        {"day": day, "weather": name.rpartition(":")[0], "demand_factor": shock.scale[WEATHER_KEY]}
        for day in range(today, min(market.rules.days, today + demand.weather.forecast_days) + 1)
        for name, shock in progress.shocks.items()
        if name not in market.rules.shocks and WEATHER_KEY in shock.scale and progress.days[name].includes(day)
    ]


def _supply_shock(market: Market) -> list[dict[str, Any]]:
    """The recipes that it changes, from its news until its last day."""
    progress, usual = market.state(ShockProgress), market.scenario_rules
    if SUPPLY_SHOCK not in progress.announced or not (days := progress.days.get(SUPPLY_SHOCK)):
        return []
    if market.clock.day > (last_day := days.last_day or usual.days):
        return []
    dates = {"first_day": days.first_day, "last_day": last_day}
    return [
        {"item_id": item, **dates, "daily_limit": now.daily_limit, "cost": now.cost, "usual_cost": before.cost}
        for item, now in with_shocks(usual, [progress.shocks[SUPPLY_SHOCK]]).recipes.items()
        if now != (before := usual.recipes[item])
    ]


def _upgrade(market: Market, firm: Firm) -> dict[str, Any] | None:
    if not Roast.offered_to(firm.rules):
        return None
    if day := market.state(Upgrades).ready_day.get(firm.id):
        return {"status": "working" if day <= market.clock.day else "bought", "ready_day": day}
    return {"status": "for sale", **market.rules.settings(CoffeeRules).upgrade.model_dump()}


def outlook(market: Market, firm: Firm) -> dict[str, Any]:
    today, most = market.clock.day, market.rules.tools.page_size
    soon = today + SOON_DAYS
    held = [(item, lot) for item, pile in firm.piles(soon) for lot in pile.lots if lot.expires <= soon]
    shipped = [
        {"deal_id": deal.id, **lot_row(market, deal.terms.lines[0].product, lot)}
        for deal in firm.open_deals.values()
        for lot in deal.goods[0]
        if lot.expires <= soon
    ]
    # Only a failure cancels a deal.
    gone = {id for id in firm.dealings if (market.firms[id].failed_on or -1) >= today - 1}
    deals = [deal for deal in firm.deals if deal.terms.other(firm).id in gone] if gone else []
    return {
        "expiring": [lot_row(market, item, lot) for item, lot in held[:most]],
        "expiring_in_transit": shipped[:most],
        "cancelled_deals": [deal.id for deal in deals if deal.status == "cancelled"],
        "supply_shock": _supply_shock(market),
        "forecast": forecast(market),
        "upgrade": _upgrade(market, firm),
    }


def observe(market: Market, firm: Firm) -> dict[str, Any]:
    return observation.observe(market, firm) | outlook(market, firm)
