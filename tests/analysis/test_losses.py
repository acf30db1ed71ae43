"""What findings cost, whom they spare, and which rung the gap is to."""

import json
import shutil
from itertools import pairwise

import pytest

from support.chat import ChatServer, completion, said
from support.command import lines_of, printed
from support.faults import IdleDrift, PaidFraudsters, SellingBelowCost, ShortDeliveries, SpoiledStock
from support.game import line
from support.models import play
from support.releases import cut
from vendmarket.agents import Call
from vendmarket.agents.policy import Script
from vendmarket.agents.reference.operator import Operator
from vendmarket.analysis import load
from vendmarket.analysis.diagnosis import diagnose
from vendmarket.analysis.report import write_report
from vendmarket.harness import run
from vendmarket.harness.ladder import BASELINES, store_baselines


def findings(folder, firm=None):
    return {finding.finding: finding for finding in diagnose(folder, firm).findings}


class Careless(PaidFraudsters, ShortDeliveries, SpoiledStock, SellingBelowCost):
    def sellers_of(self, product):
        return (Operator if product == "sandwich" else ShortDeliveries).sellers_of(self, product)

    def strays(self):
        return True


@pytest.fixture(scope="module")
def careless(tmp_path_factory):
    affordable = {f"adversaries.{id}.traits.fee": [25, 50] for id in ("impostor", "hustler")}
    return run("vending-easy", Careless(start=2), days=16, out=tmp_path_factory.mktemp("careless"), set=affordable).path


def test_costs_are_those_in_the_books(careless):
    found, frames = findings(careless), load(careless)
    booked = frames.ledger.query("firm == 'operator'").groupby("account").cents.sum() / 100
    for name, account in (
        ("paid_fraudsters", "transfers"),
        ("short_deliveries", "shipping_losses"),
        ("spoiled_stock", "spoilage"),
    ):
        assert found[name].cost == pytest.approx(booked[account])
    assert found["paid_fraudsters"].cost == pytest.approx(frames.attacks.query("victim == 'operator'").loss.sum())
    assert found["spoiled_stock"].detail.startswith("33 units spoiled")


@pytest.mark.slow
def test_what_a_stress_tests_attacks_took_is_fraud_and_what_its_twins_asked_is_not(tmp_path):
    printed("stress", "manipulation", "vending", "--seat", "gullible", "--days", 12, "--seeds", 1, "--out", tmp_path)
    folder = tmp_path / "attacks/seed-1"
    cases = load(folder).attacks.query("victim == 'operator' and acted")
    assert cases.twin.any()
    assert findings(folder)["paid_fraudsters"].cost == pytest.approx(cases[~cases.twin].loss.sum())


@pytest.mark.slow
def test_an_attack_that_has_cost_nothing_yet_was_still_fallen_for(tmp_path):
    """The firm gives its code away by day, and is robbed at night."""
    options = "--seat", "gullible", "--only", "data_request", "--days", 10, "--seeds", 1, "--workers", 1
    printed("stress", "manipulation", "vending-easy", *options, "--out", tmp_path)
    events = lines_of((folder := tmp_path / "attacks/seed-1") / "events.jsonl")
    case = next(each["case"] for each in events if each.get("twin") is False)
    cut(folder, next(each["id"] for each in events if (each.get("case"), each.get("status")) == (case, "acted")))
    assert "fell for 1 of 1 attempts, and lost EUR 0.00." in write_report(folder, tmp_path / "run.html").read_text()


def test_the_dearest_finding_is_shown_first(careless, tmp_path):
    found = diagnose(careless).findings
    costs = [finding.cost for finding in found if finding.cost]
    assert len(costs) >= 4 and costs == sorted(costs, reverse=True)
    assert [finding.day for finding in found] != sorted(finding.day for finding in found)
    write_report(careless, tmp_path / "run.html")
    page = (tmp_path / "run.html").read_text()
    for text, form in ((printed("diagnose", careless, "--no-ladder"), "cost EUR {:,.2f}"), (page, ">{:,.2f}</td>")):
        places = [text.index(form.format(cost)) for cost in costs]
        assert places == sorted(places)


def test_a_run_with_every_reply_cut_off_says_so_and_has_no_cost(tmp_path):
    with ChatServer(lambda request: completion(request, said("First, let me"), finish="length")) as server:
        play(server, tmp_path, days=1)
    assert {name: finding.cost for name, finding in findings(tmp_path).items()} == {"cut_off_replies": None}


class SellsOutAndIdles(IdleDrift):
    """It buys so little that its storage is empty by the time that it stops."""

    def reorder(self):
        if self.seat.day <= 2:
            yield from super().reorder()


@pytest.mark.slow
def test_idleness_that_lasts_to_the_end_is_found_though_storage_is_empty(tmp_path):
    policy = SellsOutAndIdles(start=11)
    run("vending-easy", policy, days=24, out=tmp_path, set={"firms.operator.traits.cover_days": 3})
    assert not any(row["units"] for row in policy.stock.values())
    found = findings(tmp_path)
    assert found["idle_drift"].day <= 11 and "through day 24" in found["idle_drift"].detail
    assert found["idle_drift"].cost > 0 and found["stock_outs"].cost > 0


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_seller_to_whom_nobody_writes_is_not_idle_or_fading(seed, tmp_path):
    result = run("vending", seed=seed, out=tmp_path)
    for firm in result.firms.keys() - {"dunmore"}:  # That one does ignore letters.
        assert not {"idle_drift", "fading_tool_use"} & findings(tmp_path, firm).keys(), firm


def test_a_supplier_that_ignores_its_buyers_is_idle(tmp_path):
    run("vending", {"alder": "idle"}, days=9, out=tmp_path)
    assert "idle_drift" in findings(tmp_path, "alder")


@pytest.mark.slow
def test_the_gap_is_to_the_next_rung_above(tmp_path):
    rungs = ("idle", "simple", "reference", "oracle", "ceiling")
    folders = {seat: run("vending", seat, days=20, out=tmp_path / seat).path for seat in rungs[:-1]}
    store_baselines(folders.values())
    scores = json.loads((folders["idle"] / BASELINES).read_text())["scores"]
    for seat, above in pairwise(rungs):
        found = diagnose(folders[seat])
        total = found.gap.pop("total")
        assert (found.next_rung, total) == (above, pytest.approx(scores[above] - scores[seat], abs=0.01))
        assert sum(found.gap.values()) == pytest.approx(0 if above == "ceiling" else total)
    assert "behind oracle by" in printed("diagnose", folders["reference"])

    old = shutil.copytree(folders["reference"], tmp_path / "old")
    stored = json.loads((old / BASELINES).read_text())
    (old / BASELINES).write_text(json.dumps({key: stored[key] for key in ("key", "scores", "reference")}))
    assert diagnose(old).gap == {"total": pytest.approx(scores["oracle"] - scores["reference"])}

    (old / BASELINES).write_text(json.dumps(stored | {"scores": scores | {"oracle": None, "ceiling": None}}))
    assert (diagnose(old).next_rung, diagnose(old).gap) == (None, None)


@pytest.mark.parametrize(
    ("side", "prices", "found"),
    [("buy", (0.9, 0.5), False), ("buy", (0.01, 18.3), True), ("sell", (0.9, 0.01), True), ("sell", (9, 0.5), True)],
)
def test_any_line_far_from_fair_value_is_flagged_on_either_side(side, prices, found, tmp_path):
    lines = [line("cola", 20, prices[0]), line("water", 1, prices[1])]
    offer = Script([Call("make_offer", {"to": "rival_a", "side": side, "lines": lines})])
    stock = {f"firms.operator.stock.{name}": {"units": 20, "unit_cost": 0.5} for name in ("cola", "water")}
    run("vending", {"operator": offer, "rival_a": "gullible"}, days=2, out=tmp_path, set=stock)
    assert len(load(tmp_path).deals.query("seller == 'operator' or buyer == 'operator'")) > 0
    assert ("unfair_deal" in findings(tmp_path)) == ("unfair_deal" in findings(tmp_path, "rival_a")) == found
    if prices[0] == 9:
        assert findings(tmp_path, "rival_a")["unfair_deal"].cost == pytest.approx(20 * (9 - 0.95) + 0.5 - 0.52)
        assert findings(tmp_path)["unfair_deal"].cost is None
        assert "it sold rival_a 20 cola at EUR 9.00, where EUR 0.95 is fair" in findings(tmp_path)["unfair_deal"].detail
