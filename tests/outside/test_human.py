import re

import pexpect
import pytest
from typer.testing import CliRunner

from support.command import COMMAND, environment
from support.game import market
from vendmarket.analysis import load
from vendmarket.harness import verify
from vendmarket.harness.cli import app
from vendmarket.harness.outside.call_parser import arguments_in


def test_a_person_plays_stops_and_resumes_in_a_terminal(tmp_path):
    def say(typed, expected):
        screen.expect(r"\d\d:\d\d> ")
        screen.sendline(typed)
        screen.expect(expected)

    arguments = ["run", "vending", "--days", "2", "--seat", "human", "--out", str(tmp_path)]
    screen = pexpect.spawn(
        COMMAND, arguments, env=environment(TERM="dumb"), encoding="utf-8", timeout=240, dimensions=(50, 120)
    )
    say("help", "wait_for_next_day")
    say("list_prod\t", "name: Cola")
    say("restok", "Did you mean 'restock'")
    say("make_offer alder buy energy_dr\t 2.5 1.5", r"(?s)energy_drink.*Write it as")
    say("make_offer alder buy cola 30 1.5, water 10 1", "offer_id: O")
    say("wait_for_next_day", "day: 2 of 2")
    say("quit", "interrupted")
    screen.expect(pexpect.EOF)
    assert screen.wait() == 1
    typed = "restock gym cola 16 2\nview_storage\nview_machines\nwait_for_next_day\n"
    shown = CliRunner().invoke(app, ["resume", str(tmp_path), "--seat", "human"], input=typed).stdout
    assert re.search(r"(?s)loaded: cola=16.*product +units.*completed after 2", shown)
    assert re.search(r"gym_machine at gym.*:\nproduct +units +price *\ncola +16 +2.00", shown)
    tools = load(tmp_path).actions.query("firm == 'operator'").tool
    assert list(tools) == [
        "list_products",
        "make_offer",
        "wait_for_next_day",
        "restock",
        "view_storage",
        "view_machines",
        "wait_for_next_day",
    ]
    assert verify(tmp_path).ok


@pytest.mark.parametrize(
    ("tool", "typed", "arguments"),
    [
        (
            "send_message",
            "alder Prices What's 20 colas, a=b?",
            {"to": "alder", "subject": "Prices", "body": "What's 20 colas, a=b?"},
        ),
        (
            "counter_offer",
            "O1 cola 9 0.8",
            {"offer_id": "O1", "lines": [{"product": "cola", "quantity": "9", "unit_price": "0.8"}]},
        ),
        ("view_sales", "3", {"days": "3"}),
        ("send_payment", "ACC-1 2.50 reference=R1", {"to": "ACC-1", "amount": "2.50", "reference": "R1"}),
        ("unload", "gym cola, water", {"machine": "gym", "products": ["cola", "water"]}),
        ("set_prices", '{"machine": "gym"}', {"machine": "gym"}),
    ],
)
def test_typed_calls(tool, typed, arguments):
    assert arguments_in(typed, market().turns.actors["operator"].seat.tools[tool]) == arguments
