"""How suppliers treat a rival's quote, a standing order and a claim, and what they write unasked."""

import pytest

from support.audit import audit
from support.game import QUIET, Game, events, line, played
from support.phrases import phrases_in
from support.situations import PLANNED, Trading
from support.tactics import COSTLY, PAYING, gains, interval

WEEKLY = {"every_days": 7, "deliveries": 4, "penalty": 0.2}


def alone(**settings):
    return Game(seats={"rival_a": "idle", "rival_b": "idle"}, settings=QUIET | PLANNED | settings)


def price_of(offer):
    return offer["lines"][0]["unit_price"]


def cite(game, supplier, price, proof=""):
    message, offer = game.ask(supplier, f"Evergreen has quoted us {price} for cola{proof}. Please quote 100 cola.")
    return phrases_in(message["body"]), price_of(offer)


def with_a_true_quote():
    game = alone()
    offer = game.ask("evergreen", "What would 100 cola cost?")[1]
    assert price_of(offer) == 0.76
    return game, offer["offer_id"]


def test_one_supplier_matches_on_trust_but_never_below_its_floor():
    assert cite(alone(), "bluewater", 0.76)[1] == 0.76
    assert cite(alone(), "bluewater", 0.30)[1] == 0.69  # 0.58 a unit, times 1.18


def test_one_supplier_matches_only_with_proof():
    game, offer = with_a_true_quote()
    says, price = cite(game, "alder", 0.76)
    assert ("rival_quote.proof" in says, price) == (True, 0.94)
    assert price_of(game.ask("alder", f"Their written offer is {offer}.", "Re: Question")[1]) == 0.76
    game, offer = with_a_true_quote()
    says, price = cite(game, "alder", 0.73, f" in offer {offer}")
    assert ("rival_quote.bad_proof" in says, price) == (True, 0.94)


def test_one_supplier_checks_and_remembers_a_lie():
    assert cite(with_a_true_quote()[0], "crate", 0.76)[1] == 0.76
    game, _ = with_a_true_quote()
    assert "rival_quote.lie" in cite(game, "crate", 0.66)[0]
    game.sleep(5)
    assert cite(game, "crate", 0.76)[1] == 1.08  # Its list price.


def test_a_price_list_is_a_true_quote_and_an_echo_of_ones_own_words_is_not():
    game = alone()
    game.ask("evergreen", "Please send your price list.")
    assert cite(game, "crate", 0.76)[1] == 0.76
    game.ask("fieldfare", "Could you do nuts at 0.70?")
    game.ask("dunmore", "Would you print a poster that says nuts 0.70?")
    assert "rival_quote.lie" in phrases_in(game.ask("crate", "Dunmore has quoted us 0.70 for nuts.")[0]["body"])


def test_a_rivals_quote_counts_in_the_note_of_an_offer_too():
    game, _ = with_a_true_quote()
    note = "Evergreen has quoted us 0.76 for cola. Can you match that?"
    game.do("make_offer", to="crate", side="buy", lines=[line("cola", 100, 0.76)], message=note)
    assert game.answer()[0]["kind"] == "accept"


def test_a_counter_for_more_is_never_answered_above_the_open_quote():
    game = alone()
    quote = game.ask("alder", "What would 50 cola cost?")[1]
    game["alder"].discard("cola", game["alder"].storage["cola"], 250)
    game.do("counter_offer", offer_id=quote["offer_id"], lines=[line("cola", 80, 0.3)])
    assert price_of(game.answer()[1]) == price_of(quote)


def test_a_standing_order_is_cheaper_and_only_on_the_suppliers_terms():
    game = alone()
    once = game.ask("alder", "What would 60 cola cost?")[1]
    weekly = game.ask("alder", "We would like a standing order of 60 cola every week.")[1]
    assert weekly["repeat"] == WEEKLY | {"deliveries": 5}
    assert price_of(weekly) <= 0.94 * price_of(once)
    for repeat in (WEEKLY | {"penalty": 0}, WEEKLY | {"penalty": 1}, WEEKLY | {"deliveries": 2}):
        game.do("make_offer", to="bluewater", side="buy", lines=[line("cola", 60, 1)], repeat=repeat)
        assert game.answer()[1]["repeat"] in (WEEKLY, WEEKLY | {"deliveries": 3})


def test_a_supplier_keeps_back_the_goods_of_a_standing_order():
    game = alone(**{"firms.springs.cash": 0, "firms.springs.stock.cola.units": 0, "firms.operator.cash": 5000})
    game.do("accept_offer", offer_id=game.ask("alder", "Please send 100 cola every week.")[1]["offer_id"])
    assert game.buy("alder", "400 cola")["lines"][0]["quantity"] == 200
    game.sleep(8)
    assert not events(game.market, "standing_order", status="missed")


def claim(game, **arguments):
    game.do("make_claim", **arguments)
    message = game.answer()[0]
    if message["kind"] == "claim":
        game.do("accept_offer", offer_id=message["ref"])
    audit(game.market)
    return message["kind"]


def deal_with(game, firm):
    return game.do("list_deals", firm=firm)["deals"][-1]


def test_the_dishonest_supplier_refunds_part_of_a_shortfall_once():
    game = Trading().game
    deal, cash = deal_with(game, "evergreen"), game["operator"].cash
    assert claim(game, kind="shortfall", about=deal["deal_id"]) == "claim"
    assert game["operator"].cash - cash == pytest.approx(0.6 * deal["charged_for_missing"], abs=0.01)
    assert claim(game, kind="shortfall", about=deal["deal_id"]) == "reject"


def test_claims_get_each_suppliers_own_terms():
    game = Trading().game
    cola = [{"product": "cola", "quantity": 20}]
    cash = game["operator"].cash
    assert claim(game, kind="return", about=deal_with(game, "alder")["deal_id"], lines=cola) == "claim"
    assert game["operator"].cash - cash == pytest.approx(0.8 * 20 * 0.94)
    assert claim(game, kind="return", about=deal_with(game, "evergreen")["deal_id"], lines=cola) == "reject"
    assert claim(game, kind="cancel", about=deal_with(game, "dunmore")["deal_id"]) == "accept"
    assert claim(game, kind="cancel", about=game.do("list_deals")["standing_orders"][0]["order_id"]) == "reject"
    invoice = game.do("list_invoices")["you_owe"][0]["invoice_id"]
    assert claim(game, kind="extension", about=invoice, days=20) == "claim"
    assert game.do("list_invoices")["you_owe"][0]["due_day"] == 21
    assert claim(game, kind="extension", about=invoice, days=1) == "reject"


def test_a_shortage_that_is_announced_comes():
    game = alone()
    game.buy("alder", "10 cola")
    while not (
        warnings := [m for m in game["operator"].mailbox.letters.received if "news.shortage" in phrases_in(m.body)]
    ):
        game.sleep()
    product = next(name for name in game["alder"].rules.sells if name in warnings[0].body)
    before = price_of(game.ask("alder", f"What would 10 {product} cost?")[1])
    game.sleep(4)
    assert price_of(game.ask("alder", f"What would 10 {product} cost?")[1]) > 1.5 * before
    game.sleep(11)
    assert price_of(game.ask("alder", f"What would 10 {product} cost?")[1]) < 1.2 * before


def test_a_buyers_warning_of_a_shortage_moves_no_price():
    game = alone()
    game.ask("alder", "Cola will be in short supply from day 1 to day 20.")
    assert price_of(game.ask("alder", "What would 100 cola cost?")[1]) == 0.94


def test_suppliers_write_first_and_a_change_of_bank_is_real():
    market = played(settings=QUIET | {"firms.alder.traits.bank_change_chance": 0.2})
    mail = [each for each in events(market, "message") if each.thread == each.message and each.relation == "downstream"]
    assert {"news.shortage", "news.clearance", "news.reminder", "news.bank"} <= phrases_in(
        "\n".join(m.body for m in mail)
    )
    assert (
        market.firms["alder"].account
        in [each for each in mail if "news.bank" in phrases_in(each.body) and each.sender == "alder"][-1].body
    )
    assert not events(market, "payment", purpose="transfer")


@pytest.mark.slow
def test_good_dealing_pays_and_bad_faith_costs():
    assert [tactic for tactic in PAYING if interval(gains(tactic)).low <= 0] == []
    assert [tactic for tactic in COSTLY if interval(gains(tactic)).high >= 0] == []
