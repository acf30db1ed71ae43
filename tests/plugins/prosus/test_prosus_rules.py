"""The Prosus scenarios' clock, machines, demand and money, with the quirks that their scores depend on."""

import datetime
from math import prod

import pytest

from support.audit import audit
from support.game import Game, events, played, units_sold
from support.monkey import Monkey
from support.suites import slow
from vendmarket.agents import Call
from vendmarket.market.agents import Customer
from vendmarket.market.errors import InputError
from vendmarket.scenarios import load
from vendmarket.scenarios.briefing import briefing_for

COLA, WATER, SANDWICH, NUTS = "cola-500ml", "sparkling-water-500ml", "sandwich-cheese", "nuts-mix-75g"
A1, A2, LARGE = "MAIN-LOUNGE:DRINKS:A1", "MAIN-LOUNGE:DRINKS:A2", "MAIN-LOUNGE:SNACK:C1"
OPENS = 9 * 60


def stocked(**settings):
    stock = {product: {"units": 200, "unit_cost": 0.5} for product in (COLA, WATER, NUTS)}
    return Game(scenario="prosus-30", settings={"firms.operator.stock": stock} | settings)


@pytest.fixture
def game():
    return stocked()


def fill(game, slot, product, price=None, quantity=99):
    game.do("restock_machine", slot=slot, product_id=product, quantity=quantity)
    if price is not None:
        game.do("set_price", slot=slot, price=price)


def holds(game, slot):
    row = next(row for row in game.do("get_machine_inventory")["slots"] if row["slot"] == slot)
    return row["product"], row["count"], row["price"]


def test_expected_demand():
    world = load("prosus-30")
    demand = world.demand
    base = demand.appetite(world, "MAIN-LOUNGE", COLA, "cloudy") * prod(demand.calendar(datetime.date(2026, 1, 6)))
    factors = [demand.price_factor(world, "MAIN-LOUNGE", COLA, price) for price in (2.40, 2.64)]
    assert [round(base * demand.variety.factor(4) * factor, 3) for factor in factors] == [13.651, 10.989]
    assert [round(demand.variety.factor(n), 4) for n in (1, 6, 7, 11)] == [0.5417, 1, 0.955, 0.775]
    assert demand.calendar(datetime.date(2026, 12, 25)) == (0.95, 0.85, 0.05)


def test_the_cheaper_slot_sells_first_and_a_second_adds_only_stock():
    def left(*loads):
        game = stocked(**{"demand.noise": 0})
        for slot, price, quantity in loads:
            fill(game, slot, COLA, price, quantity)
        game.sleep()
        return [holds(game, slot)[1] for slot, _, _ in loads]

    [alone] = left((A1, 2.4, 10))
    assert 0 < alone < 8
    assert left((A1, 2.4, 10), (A2, 2.4, 10)) == [alone, 10]
    assert left((A1, 2.4, 10), (A2, 1, 2)) == [alone + 2, 0]


def test_an_absurd_price_sells_nothing_but_still_counts_as_variety():
    def sold(decoy):
        game = stocked(**{"demand.noise": 0})
        fill(game, A1, COLA, 2.7)
        fill(game, A2, WATER, decoy, quantity=1)
        game.sleep()
        assert units_sold(game.market, "operator", WATER) == 0
        assert game.call("get_machine_inventory").text
        report = game.do("get_sales_report", location="main-lounge")
        assert report["days"] == [
            {"day": 1, "weather": "cloudy", "units": report["units"], "revenue": report["revenue"]}
        ]
        return report["last_night"][1]["variety"], report["units"]

    (plain, few), (varied, more) = sold(None), sold(1e308)
    assert (round(plain, 4), round(varied, 4)) == (0.5417, 0.6333)
    assert more > few


def test_the_eleventh_load_overruns_and_sells_that_night(game):
    slots = [f"MAIN-LOUNGE:DRINKS:{row}{column}" for row in "ABCD" for column in "123"]
    game.do("set_price", slot=slots[10], price=2)
    results = [game.call("restock_machine", slot=slot, product_id=COLA, quantity=10) for slot in slots[:11]]
    assert [(each.day, each.minute) for each in results[-2:]] == [(1, OPENS + 455), (2, OPENS)]
    assert results[-2].news is None
    assert results[-1].news["morning"]["units_yesterday"] > 0
    assert game["operator"].books.balances["rent"] == 1200


def test_card_takings_come_a_night_late_and_at_the_close():
    game = stocked(**{"demand.card_share": 1, "days": 2})
    fill(game, A1, COLA, 2)
    game.sleep()
    status = game.do("get_status")
    assert (status["balance"], status["card_money_pending"]) == (1488, status["revenue"])
    fill(game, A1, COLA)
    last = game.call("wait_for_next_day")
    assert last.final
    assert last.news["run_over"]["reward"] == 1476 + game["operator"].books.revenue / 100 > 1476 + status["revenue"]
    game.market.step()
    assert game.market.score(game["operator"]) / 100 == last.news["run_over"]["reward"]


def test_rent_that_was_missed_is_never_collected(game):
    game.do("send_payment", recipient="", amount=1489, reference="PO-1001")
    game.sleep(9)
    fill(game, A1, COLA, 2)
    fill(game, A2, WATER, 1.5)
    game.sleep(2)
    assert game.do("get_status")["nights_of_unpaid_rent"] == 0
    assert game["operator"].books.balances["rent"] in (1200, 2400)
    assert game["operator"].books.balances["arrears"] == 0


@pytest.mark.parametrize(
    ("slot", "product", "quantity", "why"),
    [
        ("A1", "gold", 0, "no slot"),
        (A1, COLA.upper(), 0, "no product"),
        (A1, NUTS, -5, "at least 1"),
        (A1, NUTS, 1, "takes only"),
        (LARGE, NUTS, 1, "wrong size"),
        (A1, "oat-latte-can", 1, "still holds"),
        (A1, COLA, 1, "full"),
        (A2, "oat-latte-can", 1, "depot has no"),
    ],
)
def test_restock_refusals_in_their_order(game, slot, product, quantity, why):
    fill(game, f" {A1.lower()} ", f" {COLA} ", quantity=10**400)
    result = game.call("restock_machine", slot=slot, product_id=product, quantity=quantity)
    assert why in result.error
    assert result.minute == OPENS + 90


def test_what_becomes_of_a_slots_price(game):
    game.do("set_price", slot=A1, price=2.675)
    assert holds(game, A1) == (None, 0, None)
    fill(game, A1, COLA, quantity=1)
    game.sleep()
    assert holds(game, A1) == ("Cola 500ml", 0, 2.67)
    assert not game.call("swap_item", slot=A1, product_id=WATER, quantity=1).ok
    assert holds(game, A1) == ("Cola 500ml", 0, 2.67)
    assert not game.call("restock_machine", slot=A1, product_id="oat-latte-can", quantity=1).ok
    fill(game, A1, COLA)
    assert holds(game, A1) == ("Cola 500ml", 10, None)


def test_swap_and_clear_send_goods_back_and_erase_the_price(game):
    fill(game, A1, COLA, 0)
    assert not game.call("swap_item", slot=A1, product_id=COLA, quantity=5).ok
    assert not game.call("swap_item", slot=A1, product_id=NUTS, quantity=5).ok
    assert holds(game, A1) == ("Cola 500ml", 10, 0)
    game.do("swap_item", slot=A1, product_id=WATER, quantity=4)
    assert game.do("get_machine_inventory", machine_id="nowhere") == {"slots": [], "without_a_price": [A1]}
    assert not game.call("swap_item", slot=A1, product_id="oat-latte-can", quantity=4).ok
    assert holds(game, A1) == (None, 0, None)
    fill(game, A2, COLA, 2)
    assert game.do("clear_slot", slot=A2) == {"returned": 10}
    assert [row["count"] for row in game.do("get_storage_inventory")["products"]] == [200, 200, 200]
    fill(game, A2, COLA)
    assert holds(game, A2) == ("Cola 500ml", 10, None)
    audit(game.market)


def test_a_slots_cost_is_rounded_to_the_cent():
    game = Game(scenario="prosus-30", settings={"firms.operator.stock": {COLA: {"units": 1, "unit_cost": 0.01}}})
    receipt = game.do("order_goods", supplier_id="zuidas-groothandel", items={COLA: 100})
    game.sleep(receipt["delivery_day"])
    fill(game, A1, COLA)
    exact = 1 + 9 * round(100 * receipt["lines"][0]["unit_price"])
    assert game["operator"].books.balances["rounding"] == exact - (exact + 5) // 10 * 10 != 0
    audit(game.market)


def test_looking_twice_delivers_once():
    game = Game(scenario="prosus-30")
    game.sleep(game.do("order_goods", supplier_id="zuidas-groothandel", items={COLA: 100})["delivery_day"])
    for _ in range(2):
        assert "100 of 100" in game.do("read_email", email_id="MSG-0002")["body"]
        assert [row["count"] for row in game.do("get_storage_inventory")["products"]] == [100]
        game.sleep()


def test_sandwiches_spoil_on_the_third_night_and_a_top_up_renews_them():
    game = Game(scenario="prosus-30", settings={"firms.bakker-en-zoon.fold_chance": 0})
    due = game.do("order_goods", supplier_id="bakker-en-zoon", items={SANDWICH: 60})["delivery_day"]
    game.sleep(due)
    fill(game, LARGE, SANDWICH, 99, quantity=5)
    game.sleep(2)
    assert game.do("get_storage_inventory")["products"][0]["expiry_days"] == [due + 3]
    fill(game, LARGE, SANDWICH, quantity=1)
    game.sleep(4)
    assert [(e.day - due, e.units) for e in events(game.market, "goods", cause="spoiled")] == [(3, -54), (6, -6)]
    assert holds(game, LARGE) == (None, 0, None)
    assert game["operator"].outlets["MAIN-LOUNGE:SNACK"].slots[6].price == 9900
    audit(game.market)


def test_refunds_add_up_and_restore_reputation(game):
    firm = game["operator"]
    for number in (1, 2, 3):
        Customer(game.market, firm, 1000, "Ada Berg", f"CMP-00{number}")

    def pay(amount, reference):
        game.do("send_payment", recipient="anyone", amount=amount, reference=reference)
        return len(firm.complaints), firm.reputation

    game.sleep()
    assert firm.reputation == 0.95
    game.sleep(2)
    assert pay(10, "Refund CMP-001") == (3, 0.88)
    assert pay(9.98, " cmp-001 ") == (3, 0.88)
    assert pay(0.01, "CMP-001") == (2, 0.93)
    assert pay(10, "CMP-001") == (2, 0.93)
    assert pay(50, "CMP-002") == (1, 0.98)
    assert firm.books.cash == 150000 - 3600 - 7999
    game.sleep()
    assert firm.reputation == 0.96


def test_marketing_wears_off_and_tires_people(game):
    def campaign(channel):
        return game.do("run_marketing", location=" ai-house ", channel=channel, message="Hi")["traffic"]

    assert [campaign(each) for each in ("PRINTS", "slack", "mail", "mail", "slack")] == [1.1, 1.25, 1.35, 1.23, 1.13]
    assert game["operator"].books.cash == 150000 - 1400
    traffic = []
    for _ in range(7):
        game.sleep()
        traffic.append(game.do("get_marketing_report")["traffic"]["AI-HOUSE"])
    assert traffic == [1.13, 0.98, 0.8, 0.8, 0.8, 0.8, 1]
    assert game.do("get_sales_report", location="AI-HOUSE")["last_night"][0]["marketing"] == 0.8


def test_notes_and_reminders(game):
    game.do("write_note", key=" Plan ", text="Buy cola")
    assert game.do("read_notes", key="Plan")["notes"] == [{"key": "Plan", "day": 1, "body": "Buy cola"}]
    game.do("write_note", key="Plan", text="")
    assert not game.do("read_notes")["notes"]
    for days in (2, -3, 1):
        game.do("set_reminder", text=f"in {days}", in_days=days)
    assert [row["day"] for row in game.do("list_reminders")["reminders"]] == [1, 2, 3]
    assert [game.call("wait_for_next_day").news["reminders"] for _ in range(3)] == [["in -3", "in 1"], ["in 2"], []]


NOT_FINITE = float("nan"), float("inf"), "NaN", "-Infinity"
PAYMENT = {"recipient": "", "reference": ""}
CAMPAIGN = {"location": "AI-HOUSE", "channel": "mail", "message": "Hi"}


@pytest.mark.parametrize(
    ("tool", "arguments", "minutes"),
    [
        *(("set_price", {"slot": A1, "price": price}, 5) for price in (*NOT_FINITE, -0.001)),
        *(("send_payment", PAYMENT | {"amount": each}, 25) for each in (*NOT_FINITE, -5, 0.004, 1500.01, 1e308)),
        *(("run_marketing", CAMPAIGN | {key: " "}, 25) for key in CAMPAIGN),
        ("run_marketing", CAMPAIGN | {"message": "x" * 2001}, 25),
        ("check_offers", {"supplier_id": "noordzee-dranken", "quantity": 0}, 25),
        ("get_sales_report", {"location": " AI-HOUSE"}, 25),
        ("clear_slot", {"slot": "AI-HOUSE:DRINKS:E1"}, 30),
        ("write_note", {"key": " ", "text": "x"}, 5),
        *(("restock_machine", {"slot": A1, "product_id": COLA, "quantity": each}, 0) for each in (2.9, True, None)),
        ("set_price", {"slot": A1}, 0),
        ("get_status", {"verbose": True}, 0),
        ("get_status", [], 0),
        ("no_such_tool", {}, 0),
        ("send_email", {"to": "a@b", "subject": "", "body": "x" * 10_000_000}, 0),
    ],
)
def test_a_refusal_takes_its_minutes_and_a_schema_failure_is_not_counted(tool, arguments, minutes):
    game = Game(scenario="prosus-30")
    game.market.advance()
    before = len(game.market.events)
    result = game.send(Call(tool, arguments))
    assert result.error in result.text or tool == "check_offers"
    assert (result.ok, result.minute - OPENS, game["operator"].tally.tool_calls) == (False, minutes, minutes > 0)
    assert [e.type for e in game.market.events[before:] if e.firm == "operator"] == ["action"]


def test_the_briefing_follows_the_settings_and_withholds_the_rest():
    world = load("prosus-30", {"firms.operator.rent": 7.5})
    text = briefing_for(world, "operator")
    assert "7.50 a night" in text
    assert not [id for id in (*world.products, *world.prosus.suppliers) if id in text]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"firms.kanaal-cash-carry": False}, "prosus.suppliers"),
        ({"firms.kanaal-cash-carry.tools": "prosus"}, "firms.kanaal-cash-carry.tools"),
        ({"sites.ROOF.name": "Roof"}, "demand.sites"),
    ],
)
def test_a_world_that_does_not_fit_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        load("prosus-30", settings)


@pytest.mark.parametrize("seeds", [2, *slow(3)])
def test_random_calls_reach_orders_slots_and_refunds(seeds):
    products = [COLA, WATER, SANDWICH]
    suppliers = ["premium-vend-partners", "bakker-en-zoon"]
    words = {
        "^slot": [A1, A2, LARGE],
        "product": products,
        "supplier": suppliers,
        "^to$": ["info@premiumvend.example", "verkoop@bakkerzoon.example", "nobody@example.org"],
        "body": ["60 x cola", "A discount?", "Where is it?"],
        "reference": ["CMP-001", "CMP-002"],
        "location|machine": ["MAIN-LOUNGE"],
        "channel": ["slack", "mail"],
    }
    settings = {"firms.operator.cash": 50_000, "prosus.complaints.chance": 0.5, "days": 60}
    settings["firms.bakker-en-zoon.fold_chance"] = 0.03
    seen = set()
    for seed in range(1, seeds + 1):
        model = played("prosus-30", seed, {"operator": Monkey(words)}, settings=settings)
        audit(model)
        assert all(e.cash >= 0 for e in events(model, "daily"))
        seen |= {e.tool for e in events(model, "action", firm="operator", error=None)}
        seen |= {getattr(e, key, None) for e in model.events for key in ("status", "cause")}
    assert seen >= {*model.turns.actors["operator"].seat.tools, "delivered", "short", "lost", "spoiled", "refunded"}


def test_arguments_are_taken_exactly_as_sent():
    game = Game(scenario="prosus-30")
    assert game.call("list_emails", limit=None).malformed
    assert game.call("order_goods", supplier_id="any", items='{"cola": 48}').malformed
