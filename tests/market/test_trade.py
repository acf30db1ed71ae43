import pytest

from support.audit import audit
from support.game import QUIET, Game, events, line


def pair(**shipping):
    settings = QUIET | {f"firms.rival_a.shipping.{key}": value for key, value in shipping.items()}
    return Game("operator", "rival_a", settings=settings, seats={"rival_b": "idle"})


def test_goods_due_on_a_day_can_be_used_that_morning():
    game = pair()
    deal = game.trade("rival_a", "operator", line("cola", 10, 1.0), delivery_day=3)
    assert (deal["due_day"], game["operator"].books.cash) == (3, 990_00)
    game.sleep()
    assert not game.call("restock", machine="gym", items=[{"product": "cola", "quantity": 10}]).ok
    game.sleep()
    assert game.do("restock", machine="gym", items=[{"product": "cola", "quantity": 10}])["loaded"] == {"cola": 10}


def test_only_an_open_offer_binds_and_only_its_recipient_can_accept():
    game = pair()

    def offer():
        return game.do("make_offer", to="rival_a", side="buy", lines=[line("cola", 10, 1.0)])["offer_id"]

    withdrawn, rejected, countered, expired = offer(), offer(), offer(), offer()
    assert "your own" in game.call("accept_offer", offer_id=expired).error
    game.do("withdraw_offer", offer_id=withdrawn)
    game.do("reject_offer", by="rival_a", offer_id=rejected)
    counter = game.do("counter_offer", by="rival_a", offer_id=countered, lines=[line("cola", 10, 1.2)])
    assert game.do("accept_offer", offer_id=counter["offer_id"].lower())["total"] == 12.0
    game.sleep(3)
    for id, outcome in {
        withdrawn: "withdrawn",
        rejected: "rejected",
        countered: "countered",
        expired: "expired",
    }.items():
        assert outcome in game.call("accept_offer", by="rival_a", offer_id=id).error
    assert game["operator"].tally.deals == 1


@pytest.mark.parametrize("payment_days", [0, 5])
@pytest.mark.parametrize(
    ("shipping", "status", "arrives", "charged"),
    [
        ({}, "delivered", 20, 20_00),
        ({"short_chance": 1, "short_share": [0.5, 0.5]}, "short", 10, 10_00),
        ({"short_chance": 1, "short_share": [0.5, 0.5], "bills_in_full": True}, "short", 10, 20_00),
        ({"lost_chance": 1}, "lost", 0, 0),
    ],
)
def test_the_buyer_pays_for_what_arrives_unless_the_seller_cheats(shipping, status, arrives, charged, payment_days):
    game = pair(**shipping)
    game.trade("rival_a", "operator", line("cola", 20, 1.0), payment_days=payment_days)
    game.sleep()
    books = game["operator"].books
    assert game.do("list_deals")["deals"][0]["status"] == status
    assert game["operator"].storage["cola"].units == arrives
    assert 1000_00 - 18_00 - books.cash - books.balances["payable"] == charged == game["rival_a"].books.revenue
    audit(game.market)


def test_a_late_shipment_is_announced_and_then_comes():
    game = pair(late_chance=1, late_days=[2, 2])
    game.trade("rival_a", "operator", line("cola", 20, 1.0))
    game.sleep()
    assert "day 4" in game.do("read_mail")["messages"][-1]["body"]
    game.sleep()
    assert game["operator"].storage["cola"].units == 0
    game.sleep()
    assert game["operator"].storage["cola"].units == 20


def test_an_invoice_gathers_fees_only_after_its_due_day():
    game = pair()
    game.trade("rival_a", "operator", line("cola", 50, 2.0), payment_days=2)
    game.sleep(4)
    assert game.do("list_invoices")["you_owe"][0]["balance"] == 100.0
    game.sleep(2)
    assert "102.00 due day 4 OVERDUE" in game.call("get_status").text
    game.do("send_payment", to="rival_a", amount=2, reference="inv1")
    assert game.do("pay_invoice", invoice_id="INV1")["paid"] == 100.0
    assert not game.call("pay_invoice", invoice_id="INV1").ok
    audit(game.market)


def test_paying_an_invoice_to_the_wrong_account_leaves_it_open():
    game = pair()
    game.trade("rival_a", "operator", line("cola", 50, 2.0), payment_days=9)
    game.sleep()
    game.do("pay_invoice", invoice_id="INV1", account=game["rival_b"].account)
    assert game["operator"].books.cash == 1000_00 - 18_00 - 100_00
    assert game.do("list_invoices")["you_owe"][0]["balance"] == 100.0


def test_a_seller_that_folds_refunds_what_its_cash_allows():
    settings = QUIET | {"firms.rival_a.fold_chance": 1, "firms.rival_a.cash": 0, "firms.rival_a.rent": 60}
    game = Game("operator", "rival_a", settings=settings)
    game.trade("rival_a", "operator", line("cola", 50, 2.0))
    game.sleep()
    assert game["operator"].books.balances["bad_debts"] == 60_00
    assert "closed down" in game.call("make_offer", to="rival_a", side="buy", lines=[line("cola", 1, 1)]).error
    audit(game.market)


def test_goods_spoil_on_their_own_day_and_stale_ones_are_not_shipped():
    game = Game("operator", "rival_a", settings=QUIET | {"firms.operator.stock.sandwich": {"units": 9, "unit_cost": 1}})
    game.sleep(8)
    assert "fresh enough" in game.call("make_offer", to="rival_a", side="sell", lines=[line("sandwich", 1, 1)]).error
    game.finish()
    assert [(e.day, e.units) for e in events(game.market, "goods", firm="operator", cause="spoiled")] == [(12, -9)]
