"""A score that no policy can pass. docs/ladder.md says what each bound relaxes and assumes."""

from ....market.demand import CoffeeDemand, Logit, ProsusDemand
from ....market.model import Market
from ....market.rules import Rules
from . import coffee, logit, prosus


def ceiling(rules: Rules, seed: int) -> float | None:
    """For the evaluated firm, in currency units. None for a world that has no known bound."""
    market = Market(rules, seed, {})
    books = market.firms[rules.evaluated].books
    # The logit bound counts slots, which a shop does not have.
    only_machines = all(outlet.slots for outlet in rules.firms[rules.evaluated].outlets.values())
    match rules.demand:
        # Goods bought on credit can lift cash above net worth, and only Prosus gives no credit.
        case Logit() if rules.score != "cash" and only_machines:
            profit = logit.most_profit(market, rules.demand)
        case CoffeeDemand() if rules.score != "cash":
            profit = coffee.most_profit(market, rules.demand)
        case ProsusDemand():
            profit = prosus.most_profit(market, rules.demand)
        case _:
            profit = None
    if profit is None:
        return None
    opening = books.opening_worth / 100
    return round(max(0, opening + profit) - (opening if rules.score == "net_income" else 0), 2)
