"""What a model reads: short, with nothing hidden and nothing said twice."""

import pytest
import reading

from support.game import QUIET, RELIABLE, Game, events, line
from vendmarket.market.steps.solvency import fail
from vendmarket.market.tools.rendering import table

PLAYED = {"operator": "A briefing."}


def asked(**settings):
    game = Game(settings=QUIET | settings, briefings=PLAYED)
    game.do("send_message", to="alder", subject="Prices", body="What would 40 cola cost?")
    return game, game.call("wait_for_mail")


def test_a_wait_shows_the_mail_once_and_none_of_the_status_that_stands():
    game, waited = asked()
    (message,) = waited.data["messages"]
    assert message["body"].splitlines()[0] in waited.text and "Alder Wholesale" in waited.text
    assert "cash" not in waited.text and waited.news["cash"] > 0
    assert [each.messages for each in events(game.market, "read", firm="operator")] == [[message["message_id"]]]
    assert game.call("wait_for_mail", minutes=30).minute >= waited.minute + 30


def test_a_program_that_reads_mail_after_a_wait_misses_none():
    game, waited = asked()
    assert waited.news["unread_mail"] == 1
    game.sleep()
    read = game.call("read_mail")
    assert read.data["messages"][0] == waited.data["messages"][0] and "40 cola" not in read.text
    assert game.do("read_mail") == {"messages": [], "still_unread": 0}


def test_a_wait_tells_what_changed_meanwhile():
    game = Game(settings=QUIET | RELIABLE, briefings=PLAYED)
    game.do("make_offer", to="alder", side="buy", lines=[line("cola", 40, 1.5)])
    text = game.call("wait_for_mail").text
    assert f"cash: {game['operator'].books.cash / 100:.2f}" in text and "deliveries_due: D" in text
    assert "weather" not in text


def test_the_wait_of_a_scenario_that_shows_no_mail_leaves_it_unread():
    game, waited = asked(**{"tools.wait_shows_mail": False})
    assert waited.data is None and "unread_mail: 1" in waited.text and "40 cola" in game.call("read_mail").text


def test_a_list_of_offers_or_deals_has_all_their_terms():
    game = Game("operator", "alder", settings=QUIET | {"firms.alder.shipping.fee": 12})
    repeat = {"every_days": 3, "deliveries": 2, "penalty": 0.25}
    terms = {"delivery_day": 4, "payment_days": 7, "repeat": repeat}
    offer = game.do("make_offer", by="alder", to="operator", side="sell", lines=[line("cola", 40, 0.9)], **terms)
    text = game.call("list_offers").text
    for part in (offer["offer_id"], "from alder", "through day 3", "you buy 40 cola at 0.90", "36.00", "7 days after"):
        assert part in text
    assert "delivery day 4 for a fee of 12.00, 2 times, every 3 days, with a penalty of 25.0%" in text
    accepted = game.call("accept_offer", offer_id=offer["offer_id"])
    assert "standing order S" in accepted.text and "cola" not in accepted.text and accepted.data["lines"]
    assert "you buy 40 cola at 0.90" in game.call("list_deals").text


def test_columns_keep_their_order_whichever_row_fills_them():
    rows = [
        {"product": "a", "cost": None, "expiry": None, "incoming": 1},
        {"product": "b", "cost": 2, "expiry": None, "incoming": 0},
    ]
    assert next(table(rows)) == next(table(rows[::-1])) == "product|cost|incoming"


def test_goods_that_expire_are_said_to_be_somewhere():
    fresh = {
        "products.cola.shelf_life": 2,
        "products.cola.min_life": 0,
        "firms.operator.stock": {"cola": {"units": 20, "unit_cost": 1}},
    }
    game = Game(settings=QUIET | fresh | {"firms.alder.shipping.lead_days": 1, "firms.operator.shipping.lead_days": 5})
    game.do("restock", machine="gym_machine", items=[{"product": "cola", "quantity": 5}])
    assert "fresh_enough_to_ship_to_a_firm" in game.call("view_storage").text
    game.sleep()
    assert [each.split(" after")[0] for each in game.do("get_status")["expiring"]] == [
        "15 cola in storage",
        "5 cola in gym_machine",
    ]


def test_a_closure_notice_says_what_was_cancelled_and_what_came_back():
    game = Game("operator", "alder", settings=QUIET)
    deal = game.trade("alder", "operator", line("cola", 40, 0.9))["deal_id"]
    offer = game.do("make_offer", by="alder", to="operator", side="sell", lines=[line("water", 40, 0.5)])["offer_id"]
    game["alder"].charge("logistics", game["alder"].books.cash - 900, "storage")
    fail(game.market, game["alder"], "it closed down")
    notice = game["operator"].mailbox.messages.received[-1].body
    assert f"Offer {offer} is cancelled. Deal {deal} is cancelled, and the 36.00 paid in advance is due back." in notice
    assert f"You have been paid 9.00 of the 36.00 due on INV1 (deal {deal}). The rest is lost." in notice


@pytest.mark.slow
def test_a_month_of_routine_stays_short():
    assert reading.characters_a_month() <= 0.7 * 111_763
