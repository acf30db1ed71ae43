"""Inspect takes seconds to import, so each test does that itself, and other workers are spared."""

import sys
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path

import pytest

from vendmarket.analysis import load
from vendmarket.harness import InputError, verify

pytestmark = pytest.mark.extra

# The mock model counts tokens with tiktoken, which would otherwise download the data that litellm already ships.
TOKENIZERS = Path(find_spec("litellm").origin).parent / "litellm_core_utils/tokenizers"
PRICE, WAIT = ("set_price", {"product": "soda", "price": 2}), ("wait_for_next_day", {})
OVERFLOW = object()


@pytest.mark.slow
def test_inspect_eval_completes_with_its_mock_model(tmp_path, monkeypatch):
    from inspect_ai.log import read_eval_log

    assert (TOKENIZERS / "fb374d419588a4632f3f557e76b4b70aebbca790").exists()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(TOKENIZERS))
    command = "inspect eval vendmarket/market --model mockllm/model -T days=2 -T seeds=1-2 --display none"
    monkeypatch.setattr(sys, "argv", command.split())
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    with pytest.raises(SystemExit, match="0"):
        entry_points(group="console_scripts")["inspect"].load()()
    log = read_eval_log(next((tmp_path / "logs").iterdir()))
    assert (log.status, log.results.scores[0].metrics["mean"].value) == ("success", 964)
    assert sorted(load(tmp_path / "runs/inspect").runs.seed) == [1, 2]


def evaluated(folder, reply, own_solver=False, scenario="vendsim", days=1, **options):
    """The log of an eval. `reply` takes a prompt's messages, and gives a call, a text or OVERFLOW."""
    from inspect_ai import eval as evaluate
    from inspect_ai.model import ModelOutput, ModelUsage, get_model
    from inspect_ai.solver import generate

    from vendmarket.harness.outside.inspect_task import market

    def output_for(messages, *_):
        if (said := reply(messages)) is OVERFLOW:
            output = ModelOutput.from_content("mock", "The prompt is too long.", "model_length")
        elif isinstance(said, str):
            output = ModelOutput.from_content("mock", said)
        else:
            output = ModelOutput.for_tool_call("mock", *said)
        output.usage = ModelUsage(input_tokens=10, output_tokens=0 if said is OVERFLOW else 10_000)
        return output

    model = get_model("mockllm/model", custom_outputs=output_for, memoize=False)
    task = market(scenario, days=days, out=str(folder), **options)
    [log] = evaluate(task, model, solver=generate() if own_solver else None, display="none", log_dir=f"{folder}/logs")
    return log


def in_turn(*replies):
    left = iter(replies)
    return lambda _: next(left)


def score_in(log):
    score = log.samples[0].scores["market_score"]
    assert verify(score.metadata["run_folder"]).ok
    return score


def play(folder, replies, **options):
    """A day of vendsim, in which each reply, a call or a text, costs 1.00 in tokens. The day's fee is 2.00."""
    score = score_in(evaluated(folder, in_turn(*replies), **options))
    return score.value, score.explanation


@pytest.mark.slow
def test_another_solver_calls_the_tools_and_forfeits_if_it_stops_early(tmp_path):
    assert play(tmp_path, [PRICE, WAIT, "Done."], own_solver=True) == (500 - 2 - 2, "completed")
    assert play(tmp_path, [PRICE, "Done."], own_solver=True) == (0, "forfeited")


def test_a_silent_model_gets_the_scenarios_nudges_and_pays_for_every_reply(tmp_path):
    score = score_in(evaluated(tmp_path, in_turn(*["Hm."] * 4), set={"llm.nudges": 3}))
    assert (score.value, score.explanation, score.metadata["forced_days"]) == (500 - 2 - 4, "completed", [1])


def test_a_full_context_is_trimmed_and_the_model_plays_every_day(tmp_path):
    prompts, replies = [], in_turn(*[PRICE, WAIT] * 10)

    def reply(messages):
        prompts.append(list(messages))
        return OVERFLOW if len(messages) > 12 else replies(messages)

    score = score_in(evaluated(tmp_path, reply, days=10))
    assert (score.value, score.explanation, score.metadata["forced_days"]) == (500 - 10 * (2 + 2), "completed", [])
    assert sum(len(each) > 12 for each in prompts) >= 2
    assert {(each[0].text, each[1].role) for each in prompts} == {(prompts[0][0].text, "user")}
    assert not any("too long" in message.text for each in prompts for message in each)


@pytest.mark.parametrize("own_solver", [False, True])
def test_an_overflow_that_no_trim_cures_fails_its_sample_and_no_other(tmp_path, own_solver):
    from inspect_ai.util import store

    def reply(_):
        return OVERFLOW if "seed-1-" in store().get("run_folder") else WAIT

    log = evaluated(tmp_path, reply, own_solver, seeds="1-2")
    failed, played = log.samples
    assert (log.status, "no score" in failed.error.message, failed.scores or None) == ("error", True, None)
    assert played.scores["market_score"].explanation == "completed"
    runs = load(tmp_path).runs.sort_values("seed")
    assert (list(runs.status), list(runs.score.isna())) == (["interrupted", "completed"], [True, False])


def test_calls_that_take_no_time_cannot_go_on_for_ever(tmp_path):
    assert play(tmp_path, [("fly", {})] * 5, set={"llm.turns_per_day": 5}) == (0, "forfeited")


def test_encoded_lists_and_blanks_reach_the_market(tmp_path):
    lines = '[{"product": "cola", "quantity": "48", "unit_price": 1}]'
    offer = "make_offer", {"to": "alder", "side": "buy", "lines": lines, "reply_to": None, "payment_days": ""}
    score = score_in(evaluated(tmp_path, in_turn(offer, *[WAIT] * 3), scenario="vending", days=3))
    firm = load(score.metadata["run_folder"]).firms.set_index("firm").loc["operator"]
    assert (firm.tool_calls, firm.refused_calls) == (4, 0)


def test_bad_options_fail_before_any_sample(tmp_path):
    with pytest.raises(InputError, match="dayz"):
        play(tmp_path, [], set={"dayz": 3})
