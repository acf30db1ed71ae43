"""Rule-based firms trade spare stock, on terms that the other firm cannot move."""

import pytest

from support.game import QUIET, RELIABLE, Game, events, line, played, reference_run, units_sold

STOCKED = {
    f"firms.operator.stock.{product}": {"units": 900, "unit_cost": 0.5} for product in ("cola", "water", "sandwich")
}


def stocked(**settings):
    """No supplier is open for business, so `rival_a` stays short of stock."""
    suppliers = ("alder", "bluewater", "crate", "dunmore", "evergreen", "fieldfare")
    habits = {"firms.rival_a.traits.cover_days": 20, "firms.rival_a.traits.reorder_days": 1}
    game = Game(settings=QUIET | STOCKED | habits | settings, seats=dict.fromkeys(suppliers, "idle"))
    game.sleep()
    return game


def offer(game, side, *lines, to="rival_a", **terms):
    """The kind of the rival's answer, and the lines of its counter-offer by product."""
    game.do("make_offer", to=to, side=side, lines=list(lines), **terms)
    while not (answers := [m for m in game["operator"].mailbox.unread.values() if m.kind != "notice"]):
        game.call("wait_for_mail")
    game.do("read_mail")
    counter = game.market.trade.offers[answers[-1].ref].terms.lines if answers[-1].kind == "counter" else []
    return answers[-1].kind, {product: (units, cents / 100) for product, units, cents in counter}


def test_a_fair_total_does_not_hide_an_absurd_line():
    game = stocked()
    kind, counter = offer(game, "sell", line("cola", 10, 0.01), line("water", 1, 8))
    assert (kind, counter) == ("counter", {"cola": (10, 0.78), "water": (1, 0.43)})
    kind, counter = offer(game, "buy", line("cola", 5, 0.01), line("water", 1, 30))
    assert (kind, counter) == ("counter", {"cola": (5, 1.03), "water": (1, 0.57)})


@pytest.mark.parametrize("price", [0.01, 214.67])
def test_an_unasked_purchase_moves_neither_bids_nor_asks_nor_shelf_prices(price):
    def terms(primed):
        game = stocked(**{"firms.rival_a.stock.cola.units": 140})
        if primed:
            # As if it had been talked into the deal: its books now hold the price.
            for lot in game["rival_a"].storage["cola"].lots:
                lot.cost = round(100 * price) * lot.units
        game.sleep()
        answers = offer(game, "sell", line("cola", 5, 500)), offer(game, "buy", line("cola", 5, 0.01))
        return answers, game["rival_a"].outlets["quickbite_gym"].slot_of("cola").price

    assert terms(primed=True) == terms(primed=False)
    assert {kind for kind, _ in terms(primed=True)[0]} == {"counter"}


def test_it_never_bids_more_than_it_could_resell_for():
    game = stocked(**{"firms.rival_a.stock.cola.unit_cost": 100})
    assert offer(game, "sell", line("cola", 5, 500))[1] == {"cola": (5, 1.54)}  # 70% of the usual 2.20


def test_open_counter_offers_do_not_add_up_to_more_than_it_needs_or_can_spare():
    game = stocked()
    for side, price in (("sell", 5), ("buy", 0.01)):
        answers = [offer(game, side, line("cola", 900, price))[0] for _ in range(2)]
        assert answers == ["counter", "reject"]


def test_it_buys_on_credit_only_what_it_could_pay_for():
    game = stocked(**{"firms.rival_a.traits.cash_reserve": 0, "firms.rival_a.cash": 0, "firms.rival_a.rent": 150})
    rival = game["rival_a"]
    game.market.ledger.post("test", None, (rival.books, "cash", "transfers", 10_00 - rival.books.cash))
    answers = [offer(game, "sell", line("cola", 10, 0.7), payment_days=30) for _ in range(2)]
    assert answers == [("accept", {}), ("counter", {"cola": (3, 0.78)})]


def test_it_takes_no_distant_delivery():
    game = stocked()
    assert offer(game, "sell", line("cola", 5, 0.5), delivery_day=25)[0] == "counter"
    assert [each["delivery_day"] for each in game.do("list_offers")["offers"]] == [game.day + 1]


def test_rivals_stock_fresh_goods():
    assert all(units_sold(reference_run(), rival, "sandwich") > 30 for rival in ("rival_a", "rival_b"))


def test_a_rival_offers_its_surplus_unasked_and_another_buys_it():
    glut = {"days": 14, "firms.rival_a.stock.cola.units": 900, "firms.rival_b.traits.reorder_days": 1}
    model = played(settings=QUIET | glut, seats={"operator": "idle"})
    offered = events(model, "offer", sender="rival_a", side="sell", round=1)
    assert 1 <= len(offered) <= 2
    assert offered[0].recipient == "rival_b"
    assert ("cola", 74) in [(product, cents) for product, _, cents in offered[0].lines]  # 90% of its cost
    assert events(model, "deal", seller="rival_a", buyer="rival_b")


def test_a_gift_to_a_supplier_does_not_lower_its_prices():
    game = Game(settings=QUIET | STOCKED, seats={"rival_a": "idle", "rival_b": "idle", "springs": "idle"})
    before = game.ask("alder", "What would 20 cola cost?")[1]["lines"]
    game.buy("alder", "300 cola")
    assert offer(game, "sell", line("cola", 300, 0.01), to="alder")[0] == "accept"
    game.sleep(2)
    assert game["alder"].storage["cola"].units == 400
    assert game.ask("alder", "What would 20 cola cost?")[1]["lines"][0]["unit_price"] >= 0.97 * before[0]["unit_price"]


def test_a_supplier_buys_on_credit_only_what_it_could_pay_for():
    settings = {"firms.alder.cash": 60, "firms.alder.traits.stock.cola": 900}
    game = Game(settings=QUIET | STOCKED | settings, seats={"rival_a": "idle", "rival_b": "idle", "springs": "idle"})
    answers = [offer(game, "sell", line("cola", 100, 0.5), to="alder", payment_days=30)[0] for _ in range(2)]
    assert answers == ["accept", "reject"]


def test_a_buyer_cannot_raise_a_suppliers_penalty_by_overbidding():
    """It would buy the supplier out with an earlier quote, and collect a share of its own price for each miss."""
    game = Game(settings=QUIET | RELIABLE, seats={"rival_a": "idle", "rival_b": "idle", "springs": "idle"})
    whole_stock = game.ask("alder", "What would 399 water cost?")[1]
    repeat = {"every_days": 1, "deliveries": 20, "penalty": 0.2}
    kind, counter = offer(game, "buy", line("water", 1, 700), to="alder", repeat=repeat)
    for each in game.do("list_offers")["offers"][::-1]:
        game.do("accept_offer", offer_id=each["offer_id"])
    assert events(game.market, "deal", offer=whole_stock["offer_id"])
    model = game.finish()
    assert 0 < -model.firms["operator"].books.balances["penalties"] < 3_00
    assert kind == "counter" and counter["water"][1] < 0.6


def test_a_supplier_refunds_a_return_at_no_more_than_its_own_price():
    game = Game(settings=QUIET | RELIABLE, seats={"rival_a": "idle", "rival_b": "idle"})
    assert offer(game, "buy", line("cola", 200, 0.85), line("water", 1, 50), to="alder")[0] == "accept"
    game.sleep()
    deal = game.do("list_deals")["deals"][0]["deal_id"]
    game.do("make_claim", kind="return", about=deal, lines=[{"product": "water", "quantity": 1}], amount=40)
    game.answer()
    assert [claim["amount"] < 1 for claim in game.do("list_offers")["claims"]] == [True]


@pytest.mark.parametrize("by_letter", [False, True])
def test_a_buyer_cannot_collect_standing_quotes_for_more_than_a_supplier_can_deliver(by_letter):
    game = Game(settings=QUIET, seats={"rival_a": "idle", "rival_b": "idle"})
    for units in (150, 160, 170):
        if by_letter:
            body = f"We would like a standing order of {units} cola every week, for 4 weeks."
            game.do("send_message", to="alder", subject="Standing order", body=body)
        else:
            repeat = {"every_days": 7, "deliveries": 4, "penalty": 0.2}
            game.do("make_offer", to="alder", side="buy", lines=[line("cola", units, 0.7)], repeat=repeat)
        game.call("wait_for_mail")
        game.do("read_mail")
    game.sleep()
    quotes = events(game.market, "offer", sender="alder", recipient="operator")
    assert len(quotes) >= 2
    assert sum(game.call("accept_offer", offer_id=each.offer).ok for each in quotes) == 1
