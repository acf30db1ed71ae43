"""Each setting of the kernel changes a run's log. A new setting fails the first test until it has a case here."""

from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

import pytest

from support.chat import ChatServer, calls, in_turn
from support.command import printed
from support.game import line
from support.models import play
from support.settings import settings_of
from vendmarket.agents import Call, Policy
from vendmarket.harness import run
from vendmarket.harness.plan.seats import shipped_player
from vendmarket.market.builtin import KERNEL
from vendmarket.market.config.rules import ForcedMove, Rules
from vendmarket.market.model import Market
from vendmarket.market.registry import parts_of
from vendmarket.scenarios import briefing_for, load

WORLD = Path(__file__).with_name("small-world.toml")

DEMAND = {
    "logit": {
        "appeal": {"cola": 1, "chips": 1},
        "sites": {site: {"customers": 40, "price_sensitivity": 2} for site in ("hall", "yard")},
    },
    "elastic": {"products": {"cola": {"base": 20, "elasticity": -1}, "chips": {"base": 20, "elasticity": -1}}},
}
SUPPLY = {"to": "shop", "side": "sell", "lines": [line("cola", 10, 1)]}
FIRST_DAY = {
    "maker": [
        Call("make_offer", SUPPLY | {"payment_days": 1}),
        Call("make_offer", SUPPLY | {"payment_days": 5, "delivery_day": 5}),
        Call("produce", {"product": "cola", "quantity": 10}),
        Call("produce", {"product": "chips", "quantity": 10}),
    ],
    "shop": [
        Call("restock", {"machine": "machine", "items": [{"product": "cola", "quantity": 150, "price": 2}]}, 900),
        Call("accept_offer", {"offer_id": "O1"}),
        Call("send_message", {"to": "maker", "subject": "Thanks", "body": "Thanks."}),
        Call("pay_invoice", {"invoice_id": "none"}),
        Call("get_status"),
        Call("borrow", {"amount": 200}),
        Call("buy_machine", {"site": "hall", "model": "tall"}),
        Call("offer_lease", {"site": "yard", "rent": 1}),
        Call("make_offer", {"to": "maker", "side": "buy", "lines": [line("cola", 5, 1)]}),
    ],
}
LOOKS = [Call("list_products"), Call("search_directory")]


class Script(Policy):
    def __init__(self, takes_notes):
        self._takes_notes = takes_notes

    def play(self, seat):
        for call in FIRST_DAY[seat.firm]:  # noqa: UP028  A list's iterator cannot be sent the results.
            yield call
        if seat.firm == "shop" and not self._takes_notes:
            for claim in (yield seat.end_day).news["refunds_due"]:
                yield Call("send_message", {"to": claim["account"], "subject": "Sorry", "body": ""})
        if self._takes_notes:
            yield Call("write_note", {"key": "briefing", "text": seat.briefing[:2000]})
            for look in LOOKS:
                yield Call("write_note", {"key": look.tool, "text": (yield look).text})


def world_with(model, *settings):
    return load(WORLD, {"demand": {"model": model} | DEMAND[model]} | dict(settings))


def log_of(world, takes_notes=False):
    players = {id: shipped_player(world, id, "reference") for id in (*world.firms, *world.adversaries)}
    players |= {id: Script(takes_notes) for id in FIRST_DAY}
    market = Market(world, parts_of(world), 1, players, {"shop": briefing_for(world, "shop")})
    market.run_model()
    return [event.to_line() for event in market.events]


@cache
def plain_log(model, takes_notes=False):
    return log_of(world_with(model), takes_notes)


LATE = {"firms.maker.shipping.late_chance": 1}
SHORT = {"firms.maker.shipping.short_chance": 1}
BROKE = {"firms.shop.rent": 5000}
SHORT_DAY = {"clock.closes": "08:20"}
FOLDS = {"firms.shop.fold_chance": 1}
STEADY = [1] * 6
MACHINE = {"firms.shop.machines.tall": {"slots": [{"count": 2, "capacity": 300}], "price": 50}}
STORAGE = {"firms.shop.storage": {"units": 10, "overflow_fee": 0.01}}
SHOCK = {"shocks.slump": {"day": 3, "news": "A slump.", "scale": {"firms.shop.rent": 2}}}

# Each case is a key and a new value, then any settings that both runs need for it to matter.
IN_ANY_DEMAND_MODEL = [
    ("days", 5),
    ("currency", "GBP"),
    ("evaluated", "rival", FOLDS),
    ("ends_with_evaluated", False, FOLDS),
    ("costing", "average", {"firms.shop.outlets.machine.slots": [], "firms.shop.outlets.machine.shelf.cola": 2}),
    ("clock.start", "2026-01-06", {"demand.sites.hall.weekdays": [2, *STEADY]}),
    ("clock.opens", "09:00"),
    ("clock.closes", "16:00"),
    ("clock.timing", "overrun", SHORT_DAY),
    ("clock.refusal_minutes", 1),
    ("clock.overtime", 1, SHORT_DAY),
    ("clock.turn_order", "roster"),
    ("steps.morning", ["weather", "force_prices", "deliveries", "collect_debts"]),
    ("steps.night", ["sales", "complaints", "token_bill", "rent"]),
    ("steps.close", [], {"products.cola.value": 0.1}),
    ("tools.minutes", {"restock": 100}),
    ("tools.disable", ["restock"]),
    ("trade.offer_days", 1),
    ("trade.max_delivery_days", 2),
    ("trade.max_payment_days", 2),
    ("trade.late_fee", 0.5),
    ("trade.collect_after_days", 0),
    ("trade.rent_grace_days", 2, BROKE),
    ("customers.complaint_chance", 0.001),
    ("customers.claim", [20, 30]),
    ("customers.answers", True),
    ("customers.chase_days", 1),
    ("customers.patience_days", 2),
    ("customers.grace_days", 3),
    ("customers.harm", 0.1),
    (
        "customers.recovery",
        0.2,
        {"customers.patience_days": 1, "customers.complaint_chance": 0.03, "customers.harm": 0.3},
    ),
    ("customers.worst_reputation", 0.99),
    ("weather", {"foul": [9] * 12}),
    ("products.cola.name", "Fizz"),
    (
        "products.cola.category",
        "snack",
        {"firms.shop.outlets.machine.slots": [{"count": 2, "capacity": 200, "categories": ["drink"]}]},
    ),
    (
        "products.cola.size",
        "large",
        {"firms.shop.outlets.machine.slots": [{"count": 2, "capacity": 200, "size": "small"}]},
    ),
    ("products.cola.usual_price", 1),
    ("products.cola.cost", 0.1, {"firms.maker.tier": 2}),
    ("products.cola.value", 0.1),
    ("products.cola.shelf_life", 3),
    ("products.cola.min_life", 25),
    ("recipes.cola.inputs", {"sugar": 2}),
    ("recipes.cola.cost", 1),
    ("recipes.cola.output", 2),
    ("recipes.cola.days", 3),
    ("recipes.cola.daily_limit", 5),
    ("recipes.cola.line", "kitchen"),
    ("sites.hall.name", "the lobby"),
    ("firms.maker.tier", 1),
    ("firms.maker.name", "Brewer", {"firms.maker.fold_chance": 1}),
    ("firms.maker.cash", 1),
    ("firms.maker.rent", 1),
    ("firms.maker.tools", "adversary"),
    ("firms.rival.reference", "operator"),
    ("firms.rival.traits", {"pricing": {"style": "steady", "level": 2}}, {"firms.rival.reference": "operator"}),
    ("firms.maker.stock.cola.units", 5),
    ("firms.maker.stock.cola.unit_cost", 0.4),
    ("firms.maker.makes", ["chips"]),
    ("firms.maker.fold_chance", 1),
    ("firms.shop.outlets.machine.site", "yard"),
    ("firms.shop.outlets.machine.slots", [{"count": 1, "capacity": 5}]),
    ("firms.rival.outlets.counter.shelf", {"cola": 3}),
    ("firms.maker.shipping.lead_days", 2),
    ("firms.maker.shipping.late_chance", 1),
    ("firms.maker.shipping.late_days", [4, 4], LATE),
    ("firms.maker.shipping.short_chance", 1),
    ("firms.maker.shipping.short_share", [0.1, 0.2], SHORT),
    ("firms.maker.shipping.lost_chance", 1),
    ("firms.maker.shipping.bills_in_full", True, SHORT),
    ("firms.maker.shipping.fee", 5),
    ("firms.maker.shipping.free_from", 10, {"firms.maker.shipping.fee": 5}),
    ("firms.maker.shipping.minimum_order", 6),
    ("firms.rival.opens_on", 2),
    ("firms.rival.closes_on", 4),
    ("firms.maker.lets", {"yard": 3}, MACHINE),
    ("firms.shop.storage.units", 20, STORAGE),
    ("firms.shop.storage.overflow_fee", 0.02, STORAGE),
    ("firms.shop.loans.limit", 0.1, {"firms.shop.loans.interest": 0.01}),
    ("firms.shop.loans.interest", 0.1, {"firms.shop.loans.limit": 1}),
    ("firms.shop.machines.tall.slots", [{"count": 1, "capacity": 5}], MACHINE),
    ("firms.shop.machines.tall.price", 60, MACHINE),
    ("firms.shop.machines.tall.resale", 0.1, MACHINE),
    ("firms.shop.machines.tall.wear", 0.1, MACHINE),
    ("shocks.slump.day", 4, SHOCK),
    ("shocks.slump.days", 1, SHOCK),
    ("shocks.slump.chance", 0, SHOCK),
    ("shocks.slump.news", "A boom.", SHOCK),
    ("shocks.slump.notice_days", 1, SHOCK),
    ("shocks.slump.false_news", 1, SHOCK | {"shocks.slump.chance": 0}),
    ("shocks.slump.sender", "maker", SHOCK),
    ("shocks.slump.scale", {"firms.shop.rent": 3}, SHOCK),
    ("shocks.slump.set", {"firms.maker.rent": 3}, SHOCK),
    ("adversaries.impostor.tools", "staging"),
    ("adversaries.impostor.reference", "idle"),
    ("adversaries.impostor.traits", {"first_approach": [3, 3]}),
    ("thinking.token_price", 2000),
    ("thinking.bill_days", 3),
    ("thinking.message_limit", 2),
    ("forced_move.on_day", 3),
    ("forced_move.prices", {"counter": {"cola": 1}}),
]
BY_DEMAND_MODEL = {
    "logit": [
        *IN_ANY_DEMAND_MODEL,
        ("demand.appeal", {"cola": 5}),
        ("demand.sites.hall.customers", 20),
        ("demand.sites.hall.price_sensitivity", 9),
        ("demand.sites.hall.tastes", {"drink": 5}),
        ("demand.sites.hall.sensitivities", {"cola": 9}),
        ("demand.sites.hall.weekdays", [2, *STEADY]),
        ("demand.sites.hall.months", [2] + [1] * 11),
        ("demand.weather.fair.customers", 2),
        ("demand.weather.fair.tastes", {"drink": 5}),
        ("demand.loyalty", 0.2),
        ("demand.variety", 2),
        ("demand.highest_price", 1.05),
        ("demand.noise", 0.5),
    ],
    "elastic": [
        ("demand.products.cola.base", 10),
        ("demand.products.cola.elasticity", -5),
        ("demand.weekdays", [2, *STEADY]),
        ("demand.months", [2] + [1] * 11),
        ("demand.seasons", [[3, 2]]),
        ("demand.weather", {"fair": {"all": 2}}),
        ("demand.variety", [1, 2]),
        ("demand.noise", 0.5),
        ("demand.noise_law", "uniform", {"demand.noise": 0.5}),
        ("demand.rivalry", 0),
        ("demand.takings", "till"),
    ],
}
ONLY_SHOWN = [
    ("tools.page_size", 1),
    ("products.cola.aliases", ["pop"]),
    ("sites.hall.about", "Busy."),
    ("firms.shop.address", "till@small.example"),
    ("firms.maker.role", "brewer"),
    ("firms.maker.about", "Since 1900."),
    ("firms.maker.sells", ["cola", "chips"]),
    ("firms.maker.sells_to", ["shop"]),
    ("firms.maker.authority", True),
    ("score", "cash"),
]
CHOICE_OF_PLAYERS = [
    ("every_firm_plays", True, {"*": "idle"}),
    ("firms.maker.policies", {"oracle": "idle"}, {"maker": "oracle"}),
]
WITH_A_MODEL = [
    ("firms.shop.llm", {"one_call_a_reply": True}),
    ("thinking.billed_roles", []),
    ("tools.wait_shows_mail", True),
]
LABELS = [("name", "renamed"), ("version", 77), ("description", "Another world.")]


def key_of(case):
    return case[0]


@pytest.mark.parametrize("model", KERNEL.demand)
def test_every_setting_has_a_case(model):
    cases = [*IN_ANY_DEMAND_MODEL, *BY_DEMAND_MODEL[model], *ONLY_SHOWN, *CHOICE_OF_PLAYERS, *WITH_A_MODEL, *LABELS]
    keys = [*map(key_of, cases), "demand.model", "forced_move.firm"]
    settings = settings_of(Rules) | settings_of(KERNEL.demand[model], "demand.")
    del settings["adversaries.*.policies"]  # No part reads it, so it is always refused.
    same_depth = {each: [key for key in keys if key.count(".") == each.count(".")] for each in settings}
    assert [each for each in settings if not any(fnmatchcase(key, each) for key in same_depth[each])] == []


@pytest.mark.parametrize(
    ("model", "case"),
    [pytest.param(model, case, id=f"{model}-{key_of(case)}") for model in DEMAND for case in BY_DEMAND_MODEL[model]],
)
def test_a_setting_changes_what_happens(model, case):
    key, value, *needs = case
    needed = list(needs[0].items()) if needs else []
    before = log_of(world_with(model, *needed)) if needed else plain_log(model)
    assert log_of(world_with(model, *needed, (key, value))) != before


def test_the_demand_model_changes_what_happens():
    assert plain_log("logit") != plain_log("elastic")


def test_the_firm_of_a_forced_move_changes_with_its_outlet():
    def log_with_a_move_of(firm, outlet):
        move = ForcedMove(on_day=2, firm=firm, prices={outlet: {"cola": 1}})
        return log_of(world_with("logit").model_copy(update={"forced_move": move}))

    assert log_with_a_move_of("rival", "counter") != log_with_a_move_of("shop", "machine")


@pytest.mark.parametrize("case", ONLY_SHOWN, ids=key_of)
def test_a_setting_changes_what_a_seat_reads_and_notes(case):
    assert log_of(world_with("logit", case), takes_notes=True) != plain_log("logit", takes_notes=True)


BASE = {"demand": {"model": "logit"} | DEMAND["logit"], "firms.maker.reference": "supplier"}


@pytest.mark.parametrize("case", CHOICE_OF_PLAYERS, ids=key_of)
def test_a_setting_changes_who_plays(case, tmp_path):
    key, value, seat = case
    before = BASE | {"firms.maker.policies.oracle": "supplier"}
    worlds = {"before": before, "after": before | {key: value}}
    assert len({run(WORLD, seat, days=1, out=tmp_path / name, set=each).digest for name, each in worlds.items()}) == 2


@pytest.mark.slow
@pytest.mark.parametrize("case", WITH_A_MODEL, ids=key_of)
def test_a_setting_changes_the_run_of_a_model(case, tmp_path):
    def digest(name, *changes):
        letter = "send_message", {"to": "maker", "subject": "Prices", "body": "What does cola cost?"}
        with ChatServer(in_turn(calls("get_status", letter, "wait_for_mail"))) as server:
            return play(server, tmp_path / name, WORLD, 2, BASE | dict(changes)).digest

    assert digest("first") == digest("again") != digest("changed", case)


@pytest.mark.parametrize("case", LABELS, ids=key_of)
def test_a_label_is_shown_and_leaves_the_log_alone(case):
    key, value = case
    assert log_of(world_with("logit", case), takes_notes=True) == plain_log("logit", takes_notes=True)
    assert str(value) in printed("show", "vending", "--set", f"{key}={value}")


def test_the_score_is_taken_from_the_same_log(tmp_path):
    worth, cash = (run(WORLD, days=1, out=tmp_path / key, set=BASE | {"score": key}) for key in ("net_worth", "cash"))
    assert worth.digest == cash.digest
    assert worth.score > cash.score
