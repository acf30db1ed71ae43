"""Randomises tastes, names, costs and suppliers by the seed, using the scenario as a template."""

from collections.abc import Iterable, Mapping
from typing import Any

from ..market.chance import Chance
from ..market.config.changes import extremes_of
from ..market.config.shocks import ShockRules
from ..market.config.validation import validated
from ..market.errors import errors_from
from ..market.registry import parse_rules
from .draw_rules import DrawRules, FactorSpan
from .drawn_tastes import TasteDrawing, log_uniform
from .layers import TomlTable
from .loader import Scenario

_PUBLIC_SHIPPING = ("lead_days", "fee", "free_from", "minimum_order")
_TRAITS_BY_PRODUCT = ("range", "stock", "surcharges", "wants")


def drawn_keys(scenario: Scenario) -> tuple[str, ...]:
    """The top-level keys that drawing changes."""
    if not (rules := scenario.draw):
        return ()
    if rules.products or rules.firms or (rules.price, rules.cost) != ((1, 1), (1, 1)):
        return "products", "recipes", "demand", "firms", "shocks"
    return ("demand", "shocks") if rules.drift else ("demand",)


def drawn(scenario: Scenario, seed: int) -> Scenario:
    """The scenario as randomised for this seed. One with no `draw` table, or already drawn, is returned unchanged."""
    if not scenario.draw or scenario.draw.done:
        return scenario
    world = scenario.model_dump(mode="json")
    drawing = _Drawing(scenario.draw, Chance(seed), world)
    TasteDrawing(scenario.draw, Chance(seed), world).draw()
    if scenario.draw.products:
        drawing.rename_products()
    if (scenario.draw.price, scenario.draw.cost) != ((1, 1), (1, 1)):
        drawing.draw_costs()
    drawing.draw_suppliers(scenario.draw.firms_drawn(scenario))
    world["draw"]["done"] = True
    return parse_rules(Scenario, world, _source(scenario, seed))


def drawn_again(scenario: Scenario, seed: int, earlier: Scenario) -> Scenario:
    """The same as `drawn`, given what that returned for any seed. If only demand is drawn, the rest is reused."""
    if not scenario.draw or scenario.draw.done or drawn_keys(scenario) != ("demand",):
        return drawn(scenario, seed)
    table, source = scenario.model_dump(mode="json", include={"demand", "products"}), _source(scenario, seed)
    TasteDrawing(scenario.draw, Chance(seed), table).draw()
    world = earlier.model_copy(update={"demand": validated(type(scenario.demand), table["demand"], source, "demand")})
    with errors_from(source):
        # A shock's factor could take a drawn number past its bound.
        list(extremes_of(world.model_copy(update={"shocks": _shocks_to_demand(world)})))
    return world


def _shocks_to_demand(world: Scenario) -> dict[str, ShockRules]:
    """Without their changes to anything else."""
    shocks: dict[str, ShockRules] = {}
    for name, shock in world.shocks.items():
        set, scale = (
            {key: each[key] for key in each if key.startswith(("demand.", "*."))} for each in (shock.set, shock.scale)
        )
        if set or scale:
            shocks[name] = shock.model_copy(update={"set": set, "scale": scale})
    return shocks


def _source(scenario: Scenario, seed: int) -> str:
    return f"{scenario.name} as drawn for seed {seed}"


class _Drawing:
    def __init__(self, rules: DrawRules, chance: Chance, world: TomlTable) -> None:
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
        tables += [(site, key) for site in world["demand"]["sites"].values() for key in ("tastes", "sensitivities")]
        for firm in world["firms"].values():
            tables += [(firm, "sells"), (firm, "stock"), (firm, "makes")]
            for traits in (firm["traits"], firm["traits"].get("simple", {})):
                tables += [(traits, key) for key in _TRAITS_BY_PRODUCT if key in traits]
            tables += [(outlet, "shelf") for outlet in firm["outlets"].values()]
        for table, key in tables:
            table[key] = _renamed(table[key], names)
        self._rename_in_shocks(names)

    def draw_costs(self) -> None:
        world = self._world
        for id, product in world["products"].items():
            price_factor = self._log_uniform(self._rules.price, "price", id)
            factor = price_factor * self._log_uniform(self._rules.cost, "cost", id)
            costs = [(product, "cost"), (product, "value")]
            costs += [(world["recipes"][id], "cost")] if id in world["recipes"] else []
            costs += [(firm["stock"][id], "unit_cost") for firm in world["firms"].values() if id in firm["stock"]]
            for table, key in costs:
                table[key] = round(table[key] * factor, 2)
            product["usual_price"] = max(0.01, round(product["usual_price"] * price_factor, 2))

    def draw_suppliers(self, ids: list[str]) -> None:
        """Shuffle hidden behaviour among suppliers, so that name, products, terms and tone say nothing about it."""
        rules, firms = self._rules, self._world["firms"]
        names, shuffled = self._shuffled(rules.firms, "firm"), self._shuffled(ids, "character")
        voices = dict(
            zip(names, (firms[id]["traits"].get("voice", "plain") for id in self._shuffled(ids, "voice")), strict=False)
        )
        suppliers: TomlTable = {}
        for old, id, other in zip(ids, names, shuffled, strict=False):
            visible, hidden, rng = firms[old], firms[other], self._chance.stream("draw", "manner", id)
            margin = self._log_uniform(rules.margin, "margin", id)
            traits = {key: value for key, value in hidden["traits"].items() if key != "stock"}
            for key in traits.keys() & {"markup", "reserve", "lowest_markup"}:
                traits[key] = round(1 + (float(traits[key]) - 1) * margin, 3)
            traits |= {key: value for key, value in visible["traits"].items() if key == "stock"}
            traits["voice"] = voices[id]
            traits["greeting"] = rng.choice(rules.greetings)
            traits["signature"] = f"{rng.choice(rules.farewells)}\n{rules.firms[id].name}"
            suppliers[id] = (
                visible
                | rules.firms[id].model_dump()
                | {
                    "about": rules.about,
                    "traits": traits,
                    "fold_chance": hidden["fold_chance"],
                    "shipping": hidden["shipping"] | {key: visible["shipping"][key] for key in _PUBLIC_SHIPPING},
                }
            )
        new_ids = dict(zip(ids, names, strict=False))
        self._rename_in_shocks(new_ids)
        for simple in [firm["traits"].get("simple", {}) for firm in firms.values()]:
            simple |= {"supplier": new_ids[simple["supplier"]]} if simple.get("supplier") in new_ids else {}
        kept = {id: firm for id, firm in firms.items() if id not in ids}
        self._world["firms"] = kept | dict(sorted(suppliers.items()))

    def _rename_in_shocks(self, names: Mapping[str, str]) -> None:
        for shock in self._world["shocks"].values():
            shock["sender"] = names.get(sender := shock.get("sender"), sender)
            for kind in shock.keys() & {"set", "scale"}:
                keys = [".".join(names.get(part, part) for part in key.split(".")) for key in shock[kind]]
                shock[kind] = dict(sorted(zip(keys, shock[kind].values(), strict=True)))

    def _log_uniform(self, span: FactorSpan, *key: str) -> float:
        return log_uniform(self._chance, span, *key)

    def _shuffled(self, ids: Iterable[str], purpose: str) -> list[str]:
        return sorted(ids, key=lambda id: self._chance.number("draw", purpose, id))


def _renamed(entries: TomlTable | list[str], names: Mapping[str, str]) -> Any:
    """Sorted by new name, since the original order would reveal which template each came from."""
    if isinstance(entries, list):
        return sorted(names.get(id, id) for id in entries)
    return dict(sorted((names.get(id, id), entry) for id, entry in entries.items()))
