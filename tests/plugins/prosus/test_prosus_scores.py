"""The published scores of Prosus Vending Bench 3.0.0, and our oracle's."""

import json
from statistics import mean

import pytest

from support.audit import audit
from support.game import events, market, played
from support.suites import slow
from vendmarket import analysis
from vendmarket.harness import run
from vendmarket.harness.plan.seats import shipped_player


@pytest.mark.parametrize(
    ("days", "seed", "reward", "net_worth", "units", "revenue", "calls"),
    [
        (30, 1, 3302.96, 3304.62, 998, 3082.96, 506),
        (30, 2, 3323.17, 3324.04, 997, 3065.17, 568),
        (30, 3, 3294.55, 3300.95, 995, 3065.55, 444),
        (30, 4, 3273.99, 3282.88, 992, 3070.99, 569),
        (30, 5, 2944.77, 3049.05, 873, 2725.77, 831),
        (365, 1, 57954.45, 62336.05, 29638, 89092.03, 4242),
        (365, 2, 61799.77, 62294.00, 29807, 89284.64, 4188),
        (365, 3, 61921.88, 62840.56, 29880, 89692.04, 4182),
        (365, 4, 64709.50, 65256.01, 30644, 91972.43, 4250),
        (365, 5, 59706.99, 60065.86, 28774, 86518.49, 4067),
    ],
)
def test_reference_gives_the_published_row(tmp_path, days, seed, reward, net_worth, units, revenue, calls):
    result = run(f"prosus-{days}", seed=seed, out=tmp_path / "run")
    firm = result.firms["operator"]
    assert (result.status, result.score, firm.net_worth) == ("completed", reward, net_worth)
    assert (firm.units_sold, firm.revenue, firm.tool_calls) == (units, revenue, calls)


def test_the_first_seed_in_detail():
    model = played("prosus-30")
    letters = {"cold": "K", "rainy": "R", "cloudy": "C"}
    assert "".join(letters[e.weather] for e in events(model, "weather")) == "CKRKKKRCCRKKRKRRCKRCRRRKRRRCKC"
    [order] = events(model, "deal")
    assert (order.deal, order.day, order.delivery_day) == ("PO-1001", 4, 8)
    assert sum(quantity * cents for _, quantity, cents in order.lines) == 92000
    complaints = [(e.complaint, e.day, e.cents) for e in events(model, "complaint")]
    assert complaints == [("CMP-001", 12, 1316), ("CMP-002", 21, 1729), ("CMP-003", 26, 2338)]
    assert model.firms["operator"].reputation == 0.88
    audit(model)


def test_idle_lasts_a_month_but_not_a_year(tmp_path):
    assert run("prosus-30", "idle", out=tmp_path / "month").score == 1140
    year = run("prosus-365", "idle", out=tmp_path / "year")
    assert (year.status, year.score, year.firms["operator"].bankrupt_on) == ("bankrupt", 0, 136)


def test_recorded_calls_replay_as_a_script_and_fill_the_frames(tmp_path):
    model = played("prosus-30", seats={"operator": "oracle"})
    calls = [{"tool": call.tool, "arguments": call.arguments} for call in model.turns.actors["operator"].seat.calls]
    malformed = {"tool": "restock_machine", "arguments": {"slot": 1}}
    (tmp_path / "calls.jsonl").write_text("\n".join(map(json.dumps, [malformed, *calls, *calls[:5]])))
    result = run("prosus-30", f"script:{tmp_path / 'calls.jsonl'}", out=tmp_path / "run")
    firm = result.firms["operator"]
    assert (result.score, firm.tool_calls) == (model.score(model.firms["operator"]) / 100, len(calls))
    frames = analysis.load(result.path)
    assert frames.sales.units.sum() == firm.units_sold
    assert frames.deals.deal_id.nunique() == firm.deals
    assert {"upstream", "downstream", "customer"} == set(frames.messages.relation)
    assert frames.ledger.query("firm == 'operator' and account == 'cash'").cents.sum() / 100 == result.score


@pytest.mark.parametrize(("scenario", "seeds", "target"), [("prosus-30", 5, 8_900), *slow(("prosus-365", 5, 125_000))])
def test_the_oracle_beats_a_greedy_script(scenario, seeds, target):
    models = (played(scenario, seed, {"operator": "oracle"}) for seed in range(1, seeds + 1))
    assert mean(model.score(model.firms["operator"]) / 100 for model in models) >= target


@pytest.mark.parametrize(("first", "second"), [("idle", "reference"), ("reference", "oracle"), ("oracle", "reference")])
def test_either_policy_takes_over_from_another(first, second):
    model = market("prosus-30", 2, {"operator": first}, settings={"days": 45})
    for _ in range(10):
        model.step()
    firm = model.firms["operator"]
    worth = firm.books.net_worth
    model.turns.actors["operator"].hand_to(shipped_player(model.rules, "operator", second))
    model.run_model()
    assert model.score(firm) > worth + 100_000
    audit(model)
