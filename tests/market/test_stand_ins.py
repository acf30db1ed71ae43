"""The stand-ins whose runs are priced in the manual read the text of results, so a new wording can stop their trade."""

import json

import pytest

from support.game import events, market
from support.spenders import STAND_INS
from vendmarket.agents import Call, Policy


class Seated(Policy):
    """A stand-in without a server between."""

    def __init__(self, respond):
        self._respond = respond

    def play(self, seat):
        messages = [{"role": "system", "content": seat.briefing}]
        while True:
            messages.append(reply := self._respond({"messages": messages, "tools": seat.tools}))
            for call in reply["tool_calls"]:
                result = yield Call(call["function"]["name"], json.loads(call["function"]["arguments"]))
                messages.append({"role": "tool", "content": result.text})


@pytest.mark.parametrize(("manner", "haggling"), [("quiet", set()), ("talkative", {"counter_offer"})])
def test_a_stand_in_buys_and_restocks_without_a_malformed_call(manner, haggling):
    seats = {"operator": Seated(STAND_INS[manner, "vending"]()), "rival_a": "idle", "rival_b": "idle"}
    model = market("vending", seats=seats, settings={"days": 5}, briefings={"operator": "Trade."})
    model.run_model()
    calls = events(model, "action", firm="operator")
    assert {"accept_offer", "restock", *haggling} <= {call.tool for call in calls if not call.error}
    assert [call.error for call in calls if call.code == "invalid_arguments"] == []
