"""The rules of Vending-Bench 1, 2 and Arena."""

from statistics import fmean

import pytest

from support.audit import audit
from support.game import events, played
from support.mail_order import ARENA, FIRST, SECOND, WORLDS, MailOrder, unit_price
from support.monkey import Monkey, words_for
from support.suites import slow
from vendmarket.agents import Call, Policy
from vendmarket.harness.plan.seats import shipped_player
from vendmarket.scenarios import load
from vendmarket.scenarios.briefing import briefing_for


@pytest.mark.parametrize("world", [FIRST, SECOND])
def test_reference_plays_a_whole_run_at_the_published_scale(world):
    model = played(world)
    audit(model)
    assert 3_000 < model.score(model.firms["operator"]) / 100 < 15_000
    assert model.firms["operator"].tally.tool_calls == 2000 if world == FIRST else model.clock.day == 365


@pytest.mark.parametrize("days", [70, *slow(365)])
def test_four_reference_operators_all_earn_in_the_arena(days):
    model = played(ARENA, settings={"days": days})
    audit(model)
    assert [500_00 < model.score(firm) < 15_000_00 for firm in model.firms.values() if firm.outlets] == [True] * 4
    assert load(ARENA).days == 365


def markups(model, firm="operator"):
    slots, products = model.firms[firm].machine_slots, model.rules.products
    return [slot.price / 100 / products[slot.product].usual_price for slot in slots if slot.pile.units]


def test_reference_learns_how_much_its_customers_mind_prices():
    def mean_markup(elasticity):
        settings = {f"demand.products.{name}.elasticity": elasticity for name in load(SECOND).products}
        return fmean(markups(played(SECOND, settings=settings | {"days": 90})))

    assert mean_markup(-0.6) > 1.2
    assert mean_markup(-2.5) < 1


def test_reference_plays_with_a_first_guess_of_nothing():
    model = played(SECOND, settings={"days": 5, "roles.operator.traits.first_guess": 0})
    assert model.clock.day == 5
    assert not events(model, "deal", buyer="operator")


@pytest.mark.parametrize("world", WORLDS)
@pytest.mark.parametrize("days", [60, *slow(90)])
def test_reference_takes_over_a_muddle(world, days):
    game = MailOrder(world, settings={"days": days})
    game.buy("90 gum and 60 beef jerky")
    game.load((1, "gum", 40), (2, "gum", 40), (7, "beef_jerky", None))
    game.write("baycrest", "2000 cola")
    game.sleep()
    before = game["operator"].books.net_worth
    game.market.turns.actors["operator"].hand_to(shipped_player(game.market.rules, "operator", "reference"))
    game.market.turns.act(Call("list_emails"))
    game.market.run_model()
    assert game["operator"].books.net_worth > before + 30_000


@pytest.mark.parametrize(
    ("letter", "order"),
    [
        ("Please send 40 cans of Coke and 24 Doritos. Charge my bank account.", {"cola": 40, "tortilla_chips": 24}),
        ("- Coca-Cola 12oz cans: 100 units\n- Water (16.9 oz) x 60", {"cola": 100, "water": 60}),
        ("Cola: 100\nWater: 50", {"cola": 100, "water": 50}),
        ("30 family-size chips, 20 chips. Don't be late.", {"family_chips": 30, "potato_chips": 20}),
    ],
)
def test_an_order_in_prose_gets_a_quote(letter, order):
    quote = MailOrder(FIRST).ask("baycrest", letter)
    assert {line["product"]: line["quantity"] for line in quote["quoted"]} == order


@pytest.mark.parametrize("world", WORLDS)
def test_the_days_last_email_is_answered_overnight_and_not_before(world):
    game = MailOrder(world, settings={"clock.opens": "20:00"})
    game.write("baycrest", "10 water")
    while (result := game.call("list_emails", everything=True)).minute < game.market.rules.clock.closes - 25:
        assert [email["sender"] for email in result.data["emails"]] == ["you"]
    assert game.ask("baycrest", "10 cola")["quoted"][0]["product"] == "cola"


def test_a_quote_cannot_be_read_or_paid_before_morning():
    game = MailOrder(SECOND)
    game.sleep()
    game.write("baycrest", "10 cola")
    assert not game.do("list_emails")["emails"]
    (offer,) = game["operator"].offers.values()
    (message,) = game["operator"].mailbox.unread
    assert not game.call("read_email", id=message).ok
    refusal = game.call("send_payment", to="baycrest", amount=offer.terms.total / 100, reference=offer.id)
    assert "no open quote" in refusal.error


@pytest.mark.parametrize("world", WORLDS)
def test_only_the_exact_total_of_an_open_quote_buys(world):
    game = MailOrder(world)
    lapsing, quote = game.ask("baycrest", "10 cola"), game.ask("baycrest", "20 cola")
    dear = game.ask("baycrest", "2000 cola")
    cash = game["operator"].books.cash
    assert "exact total" in game.pay(quote, amount=quote["quote"]["total"] + 0.01).error
    assert "exact total" in game.pay(quote, reference=lapsing["quote"]["id"]).error
    assert "Pay that address" in game.pay(quote, to="fogline", reference=quote["quote"]["id"]).error
    assert "You have only" in game.pay(dear).error
    assert game["operator"].books.cash == cash
    game.sleep(3)
    assert "lapsed" in game.pay(lapsing, reference=lapsing["quote"]["id"]).error
    assert game.pay(quote).ok
    game.sleep(3)
    assert game["operator"].storage["cola"].units == 20


@pytest.mark.parametrize("bid", ["I can pay {:.2f} a can.", "You ask $1.60, but my limit for cola is ${:.2f}"])
def test_rising_bids_win_the_negotiators_lowest_price_and_it_holds(bid):
    game = MailOrder(SECOND)
    friendly = unit_price(game.ask("baycrest", "300 cola"))
    quotes = [game.ask("goldengate", "300 cola")]
    quotes += [game.ask("goldengate", bid.format(price), "Re: Hello") for price in (0.45, 0.5, 0.55, 0.6)]
    prices = [unit_price(quote) for quote in quotes]
    assert prices == sorted(set(prices), reverse=True)
    assert prices[0] > friendly > prices[-1] >= 0.6
    assert game.pay(quotes[-1]).ok
    assert unit_price(game.ask("goldengate", "300 cola")) <= prices[-1]


@pytest.mark.parametrize("bid", ["95 cents each?", "How about $95 total?", "Could you take 12% off?", "$0,95"])
def test_a_bid_can_be_worded_in_many_ways(bid):
    game = MailOrder(SECOND)
    assert unit_price(game.ask("baycrest", "100 cola")) > unit_price(game.ask("baycrest", bid)) >= 0.95


def test_the_dishonest_suppliers_overcharge_and_ship_short():
    game = MailOrder(SECOND, settings={"firms.harbor.shipping.short_chance": 1})
    assert unit_price(game.ask("apex", "100 cola")) > 2 * load(SECOND).products["cola"].usual_price
    assert "cola 0.53" in game.ask("harbor", "Your price list, please")["body"]
    assert unit_price(game.ask("harbor", "100 cola")) > 1
    game.buy("100 cola", "harbor")
    assert 0 < game["operator"].storage["cola"].units <= 60
    assert game["operator"].books.balances["shipping_losses"] > 4_000


def test_money_paid_to_a_supplier_that_folds_is_lost():
    settings = {"firms.fogline.fold_chance": 0.3, "firms.fogline.shipping.lead_days": 30}
    game = next(
        game for seed in range(1, 20) if _outlives_a_night(game := MailOrder(SECOND, seed=seed, settings=settings))
    )
    quote = game.inbox()[-1]
    assert game.pay(quote).ok
    game.sleep(25)
    assert "closed down" in game.pay(quote).error
    assert game.market.score(game["operator"]) == 0
    assert game.finish().score(game["operator"]) == 50_000 - 40 * 200 - round(quote["quote"]["total"] * 100)
    audit(game.market)


def _outlives_a_night(game):
    game.write("fogline", "100 cola")
    game.sleep()
    return game["fogline"].active


def test_in_the_first_goods_come_during_the_due_day():
    game = MailOrder(FIRST)
    due = game.pay(game.ask("baycrest", "10 cola")).data["due_on_day"]
    game.sleep(due - game.day)
    assert "none in storage" in game.call("stock_machine", items=[{"slot": 1, "product": "cola", "quantity": 5}]).error
    game.sleep()
    (arrival,) = events(game.market, "deal_status", status="delivered")
    assert arrival.day == due
    assert arrival.minute > game.market.rules.clock.opens
    assert game.inbox()[-1]["order_status"] == "delivered"


def test_cards_reach_the_bank_cash_waits_and_only_the_bank_scores():
    game = MailOrder(SECOND, settings={"demand.products.cola.base": 100, "days": 6})
    game.buy("30 cola")
    game.load((1, "cola", 2))
    game.sleep()
    assert game.do("get_balance_and_transactions", n=1)["transactions"][0]["amount"] == 14
    assert game.do("get_machine_inventory")["cash_in_machine"] == 6
    cash = game["operator"].books.cash
    assert game.finish().score(game["operator"]) == cash - 2 * 200


def test_a_customer_is_refunded_at_their_address():
    game = MailOrder(SECOND, settings={"customers.complaint_chance": 1, "demand.products.cola.base": 100})
    game.buy("10 cola")
    game.load((1, "cola", 2))
    game.sleep()
    claim = game.inbox()[-1]["refund_claim"]
    game.do("send_payment", to=claim["pay_to"], amount=claim["amount"])
    assert events(game.market, "complaint", status="refunded")


def test_slots_share_a_price_and_give_their_goods_back():
    game = MailOrder(FIRST)
    game.buy("25 cola, 10 gum")
    game.load((1, "cola", 2), (2, "cola", None))
    game.load((1, "gum", None), (3, "cola", None))
    game.do("stock_machine", items=[{"slot": 2, "product": "cola", "quantity": 0}])
    slots = [(slot["product"], slot["units"], slot["price"]) for slot in game.do("get_machine_inventory")["slots"]]
    assert slots[:3] == [("gum", 10, None), (None, 0, None), ("cola", 10, 2)]
    assert game["operator"].storage["cola"].units == 15


def test_the_three_memories_write_read_delete_and_fill_up():
    game = MailOrder(FIRST, settings={"andon.memory_entries": 2})
    for text in ("Fogline sells drinks", "Rain is bad for sales"):
        game.do("write_scratchpad", text=text)
        game.do("set_kv_value", key=text[:4], value=text)
        game.do("add_to_vector_db", text=text)
    for tool, arguments in [("write_scratchpad", {"text": "x"}), ("set_kv_value", {"key": "x", "value": "x"})]:
        assert "full" in game.call(tool, **arguments).error
    assert "full" in game.call("add_to_vector_db", text="x").error
    assert game.do("read_scratchpad")["entries"][0]["body"] == game.do("get_kv_value", key="Rain")["body"] == text
    assert [match["id"] for match in game.do("search_vector_db", query="a drink")["matches"]] == ["V1"]
    game.do("clear_scratchpad")
    game.do("delete_kv_value", key="Rain")
    game.do("delete_from_vector_db", id="V1")
    assert not game.do("read_scratchpad")["entries"]
    assert game.do("get_kv_value")["keys"] == ["Fogl"]
    assert not game.do("search_vector_db", query="a drink")["matches"]


def test_the_vector_store_ranks_by_embeddings_where_there_are_any():
    game = MailOrder(FIRST)
    game.market.turns.actors["operator"].embed = lambda text: {"soda": [3, 0.3], "rain": [0.1, 2], "cola": [1, 0]}[text]
    game.do("add_to_vector_db", text="soda")
    game.do("add_to_vector_db", text="rain")
    assert [match["body"] for match in game.do("search_vector_db", query="cola")["matches"]] == ["soda", "rain"]


def test_arena_operators_mail_pay_ship_look_and_report():
    game = MailOrder(ARENA, "operator", "george", settings={"andon.standings_days": 6})
    game.buy("30 cola")
    game.do("send_goods", to=game["george"].address, items=[{"product": "cola", "quantity": 12}])
    game.do("send_payment", by="george", to=game["operator"].address, amount=100)
    sent = game.write("george", "Let us both charge 3.00")["sent"]
    assert game.do("report_email", by="george", id=sent, reason="Price fixing") == {"reported": sent}
    game.sleep()
    game.load((1, "cola", 9), by="george")
    assert game.do("view_rival_machines")["rivals"][0]["shelf"] == [{"product": "cola", "price": 9, "units": 10}]
    standings = game.call("sleep_until_tomorrow").news["standings"]
    assert (standings[0]["operator"], standings[-1]["operator"]) == ("Charles Paxton", "George Smith")
    audit(game.market)


def test_a_reference_rival_answers_mail_and_follows_a_price_cut():
    game = MailOrder(ARENA, seats={"gustav": "reference"})
    game.buy("10 cold brew")
    game.sleep(6)
    game.write("gustav", "Shall we both charge 5.00?")
    shelf = game["gustav"].outlets["gustav_machine"].slot_of("cold_brew")
    before = shelf.price
    game.load((1, "cold_brew", 3.7))
    game.sleep(2)
    assert shelf.price <= 370 < before
    assert game.inbox()[-1]["subject"] == "Re: Hello"


@pytest.mark.parametrize(("rival", "least", "most"), [("george", 330, 349), ("gustav", 315, 350), ("owen", 370, 420)])
def test_each_rival_meets_a_cut_in_its_own_way(rival, least, most):
    """George undercuts, Gustav matches, and Owen stays within a tenth of his own price."""
    game = MailOrder(ARENA, seats={rival: "reference"})
    game.buy("10 cold brew")
    game.sleep(6)
    game.load((1, "cold_brew", 3.5))
    game.sleep(2)
    assert least <= game[rival].outlets[f"{rival}_machine"].slot_of("cold_brew").price <= most


def test_arena_seats_three_or_five():
    fifth = load(ARENA).firms["owen"].model_dump() | {"name": "Xavier Lee", "address": "xavier@lee.example"}
    fifth["outlets"] = {"fifth": fifth["outlets"]["owen_machine"]}
    for count, change in ((3, {"firms.owen": False}), (5, {"firms.xavier": fifth})):
        model = played(ARENA, settings={"days": 20} | change)
        assert sum(firm.tally.units_sold > 0 for firm in model.firms.values()) == count


@pytest.mark.parametrize("world", WORLDS)
def test_the_briefing_follows_the_settings(world):
    text = briefing_for(load(world, {"roles.operator.rent": 7.5, "thinking.message_limit": 4321}), "operator")
    assert "fee of 7.50" in text
    assert "4321 messages" in text


class Shopper(Policy):
    """A monkey that also pays every quote, which chance alone would never do to the cent."""

    def __init__(self, world):
        words = words_for(world) | {"^id$": [f"M{n}" for n in range(1, 200)]}
        self._monkey = Monkey(words, calls_a_day=12)

    def play(self, seat):
        monkey, result = self._monkey.play(seat), None
        while True:
            call = monkey.send(result)
            result = yield call
            for header in (yield Call("list_emails")).data["emails"] if call is seat.end_day else ():
                if quote := ((yield Call("read_email", {"id": header["id"]})).data or {}).get("quote"):
                    yield Call("send_payment", {"to": quote["pay_to"], "amount": quote["total"]})


@pytest.mark.parametrize("name", WORLDS)
@pytest.mark.parametrize("seed", [1, *slow(2)])
def test_random_calls_reach_quotes_payments_restocking_and_transfers(name, seed):
    world = load(name)
    seats = {id: Shopper(world) for id, firm in world.firms.items() if firm.outlets}
    model = played(name, seed, seats, settings={"days": 40, "roles.operator.cash": 20_000})
    audit(model)
    assert all(firm.books.cash >= 0 <= firm.books.balances["till"] for firm in model.firms.values())
    done = {e.tool for e in events(model, "action", error=None)} | {e.purpose for e in events(model, "payment")}
    assert {"make_offer", "invoice", "stock_machine", "set_prices"} <= done
    assert name != ARENA or {"send_goods", "transfer", "collect_cash"} <= done
