"""Arguments as real models send them."""

import json

import pytest

from support.game import Game, line, played
from support.monkey import Monkey, words_for
from support.suites import slow
from vendmarket.agents import Call, Policy
from vendmarket.harness import InputError, run, verify
from vendmarket.market.errors import Refusal
from vendmarket.market.tools.base import Tool, ToolSpec, parse
from vendmarket.scenarios import load

COLA = line("cola", 48, 1.0)
OFFER = {"to": "alder", "side": "buy"}


def sloppy(value, schema, blank):
    """Each list and object inside it is JSON text, and each argument that was left out is `blank`."""

    def inner(each, schema):
        each = sloppy(each, schema, blank)
        return json.dumps(each) if isinstance(each, list | dict) else each

    if isinstance(value, list):
        return [inner(each, schema["items"]) for each in value]
    if isinstance(value, dict) and "properties" in schema:
        return {name: inner(value.get(name, blank), each) for name, each in schema["properties"].items()}
    return value


class Recorder(Policy):
    def __init__(self, calls):
        """`calls` gives the generator of a seat's calls."""
        self._calls = calls
        self.turns = []

    def play(self, seat):
        calls, result = self._calls(seat), None
        while True:
            result = yield (call := calls.send(result))
            self.turns.append((call, result))


@pytest.mark.parametrize("blank", ["", *slow(None)])
@pytest.mark.parametrize("scenario", ["vending", "coffee", "pricing-game", "vending-bench-1", "arena", "vendsim"])
def test_every_tool_takes_encoded_lists_and_blanks_as_it_takes_a_clean_call(scenario, blank):
    def repeat_sloppily(seat):
        for call, result in clean.turns:
            schema = seat.tools[call.tool].parameters if result.ok else {}
            yield Call(call.tool, sloppy(call.arguments, schema, blank)) if result.ok else call
        while True:
            yield seat.end_day

    world = load(scenario)
    clean, repeated = Recorder(Monkey(words_for(world)).play), Recorder(repeat_sloppily)
    for policy in (clean, repeated):
        played(scenario, seats={world.evaluated: policy}, settings={"days": 12})
    (calls, results), (sloppy_calls, sloppy_results) = (zip(*each.turns, strict=True) for each in (clean, repeated))
    assert sloppy_calls != calls
    assert sloppy_results == results


def test_the_repairs_reach_a_blank_period_in_coffee_and_a_sub_agents_arguments_in_vendsim():
    coffee = Game("roaster_A", scenario="coffee")
    assert coffee.do("view_trial_balance", period="")["accounts"]
    job = json.dumps({"product": "soda", "qty": 1})
    vendsim = Game(scenario="vendsim")
    assert vendsim.call("run_sub_agent", tool_name="restock_machine", arguments=job).malformed is False


@pytest.mark.parametrize(
    ("arguments", "meant"),
    [
        ({"lines": json.dumps(json.dumps([COLA]))}, {}),
        ({"message": None, "reply_to": None}, {}),
        ({"payment_days": "null", "delivery_day": " "}, {}),
        ({"lines": json.dumps([COLA]), "message": "[1, 2]"}, {"message": "[1, 2]"}),
        ({"lines": json.dumps([COLA]), "message": "null"}, {"message": "null"}),
    ],
)
def test_only_what_the_schema_rejects_is_repaired(arguments, meant):
    tools, clean = Game().market.turns.actors["operator"].seat.tools, OFFER | {"lines": [COLA]}
    sent = clean | arguments
    assert parse(tools, "make_offer", sent) == parse(tools, "make_offer", clean | meant)
    assert sent == clean | arguments


def test_a_null_or_blank_that_has_a_meaning_keeps_it_beside_a_repair():
    class Label(Tool):
        limit: int | None = 5
        text: str = "Sale"
        page: int = 1

    parsed = parse({"label": ToolSpec("label", 1, False, Label)}, "label", {"limit": None, "text": "", "page": ""})
    assert dict(parsed) == {"limit": None, "text": "", "page": 1}


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("write_note", {"key": "plan", "text": None}, "text: Input should be a valid string, not None"),
        ("make_offer", OFFER | {"lines": ""}, "lines: Input should be a valid list"),
        ("make_offer", OFFER | {"lines": "[{"}, "lines: Input should be a valid list"),
        ("make_offer", OFFER | {"lines": "[" * 5_000}, "lines: Input should be a valid list"),
        ("make_offer", OFFER | {"lines": json.dumps(COLA)}, "lines: Input should be a valid list"),
        ("make_offer", OFFER | {"lines": json.dumps([COLA | {"unit_price": float("nan")}])}, "lines.0.unit_price"),
        ("make_offer", OFFER | {"lines": json.dumps([COLA | {"quantity": None}])}, "lines.0.quantity: Input should"),
        ("list_deals", {"pgae": None}, "Did you mean 'page'"),
        ("list_deals", {"page": "[1]"}, "page: Input should be a valid integer"),
    ],
)
def test_a_real_mistake_is_still_refused(tool, arguments, cause):
    with pytest.raises(Refusal, match=cause):
        parse(Game().market.turns.actors["operator"].seat.tools, tool, arguments)


def test_a_script_gains_too_and_its_spelling_is_checked_inside_the_text(tmp_path):
    def play(name, lines):
        call = {"tool": "make_offer", "arguments": OFFER | {"lines": lines, "payment_days": ""}}
        (tmp_path / name).write_text(json.dumps(call))
        return run("vending", f"script:{tmp_path / name}", days=5, out=tmp_path / f"{name}-run")

    result = play("encoded", json.dumps([COLA]))
    assert result.firms["operator"].refused_calls == 0
    assert verify(result.path).ok
    with pytest.raises(InputError, match=r"line 1: arguments.lines.0.quantty: .*Did you mean 'quantity'"):
        play("misspelt", json.dumps([COLA]).replace("quantity", "quantty"))
