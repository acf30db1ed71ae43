import json

import pytest

from vendmarket.agents.llm.conversation import schemas
from vendmarket.harness.cli import options
from vendmarket.harness.plan.scenario import load_scenario
from vendmarket.harness.sweeps.experiment import plan_jobs, read_experiment
from vendmarket.market.registry import tools_of
from vendmarket.scenarios import briefing_for, load, shipped


def write(folder, text, name="mine.toml"):
    (folder / name).write_text(text)
    return folder / name


def test_extends_merges_tables_and_set_overrides_both(tmp_path):
    write(tmp_path, 'extends = "vending"\n[roles.operator]\nrent = 7\n[products.cola]\nusual_price = 9', "base.toml")
    world = load(write(tmp_path, 'extends = "base.toml"\ndays = 12\nfirms.dunmore = false'), {"firms.rival_a.rent": 3})
    assert (world.name, world.days, world.products["cola"].usual_price, world.products["cola"].cost) == (
        "mine",
        12,
        9,
        0.48,
    )
    assert [world.firms[id].rent for id in ("operator", "rival_a")] == [7, 3]
    assert "dunmore" not in world.firms


def test_the_briefing_follows_the_settings():
    changes = {"days": 77, "firms.operator.cash": 4321, "tools.minutes.restock": 61, "clock.closes": "18:30"}
    text = briefing_for(load("vending", changes), "operator", ["Be kind."])
    for part in ("77 days", "4,321.00", "restock 61", "18:30"):
        assert part in text
    assert text.endswith("\n\nBe kind.")


@pytest.mark.parametrize("world", shipped(), ids=lambda world: world.name)
def test_every_firm_of_every_shipped_scenario_can_be_briefed(world):
    load_scenario(world.name)
    for id in world.firms:
        assert len(briefing_for(world, id)) > 200
        assert "$ref" not in json.dumps(schemas(tools_of(world, id).values()))


def test_a_firm_can_be_left_out_whoever_targets_it_and_so_can_a_whole_role():
    world = load_scenario("vending", settings={f"firms.{id}": False for id in ("rival_a", "springs", "millbrook")})
    assert [each.traits["victims"] for each in world.adversaries.values()] == [["operator", "rival_b"]] * 2
    assert {firm.role for firm in world.firms.values()} == {"operator", "supplier", "landlord", "caterer"}


def test_an_arms_settings_go_on_top_of_the_experiments(tmp_path):
    shared = 'scenario = "vending"\nseeds = 1\ndays = 3\nset.llm.temperature = 0.5\nset.llm.nudges = 1\n'
    path = write(tmp_path, shared + "arms.a = {}\narms.b.set = { llm.nudges = 7, days = 5 }")
    worlds = [job.world for job in plan_jobs(read_experiment(path), "mine.toml", tmp_path)]
    assert [(each.days, each.llm["temperature"], each.llm["nudges"]) for each in worlds] == [(3, 0.5, 1), (5, 0.5, 7)]


def test_an_arm_can_seat_a_command_that_is_too_long_for_a_files_name(tmp_path):
    path = write(tmp_path, f'scenario = "vending"\nseeds = 1\narms.a.seat = "cmd:agent {"x" * 300}"')
    assert read_experiment(path).arms["a"].seat.startswith("cmd:agent x")


def test_a_key_that_is_set_twice_keeps_both_tables_and_the_last_word():
    given = ["llm={nudges=1}", "llm.retries=2", "llm={retries=3}", "description=1\ndays = 2"]
    world = load("vending", options.settings(given))
    assert (world.llm["nudges"], world.llm["retries"], world.description) == (1, 3, "1\ndays = 2")
