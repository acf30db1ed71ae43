"""A score that no policy can pass. docs/ladder.md says what each bound relaxes and assumes."""

from ...market.config.rules import Rules
from ...market.model import Market
from ...market.registry import parts_of
from . import logit_ceiling


def ceiling(rules: Rules, seed: int) -> float | None:
    """For the evaluated firm, in currency units. None for a world that has no known bound."""
    market = Market(rules, parts_of(rules), seed, {})
    # Any plug-in may add a way to earn, so a bound holds only where there is no other plug-in than its own.
    most_profit, *others = [plugin.ceiling for plugin in market.parts.plugins.values()] or [logit_ceiling.most_profit]
    if others or not most_profit or (profit := most_profit(market)) is None:
        return None
    opening = market.firms[rules.evaluated].books.opening_worth / 100
    return round(max(0, opening + profit) - (opening if rules.score == "net_income" else 0), 2)
