"""The `[draw]` table of a scenario: the pools and ranges from which each seed gets its own world."""

from collections import Counter
from typing import Annotated

from pydantic import Field

from ..market.config.rules import Address, FirmName, Rules
from ..market.config.schema import Factor, Name, Section
from ..market.demand.logit import Logit

_Positive = Annotated[Factor, Field(gt=0)]
FactorSpan = tuple[_Positive, _Positive]


class DrawnProduct(Section):
    name: str
    aliases: list[str] = []


class DrawnFirm(Section):
    name: FirmName
    address: Address


class DrawRules(Section):
    """Each range is sampled log-uniformly."""

    done: bool = False
    """Set by drawing, so that no world is drawn twice."""
    price: FactorSpan = (1, 1)
    """Multiplies a product's usual price and all its costs."""
    cost: FactorSpan = (1, 1)
    """Multiplies its costs once more."""
    appeal: FactorSpan
    """Replaces a product's appeal."""
    taste: FactorSpan
    """Replaces each site's taste for it."""
    customers: FactorSpan = (1, 1)
    """Multiplies a site's customers."""
    price_sensitivity: FactorSpan
    """Replaces a site's price sensitivity."""
    margin: FactorSpan = (1, 1)
    """Multiplies the part of a supplier's markup and reserve that is above its cost."""
    role: Name = "supplier"
    """The role of the firms whose names and traits are randomised."""
    about: str
    """Their entry in the directory."""
    greetings: Annotated[list[str], Field(min_length=1)]
    farewells: Annotated[list[str], Field(min_length=1)]
    products: dict[str, dict[Name, DrawnProduct]]
    """By category, then by id."""
    firms: dict[Name, DrawnFirm]

    def firms_drawn(self, rules: Rules) -> list[str]:
        """The firms to randomise. The evaluated firm and fraudsters' victims keep their ids, so they are left out."""
        lists = [each.traits.get("victims") for each in rules.adversaries.values()]
        named = [rules.evaluated, *(id for victims in lists if isinstance(victims, list) for id in victims)]
        return [id for id, firm in rules.firms.items() if firm.role == self.role and id not in named]

    def check(self, rules: Rules) -> None:
        if not isinstance(rules.demand, Logit):
            raise ValueError("draw: Only a world with logit demand can be drawn")
        for category, needed in Counter(product.category for product in rules.products.values()).items():
            if len(self.products.get(category, ())) < needed:
                raise ValueError(f"draw.products.{category}: It needs a name for each such product, so {needed}")
        if twice := [id for id, n in Counter(id for pool in self.products.values() for id in pool).items() if n > 1]:
            raise ValueError(f"draw.products: {twice[0]!r} is used twice")
        drawn = self.firms_drawn(rules)
        if len(self.firms) < len(drawn):
            raise ValueError(f"draw.firms: It needs a name for each {self.role}, so {len(drawn)}")
        if taken := [id for id in self.firms if id in rules.firms and id not in drawn]:
            raise ValueError(f"draw.firms: {taken[0]!r} is the id of a firm that is not drawn")
