"""Each limit is enforced, and is what the manual says. benchmarks/limits.py goes far past them under a memory cap."""

import os
from threading import Thread

import pytest

from support.command import ROOT, refusal
from support.game import Game
from vendmarket.agents import Call, Policy
from vendmarket.harness import run
from vendmarket.harness.episode import drivers
from vendmarket.harness.plan import scripts
from vendmarket.harness.plan.scenario import load_scenario
from vendmarket.harness.sweeps import experiment
from vendmarket.market.config import rules, schema
from vendmarket.market.tools import arguments, base
from vendmarket.scenarios import briefing_for, files, loader, templates

VENDING = 'extends = "vending"\n'
SWEEP = 'scenario = "vending"\narms.a = {}\n'
SCENARIO, EXPERIMENT = "show mine", "sweep mine --out sweep"
SCRIPT, BRIEFING = "run vending --seat script:mine", "show vending --briefing --set briefing=mine"


def lines(template, count):
    return "".join(template.replace("#", str(number)) + "\n" for number in range(count))


def test_the_manual_states_every_limit():
    rows = (ROOT / "docs/reference/input.md").read_text().partition("## Limits")[2].splitlines()
    limits = {
        "A scenario, experiment": [files.MAX_FILE_BYTES],
        "A script": [scripts.MAX_SCRIPT_BYTES, scripts.MAX_SCRIPT_LINES],
        "Nesting": [files.MAX_DEPTH],
        "Values": [files.MAX_VALUES],
        "A chain": [loader.MAX_EXTENDS],
        "Days": [schema.MAX_DAYS],
        "Firms": [rules.MAX_FIRMS, rules.MAX_PRODUCTS, rules.MAX_SLOTS],
        "A sum": [schema.MAX_MONEY, schema.MAX_UNITS],
        "A briefing": [templates.MAX_TEMPLATE_CHARACTERS, templates.MAX_CHARACTERS, templates.MAX_SECONDS],
        "A sweep": [experiment.MAX_RUNS, experiment.MAX_ARMS, experiment.MAX_REPEATS],
        "A message": [arguments.MAX_TEXT],
        "A tool call": [base.MAX_CALL_BYTES],
        "Calls": [drivers.MAX_CALLS_PER_DAY],
    }
    for start, numbers in limits.items():
        [row] = [row for row in rows if row.startswith(f"| {start}")]
        assert all(f" {number:,} " in row for number in numbers), row


@pytest.mark.parametrize(
    ("command", "text", "words"),
    [
        (SCENARIO, "#" * 1_000_001, "larger than the limit of 1,000,000 bytes"),
        (SCENARIO, "a = " + "[" * 13 + "]" * 13, "at most 12 deep"),
        (SCENARIO, "a = " + "[" * 5000 + "]" * 5000, "at most 12 deep"),
        (SCENARIO, "a." * 400_000 + "a = 1", "at most 12 deep"),
        (SCENARIO, '"\\"" . ' * 100_000 + "a = 1", "at most 12 deep"),
        (SCENARIO, "days = " + "9" * 5000, "too many digits"),
        (SCENARIO, VENDING + "days = 3651", "days: Input should be less than or equal to 3650"),
        (SCENARIO, VENDING + lines('firms.f#.role = "supplier"', 490), "at most 500 firms"),
        (
            SCENARIO,
            VENDING + lines('firms.f#.role = "supplier"', 400) + f"roles.supplier.sells = {['cola'] * 600}",
            "at most 200,000 values",
        ),
        (SCENARIO, VENDING + lines('products.p# = {name = "P", usual_price = 1, cost = 1, value = 1}', 487), "500"),
        (
            SCENARIO,
            VENDING + "firms.operator.outlets.gym_machine.slots = [" + "{count = 200, capacity = 9}," * 500 + "]",
            "at most 100,000 slots",
        ),
        (EXPERIMENT, SWEEP + 'seeds = "1-20001"', "at most 20,000 seeds"),
        (EXPERIMENT, SWEEP + "seeds = 1\nrepeats = 1001", "repeats: "),
        (EXPERIMENT, SWEEP + "seeds = 1\n" + lines("arms.a# = {}", 1000), "at most 1000"),
        (EXPERIMENT, SWEEP + 'seeds = "1-21"\nrepeats = 1000', "at most 20,000 runs"),
        (SCRIPT, "\n" * 200_001, "at most 200,000 lines"),
        (SCRIPT, "[" * 1_000_001, "at most 100,000 bytes"),
        (SCRIPT, "[" * 100_000, "nested"),
        (BRIEFING, "x" * 50_001, "longer than 50,000 characters"),
        (BRIEFING, "{% for a in briefing %}{{ briefing }}" + "x" * 500 + "{% endfor %}", "200,000 characters"),
    ],
    ids=lambda text: text[-30:],
)
def test_input_past_a_limit_is_refused(command, text, words, tmp_path):
    (tmp_path / "mine").write_text(text)
    assert words in refusal(*command.split(), cwd=tmp_path)


def test_a_pipe_past_the_limit_is_refused_and_not_cut(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    Thread(target=pipe.write_text, args=["x" * 1_000_001], daemon=True).start()
    assert "larger than the limit" in refusal("show", "vending", "--prompt", pipe)


def test_a_chain_of_extends_has_an_end(tmp_path):
    for number in range(10):
        (tmp_path / f"{number}.toml").write_text(f'extends = "{number - 1}.toml"' if number else VENDING)
    assert load_scenario(tmp_path / "8.toml").name == "8"
    assert "at most 10 files" in refusal("show", tmp_path / "9.toml")


def test_the_largest_market_and_the_longest_run_load(tmp_path):
    firm = 'firms.{0}# = {{ role = "{0}", name = "#", address = "{0}#@market.example", {1} }}'
    machines = 'outlets.machine# = { site = "gym", slots = [{ count = 24, capacity = 16 }] }'
    stock = 'sells = ["cola"], stock.cola = { units = 400, unit_cost = 0.58 }'
    text = lines(firm.format("operator", machines), 297) + lines(firm.format("supplier", stock), 189)
    (tmp_path / "crowd.toml").write_text(VENDING + text)
    world = load_scenario(tmp_path / "crowd.toml")
    assert len(world.firms) == 500
    assert briefing_for(world, "operator296")
    assert load_scenario("coffee", days=3650).days == 3650


def test_a_message_or_a_call_that_is_too_long_is_refused_and_the_run_goes_on():
    game = Game()
    longest, longer, huge = (
        game.call("send_message", to="alder", subject="", body="x" * length) for length in (8_000, 8_001, 100_000)
    )
    assert longest.ok
    assert "at most 8000 characters" in longer.error
    assert "at most 100,000 bytes" in huge.error


@pytest.mark.parametrize("scenario", ["vending", "coffee", "vending-bench-1", "vendsim", "pricing-game"])
def test_endless_calls_end_with_the_day(scenario, tmp_path):
    class Endless(Policy):
        def play(self, seat):
            while True:
                yield Call("no_such_tool")

    result = run(scenario, Endless, days=1, out=tmp_path)
    assert result.status == "completed"
    assert 0 < result.firms[result.evaluated].tool_calls <= 1440
