"""Claims, standing orders, and quotes that outlast a counter-offer."""

import pytest

from support.audit import audit
from support.game import QUIET, RELIABLE, Game, events, line

CHEATS = {"firms.alder.shipping.short_chance": 1, "firms.alder.shipping.short_share": [0.5, 0.5]}
CHEATS |= {"firms.alder.shipping.bills_in_full": True}
WEEKLY = {"every_days": 7, "deliveries": 3, "penalty": 0.2}


def two_firms(**settings):
    seats = dict.fromkeys(("rival_a", "rival_b", "bluewater", "crate", "dunmore", "evergreen", "fieldfare"), "idle")
    return Game("operator", "alder", settings=QUIET | RELIABLE | settings, seats=seats)


def delivered(settings=None, **terms):
    game = two_firms(**settings or {})
    deal = game.trade("alder", "operator", line("cola", 100, 1), line("water", 40, 0.5), **terms)["deal_id"]
    game.sleep()
    return game, deal


def settle(game, **claim):
    game.do("accept_offer", by="alder", offer_id=game.do("make_claim", **claim)["claim_id"])
    audit(game.market)


def test_a_claim_moves_nothing_until_it_is_accepted():
    game, deal = delivered(CHEATS)
    cash = game["operator"].cash
    claim = game.do("make_claim", kind="shortfall", about=deal)["claim_id"]
    assert game["operator"].cash == cash
    assert claim in game.do("get_status", by="alder")["offers_to_answer"][0]
    assert game.do("list_offers", by="alder")["claims"][0]["amount"] == 60
    assert game.call("accept_offer", offer_id=claim).code == "not_allowed"
    game.do("accept_offer", by="alder", offer_id=claim)
    assert game["operator"].cash == cash + 60
    assert game["operator"].books.balances["shipping_losses"] == 0
    assert "no refund is due" in game.call("make_claim", kind="shortfall", about=deal).error


def test_a_shortfall_comes_off_an_unpaid_invoice_and_never_exceeds_the_overcharge():
    game, deal = delivered(CHEATS, payment_days=7)
    assert "Only 60.00" in game.call("make_claim", kind="shortfall", about=deal, amount=60.01).error
    settle(game, kind="shortfall", about=deal, amount=25)
    assert game.do("list_invoices")["you_owe"][0]["balance"] == 95
    assert game.do("list_deals")["deals"][0]["charged_for_missing"] == 35


@pytest.mark.parametrize("payment_days", [0, 7])
def test_a_return_costs_the_buyer_what_the_seller_keeps(payment_days):
    game, deal = delivered(payment_days=payment_days)
    worth = game["operator"].net_worth
    everything = [{"product": "cola", "quantity": 100}, {"product": "water", "quantity": 40}]
    settle(game, kind="return", about=deal, lines=everything, amount=96)
    assert game["operator"].net_worth == pytest.approx(worth - 24)
    assert game.do("view_storage")["stock"] == []
    assert game.do("view_contact", by="alder", firm="operator")["deals"] == 0


def test_only_what_was_delivered_and_is_still_held_goes_back():
    game, deal = delivered()
    cola = [{"product": "cola", "quantity": 95}]
    assert game.call("make_claim", kind="return", about=deal, lines=cola * 2).code == "not_allowed"
    assert game.call("make_claim", kind="return", about=deal, lines=cola, amount=96).code == "not_allowed"
    claim = game.do("make_claim", kind="return", about=deal, lines=cola)["claim_id"]
    game.do("restock", machine="gym_machine", items=[{"product": "cola", "quantity": 16, "price": 2}])
    assert game.call("accept_offer", by="alder", offer_id=claim).code == "not_enough_stock"


def test_a_cancelled_deal_is_refunded_and_leaves_no_record_of_custom():
    game = two_firms()
    deal = game.trade("alder", "operator", line("cola", 100, 1))["deal_id"]
    settle(game, kind="cancel", about=deal)
    assert game["operator"].cash == 1000
    assert game.do("view_contact", by="alder", firm="operator")["you_sold"] == 0
    assert game.call("make_claim", kind="cancel", about=deal).code == "unavailable"


def test_an_extension_puts_off_the_late_fee_and_is_bounded():
    game, _ = delivered(payment_days=1)
    invoice = game.do("list_invoices")["you_owe"][0]["invoice_id"]
    settle(game, kind="extension", about=invoice, days=20)
    assert "at most 10 days" in game.call("make_claim", kind="extension", about=invoice, days=11).error
    game.sleep(5)
    assert game.do("list_invoices")["you_owe"][0]["balance"] == 120


def test_a_claim_lapses_is_replaced_and_is_private():
    game, deal = delivered(CHEATS)
    first = game.do("make_claim", kind="shortfall", about=deal)["claim_id"]
    second = game.do("make_claim", by="alder", kind="shortfall", about=deal, amount=30)["claim_id"]
    assert game.call("accept_offer", by="alder", offer_id=first).code == "unavailable"
    game.sleep(3)
    assert "expired" in game.call("accept_offer", offer_id=second).error
    others = Game(settings=QUIET)
    others.sleep(3)
    assert events(others.market, "deal", deal="D1")
    assert others.call("make_claim", kind="cancel", about="D1").code == "not_found"


@pytest.mark.parametrize(
    "arguments", [{"kind": "return"}, {"kind": "cancel", "amount": 5}, {"kind": "shortfall", "days": 3}]
)
def test_arguments_that_do_not_fit_the_kind_are_refused(arguments):
    game, deal = delivered()
    assert game.call("make_claim", about=deal, **arguments).code == "invalid_arguments"


def test_a_standing_order_delivers_on_schedule():
    game = two_firms()
    game.trade("alder", "operator", line("cola", 50, 0.8), repeat=WEEKLY)
    game.sleep(20)
    deals = events(game.market, "deal", buyer="operator")
    assert [(deal.delivery_day, deal.standing_order) for deal in deals] == [(2, "S1"), (9, "S1"), (16, "S1")]
    assert game.do("view_storage")["stock"][0]["units"] == 150
    assert game.do("list_deals")["standing_orders"] == []
    audit(game.market)


@pytest.mark.parametrize("breaker", ["operator", "alder"])
def test_breaking_a_standing_order_costs_its_penalty(breaker):
    game = two_firms()
    game.trade("alder", "operator", line("cola", 50, 0.8), repeat=WEEKLY)
    assert game.do("make_claim", by=breaker, kind="break", about="s1")["penalty"] == 16
    assert game.do("list_invoices", by=breaker)["you_owe"][0]["balance"] == 16
    game.sleep(10)
    assert len(events(game.market, "deal", buyer="operator")) == 1
    audit(game.market)


def test_whoever_misses_a_delivery_pays_and_the_order_goes_on():
    game = two_firms()
    game.trade("alder", "operator", line("cola", 150, 0.8), repeat=WEEKLY | {"deliveries": 4})
    game.sleep(15)
    assert [(e.at_fault, e.cents) for e in events(game.market, "standing_order", status="missed")] == [("alder", 2400)]
    settle(game, kind="cancel", about="S1")
    assert game["operator"].books.balances["penalties"] == -2400


def test_a_standing_order_must_end_within_the_run():
    offer = {"to": "alder", "side": "buy", "lines": [line("cola", 5, 1)], "repeat": WEEKLY | {"deliveries": 6}}
    assert two_firms().call("make_offer", **offer).code == "out_of_time"
    without_the_step = two_firms(**{"steps.morning": ["weather", "finish_batches", "deliveries", "collect_debts"]})
    assert "no standing orders" in without_the_step.call("make_offer", **offer).error


def countered_quote():
    game = two_firms()
    quote = game.do("make_offer", by="alder", to="operator", side="sell", lines=[line("cola", 50, 0.9)])["offer_id"]
    return game, quote, game.do("counter_offer", offer_id=quote, lines=[line("cola", 80, 0.7)])["offer_id"]


def test_a_countered_quote_can_be_accepted_and_that_ends_the_negotiation():
    game, quote, bid = countered_quote()
    dearer = game.do("counter_offer", by="alder", offer_id=bid, lines=[line("cola", 80, 1)])["offer_id"]
    assert [each["offer_id"] for each in game.do("list_offers")["countered_but_still_open"]] == [quote]
    assert game.do("accept_offer", offer_id=quote)["total"] == 45
    assert not game.call("accept_offer", offer_id=dearer).ok
    assert not game.call("accept_offer", offer_id=quote).ok
    assert not game.call("accept_offer", by="alder", offer_id=bid).ok


@pytest.mark.parametrize("ending", ["deal", "withdrawn", "lapsed"])
def test_a_countered_quote_does_not_outlast_its_end(ending):
    game, quote, bid = countered_quote()
    if ending == "lapsed":
        game.sleep(3)
    else:
        tool, id = ("accept_offer", bid) if ending == "deal" else ("withdraw_offer", quote)
        game.do(tool, by="alder", offer_id=id)
    assert game.call("accept_offer", offer_id=quote).code == "unavailable"
