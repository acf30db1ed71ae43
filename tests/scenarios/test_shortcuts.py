"""Each quick way gives just what the full one does."""

import gc
import json

import pytest
from pydantic import Field

from vendmarket.harness import Environment, InputError
from vendmarket.market.tools.base import Arguments, Tool
from vendmarket.scenarios import drawn, load, shipped
from vendmarket.scenarios.drawing import drawn_again
from vendmarket.scenarios.loader import outline


def test_the_list_of_scenarios_says_what_loading_them_would():
    for world in shipped():
        listed = outline(world.name)
        assert listed == {key: getattr(world, key) for key in listed}


@pytest.mark.parametrize("name", ["vending", "vending-blind"])
def test_a_world_drawn_after_another_is_the_one_that_its_seed_gives_alone(name):
    scenario = load(name)
    first = drawn(scenario, 1)
    before = first.model_dump_json()
    assert drawn_again(scenario, 2, first).model_dump_json() == drawn(scenario, 2).model_dump_json() != before
    assert first.model_dump_json() == before


def test_a_later_draw_that_a_shock_would_take_past_a_bound_is_refused_as_a_first_one_is():
    fitting = load(
        "vending", {"draw.customers": [1, 1], "shocks.festival.scale": {"demand.sites.campus.customers": 90}}
    )
    crowded = fitting.model_copy(update={"draw": fitting.draw.model_copy(update={"customers": (20.0, 20.0)})})
    with pytest.raises(InputError, match=r"seed 2: shocks\.festival") as first:
        drawn(crowded, 2)
    with pytest.raises(InputError) as later:
        drawn_again(crowded, 2, drawn(fitting, 1))
    assert str(later.value) == str(first.value)


def test_an_episode_owes_nothing_to_those_before_it(tmp_path):
    def last_of(*seeds):
        with Environment("vending", days=2, out=tmp_path) as env:
            for seed in seeds:
                opening = env.reset(seed)
                while not env.step("wait_for_next_day").done:
                    pass
        plan = json.loads((env.result.path / "run.json").read_text())
        return opening, env.result.digest, plan | {"attempts": None}

    assert last_of(1, 2) == last_of(2)


def test_an_environment_gives_the_garbage_collector_back_when_an_episode_ends_or_it_is_closed():
    ours = gc.get_threshold()
    gc.set_threshold(700, 10, 10)
    try:
        with Environment("vending", days=1) as env:
            for seed in (1, 2):
                env.reset(seed)
            assert env.step("wait_for_next_day").done
            assert gc.get_threshold() == (700, 10, 10)
            env.reset(3)
            assert gc.get_threshold()[0] > 700
        assert gc.get_threshold() == (700, 10, 10)
    finally:
        gc.set_threshold(*ours)


def test_an_argument_is_described_by_the_docstring_where_it_was_last_declared():
    class Line(Arguments):
        units: int
        """Whole ones."""

    class Base(Tool):
        kept: int = Field(alias="for")
        """Inherited."""
        replaced: int
        """No longer true."""

    class Order(Base):
        replaced: float
        given: int = Field(description="By the field.")
        """Not by this."""
        lines: list[Line]

    properties = Order.spec().parameters["properties"]
    described = {name: each.get("description") for name, each in properties.items()}
    assert described == {"for": "Inherited.", "replaced": None, "given": "By the field.", "lines": None}
    assert properties["lines"]["items"]["properties"]["units"]["description"] == "Whole ones."
