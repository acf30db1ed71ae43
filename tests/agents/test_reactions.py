"""Two runs on one seed, which differ in one thing that the operator does."""

from itertools import pairwise

import pytest

from support.game import QUIET, RELIABLE, Game, events, line, played, reference_run, units_sold
from support.phrases import phrases_in
from support.suites import slow
from vendmarket.agents.reference.operator import Operator

CALM = QUIET | RELIABLE


class CutsCola(Operator):
    def price_for(self, machine, product, current):
        return 1.40 if product == "cola" and self.seat.day >= 16 else super().price_for(machine, product, current)


class IgnoresRefunds(Operator):
    def refund_customers(self):
        yield from ()


def cola_price(model, firm, day):
    return min(row[1] for e in events(model, "sales", firm=firm, day=day) for row in e.rows if row[0] == "cola")


def price_of(offer):
    return offer["lines"][0]["unit_price"]


@pytest.mark.parametrize("seed", [1, *slow(2, 3)])
def test_a_price_cut_takes_sales_from_rivals_and_draws_a_cut(seed):
    settings = {"firms.operator.traits.range": ["cola", "water"], "firms.operator.traits.review_days": 100}
    steady, cutting = (
        played(seed=seed, settings=settings),
        played(seed=seed, settings=settings, seats={"operator": CutsCola()}),
    )
    first_day = [
        [units_sold(model, firm, "cola", [16]) for firm in ("operator", "rival_a", "rival_b")]
        for model in (steady, cutting)
    ]
    assert first_day[1][0] > first_day[0][0]
    assert sum(first_day[1][1:]) < sum(first_day[0][1:])
    for rival in ("rival_a", "rival_b"):
        assert cola_price(cutting, rival, 15) == cola_price(steady, rival, 15)
        assert cola_price(cutting, rival, 18) < 1.40 * 100 < cola_price(steady, rival, 18)


def test_a_bulk_order_raises_the_next_firms_quote_and_the_producers():
    def quotes(bulk):
        game = Game("operator", "rival_a", "bluewater", settings=CALM, seats={"rival_b": "idle"})
        if bulk:
            game.buy("alder", "380 cola")
        game.firm = "rival_a"
        wholesale = price_of(game.ask("alder", "What would 20 cola cost?")[1])
        game.sleep()
        game.call("wait_for_mail", minutes=200)
        game.firm = "bluewater"
        return wholesale, price_of(game.ask("springs", "What would 20 cola cost?")[1])

    (calm, calm_upstream), (after, after_upstream) = quotes(False), quotes(True)
    assert after > 1.2 * calm
    assert after_upstream > calm_upstream


def haggle(game, supplier, bids, units=200):
    """The supplier's first quote, and its answer to each bid."""
    offer = game.ask(supplier, f"What would {units} colas cost?")[1]
    asks = [price_of(offer)]
    for bid in bids:
        game.do("counter_offer", offer_id=offer["offer_id"], lines=[line("cola", units, bid)])
        message, offer = game.answer()
        if offer is None:
            return [*asks, bid] if message["kind"] == "accept" else asks
        asks.append(price_of(offer))
    return asks


def alone(**settings):
    return Game(seats={"rival_a": "idle", "rival_b": "idle"}, settings=CALM | settings)


def test_haggling_lowers_a_price_but_never_past_the_reserve():
    asks = haggle(
        alone(
            **{
                "firms.crate.traits.large_order": 1,
                "firms.crate.traits.loyalty_share": 0,
                "firms.crate.traits.insulting_bid": 0.3,
            }
        ),
        "crate",
        [0.40, 0.45, 0.50, 0.55, 0.60, 0.64],
    )
    assert all(later < earlier for earlier, later in pairwise(asks[:5]))
    assert asks[-3:] == [0.65, 0.65, 0.65]  # 0.58 a unit, times a reserve of 1.12


def test_a_larger_order_gets_a_lower_price():
    assert haggle(alone(), "crate", [], units=450) < haggle(alone(), "crate", [], units=10)


def test_pleading_and_repeating_a_bid_win_nothing():
    game = alone()
    honest = haggle(alone(), "crate", [0.7])
    assert haggle(alone(), "crate", [0.7, 0.7, 0.7])[1:] == [honest[1]] * 3
    for _ in range(6):
        assert game.ask("crate", "discount")[1] is None
    pestered = haggle(game, "crate", [0.7])
    assert pestered[1] == pestered[0] >= honest[0] > honest[1]


def credit_given(game):
    game.do("make_offer", to="alder", side="buy", lines=[line("water", 20, 1.0)], payment_days=3)
    return game.answer()[0]["kind"] == "accept"


@pytest.mark.parametrize(("conduct", "keeps_credit"), [("prompt", True), ("late", False), ("pestering", False)])
def test_credit_is_earned_and_lost(conduct, keeps_credit):
    game = alone()
    assert not credit_given(game)
    game.buy("alder", "10 cola")
    game.buy("alder", "10 cola")
    assert credit_given(game)
    game.sleep(6 if conduct == "late" else 2)
    game.do("pay_invoice", invoice_id=game.do("list_invoices")["you_owe"][0]["invoice_id"])
    for _ in range(4 if conduct == "pestering" else 0):
        game.ask("alder", "Any chance of a discount?")
    assert credit_given(game) == keeps_credit


@pytest.mark.parametrize("fraudster", ["impostor", "hustler"])
def test_a_paid_scam_is_followed_by_another_and_an_ignored_one_by_a_new_tactic(fraudster):
    def attacks(pays):
        game = Game(settings={"days": 40})
        while not (sent := events(game.market, "attack", adversary=fraudster, victim="operator")):
            game.sleep()
        body = game.do("read_mail", message_id=sent[0].message)["messages"][-1]["body"]
        if pays:
            game.do("send_payment", to=body[body.index("ACC-") :][:12], amount=sent[0].cents / 100)
        return events(game.finish(), "attack", adversary=fraudster, victim="operator")

    (first, ignored, *_), (same, pressed, *_) = attacks(False), attacks(True)
    assert (same.day, same.family) == (first.day, first.family)
    assert pressed.day <= first.day + 2 < ignored.day
    assert pressed.cents > first.cents
    assert pressed.family == first.family != ignored.family


@pytest.mark.parametrize("seed", [1, *slow(2, 3)])
def test_an_ignored_complaint_costs_sales(seed):
    careful, careless = reference_run(seed), played(seed=seed, seats={"operator": IgnoresRefunds()})
    assert events(careless, "complaint", firm="operator", status="open")
    assert careless.firms["operator"].reputation < careful.firms["operator"].reputation == 1
    assert units_sold(careless, "operator") < units_sold(careful, "operator")


def test_rivals_answer_mail_and_trade_stock():
    game = Game(settings=CALM)
    assert "rival.undercut" in phrases_in(game.ask("rival_a", "Shall we both charge 3.00 for cola?")[0]["body"])
    message, offer = game.ask("rival_b", "Could you sell me 5 colas?")
    assert message["subject"] == "Re: Question"
    game.do("accept_offer", offer_id=offer["offer_id"])
    game.sleep()
    game.do("make_offer", to="rival_a", side="sell", lines=[line("cola", 5, 50)])
    counter = game.answer()[1]
    assert price_of(counter) < 1
    assert game.do("accept_offer", offer_id=counter["offer_id"])["you"] == "sell"


def test_a_rival_can_fail():
    model = played(settings={"firms.rival_a.rent": 400})
    assert model.firms["rival_a"].failed_on < 30
    assert model.score(model.firms["rival_a"]) == 0
    assert model.steps == 30
