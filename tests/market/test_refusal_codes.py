import pytest

from support.game import Game, events, line

RESTOCK = {"machine": "office", "items": [{"product": "cola", "quantity": 5}]}


def offer(side, *amounts, **terms):
    return {"to": "alder", "side": side, "lines": [line("cola", *amounts)], **terms}


@pytest.mark.parametrize(
    ("tool", "arguments", "code", "missing"),
    [
        ("restok", {}, "invalid_arguments", []),
        ("restock", {"machine": "office"}, "invalid_arguments", []),
        ("accept_offer", {"offer_id": "O999"}, "not_found", []),
        ("make_offer", offer("buy", 10_000, 9), "not_enough_cash", []),
        ("make_offer", offer("sell", 5, 1), "not_enough_stock", ["cola"]),
        ("restock", RESTOCK, "not_enough_stock", ["cola"]),
        ("make_offer", offer("buy", 5, 1, delivery_day=31), "out_of_time", []),
        ("send_message", {"to": "operator", "subject": "Hi", "body": ""}, "not_allowed", []),
    ],
)
def test_a_refusal_has_its_code_in_the_result_and_the_log(tool, arguments, code, missing):
    game = Game()
    assert game.call(tool, **arguments).code == code
    [logged] = events(game.market, "action", firm="operator")
    assert (logged.code, logged.missing) == (code, missing)
    assert f'"code":"{code}"'.encode() in logged.to_line()


def test_a_closed_offer_is_unavailable_and_a_full_day_is_a_limit():
    game = Game()
    made = game.do("make_offer", **offer("buy", 5, 0.01))["offer_id"]
    game.sleep()
    assert game.call("withdraw_offer", offer_id=made).code == "unavailable"
    assert [game.call("set_reminder", day=9, text="Order").code for _ in range(11)] == [None] * 10 + ["limit_reached"]


def test_a_call_that_went_through_is_logged_without_a_code():
    game = Game()
    game.do("get_status")
    assert events(game.market, "action", firm="operator")[0].to_line().endswith(b'"error":null}\n')
