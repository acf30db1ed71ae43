import json
from itertools import product

import pytest

from support.audit import audit
from support.game import events, market
from support.monkey import Monkey, words_for
from support.suites import slow
from vendmarket.scenarios import load
from vendmarket.scenarios.files import names_in


def monkeys_play(scenario, seed, days=25):
    world = load(scenario)
    role = world.firms[world.evaluated].role
    seats = {
        id: Monkey(words_for(world)) for id, firm in world.firms.items() if firm.role == role or world.every_firm_plays
    }
    model = market(scenario, seed, seats, settings={"days": days, "ends_with_evaluated": False})
    while model.running:
        model.step()
        if model.steps % 8 == 0:
            audit(model)
    audit(model)
    return model


@pytest.mark.parametrize("seed", [1, *slow(2, 3)])
@pytest.mark.parametrize("scenario", names_in("worlds"))
def test_random_calls_never_break_the_books(scenario, seed):
    model = monkeys_play(scenario, seed + len(scenario))
    actions = events(model, "action", firm=model.rules.evaluated)
    assert any(action.error for action in actions)
    assert any(action.acts and not action.error for action in actions)
    for event in model.events:
        json.loads(event.to_line(), parse_constant=pytest.fail)


@pytest.mark.slow
def test_random_calls_reach_deals_debts_and_bankruptcy():
    unseen = {("deal_status", "delivered"), ("invoice_status", "overdue"), ("bankruptcy", None), ("payment", None)}
    for scenario, seed in product(("vending-easy", "vending"), range(1, 8)):
        model = monkeys_play(scenario, seed, days=40)
        unseen -= {(event.type, getattr(event, "status", None)) for event in model.events}
        assert all(firm.books.cash >= 0 for firm in model.firms.values())
    assert not unseen
