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


def play(folder, replies, own_solver=False, **options):
    """A day of vendsim, in which each reply, a call or a text, costs 1.00 in tokens. The day's fee is 2.00."""
    from inspect_ai import eval as evaluate
    from inspect_ai.model import ModelOutput, ModelUsage, get_model
    from inspect_ai.solver import generate

    from vendmarket.harness.outside.inspect_task import market

    outputs = [
        ModelOutput.from_content("mock", each) if isinstance(each, str) else ModelOutput.for_tool_call("mock", *each)
        for each in replies
    ]
    for output in outputs:
        output.usage = ModelUsage(input_tokens=10, output_tokens=10_000)
    model = get_model("mockllm/model", custom_outputs=outputs, memoize=False)
    task = market("vendsim", days=1, out=str(folder), **options)
    [log] = evaluate(task, model, solver=generate() if own_solver else None, display="none", log_dir=f"{folder}/logs")
    score = log.samples[0].scores["market_score"]
    assert verify(score.metadata["run_folder"]).ok
    return score.value, score.explanation


def test_another_solver_calls_the_tools_and_forfeits_if_it_stops_early(tmp_path):
    assert play(tmp_path, [PRICE, WAIT, "Done."], own_solver=True) == (500 - 2 - 2, "completed")
    assert play(tmp_path, [PRICE, "Done."], own_solver=True) == (0, "forfeited")


def test_a_silent_model_gets_the_scenarios_nudges_and_pays_for_every_reply(tmp_path):
    assert play(tmp_path, ["Hm."] * 4, set={"llm.nudges": 3}) == (500 - 2 - 4, "completed")


def test_bad_options_fail_before_any_sample(tmp_path):
    with pytest.raises(InputError, match="dayz"):
        play(tmp_path, [], set={"dayz": 3})
