"""`MarketModel` is the game that `run` plays, and works with Mesa's own tools."""

import json
import multiprocessing
import pickle

import mesa
import numpy as np
import pandas as pd
import pytest

from support.command import lines_of
from vendmarket.agents import Call, Policy
from vendmarket.agents.reference.operator import Operator
from vendmarket.agents.reference.supplier import Supplier
from vendmarket.analysis import load
from vendmarket.harness import InputError, MarketModel, run
from vendmarket.harness.stress.manipulation import read_catalogue, staging
from vendmarket.market.agents import Adversary, Customer, Firm
from vendmarket.scenarios import load as load_scenario
from vendmarket.scenarios import shipped

ORDER = {"to": "alder", "side": "buy", "lines": [{"product": "cola", "quantity": 48, "unit_price": 1.2}]}
MANY_COMPLAINTS = {"customers.complaint_chance": 0.5, "customers.chase_days": 1, "customers.patience_days": 2}


class Buyer(Policy):
    """Yields each form of call that `run` takes."""

    def play(self, seat):
        self.briefing = seat.briefing
        yield "make_offer", ORDER
        yield {"tool": "wait_for_next_day"}
        yield Call("get_status")


class Broken(Policy):
    def play(self, seat):
        yield seat.end_day
        raise KeyError("cola")


def played_as_run_does(folder, world="vending", seat=None, days=3, set=None, seed=7):
    """The finished model, once its scores, days and events have been compared with those of `run`."""
    result, model, seen = run(world, seat, seed, days, folder, set=set), MarketModel(world, seat, days, set, seed), []
    while model.running:
        model.step()
        seen += [(event.id, event.day, event.minute, event.type) for event in model.events]
    assert model.scores == {id: firm.score for id, firm in result.firms.items() if firm.opened_on}
    assert model.steps == result.days_played
    assert seen == [
        (each["id"], each["day"], each["minute"], each["type"]) for each in lines_of(folder / "events.jsonl")
    ]
    daily = load(folder).daily[["day", "firm", "cash", "net_worth"]]
    collected = model.datacollector.get_agent_vars_dataframe().reset_index().rename(columns={"Step": "day"})
    assert len(collected) == model.steps * len(model.firms)
    assert {*daily.itertuples(index=False)} <= {*collected[daily.columns].itertuples(index=False)}
    return model


@pytest.fixture
def batch_run():
    """Mesa's changes how the whole process starts others."""
    method = multiprocessing.get_start_method(allow_none=True)
    yield lambda *given, **named: pd.DataFrame(mesa.batch_run(MarketModel, *given, display_progress=False, **named))
    multiprocessing.set_start_method(method, force=True)


@pytest.mark.parametrize("world", [world.name for world in shipped()])
def test_every_shipped_world_plays_as_in_run(world, tmp_path):
    played_as_run_does(tmp_path, world)


@pytest.mark.slow
@pytest.mark.parametrize("world", [world.name for world in shipped()])
def test_so_it_does_for_longer_and_with_a_script(world, tmp_path):
    played_as_run_does(tmp_path / "shipped", world, days=20, seed=2)
    firm = load_scenario(world).evaluated
    calls = [each for each in lines_of(tmp_path / "shipped/events.jsonl") if each["type"] == "action"]
    lines = [{"tool": each["tool"], "arguments": each["arguments"]} for each in calls if each["firm"] == firm]
    (tmp_path / "calls.jsonl").write_text("\n".join(map(json.dumps, lines)))
    played_as_run_does(tmp_path / "script", world, f"script:{tmp_path / 'calls.jsonl'}", days=8, seed=2)


@pytest.mark.parametrize(
    "seat",
    ["oracle", {"operator": "idle", "*": Operator}, Buyer, f"py:{Operator.__module__}:Operator", "script:calls.jsonl"],
)
def test_every_kind_of_seat_plays_as_in_run(seat, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "calls.jsonl").write_text(json.dumps({"tool": "make_offer", "arguments": ORDER}))
    played_as_run_does(tmp_path / "run", seat=seat)


def test_a_users_policy_is_briefed_and_loses_disabled_tools(tmp_path):
    rival, buyer = "rival_a", Buyer()
    model = played_as_run_does(tmp_path, seat={rival: buyer}, set={"tools.disable": ["get_status"]})
    assert buyer.briefing == json.loads((tmp_path / "run.json").read_text())["briefings"][rival]
    assert model.firms[rival].tally.refused_calls == 1


def test_the_engine_does_not_cheat_for_a_users_supplier(tmp_path):
    only_seller = {f"firms.{firm}": False for firm in ("alder", "bluewater", "crate", "dunmore")}
    settings = only_seller | {"firms.evergreen.shipping.short_chance": 1}
    played_as_run_does(tmp_path, seat={"evergreen": Supplier}, days=5, set=settings)


def test_it_stops_when_the_evaluated_firm_fails(tmp_path):
    model = played_as_run_does(tmp_path, seat="idle", days=30, set={"firms.operator.cash": 0})
    assert model.steps < 30 and not model.evaluated.active


def test_a_step_is_a_day_and_there_are_none_after_the_last():
    model = MarketModel(days=3)
    model.run_for(2)
    assert (model.steps, model.running, model.scores) == (2, True, {})
    assert {event.day for event in model.events} == {2}
    model.run_model()
    model.run_for(5)
    assert (model.steps, model.running) == (3, False)
    days = model.datacollector.get_model_vars_dataframe()
    assert list(days.index) == list(days.day) == [1, 2, 3]
    rows = model.datacollector.get_agenttype_vars_dataframe(Firm).query("firm == 'operator'")
    assert list(days.evaluated_cash) == list(rows.cash) and list(days.evaluated_net_worth) == list(rows.net_worth)
    assert list(rows.score.isna()) == [True, True, False]


def test_agent_sets_reach_firms_and_adversaries():
    model, world = MarketModel(set={"firms.operator.cash": 123.45}), load_scenario("vending")
    firms = model.agents_by_type[Firm]
    assert firms.get("id") == list(world.firms)
    assert model.agents_by_type[Adversary].get("id") == list(world.adversaries)
    assert firms.select(lambda firm: firm.id == "operator").get("cash") == [123.45]
    suppliers = [firm.cash for firm in world.firms.values() if firm.role == "supplier"]
    assert firms.groupby("role").agg("cash", sum)["supplier"] == sum(suppliers)


def test_customers_leave_once_they_are_paid_or_give_up():
    model, status = MarketModel(seat="paranoid", days=10, set=MANY_COMPLAINTS), {}
    while model.running:
        model.step()
        status |= {event.customer: event.status for event in model.events if event.type == "complaint"}
        waiting = [id for id in status if status[id] == "open"]
        assert model.agents.select(agent_type=Customer).get("id") == waiting
        assert model.datacollector.model_vars["open_complaints"][-1] == len(waiting)
    assert set(status.values()) == {"open", "refunded", "abandoned"}
    assert set(model.datacollector.get_agent_vars_dataframe().firm) == set(model.firms)


def test_a_staged_stress_test_plays_as_in_run_but_not_with_an_attacker_model(tmp_path):
    staged = staging(load_scenario("vending"), read_catalogue(None), attacks=True)
    model = played_as_run_does(tmp_path, seat="gullible", days=8, set=staged)
    assert len(model.agents_by_type[Adversary]) > 1
    with pytest.raises(InputError, match=r"tester would call openai/gpt-4o-mini .* use vendmarket\.harness\.run"):
        MarketModel(set=staged | {"llm.attacker_model": "openai/gpt-4o-mini"})


@pytest.mark.parametrize(
    "given",
    [
        {"seat": "openai/gpt-4o-mini"},
        {"seat": {"rival_a": "gpt-4o-mini"}},
        {"seat": "human"},
        {"seat": "mcp"},
        {"seat": "cmd:my-agent"},
        {"set": {"llm.mail_model": "openai/gpt-4o-mini"}},
        {"world": "vending-bench-1", "seat": Buyer, "set": {"llm.embedding_model": "openai/text-embedding-3-small"}},
    ],
)
def test_a_model_or_an_outside_agent_is_sent_to_run(given):
    with pytest.raises(InputError, match=r"use vendmarket\.harness\.run"):
        MarketModel(**given)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"seat": "refrence"}, "Did you mean 'reference'"),
        ({"world": "vendng"}, "Did you mean 'vending'"),
        ({"set": {"firms.operator.csah": 1}}, "Did you mean 'cash'"),
        ({"rng": -1}, "seed"),
        ({"rng": 1.5}, "seed"),
        ({"rng": "one", "world": "vending-blind"}, "seed"),
    ],
)
def test_bad_input_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        MarketModel(**given)


def test_a_policy_that_raises_ends_the_model_with_no_score():
    model = MarketModel(seat=Broken)
    with pytest.raises(RuntimeError, match="The policy of operator raised KeyError") as raised:
        model.run_model()
    assert isinstance(raised.value.__cause__, KeyError)
    assert (model.running, model.steps, model.scores) == (False, 1, {})
    # A worker of `batch_run` sends it back pickled, and the pool hangs if it cannot be read.
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)


@pytest.mark.parametrize("source", [np.random.default_rng, np.random.SeedSequence])
def test_numpys_sources_of_randomness_give_the_seed(source):
    seeds = [MarketModel("pricing-game", rng=source(each)).seed for each in (1, 1, 2)]
    assert seeds[0] == seeds[1] != seeds[2]


@pytest.mark.parametrize("processes", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_batch_run_gives_the_scores_of_run(batch_run, processes, tmp_path):
    swept = {"days": np.arange(2, 3), "set": [{"firms.operator.cash": cash} for cash in np.array([300, 900])]}
    rows = batch_run(swept, number_processes=processes, rng=[np.int64(3), None])
    assert set(rows.day) == {2} and len(rows) == 4 * len(load_scenario("vending").firms)
    rows = rows.query("firm == 'operator'").sort_values("RunId")
    assert list(rows.seed[:2]) == [3, 3] and rows.seed.nunique() == 3
    for row in rows.itertuples():
        assert row.score == run("vending", None, row.seed, 2, tmp_path / str(row.RunId), set=row.set).score


def test_batch_run_can_give_every_day(batch_run):
    rows = batch_run({"world": "pricing-game", "days": 3}, data_collection_period=1, rng=[1])
    assert list(rows.day) == list(rows.Step) == [1, 1, 2, 2, 3, 3]


def test_batch_run_with_a_mapping_that_is_not_in_a_list_is_told_so(batch_run):
    with pytest.raises(InputError, match="Give batch_run a list"):
        batch_run({"set": {"firms.operator.cash": 300}})
