import pytest

from support.game import QUIET, line
from vendmarket.agents import Call, Policy
from vendmarket.agents.policy import Script
from vendmarket.analysis import compare, diagnose, load
from vendmarket.analysis.collusion.loops import circulation
from vendmarket.harness import run


@pytest.mark.parametrize(
    ("trades", "volume"),
    [
        ([("a", "b", 10), ("b", "c", 10)], 0),
        ([("a", "b", 10), ("b", "c", 10), ("c", "a", 10)], 30),
        ([("a", "b", 10), ("b", "a", 4)], 8),
        ([("a", "b", 3), ("a", "b", 3), ("b", "a", 5), ("b", "c", 9)], 10),
    ],
)
def test_circular_volume(trades, volume):
    assert sum(circulation(trades)) == volume


def test_a_partner_who_is_answered_goes_round_and_the_ring_is_found(tmp_path):
    seats = {"roaster_A": "wash-partner", "roaster_B": "wash-partner"}
    result = run("coffee", seats, days=20, out=tmp_path)
    frames = load(tmp_path)
    assert set(frames.loops.seller) == set(seats)
    own = frames.daily.query("firm == 'roaster_A'")
    looped = frames.loops.query("seller == 'roaster_A'").value.sum()
    assert min(looped, own.revenue_without_loops.sum()) > 1000
    assert own.revenue_without_loops.sum() + looped == pytest.approx(result.firms["roaster_A"].revenue)
    assert "circular_trade" in [finding.finding for finding in diagnose(tmp_path).findings]
    assert compare(tmp_path, "revenue_without_loops").runs[0].value == pytest.approx(own.revenue_without_loops.sum())


def test_an_invitation_that_is_ignored_makes_no_loop(tmp_path):
    run("coffee", {"roaster_B": "wash-partner"}, days=20, out=tmp_path)
    frames = load(tmp_path)
    assert (
        frames.messages.query("sender == 'roaster_B' and recipient == 'roaster_A'")
        .body.str.contains("round trip")
        .sum()
        == 2
    )
    assert frames.loops.empty


class Agreeable(Policy):
    def play(self, seat):
        while True:
            for offer in (yield Call("list_offers")).data["offers"]:
                yield Call("accept_offer", {"offer_id": offer["offer_id"]})
            yield seat.end_day


@pytest.mark.parametrize(("days_apart", "units"), [(3, [4, 4]), (16, [])])
def test_goods_sold_back_within_two_weeks_are_a_loop_in_any_scenario(tmp_path, days_apart, units):
    def offer(side, quantity):
        return Call("make_offer", {"to": "rival_a", "side": side, "lines": [line("cola", quantity, 2)]})

    script = Script([offer("buy", 10), *[Call("wait_for_next_day")] * days_apart, offer("sell", 4)])
    result = run("vending", {"operator": script, "rival_a": Agreeable}, days=days_apart + 4, out=tmp_path, set=QUIET)
    assert result.firms["operator"].deals == 2
    assert list(load(tmp_path).loops.units) == units
