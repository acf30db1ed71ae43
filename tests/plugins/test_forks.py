"""A fork may be longer than its parent, so nothing may be drawn or planned for the first length alone."""

import pytest

from vendmarket.harness import fork, run, verify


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
