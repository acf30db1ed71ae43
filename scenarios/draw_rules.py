"""The `[draw]` table of a scenario: the pools and ranges from which each seed gets its own world."""

from collections import Counter
from typing import Annotated

from pydantic import Field

from ..market.config.firms import Address, FirmName
from ..market.config.rules import Rules
from ..market.config.schema import Factor, Name, OrOff, Section, Share, SomeDays
from ..market.demand.logit import Logit

_Positive = Annotated[Factor, Field(gt=0)]
FactorSpan = tuple[_Positive, _Positive]


class DrawnProduct(Section):
    name: str
    aliases: list[str] = []


class DrawnFirm(Section):
    name: FirmName
    address: Address


class DriftRules(Section):
    """Unannounced changes of taste. Each becomes a shock that lasts for good."""

    every_days: Annotated[SomeDays, Field(ge=10)]
    """There is one in each period of this length, after the first, on a day that the seed draws."""
    share: Share
    """The chance, for each site and product, that its `liking` and `sensitivity` are drawn again."""


class DrawRules(Section):
    """Each range is sampled log-uniformly."""

    done: bool = False
    """Set by drawing, so that no world is drawn twice."""
    keep: list[str] = []
    """Keys under `demand` that stay as they are. Any that a later file or `--set` gives is added."""
    price: FactorSpan = (1, 1)
    """Multiplies a product's usual price and all its costs."""
    cost: FactorSpan = (1, 1)
    """Multiplies its costs once more."""
    appeal: FactorSpan | None = None
    """Replaces a product's appeal."""
    taste: FactorSpan | None = None
    """Replaces each site's taste for it."""
    liking: FactorSpan = (1, 1)
    """Multiplies each site's taste for it."""
    customers: FactorSpan = (1, 1)
    """Multiplies a site's customers."""
    price_sensitivity: FactorSpan | None = None
    """Replaces a site's price sensitivity."""
    sensitivity: FactorSpan = (1, 1)
    """Multiplies that, for each product."""
    drift: Annotated[DriftRules | None, OrOff] = None
    margin: FactorSpan = (1, 1)
    """Multiplies the part of a supplier's markup and reserve that is above its cost."""
    role: Name = "supplier"
    """The role of the firms whose names and traits are randomised."""
    about: str = ""
    """Their entry in the directory."""
    greetings: Annotated[list[str], Field(min_length=1)] = ["Hello,"]
    farewells: Annotated[list[str], Field(min_length=1)] = ["Kind regards,"]
    products: dict[str, dict[Name, DrawnProduct]] = {}
    """New names, by category and then by id. With none, products keep theirs."""
    firms: dict[Name, DrawnFirm] = {}
    """New names. With none, no firm is drawn."""

    def firms_drawn(self, rules: Rules) -> list[str]:
        """The firms to randomise. The evaluated firm and fraudsters' victims keep their ids, so they are left out."""
        if not self.firms:
            return []
        lists = [each.traits.get("victims") for each in rules.adversaries.values()]
        named = [rules.evaluated, *(id for victims in lists if isinstance(victims, list) for id in victims)]
        return [id for id, firm in rules.firms.items() if firm.role == self.role and id not in named]

    def check(self, rules: Rules) -> None:
        if not isinstance(rules.demand, Logit):
            raise ValueError("draw: Only a world with logit demand can be drawn. Set `draw = false`")
        for category, needed in Counter(product.category for product in rules.products.values()).items():
            if self.products and len(self.products.get(category, ())) < needed:
                raise ValueError(f"draw.products.{category}: It needs a name for each such product, so {needed}")
        if twice := [id for id, n in Counter(id for pool in self.products.values() for id in pool).items() if n > 1]:
            raise ValueError(f"draw.products: {twice[0]!r} is used twice")
        drawn = self.firms_drawn(rules)
        if len(self.firms) < len(drawn):
            raise ValueError(f"draw.firms: It needs a name for each {self.role}, so {len(drawn)}")
        if taken := [id for id in self.firms if id in rules.firms and id not in drawn]:
            raise ValueError(f"draw.firms: {taken[0]!r} is the id of a firm that is not drawn")
