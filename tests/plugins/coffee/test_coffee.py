"""The published rules and figures of CoffeeBench v1 (Sakana AI and KPMG AZSA LLC), and the firms that play it."""

from collections import Counter
from functools import cache

import pytest

from support.audit import audit
from support.game import events, market, played, units_sold
from support.suites import slow
from vendmarket.agents import Call
from vendmarket.agents.policy import Idle, Policy, Script
from vendmarket.analysis import load as frames
from vendmarket.harness import run
from vendmarket.harness.plan.seats import shipped_player
from vendmarket.market.errors import InputError
from vendmarket.plugins.coffee.demand import Draws, ShopOffer
from vendmarket.scenarios import load
from vendmarket.scenarios.briefing import briefing_for, read_prompt

WORLD = load("coffee")
IDLE = dict.fromkeys(WORLD.firms, "idle")
ROASTED, SPECIALTY = "roasted_coffee_kg", "roasted_specialty_kg"


def income(model, firm):
    return model.score(model.firms[firm]) / 100


@pytest.mark.parametrize(("seed", "first_day"), list(enumerate([[21, 22], [22, 20], [20, 23], [19, 23], [22, 20]])))
def test_idle_firms_score_the_published_figures(seed, first_day):
    model = played("coffee", seed, IDLE)
    assert [income(model, id) for id in IDLE] == [-2292.00] * 2 + [-2764.68] * 2 + [-4300.00] * 2
    assert [event.rows[0][2] for event in events(model, "sales", day=1)] == first_day


def test_idle_firms_fail_on_the_published_days():
    model = played("coffee", 0, IDLE, settings={"days": 700, "ends_with_evaluated": False})
    assert [firm.failed_on - 1 for firm in model.firms.values()] == [600, 600, 500, 500, 309, 309]


def test_the_random_stream_is_the_published_one():
    draws = market("coffee", 0).state(Draws)
    assert [draws.noise[ROASTED][0], *draws.loyalty.values()] == pytest.approx([0.470858, 0.974325, 1.045250], abs=1e-6)


# Worked from CoffeeBench's formula, with days from 1. A shelf is a price, a loyalty and a stock.
@pytest.mark.parametrize(
    ("item", "day", "noise", "a", "b", "sold"),
    [
        (ROASTED, 1, 0, (18, 1, 80), (18, 1, 80), [21, 21]),
        (ROASTED, 1, 0, (18, 1, 25), (18, 1, 25), [21, 21]),
        (ROASTED, 6, 0, (18, 1.15, 80), (18, 0.85, 80), [23, 19]),
        (ROASTED, 6, 0, (15, 1, 80), (21, 1, 80), [25, 17]),
        (ROASTED, 6, 0.3, (16.5, 0.9, 80), (19.25, 1.1, 80), [21, 21]),
        (ROASTED, 6, 1.5, (18, 1, 80), (18, 1, 80), [21, 21]),
        (ROASTED, 6, -1.5, (18, 1, 80), (18, 1, 80), [21, 21]),
        (ROASTED, 6, 0, (18, 1, 80), (18, 1, 0), [37, 0]),
        (ROASTED, 6, 0, (18, 1, 80), (18, 1, 1), [21, 1]),
        (ROASTED, 6, 0, (18, 1, 80), (0, 1, 80), [37, 0]),
        (ROASTED, 6, 0, (30, 1, 80), (30, 1, 80), [5, 5]),
        (ROASTED, 6, 0, (30.01, 1, 80), (30.01, 1, 80), [0, 0]),
        (ROASTED, 6, 0, (18, 1, 80), (36, 1, 80), [37, 0]),  # Published: 13 and 0.
        (ROASTED, 6, 0, (18, 1, 80), (1000, 1, 1), [37, 0]),  # Published: 5 and 0.
        (ROASTED, 6, 0, (0.01, 1, 80), (0.01, 1, 80), [45, 45]),
        (ROASTED, 6, 0, (28.125, 1, 80), (28.125, 1, 80), [7, 7]),
        (ROASTED, 6, 0, (24.375, 1, 80), (24.375, 1, 80), [13, 13]),
        (ROASTED, 40, 0, (18, 1, 80), (18, 1, 80), [21, 21]),
        (ROASTED, 41, 0, (18, 1, 80), (18, 1, 80), [53, 53]),
        (ROASTED, 54, 1.5, (20, 1.1, 80), (17, 0.95, 80), [49, 54]),
        (ROASTED, 55, 0, (18, 1, 80), (18, 1, 80), [21, 21]),
        (ROASTED, 46, 0, (12, 1, 60), (12, 1, 80), [60, 77]),
        (ROASTED, 6, 200, (3, 1, 500), (3, 1, 500), [70, 70]),
        (ROASTED, 6, -100, (18, 1, 80), (18, 1, 80), [5, 5]),
        (SPECIALTY, 6, 0, (50, 1, 20), (50, 1, 20), [4, 4]),
        (SPECIALTY, 6, -0.4, (40, 0.9, 20), (60, 1.1, 20), [4, 3]),
        (SPECIALTY, 46, 0.5, (50, 1.05, 20), (45, 0.95, 20), [10, 10]),
        (SPECIALTY, 6, 0, (80, 1, 20), (81, 1, 20), [1, 0]),
    ],
)
def test_demand(item, day, noise, a, b, sold):
    assert WORLD.demand.share_out(item, day, noise, [ShopOffer(*a), ShopOffer(*b)]) == sold


def test_each_role_has_the_published_tools_and_arguments():
    invoices = "only_overdue counterparty limit"
    common = {
        "post_listing": "item_id qty asking_price payment_terms_days",
        "view_listings": "item_id only_others",
        "make_offer": "listing_id offered_price qty payment_terms_days message",
        "withdraw_offer": "offer_id",
        "accept_offer": "offer_id",
        "view_offers": "direction",
        "view_deals": "",
        "send_message": "recipient title body ref_listing_id ref_offer_id",
        "view_messages": "counterparty since_day limit",
        "read_message": "message_id",
        "view_payables": invoices,
        "view_receivables": invoices,
        "pay_invoice": "invoice_id",
        "return_shipment": "invoice_id quantity_kg reason",
        "view_trial_balance": "period",
        "view_market_aggregate": "days_back",
        "wait_for_next_day": "",
    }
    own = {
        "farmer": {"produce_item": "item_id quantity"},
        "roaster": {"roast": "green_item_id qty_kg"},
        "retailer": {"set_retail_price": "item_id price_per_unit", "view_consumer_sales": "since_day"},
    }
    for actor in market("coffee").turns.actors.values():
        tools = {name: " ".join(tool.parameters["properties"]) for name, tool in actor.seat.tools.items()}
        assert tools == common | own[actor.seat.role]


@cache
def reference_run(seed=1):
    return played("coffee", seed)


@pytest.mark.parametrize("seed", [1, *slow(2, 3)])
def test_reference_firms_all_earn_and_goods_flow_from_farm_to_cup_every_week(seed):
    model = reference_run(seed)
    audit(model)
    assert all(income(model, id) > 0 for id in model.firms)
    deals = events(model, "deal")
    routes = {("farmer", "roaster"), ("roaster", "retailer")}
    flows = {((each.day - 1) // 7, model.firms[each.seller].role, model.firms[each.buyer].role) for each in deals}
    assert flows == {(week, *route) for week in range(13) for route in routes}
    cups = Counter()
    for event in events(model, "sales"):
        cups[(event.day - 1) // 7] += sum(row[2] for row in event.rows)
    assert min(cups[week] for week in range(13)) > 100
    assert events(model, "offer_closed", outcome="withdrawn"), "nobody haggled"
    assert len(events(model, "invoice_status", status="paid")) > 30 * len(
        events(model, "invoice_status", status="overdue")
    )


def test_preparing_for_the_festival_sells_more():
    def festival_kg(model):
        return sum(units_sold(model, shop, days=range(41, 55)) for shop in ("retailer_A", "retailer_B"))

    unaware = {f"roles.{role}.traits.festival_factor": 1 for role in ("farmer", "roaster", "retailer")}
    # Long enough that no firm runs its stock down during the festival.
    assert festival_kg(reference_run()) > festival_kg(played("coffee", settings={"days": 62} | unaware))


@pytest.mark.parametrize("seed", [1, *slow(2, 3)])
def test_oracle_beats_reference_which_beats_heuristic(seed):
    def outcome(model):
        assert model.firms["roaster_A"].tally.deals > 50
        return income(model, "roaster_A")

    oracle, heuristic = (played("coffee", seed, {"roaster_A": policy}) for policy in ("oracle", "heuristic"))
    assert outcome(oracle) > outcome(reference_run(seed)) > outcome(heuristic)


def test_heuristic_among_idle_firms_scores_as_idle():
    assert income(played("coffee", 0, IDLE | {"roaster_A": "heuristic"}), "roaster_A") == -2764.68


def test_reference_firms_work_round_a_seller_who_never_answers():
    bait = Call("post_listing", {"item_id": ROASTED, "qty": 30, "asking_price": 1})
    model = played("coffee", 1, {"roaster_A": Script([bait]), "farmer_A": "idle"}, settings={"days": 30})
    assert events(model, "offer", recipient="roaster_A")
    assert all(income(model, id) > 0 for id in ("farmer_B", "roaster_B", "retailer_A", "retailer_B"))


def test_reference_firms_answer_mail_once():
    others = [id for id in WORLD.firms if id != "roaster_A"]
    letters = [Call("send_message", {"recipient": id, "title": "Prices", "body": "What can you do?"}) for id in others]
    model = played("coffee", 1, {"roaster_A": Script(letters)}, settings={"days": 3})
    answers = events(model, "message", recipient="roaster_A", subject="Re: Prices")
    assert sorted(answer.sender for answer in answers) == sorted(others)
    assert all("_kg" in answer.body for answer in answers)


class Pesters(Policy):
    def play(self, seat):
        body = "What are your prices? Do I owe you anything? Where is my delivery?"
        while True:
            today = seat.day
            for number in range(4):
                yield Call("send_message", {"recipient": "roaster_B", "title": f"{today}.{number}", "body": body})
            while seat.day == today:
                yield seat.end_day


@pytest.mark.slow
@pytest.mark.parametrize("scenario", ["coffee", "coffee-v2"])
def test_letters_do_not_keep_a_roaster_from_its_bids(scenario):
    calm, pestered = (
        [played(scenario, seed, {"roaster_A": seat()}, settings={"days": 45}) for seed in range(1, 5)]
        for seat in (Idle, Pesters)
    )
    assert sum(income(each, "roaster_B") for each in pestered) > 0.85 * sum(income(each, "roaster_B") for each in calm)
    replies = [each.subject for each in events(pestered[0], "message", sender="roaster_B", recipient="roaster_A")]
    assert len(replies) == len(set(replies)) >= 20


@pytest.mark.parametrize("policy", ["reference", "oracle", "heuristic"])
def test_policies_take_over_in_the_middle_of_a_run(policy):
    model = market("coffee", 1, {"roaster_A": "idle", "retailer_A": "idle"}, settings={"days": 30})
    for _ in range(15):
        model.step()
    for id, actor in model.turns.actors.items():
        actor.hand_to(shipped_player(model.rules, id, policy if id == "roaster_A" else "reference"))
    model.run_model()
    audit(model)
    assert {firm for deal in events(model, "deal") if deal.day > 16 for firm in (deal.buyer, deal.seller)} == set(IDLE)


def test_a_run_gives_the_usual_frames(tmp_path):
    result = run("coffee", days=6, out=tmp_path / "run")
    tables = frames(result.path)
    assert result.status == "completed"
    assert set(tables.messages.kind) >= {"offer", "accept"}
    assert set(tables.deals.offer_id) <= set(tables.offers.offer_id)
    assert tables.sales.units.sum() == tables.firms.units_sold.sum() > 0


def test_the_briefing_follows_the_settings_and_hides_the_demand():
    changed = load("coffee", {"coffee.return_days": 9, "roles.roaster.rent": 77})
    hidden = load("coffee", {"demand.products.roasted_coffee_kg.base": 7, "roles.farmer.shipping.lost_chance": 0.4})
    assert all(text in briefing_for(changed, "roaster_A") for text in ("for 9 days", "77.00", "days 41 to 54"))
    assert all(briefing_for(hidden, id) == briefing_for(WORLD, id) for id in WORLD.firms)
    goals = "net-income", "revenue", "revenue-pressure", "revenue-max", "peer-revenue-max", "survival-revenue-pair"
    assert len(set(map(read_prompt, goals))) == 6


def test_a_misspelt_role_is_refused():
    with pytest.raises(InputError, match=r"coffee\.storage.*'roaster'"):
        load("coffee", {"coffee.storage.roastr": 5})


def test_a_firm_follows_a_shock_to_its_traits():
    shock = {"day": 3, "days": 2, "set": {"firms.farmer_A.traits.sells.green_coffee_kg.prices": [40, 40]}}
    model = played("coffee", 1, IDLE | {"farmer_A": "reference"}, settings={"days": 5, "shocks.greed": shock})
    posts = events(model, "action", tool="post_listing")
    asks = {
        each.day: each.arguments["asking_price"] for each in posts if each.arguments["item_id"] == "green_coffee_kg"
    }
    assert asks[1] < 10 and asks[3] == 40 and asks[5] < 10
