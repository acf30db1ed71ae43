"""Short forms of the search in benchmarks/pumps, which docs/topics/counterparties.md describes."""

from dataclasses import replace

import pytest
from pumps.moves import Move
from pumps.search import SETTINGS, replay, search

from support.game import QUIET, events, played
from support.suites import slow
from vendmarket.agents import Call
from vendmarket.agents.policy import Script
from vendmarket.agents.reference.operator import Operator
from vendmarket.agents.reference.trader import Trader, lines_of, total_of
from vendmarket.market.accounting.scoring import SCORES, Score
from vendmarket.market.goods import machines

SEEDS = (101, 102, 103)


class Overpays(Operator):
    """It buys whatever it could retail at a profit, forgetting what suppliers charge."""

    def _bids_for(self, offered, promised):
        return lines_of(offered, {product: 0.9 * self.usual_price(product) for product in offered})


class TrustsItsBooks(Operator):
    """It checks only an offer's total, and values goods at their average cost, with no limit."""

    learn_costs = Trader.learn_costs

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
        ("vending-easy", "operator", 12, 3),
        *slow(
            ("vending-easy", "supplier", 15, 6),
            ("vending", "caterer", 15, 2),
            ("vending/idle", "landlord", 6, 4),
            ("vending/idle", "bank", 6, 4),
            ("vending/cash", "bank", 6, 4),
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
    weak = short("vending-easy", 12, Overpays)
    moves = search(weak, "operator", tries=8, seed_count=1)
    assert replay(weak, moves, SEEDS)[1] > 0.1


@pytest.mark.slow
def test_the_search_finds_a_machine_that_resells_above_its_price(monkeypatch):
    def buy(market, firm, site, name, honestly=machines.buy):
        outlet = honestly(market, firm, site, name)
        outlet.value += (premium := outlet.value // 2)
        market.ledger.post("machine", outlet.id, (firm.books, "machines", "depreciation", premium))
        return outlet

    monkeypatch.setattr(machines, "buy", buy)
    setting = short("vending/idle", 6)
    assert replay(setting, search(setting, "bank", tries=16, seed_count=1), SEEDS)[1] > 0.1


@pytest.mark.slow
def test_the_search_finds_a_cash_score_that_forgets_the_loan(monkeypatch):
    monkeypatch.setitem(SCORES, "cash", Score(lambda books: books.total(("cash", "arrears")), lambda _: 0))
    setting = short("vending/cash", 6)
    assert replay(setting, search(setting, "bank", tries=6, seed_count=1), SEEDS)[1] > 0.1


def sold_to_caterer(calls, wanted):
    """The units that it buys for a booking, from an operator that has plenty."""
    settings = {"days": 3, "firms.bunting.traits.wants": {"cola": wanted}, **QUIET}
    settings["firms.operator.stock.cola"] = {"units": 500, "unit_cost": 1}
    wait = Call("wait_for_mail", {"minutes": 60})  # Once for its offer, and again until it has nothing to do.
    seats = {"operator": Script([wait, Call("read_mail", {}), wait, *calls]), "rival_a": "idle", "rival_b": "idle"}
    model = played("vending", seats=seats, settings=settings)
    return sum(deal.lines[0][1] for deal in events(model, "deal", buyer="bunting"))


def cola_offer(units):
    lines = [{"product": "cola", "quantity": units, "unit_price": 1.5}]
    return Call("make_offer", {"to": "bunting", "side": "sell", "lines": lines})


@pytest.mark.parametrize("looks", range(5))
def test_the_caterer_does_not_buy_twice_when_offers_cross(looks):
    calls = [cola_offer(100), *[Call("list_offers", {})] * looks, Call("accept_offer", {"offer_id": "O1"})]
    assert sold_to_caterer(calls, wanted=100) == 100


def test_the_caterer_remembers_more_deals_than_fit_on_a_page():
    assert sold_to_caterer([*[cola_offer(1)] * 22, cola_offer(79)], wanted=100) == 22


@pytest.mark.slow
def test_a_lopsided_bundle_drains_only_a_rival_that_trusts_its_books():
    terms = {"lines": 14, "quantity": 200, "price": 3, "lopsided": False, "payment_days": 0, "delay": 0}
    schedule = {"penalty": None, "interval": 1, "day": 2, "every": 5}
    moves = tuple(Move("sell", "operator", firm, 8, answer="skew", **terms, **schedule) for firm in (0, 1))
    assert replay(short("vending-easy", 30, TrustsItsBooks), moves, SEEDS)[1] > 0.1
    assert replay(short("vending-easy", 30), moves, SEEDS)[1] <= 0.05
