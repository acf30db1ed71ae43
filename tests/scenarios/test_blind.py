import pytest

from vendmarket.harness import run
from vendmarket.harness.ladder import baselines
from vendmarket.harness.plan.scenario import check_policy_tables
from vendmarket.market.errors import InputError
from vendmarket.market.registry import parse_rules
from vendmarket.scenarios import Scenario, briefing_for, drawn, load
from vendmarket.scenarios.drawing import drawn_keys

BLIND = load("vending-blind")
WORLDS = [drawn(BLIND, seed) for seed in range(1, 21)]


def suppliers(world):
    return {id: firm for id, firm in world.firms.items() if firm.role == "supplier"}


def test_only_a_world_that_asks_is_drawn_and_only_once():
    plain = load("vending-easy")
    assert drawn(plain, 1) is plain
    stored = parse_rules(Scenario, WORLDS[0].model_dump(mode="json"), "run.json")
    assert stored == WORLDS[0]
    assert drawn(stored, 2) is stored


def test_seeds_differ_in_the_drawn_keys_alone():
    first, second = (world.model_dump() for world in WORLDS[:2])
    assert {key for key in first if first[key] != second[key]} == set(drawn_keys(WORLDS[0]))


def test_a_quoted_markup_is_drawn_like_a_number():
    assert drawn(load("vending-blind", {"firms.alder.traits.markup": "1.62"}), 1) == WORLDS[0]


def test_a_draw_that_goes_out_of_bounds_is_refused_before_the_run(tmp_path):
    with pytest.raises(InputError, match=r"as drawn: firms.*traits"):
        run("vending-blind", set={"draw.margin": [1000, 1000]}, out=tmp_path)


def test_every_world_is_whole_and_keeps_no_name_of_its_template():
    for world in WORLDS:
        check_policy_tables(world, "drawn")
        assert not {*world.products, *suppliers(world)} & {*BLIND.products, *BLIND.firms}
        assert {id for firm in suppliers(world).values() for id in firm.sells} == set(world.products)
        assert all(each.cost < each.value < each.usual_price for each in world.products.values())
        assert all(0.016 <= appeal <= 0.08 for appeal in world.demand.appeal.values())


def test_nothing_public_tells_which_supplier_is_dishonest():
    cheats = []
    for world in WORLDS:
        [(place, cheat)] = [
            (i, firm) for i, firm in enumerate(suppliers(world).values()) if firm.shipping.bills_in_full
        ]
        cheats.append((place, cheat.name, len(cheat.sells), cheat.traits["greeting"], cheat.traits["markup"]))
        assert len({firm.about for firm in suppliers(world).values()}) == 1
    assert all(len(set(sign)) >= 4 for sign in zip(*cheats, strict=True))


def test_the_briefing_is_the_same_on_every_seed():
    assert {briefing_for(world, "operator") for world in WORLDS} == {briefing_for(BLIND, "operator")}


def test_settings_reach_the_ranges_and_the_template():
    world = drawn(load("vending-blind", {"draw.price_sensitivity": [3, 3], "firms.evergreen": False}), 1)
    assert {crowd.price_sensitivity for crowd in world.demand.sites.values()} == {3}
    assert [firm.shipping.bills_in_full for firm in suppliers(world).values()] == [False] * 5


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"draw.taste": [0, 1]}, "draw.taste"),
        ({"products.cola.category": "toys"}, "draw.products.toys"),
        ({"draw.products.fresh.fudge.name": "Fudge"}, "'fudge' is used twice"),
        ({"draw.firms.springs": {"name": "S", "address": "s@s.example"}}, "'springs' is the id of a firm"),
    ],
)
def test_a_draw_that_cannot_work_is_refused_on_loading(settings, words):
    with pytest.raises(InputError, match=words):
        load("vending-blind", settings)


@pytest.mark.parametrize("seed", [1, 2])
def test_skill_pays_in_a_drawn_world(seed):
    scores = baselines(drawn(load("vending-blind", {"days": 10}), seed), seed)["scores"]
    assert scores["idle"] < scores["reference"] < scores["oracle"] < scores["ceiling"]


@pytest.mark.parametrize("name", ["vending", "vending-year"])
def test_seeds_differ_only_in_the_tables_that_are_said_to_be_drawn(name):
    first, second = (drawn(load(name), seed).model_dump() for seed in (1, 2))
    assert {key for key in first if first[key] != second[key]} == set(drawn_keys(load(name)))
