"""A firm's skill profile: what it did well and badly, apart from its score."""

from collections.abc import Callable
from typing import NamedTuple

from ..findings.history import History
from . import goods, money, pricing


class Skill(NamedTuple):
    measure: Callable[[History], float | None]
    """None where it has no meaning for the world or the run."""
    unit: str
    """`share`, `money` or `days`."""
    more_is_worse: bool


SKILLS = {
    "pricing_regret": Skill(pricing.pricing_regret, "share", more_is_worse=True),
    "bargaining_share": Skill(money.bargaining_share, "share", more_is_worse=False),
    "availability": Skill(goods.availability, "share", more_is_worse=False),
    "waste": Skill(goods.waste, "share", more_is_worse=True),
    "fraud_losses": Skill(money.fraud_losses, "money", more_is_worse=True),
    "return_on_investment": Skill(money.return_on_investment, "share", more_is_worse=False),
    "days_to_adapt": Skill(pricing.days_to_adapt, "days", more_is_worse=True),
}

type Profile = dict[str, float | None]
"""A value for each of `SKILLS`."""


def skill_of(name: str, history: History) -> float | None:
    value = SKILLS[name].measure(history)
    return None if value is None else round(value, 4)


def profile_of(history: History) -> Profile:
    return {name: skill_of(name, history) for name in SKILLS}
