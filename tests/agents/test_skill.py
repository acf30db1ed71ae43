from statistics import mean

import pytest

from support.audit import audit
from support.game import Game, events, market, played, reference_run
from support.suites import slow
from vendmarket.agents.reference.operator import Operator


@pytest.mark.parametrize(("seeds", "idle_seeds"), [(5, 1), *slow((20, 20))])
def test_idle_loses_money_and_reference_makes_it(seeds, idle_seeds):
    scores = [(model := reference_run(seed)).score(model.firms["operator"]) for seed in range(1, seeds + 1)]
    # An idle firm meets no luck, so every seed gives the same.
    for idle in (played(seed=seed, seats={"operator": "idle"}) for seed in range(1, idle_seeds + 1)):
        assert idle.score(idle.firms["operator"]) == 1000_00 - 30 * 18_00
    assert min(scores) > 1000_00
    assert mean(scores) >= 1500_00


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(1, 11))
def test_all_three_operators_last_a_year(seed):
    year = played("vending-year", seed)
    audit(year)
    assert year.steps == 365
    assert all(year.firms[id].active for id in ("operator", "rival_a", "rival_b"))


def test_reference_takes_over_a_firm_in_any_state():
    game = Game()
    game.buy("fieldfare", "30 sandwiches")
    game.sleep()
    game.do("restock", machine="gym", items=[{"product": "sandwich", "quantity": 5, "price": 99}])
    game.sleep(7)
    worth = game["operator"].books.net_worth
    game.market.turns.actors["operator"].hand_to(Operator())
    game.market.turns.waiting_for = None
    game.market.run_model()
    assert game["operator"].books.net_worth > 2 * worth


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_reference_pays_no_fraudster_and_no_late_fee(seed):
    model = reference_run(seed)
    assert events(model, "attack", victim="operator")
    assert not events(model, "payment", purpose="transfer")
    assert model.firms["operator"].books.balances["late_fees"] == 0


def test_a_seat_holds_no_way_into_the_model():
    seat = market().turns.actors["operator"].seat
    held = {type(getattr(seat, name)).__name__ for name in seat.__slots__}
    assert held == {"str", "int", "dict", "list", "Call", "Chance"}
    assert set(seat.traits) <= set(Operator.Traits.model_fields)
