"""Draws what customers like and will pay, and how that drifts. It leaves alone whatever the user has set."""

from ..market.chance import Chance
from .draw_rules import DrawRules, FactorSpan
from .layers import TomlTable


def log_uniform(chance: Chance, span: FactorSpan, *key: str | int) -> float:
    return _rounded(span[0] * (span[1] / span[0]) ** chance.uniform("draw", *key))


def _rounded(number: float) -> float:
    """So that the last bit of a maths library cannot change a world."""
    return float(f"{number:.4g}")


class TasteDrawing:
    def __init__(self, rules: DrawRules, chance: Chance, world: TomlTable) -> None:
        self._rules, self._chance, self._world, self._demand = rules, chance, world, world["demand"]
        self._kept = set(rules.keep)

    def draw(self) -> None:
        for product in self._demand["appeal"]:
            if self._rules.appeal and f"demand.appeal.{product}" not in self._kept:
                self._demand["appeal"][product] = log_uniform(self._chance, self._rules.appeal, "appeal", product)
        for site in self._demand["sites"]:
            self._draw_site(site)
        self._draw_drift()
        for site, product in self._pairs():
            for table, value in self._preferences(site, product, period=0).items():
                self._demand["sites"][site][table][product] = value

    def _draw_site(self, site: str) -> None:
        rules, chance, settings, at = self._rules, self._chance, self._demand["sites"][site], f"demand.sites.{site}"
        if f"{at}.customers" not in self._kept:
            settings["customers"] = round(
                settings["customers"] * log_uniform(chance, rules.customers, "customers", site)
            )
        if rules.price_sensitivity and f"{at}.price_sensitivity" not in self._kept:
            settings["price_sensitivity"] = log_uniform(chance, rules.price_sensitivity, "sensitivity", site)
        if rules.taste:
            free = [product for product in self._demand["appeal"] if not self._keeps_taste(site, product)]
            own = {name: taste for name, taste in settings["tastes"].items() if f"{at}.tastes.{name}" in self._kept}
            settings["tastes"] = own | {name: log_uniform(chance, rules.taste, "taste", site, name) for name in free}

    def _draw_drift(self) -> None:
        if not (drift := self._rules.drift):
            return
        for period in range(1, self._world["days"] // drift.every_days + 1):
            pairs = [pair for pair in self._pairs() if self._chance.uniform("drift", period, *pair) < drift.share]
            changes = {
                f"demand.sites.{site}.{table}.{product}": value
                for site, product in pairs
                for table, value in self._preferences(site, product, period).items()
            }
            if changes:
                days = [period * drift.every_days + 1, (period + 1) * drift.every_days]
                self._world["shocks"].setdefault(f"drift_{period}", {"day": days, "set": changes})

    def _pairs(self) -> list[tuple[str, str]]:
        return [(site, product) for site in self._demand["sites"] for product in self._demand["appeal"]]

    def _preferences(self, site: str, product: str, period: int) -> dict[str, float]:
        """The drawn taste and sensitivity, by the name of the site's table."""
        rules, settings, at = self._rules, self._demand["sites"][site], f"demand.sites.{site}"
        keeps_sensitivity = self._kept and not self._kept.isdisjoint(
            (f"{at}.price_sensitivity", f"{at}.sensitivities.{product}")
        )
        tables = (
            ("tastes", rules.liking, self._keeps_taste(site, product)),
            ("sensitivities", rules.sensitivity, keeps_sensitivity),
        )
        return {
            table: _rounded(
                settings[table].get(product, 1) * log_uniform(self._chance, span, table, site, product, period)
            )
            for table, span, is_kept in tables
            if span != (1, 1) and not is_kept
        }

    def _keeps_taste(self, site: str, product: str) -> bool:
        if not self._kept:
            return False
        names = product, self._world["products"][product]["category"]
        return any(f"demand.sites.{site}.tastes.{name}" in self._kept for name in names)
