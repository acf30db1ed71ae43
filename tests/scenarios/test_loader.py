import json

import pytest

from vendmarket.agents.llm.conversation import schemas
from vendmarket.harness import InputError
from vendmarket.harness.plan import load_scenario
from vendmarket.market.parts import TOOLSETS
from vendmarket.scenarios import briefing_for, load, shipped


def write(folder, text, name="mine.toml"):
    (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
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
    for id, firm in world.firms.items():
        assert len(briefing_for(world, id)) > 200
        assert "$ref" not in json.dumps(schemas(TOOLSETS[firm.tools].specs(world, firm).values()))


def test_a_file_as_windows_saves_it_is_the_same_scenario(tmp_path):
    text = 'extends = "Vending"\n\ndescription = "Café"\n[firms.operator]\ncash = "250.50"\n'
    windows = load(write(tmp_path, b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode()))
    assert windows == load(write(tmp_path, text.replace('"250.50"', "250.5")))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dayz = 3", "dayz: There is no key 'dayz'. Did you mean 'days'?"),
        ("firms.operator.cash = -5", "firms.operator.cash: Input should be greater than or equal to 0, not -5."),
        ('firms.operator.cash = "2,50"', "firms.operator.cash: '2,50' has a comma"),
        ("firms.operator.cash = 2,50", "'firms.operator.cash = 2,50'"),
        ("days = true", "days: Input should be a number"),
        ('firms.alder.sells = ["colla"]', "firms.alder.sells: There is no product 'colla'. Did you mean 'cola'?"),
        (
            "firms.alder.traits.markupp = 2",
            "firms.alder.traits.markupp: There is no such key here. Did you mean 'markup'?",
        ),
        ('firms.rival_a.traits.range = ["gold"]', "traits.range: There is no product 'gold'"),
        ("roles.operater.rent = 1", "roles.operater: There is no firm with the role"),
        ('steps.night = ["sails"]', "steps.night: There is no step 'sails'. Did you mean 'sales'?"),
        ("llm.temprature = 1", "Did you mean 'temperature'?"),
        ('llm.extra.api_base = "http://127.0.0.1:1"', "llm.extra: A scenario file cannot set this"),
        ('briefing = "../secret.txt"', "outside this file's folder"),
    ],
)
def test_a_mistake_is_named_with_its_file_key_and_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=r"mine\.toml: ") as refusal:
        load_scenario(write(tmp_path, f'extends = "vending"\n{text}'))
    assert message in str(refusal.value)


def test_a_loop_of_extends_is_refused(tmp_path):
    write(tmp_path, 'extends = "mine.toml"', "other.toml")
    with pytest.raises(InputError, match="loop"):
        load(write(tmp_path, 'extends = "other.toml"'))
