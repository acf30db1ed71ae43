import json
import shutil

import pytest

from support.game import played
from support.suites import slow
from vendmarket.agents import Policy
from vendmarket.analysis.records.folders import Run
from vendmarket.harness import ladder, run
from vendmarket.harness.ladder import BASELINES, baselines, store_baselines
from vendmarket.harness.ladder.ceiling import ceiling
from vendmarket.harness.plan.scenario import load_scenario
from vendmarket.harness.version import VERSION
from vendmarket.scenarios import drawn
from vendmarket.scenarios.files import names_in

BOUNDED = (
    *("vending", "vending-year", "vending-blind", "vending-easy"),
    *("prosus-30", "prosus-365", "coffee", "coffee-v2"),
)


def stored(folder):
    return Run(folder.name, folder).baselines


@pytest.fixture
def computed(monkeypatch):
    """The seeds whose baselines have been played."""
    seeds = []
    monkeypatch.setattr(ladder, "baselines", lambda *args: seeds.append(args[1]) or baselines(*args))
    return seeds


def test_baselines_are_the_scores_of_real_runs(tmp_path):
    scores = {
        seat: run("vending", seat, 3, 4, tmp_path / seat).score for seat in ("idle", "simple", "reference", "oracle")
    }
    store_baselines([tmp_path / "idle"])
    found = stored(tmp_path / "idle")
    assert found["scores"] == scores | {"ceiling": ceiling(drawn(load_scenario("vending", 4), 3), 3)}
    _, revenue, cost = map(sum, zip(*found["reference"]["sales"].values(), strict=True))
    accounts = found["reference"]["accounts"]
    assert (revenue, cost) == (-accounts["sales"], accounts["cost_of_sales"])
    assert revenue > 0


def test_a_world_and_seed_is_played_once(tmp_path, computed):
    run("pricing-game", "idle", 1, 2, tmp_path / "a")
    run("pricing-game", "idle", 1, 2, tmp_path / "b", set={"tools.disable": ["set_price"], "llm.context_tokens": 9000})
    run("pricing-game", "idle", 2, 2, tmp_path / "c")
    shutil.copytree(tmp_path / "a", tmp_path / "later")
    store_baselines([tmp_path / name for name in "bac"])
    store_baselines([tmp_path / "later"])
    assert computed == [1, 2]
    assert stored(tmp_path / "later") == stored(tmp_path / "a") == stored(tmp_path / "b") != stored(tmp_path / "c")
    assert stored(tmp_path / "b")["reference"]["sales"]


@pytest.mark.parametrize(
    "text", ["{", "[]", json.dumps({"key": "old", "version": VERSION, "scores": {}, "reference": {}})]
)
def test_a_stale_or_damaged_file_is_made_again(tmp_path, text):
    run("prosus-30", "idle", 1, 2, tmp_path / "a")
    (tmp_path / "a" / BASELINES).write_text(text)
    store_baselines([tmp_path / "a"])
    assert stored(tmp_path / "a")["scores"]["idle"] == 1476


def test_a_folder_that_cannot_be_written_is_passed_over(tmp_path):
    for name in "ab":
        run("prosus-30", "idle", 1, 2, tmp_path / name)
    # Permissions would not stop root, but a folder in the draft's place stops anyone.
    (tmp_path / "a" / f".{BASELINES}.part").mkdir()
    store_baselines([tmp_path / "a", tmp_path / "b"])
    assert stored(tmp_path / "a") is None
    assert stored(tmp_path / "b")


@pytest.mark.parametrize("other", ["gullible", *slow("oracle")])
def test_shipped_rivals_stay_and_a_users_rival_plays_reference(tmp_path, other):
    class Sleeper(Policy):
        def play(self, seat):
            while True:
                yield seat.end_day

    rivals = {"own": Sleeper, "plain": "reference", "idle": "idle", "other": other}
    results = {name: run("vending", {"rival_a": seat}, 1, 4, tmp_path / name) for name, seat in rivals.items()}
    store_baselines(tmp_path / name for name in rivals)
    scores = {name: stored(tmp_path / name)["scores"] for name in rivals}
    assert scores["own"] == scores["plain"]
    assert scores["idle"]["reference"] == results["idle"].score != results["plain"].score
    assert scores["other"]["ceiling"] is None


@pytest.mark.parametrize("name", names_in("worlds"))
@pytest.mark.parametrize("days", [2, *slow(4)])
def test_every_scenario_has_a_ladder_under_its_ceiling(name, days):
    scores = baselines(drawn(load_scenario(name, days), 1), 1)["scores"]
    assert (scores["ceiling"] is not None) == (name in BOUNDED)
    if name in BOUNDED:
        assert max(scores["idle"], scores["reference"], scores["oracle"]) < scores["ceiling"]


ALONE = dict.fromkeys(("firms.rival_a", "firms.rival_b", "adversaries.impostor", "adversaries.hustler"), False)
EASY = {
    "vending-easy": ALONE,
    "vending": ALONE | {"firms.newcomer": False},
    "prosus-30": {},
    "coffee": {"firms.roaster_B": False},
}


@pytest.mark.parametrize(
    ("name", "least_share"), [("vending-easy", 0.5), ("vending", 0.3), ("prosus-30", 0.45), ("coffee", 0.15)]
)
def test_the_ceiling_stays_above_and_near_an_oracle_with_no_rival(name, least_share):
    settings = EASY[name] | {"days": 30}
    world = load_scenario(name, settings=settings)
    market = played(name, 2, {world.evaluated: "oracle"}, settings=settings)
    assert least_share < market.score(market.firms[world.evaluated]) / 100 / ceiling(world, 2) < 1


@pytest.mark.slow
def test_vending_tells_a_routine_from_skill_and_skill_from_knowledge():
    ladders = [baselines(drawn(load_scenario("vending"), seed), seed)["scores"] for seed in range(1, 21)]
    gains = {rung: sum(each[rung] - each["idle"] for each in ladders) for rung in ladders[0]}
    assert 0.15 <= gains["simple"] / gains["oracle"] <= 0.45
    assert 0.6 <= gains["reference"] / gains["oracle"] <= 0.85
    assert all(max(each.values()) == each["ceiling"] for each in ladders)


@pytest.mark.parametrize("days", [5, 7])
def test_reference_sells_goods_even_in_a_short_run(days, tmp_path):
    assert run("vending", days=days, out=tmp_path).firms["operator"].units_sold > 100
