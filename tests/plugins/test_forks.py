"""A fork may be longer than its parent, so nothing may be drawn or planned for the first length alone."""

import pytest

from vendmarket.harness import InputError, fork, run, verify


@pytest.mark.parametrize(
    ("world", "seat"),
    [
        ("coffee", "oracle"),
        ("prosus-30", "oracle"),
        ("vendsim", None),
        ("vending-bench-2", None),
        ("pricing-game", None),
    ],
)
def test_a_fork_plays_on_past_its_parents_last_day(world, seat, tmp_path):
    parent = run(world, seat, days=3, out=tmp_path / "parent")
    child = fork(parent.path, 2, days=12, out=tmp_path / "child")
    assert (child.status, child.days_played) == ("completed", 12)
    assert sum(firm.units_sold for firm in child.firms.values()) > sum(
        firm.units_sold for firm in parent.firms.values()
    )
    assert world != "coffee" or verify(child.path).ok


@pytest.mark.slow
def test_a_fork_is_held_to_the_day_that_a_plug_in_drew_for_a_shock(tmp_path):
    """On seed 4 the shortage begins on day 23, and its news comes three days before."""
    parent = run("coffee-v2", {"roaster_A": "idle"}, seed=4, days=31, out=tmp_path / "parent").path
    with pytest.raises(InputError, match="supply: It was announced or began before day 21"):
        fork(parent, 21, set={"shocks.supply.days": 2}, out=tmp_path / "late")
    assert fork(parent, 19, set={"shocks.supply.days": 2}, out=tmp_path / "early").status == "completed"
