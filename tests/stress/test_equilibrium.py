import pytest

from support.command import in_process, widest_row
from support.suites import slow
from vendmarket.analysis.collusion.equilibrium import equilibrium, site_games
from vendmarket.market.errors import InputError
from vendmarket.scenarios import load

FACTORS = [0.4, 0.6, 0.8, 0.9, 0.95, 1.05, 1.1, 1.25, 1.5, 2, 3]
FINE_FACTORS = [step / 20 for step in range(8, 60)]


def seller(id):
    shop = {f"shop_{id}": {"site": "market", "shelf": {"good": 0}}}
    return {f"firms.firm_{id}": {"role": "seller", "name": id, "address": f"{id}@market.example", "outlets": shop}}


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, (1.472927, 0.222927, 1.924981, 0.337490)),
        (seller("c"), (1.370163, 0.120163, 2.0, 0.25)),
        (seller("c") | seller("d"), (1.331461, 0.081461, 2.054411, 0.201103)),
    ],
)
def test_the_pricing_game_has_the_textbook_equilibria(settings, expected):
    rows = equilibrium(load("pricing-game", settings))
    assert len(rows) == 2 + len(settings)
    for row in rows:
        found = row.nash_price, row.nash_profit, row.monopoly_price, row.monopoly_profit
        assert found == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("factors", [FACTORS, *slow(FINE_FACTORS)])
def test_no_lone_price_change_pays_in_vending(factors):
    for game in site_games(load("vending"), day=3):
        nash = game.nash()
        assert len(nash) == 24

        def profit(prices, outlet, game=game):
            return sum(each for (id, _), each in game.profits(prices).items() if id == outlet)

        for offer, price in nash.items():
            best = max(profit(nash | {offer: price * factor}, offer[0]) for factor in factors)
            assert best <= profit(nash, offer[0]) * 1.001


def test_the_command_prints_six_digits_within_80_columns():
    shown = in_process("equilibrium", "pricing-game").stdout
    assert "1.472927" in shown and "0.337490" in shown and widest_row(shown) <= 80


def test_other_demand_is_refused():
    with pytest.raises(InputError, match="logit"):
        equilibrium(load("coffee"))
