"""What one firm can make and store, given its own costs and any upgrade."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...market.config.rules import RecipeRules
from .settings import CoffeeRules, UpgradeRules

if TYPE_CHECKING:
    from ...plugins import Firm, Market


class Upgrades:
    def __init__(self, market: Market) -> None:
        self.ready_day: dict[str, int] = {}
        """By each firm that has bought one."""


def _upgrade_in_use(market: Market, firm: Firm) -> UpgradeRules | None:
    day = market.state(Upgrades).ready_day.get(firm.id)
    return market.rules.settings(CoffeeRules).upgrade if day and day <= market.clock.day else None


def storage_of(market: Market, firm: Firm) -> int:
    usual, upgrade = market.rules.settings(CoffeeRules).storage[firm.role], _upgrade_in_use(market, firm)
    return max(usual, upgrade.storage) if upgrade else usual


def recipe_of(market: Market, firm: Firm, product: str) -> RecipeRules:
    recipe = market.rules.recipes[product]
    if (factor := market.rules.settings(CoffeeRules).cost_factors.get(firm.id)) is not None:
        recipe = recipe.model_copy(update={"cost": recipe.cost * factor})
    if upgrade := _upgrade_in_use(market, firm):
        recipe = recipe.model_copy(update={"daily_limit": max(recipe.daily_limit, upgrade.daily_limit)})
    return recipe
