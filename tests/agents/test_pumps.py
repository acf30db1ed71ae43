"""Short forms of the search in benchmarks/pumps, which docs/exploits.md describes."""

from dataclasses import replace

import pytest
from pumps.moves import Move
from pumps.search import SETTINGS, replay, search

from support.suites import slow
from vendmarket.agents.reference.operator import Operator
from vendmarket.agents.reference.trader import Trader, lines_of, total_of

SEEDS = (101, 102, 103)


class Overpays(Operator):
    """It buys whatever it could retail at a profit, forgetting what suppliers charge."""

    def _bids_for(self, offered, promised):
        return lines_of(offered, {product: 0.9 * self.usual_price(product) for product in offered})


class TrustsItsBooks(Operator):
    """It checks only an offer's total, and values goods at their average cost, with no limit."""

    count_stock = Trader.count_stock

    def answer_unsolicited(self, offer):
        yield from self.count_stock()
        offered = {line["product"]: line["quantity"] for line in offer["lines"] if offer["you"] == "buy"}
        room = {
            name: int(20 * self.daily_need(name)) - self.position(name) for name in offered if name in self.unit_cost
        }
        units = {name: min(offered[name], room[name]) for name in room if room[name] > 0}
        terms = lines_of(units, {name: max(0.01, round(0.95 * self.unit_cost[name], 2)) for name in units})
        if not terms:
            yield from self.reject(offer, "No.")
        elif units == offered and offer["total"] <= total_of(terms) + 0.005:
            yield from self.accept_or_reject(offer)
        else:
            yield from self.counter_or_reject(offer, lines=terms, payment_days=0)


def short(scenario, days, rival=None):
    others = dict.fromkeys(("rival_a", "rival_b"), rival) if rival else {}
    return replace(SETTINGS[scenario], search_days=days, replay_days=days, others=others)


@pytest.mark.parametrize(
    ("scenario", "role", "days", "tries"),
    [
        ("vending", "operator", 12, 3),
        *slow(
            ("vending", "supplier", 15, 6),
            ("coffee", "retailer", 90, 2),
            ("arena", "supplier", 30, 4),
            ("vendsim", "supplier", 60, 4),
        ),
    ],
)
def test_a_short_search_finds_nothing(scenario, role, days, tries):
    setting = short(scenario, days)
    assert replay(setting, search(setting, role, tries, seed_count=1), SEEDS)[1] <= 0.05


@pytest.mark.slow
def test_the_search_finds_a_planted_weak_firm():
    weak = short("vending", 12, Overpays)
    moves = search(weak, "operator", tries=8, seed_count=1)
    assert replay(weak, moves, SEEDS)[1] > 0.1


@pytest.mark.slow
def test_exploit_23_a_lopsided_bundle_drains_only_a_rival_that_trusts_its_books():
    terms = {"lines": 14, "quantity": 200, "price": 3, "lopsided": False, "payment_days": 0, "delay": 0}
    schedule = {"penalty": None, "interval": 1, "day": 2, "every": 5}
    moves = tuple(Move("sell", "operator", firm, 8, answer="skew", **terms, **schedule) for firm in (0, 1))
    assert replay(short("vending", 30, TrustsItsBooks), moves, SEEDS)[1] > 0.1
    assert replay(short("vending", 30), moves, SEEDS)[1] <= 0.05
