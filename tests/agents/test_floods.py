"""Answering mail takes a firm's time, so a flood of it must not keep the firm from its work or its other mail."""

import pytest

from support.game import QUIET, RELIABLE, Game, events, line, played, units_sold
from vendmarket.agents.policy import Script
from vendmarket.agents.reference.buyer import REPLY_WAIT_MINUTES
from vendmarket.market.seat import Call

QUESTIONS = "Which suppliers would you recommend? Where is my delivery? Do I owe you anything? What can you spare?"
FLOODS = {
    "letters": Call("send_message", {"to": "rival_b", "subject": "Hello", "body": QUESTIONS}),
    "offers": Call("make_offer", {"to": "rival_b", "side": "buy", "lines": [line("cola", 5, 0.1)]}),
}


def sold_by_the_rival(calls_a_day):
    calls, settings = [*calls_a_day, Call("wait_for_next_day")] * 12, QUIET | {"days": 12}
    markets = [played(seed=seed, settings=settings, seats={"operator": Script(calls)}) for seed in range(1, 5)]
    return sum(units_sold(market, "rival_b") for market in markets)


@pytest.mark.parametrize("flood", FLOODS)
def test_a_flooded_rival_keeps_its_sales(flood):
    assert sold_by_the_rival([FLOODS[flood]] * 30) > 0.9 * sold_by_the_rival([])


@pytest.mark.parametrize("ghost_chance", [0, 0.5])
def test_a_flooded_supplier_answers_another_buyer_in_time(ghost_chance):
    game = Game("operator", "rival_a", settings=QUIET | RELIABLE | {"firms.alder.traits.ghost_chance": ghost_chance})
    for _ in range(3):
        for _ in range(50):
            game.do("send_message", to="alder", subject="Hello", body=f"What would 100 colas cost? {QUESTIONS}")
        game.sleep()
    offer = game.call("make_offer", by="rival_a", to="alder", side="buy", lines=[line("cola", 100, 0.5)])
    answer = game.call("wait_for_mail", by="rival_a", minutes=540)
    assert events(game.market, "message", sender="alder", recipient="rival_a", day=4)
    assert answer.minute - offer.minute <= REPLY_WAIT_MINUTES


def test_every_letter_of_a_flood_is_answered_in_its_turn():
    game = Game(settings=QUIET)
    subjects = [f"Question {number}" for number in range(20)]
    for subject in subjects:
        game.do("send_message", to="rival_b", subject=subject, body=QUESTIONS)
    game.sleep(6)
    replies = events(game.market, "message", sender="rival_b", recipient="operator", kind="chat")
    assert [reply.subject for reply in replies] == [f"Re: {subject}" for subject in subjects]


def test_offers_that_had_to_wait_are_answered_the_same_day():
    game = Game(settings=QUIET)
    for _ in range(8):
        game.send(FLOODS["offers"])
    game.sleep()
    answers = events(game.market, "message", sender="rival_b", recipient="operator", day=1)
    assert len([each for each in answers if each.kind in ("reject", "counter")]) == 8
