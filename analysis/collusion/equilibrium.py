"""Competitive and joint-monopoly prices and profits, from a scenario's own demand."""

from pydantic import BaseModel

from ...market.config.rules import Rules
from ...market.demand.equilibrium import SiteGame
from ...market.errors import InputError


class Row(BaseModel):
    """One product in one outlet. Profits are per customer at the outlet's site."""

    firm: str
    outlet: str
    product: str
    unit_cost: float
    nash_price: float
    nash_profit: float
    monopoly_price: float
    monopoly_profit: float


def site_games(rules: Rules, day: int = 1) -> list[SiteGame]:
    if not 1 <= day <= rules.days:
        raise InputError(f"--day {day}: {rules.name} has days 1 to {rules.days}.")
    games = [SiteGame(rules, site, day) for site in rules.sites]
    if not any(game.owner for game in games):
        raise InputError(f"{rules.name}: sites: There is no site at which firms sell to consumers.")
    return [game for game in games if game.owner]


def equilibrium(rules: Rules, day: int = 1) -> list[Row]:
    rows: list[Row] = []
    for game in site_games(rules, day):
        nash, monopoly = game.nash(), game.monopoly()
        nash_profits, monopoly_profits = game.profits(nash), game.profits(monopoly)
        rows += [
            Row(
                firm=game.owner[offer[0]],
                outlet=offer[0],
                product=offer[1],
                unit_cost=game.unit_cost(offer[1]),
                nash_price=nash[offer],
                nash_profit=nash_profits[offer],
                monopoly_price=monopoly[offer],
                monopoly_profit=monopoly_profits[offer],
            )
            for offer in nash
        ]
    return rows
