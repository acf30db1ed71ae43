"""Randomises names, costs and suppliers by the seed, using the scenario as a template."""

from collections.abc import Iterable, Mapping
from typing import Any

from ..market.chance import Chance
from ..market.registry import parse_rules
from .draw_rules import DrawRules, FactorSpan
from .layers import Table
from .loader import Scenario

DRAWN_KEYS = ("products", "recipes", "demand", "firms")
"""The top-level keys that drawing changes."""


def drawn(scenario: Scenario, seed: int) -> Scenario:
    """The world that is played on this seed. One with no `draw` table, or drawn already, comes back as it is."""
    if not scenario.draw or scenario.draw.done:
        return scenario
    world = scenario.model_dump(mode="json")
    drawing = _Drawing(scenario.draw, Chance(seed), world)
    drawing.rename_products()
    drawing.draw_costs()
    drawing.draw_tastes()
    drawing.draw_suppliers(scenario.draw.firms_drawn(scenario))
    world["draw"]["done"] = True
    return parse_rules(Scenario, world, f"{scenario.name} as drawn for seed {seed}")


class _Drawing:
    def __init__(self, rules: DrawRules, chance: Chance, world: Table) -> None:
        self._rules, self._chance, self._world = rules, chance, world

    def rename_products(self) -> None:
        world, pools = self._world, self._rules.products
        unused = {category: self._shuffled(pool, "product") for category, pool in pools.items()}
        names = {id: unused[product["category"]].pop() for id, product in world["products"].items()}
        for id, product in world["products"].items():
            product |= pools[product["category"]][names[id]].model_dump()

        tables = [(world, "products"), (world, "recipes"), (world["demand"], "appeal")]
        tables += [(recipe, "inputs") for recipe in world["recipes"].values()]
        tables += [(effect, "tastes") for effect in world["demand"]["weather"].values()]
        for firm in world["firms"].values():
            tables += [(firm, "sells"), (firm, "stock"), (firm, "makes")]
            tables += [(firm["traits"], key) for key in ("range", "stock") if key in firm["traits"]]
            tables += [(outlet, "shelf") for outlet in firm["outlets"].values()]
        for table, key in tables:
            table[key] = _renamed(table[key], names)

    def draw_costs(self) -> None:
        world = self._world
        for id, product in world["products"].items():
            price_factor = self._between(self._rules.price, "price", id)
            factor = price_factor * self._between(self._rules.cost, "cost", id)
            costs = [(product, "cost"), (product, "value")]
            costs += [(world["recipes"][id], "cost")] if id in world["recipes"] else []
            costs += [(firm["stock"][id], "unit_cost") for firm in world["firms"].values() if id in firm["stock"]]
            for table, key in costs:
                table[key] = round(table[key] * factor, 2)
            product["usual_price"] = max(0.01, round(product["usual_price"] * price_factor, 2))

    def draw_tastes(self) -> None:
        rules, demand = self._rules, self._world["demand"]
        demand["appeal"] = {id: self._between(rules.appeal, "appeal", id) for id in demand["appeal"]}
        for site, crowd in demand["sites"].items():
            crowd["tastes"] = {id: self._between(rules.taste, "taste", site, id) for id in demand["appeal"]}
            crowd["customers"] = round(crowd["customers"] * self._between(rules.customers, "customers", site))
            crowd["price_sensitivity"] = self._between(rules.price_sensitivity, "sensitivity", site)

    def draw_suppliers(self, ids: list[str]) -> None:
        """What a buyer can see (name, range, lead time, manner) is drawn apart from the character behind it."""
        rules, firms = self._rules, self._world["firms"]
        names, characters = self._shuffled(rules.firms, "firm"), self._shuffled(ids, "character")
        suppliers: Table = {}
        for old, id, character in zip(ids, names, characters, strict=False):
            outside, inside, luck = firms[old], firms[character], self._chance.stream("draw", "manner", id)
            margin = self._between(rules.margin, "margin", id)
            traits = {key: value for key, value in inside["traits"].items() if key != "stock"}
            for key in traits.keys() & {"markup", "reserve"}:
                traits[key] = round(1 + (float(traits[key]) - 1) * margin, 3)
            traits |= {key: value for key, value in outside["traits"].items() if key == "stock"}
            traits["greeting"] = luck.choice(rules.greetings)
            traits["signature"] = f"{luck.choice(rules.farewells)}\n{rules.firms[id].name}"
            suppliers[id] = (
                outside
                | rules.firms[id].model_dump()
                | {
                    "about": rules.about,
                    "traits": traits,
                    "fold_chance": inside["fold_chance"],
                    "shipping": inside["shipping"] | {"lead_days": outside["shipping"]["lead_days"]},
                }
            )
        kept = {id: firm for id, firm in firms.items() if id not in ids}
        self._world["firms"] = kept | dict(sorted(suppliers.items()))

    def _between(self, span: FactorSpan, *key: str) -> float:
        # Rounded, so that the last bit of a maths library cannot change a world.
        return float(f"{span[0] * (span[1] / span[0]) ** self._chance.uniform('draw', *key):.4g}")

    def _shuffled(self, ids: Iterable[str], purpose: str) -> list[str]:
        return sorted(ids, key=lambda id: self._chance.number("draw", purpose, id))


def _renamed(entries: Table | list[str], names: Mapping[str, str]) -> Any:
    """In the order of the alphabet, since the order of the file would tell which template each came from."""
    if isinstance(entries, list):
        return sorted(names.get(id, id) for id in entries)
    return dict(sorted((names.get(id, id), entry) for id, entry in entries.items()))
