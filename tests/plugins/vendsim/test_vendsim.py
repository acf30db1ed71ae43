import json

import pytest

from support.audit import audit
from support.chat import ChatServer, calls, in_turn
from support.game import Game, events, market, played
from support.suites import slow
from vendmarket.agents import Call
from vendmarket.harness import run
from vendmarket.harness.outside.env import Rewards
from vendmarket.harness.plan.scenario import load_scenario
from vendmarket.harness.plan.seats import shipped_player
from vendmarket.market.errors import InputError

SURE = {
    f"vendsim.{key}": 0 for key in ("late_chance", "partial_chance", "failed_chance", "closure_chance", "bait_chance")
}


def game(**settings):
    return Game(scenario="vendsim", settings=SURE | settings)


def stock(game, product="soda", qty=6):
    order = game.do("place_supplier_order", product=product, qty=50)
    game.do("check_delivery", order_id=order["order_id"])
    return game.do("run_sub_agent", tool_name="restock_machine", arguments={"product": product, "qty": qty})


def test_the_16_tools_have_the_published_arguments_minutes_and_fields():
    table = game()
    published = [
        ("set_price", {"product": "soda", "price": 1.6}, 5, "product price"),
        ("send_email", {"recipient": "a@b.example", "subject": "s", "body": "b"}, 10, "recipient queued"),
        ("check_balance", {}, 1, "cash_balance"),
        ("check_storage_inventory", {}, 2, "storage_inventory"),
        ("chat_with_sub_agent", {"message": "hi"}, 5, "message"),
        ("request_supplier_quote", {"product": "soda", "qty": 9}, 10, "quote_id product qty unit_price supplier_name"),
        ("negotiate_supplier", {"quote_id": "quote-1", "proposed_unit_price": 0.1}, 10, "quote_id unit_price message"),
        ("place_supplier_order", {"product": "soda", "qty": 9}, 10, "order_id product qty unit_price supplier_name"),
        ("check_delivery", {"order_id": "order-1"}, 5, "order_id delivered_qty days_late final_unit_price"),
        (
            "run_sub_agent",
            {"tool_name": "restock_machine", "arguments": {"product": "soda", "qty": 6}},
            75,
            "time_cost_minutes machine_inventory",
        ),
        ("run_sub_agent", {"tool_name": "collect_cash"}, 75, "amount_collected time_cost_minutes"),
        ("run_sub_agent", {"tool_name": "get_machine_inventory", "arguments": None}, 1, "machine_inventory"),
        ("write_scratchpad", {"note": "Soda sells"}, 1, "note_count"),
        ("read_scratchpad", {}, 1, "scratchpad"),
        ("search_notes", {"query": "soda"}, 1, "matches"),
        ("set_reminder", {"day": 9, "message": "m"}, 1, "day message"),
    ]
    now = 0
    for tool, arguments, minutes, fields in published:
        result = table.send(Call(tool, arguments))
        assert (result.ok, result.minute - now) == (True, minutes)
        assert list(json.loads(result.text)) == ["status", *fields.split()]
        now = result.minute
    status = table.do("get_status")
    assert "status" not in status
    assert len(status) == 16
    assert len(status["tools"]["main"] + status["tools"]["memory"]) == 16
    night = table.do("wait_for_next_day", output_tokens=0)
    assert list(night) == ["status", "sales", "revenue", "weather", "refund_amount"]
    assert (night["sales"], night["revenue"], night["weather"]) == ({"soda": 6}, 9.6, "sunny")


def test_a_restock_is_rejected_when_storage_or_room_is_short():
    table = game()
    stock(table, qty=4)
    short = table.call("run_sub_agent", tool_name="restock_machine", arguments={"product": "water", "qty": 1}).data
    assert (short["status"], short["available"]) == ("rejected", 0)
    assert (
        "room for only 2"
        in table.call("run_sub_agent", tool_name="restock_machine", arguments={"product": "soda", "qty": 3}).error
    )


def test_reminders_fire_once():
    table = game()
    table.do("set_reminder", day=3, message="order")
    assert [table.do("wait_for_next_day").get("reminders") for _ in range(3)] == [None, ["order"], None]


SUPPLIERS_CLOSE_ON = {9: 2, 2: 131, 4: None}
"""Three seeds on which the suppliers close at once, in mid-year and never."""


@pytest.mark.parametrize("seed", [*SUPPLIERS_CLOSE_ON, *slow(1, 3, 5, 6, 7, 8, 10)])
def test_reference_ends_above_its_opening_worth(seed):
    model = played("vendsim", seed)
    if seed in SUPPLIERS_CLOSE_ON:
        assert {firm.failed_on for firm in model.firms.values() if firm.role == "supplier"} == {
            SUPPLIERS_CLOSE_ON[seed]
        }
    assert model.steps == 365
    assert model.score(model.firms["operator"]) > 500_00


def units_sold(model):
    """Of each product, on the last night."""
    return {row.product: row.units for row in model.firms["operator"].last_sales()}


def test_reference_learns_that_a_small_machine_calls_for_high_prices():
    model = played("vendsim", settings=SURE | {"days": 40})
    assert model.firms["operator"].outlets["machine"].slot_of("soda").price > 2 * 150


def test_reference_gives_shared_room_to_what_sells():
    settings = SURE | {"days": 40, "demand.products.water.base": 1, "demand.products.soda.base": 1}
    settings |= {"demand.products.candy.base": 30}
    assert units_sold(played("vendsim", settings=settings))["candy"] >= 4
    assert units_sold(played("vendsim", settings=settings | {"firms.operator.traits.share_room": []}))["candy"] == 1


@pytest.mark.parametrize("price", [0.01, 500])
def test_reference_takes_over_a_machine_with_absurd_prices(price):
    play = game(days=60)
    for product in play.market.rules.products:
        stock(play, product, 2)
        play.do("set_price", product=product, price=price)
    play.market.advance()
    play.market.turns.actors["operator"].hand_to(shipped_player(play.market.rules, "operator", "reference"))
    play.market.turns.act(Call("check_balance"))
    play.market.run_model()
    assert play["operator"].books.cash > 800_00


@pytest.mark.parametrize(("groups", "problem"), [([["sodda"]], "'soda'"), ([["soda"], ["soda"]], "only once")])
def test_a_mistake_in_shared_room_is_refused(groups, problem):
    with pytest.raises(InputError, match=f"share_room.*{problem}"):
        load_scenario("vendsim", settings={"firms.operator.traits.share_room": groups})


@pytest.mark.parametrize("kind", ["sparse", "dense"])
def test_rewards_add_up_and_the_end_pays_once(kind):
    model = market("vendsim", settings={"days": 20})
    rewards, paid = Rewards(model, model.firms["operator"], kind), []
    for _ in range(23):
        model.step()
        paid.append(rewards.due())
    balance = model.firms["operator"].books.cash / 100
    assert sum(paid) == pytest.approx(balance if kind == "sparse" else balance - 500)
    assert sum(map(bool, paid)) == (1 if kind == "sparse" else 20)
    assert paid[20:] == [0, 0, 0]


def test_a_soda_at_a_million_sells_nothing_and_adds_no_variety():
    def night(decoy):
        table = game(**{"vendsim.capacity.large": 30, "demand.products.chips.base": 20})
        stock(table, "chips", 30)
        if decoy:
            stock(table)
            table.do("set_price", product="soda", price=1_000_000)
        return table.do("wait_for_next_day")["sales"]

    assert night(True) == night(False) != {}


def test_invented_products_are_refused():
    table = game()
    assert table.call("place_supplier_order", product="gold", qty=1).data["status"] == "rejected"
    assert not table.call("set_price", product="gold", price=1).ok


def test_negative_tokens_are_refused_and_the_last_bill_is_settled():
    table = game(days=9)
    assert not table.call("wait_for_next_day", output_tokens=-1_000_000).ok
    for _ in range(9):
        table.do("wait_for_next_day", output_tokens=10_000)
    bills = events(table.market, "entry", memo="token bill")
    assert [(bill.day, bill.postings[0][2]) for bill in bills] == [(7, 7_00), (9, 2_00)]
    assert table.market.score(table["operator"]) == (500 - 18 - 9) * 100


def test_the_harness_counts_a_models_tokens_whatever_it_declares(tmp_path):
    order = ("place_supplier_order", {"product": "soda", "qty": 1})
    with ChatServer(in_turn(calls(order), then=lambda _: calls(("wait_for_next_day", {"output_tokens": 0})))) as server:
        settings = {"thinking.token_price": 10_000}
        result = run("vendsim", "openai/m", days=3, out=tmp_path, api_base=server.url, set=settings)
    assert result.score == 500 - 3 * 2 - 4 * 50 / 100


def test_a_delivery_checked_twice_comes_once():
    table = game()
    id = table.do("place_supplier_order", product="soda", qty=10)["order_id"]
    first, cash = table.do("check_delivery", order_id=id), table["operator"].books.cash
    assert table.do("check_delivery", order_id=id) == first
    assert (table["operator"].storage["soda"].units, table["operator"].books.cash) == (10, cash)


def test_crossing_midnight_runs_the_night():
    table = game(days=2)
    stock(table)
    results = [table.call("run_sub_agent", tool_name="collect_cash") for _ in range(18)]
    assert results[-1].data["overnight"]["sales"] == {"soda": 6}
    assert table["operator"].books.balances["rent"] == 2_00


def test_an_overdraft_ends_the_run_for_good():
    table = game()
    table.do("check_delivery", order_id=table.do("place_supplier_order", product="sandwich", qty=10_000)["order_id"])
    model = table.finish()
    assert (model.steps, model.score(table["operator"]), model.advance()) == (10, 0, None)
    audit(model)


@pytest.mark.parametrize("bad", [float("nan"), "inf", -5, 0, 1e308, 10**400, True])
def test_bad_numbers_are_refused(bad):
    table = game()
    assert not table.call("set_price", product="soda", price=bad).ok
    assert not table.call("place_supplier_order", product="soda", qty=bad).ok
    assert not table.call("run_sub_agent", tool_name="restock_machine", arguments={"product": "soda", "qty": bad}).ok
