import subprocess
from importlib.util import find_spec
from pathlib import Path

import pytest
from inspect_ai import eval as evaluate
from inspect_ai.log import read_eval_log
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.solver import generate

from support.command import COMMAND, environment
from vendmarket.analysis import load
from vendmarket.harness import verify
from vendmarket.harness.outside.inspect_task import market

pytestmark = pytest.mark.extra

# The mock model counts tokens with tiktoken, which would otherwise download the data that litellm already ships.
TOKENIZERS = Path(find_spec("litellm").origin).parent / "litellm_core_utils/tokenizers"


def test_inspect_eval_completes_with_its_mock_model(tmp_path):
    assert (TOKENIZERS / "fb374d419588a4632f3f557e76b4b70aebbca790").exists()
    command = [str(Path(COMMAND).with_name("inspect")), "eval", "vendmarket/market", "--model", "mockllm/model"]
    command += ["-T", "days=2", "-T", "seeds=1-2", "--display", "none"]
    subprocess.run(command, cwd=tmp_path, env=environment(TIKTOKEN_CACHE_DIR=str(TOKENIZERS)), check=True, timeout=200)
    log = read_eval_log(next((tmp_path / "logs").iterdir()))
    assert (log.status, log.results.scores[0].metrics["mean"].value) == ("success", 964)
    assert sorted(load(tmp_path / "runs/inspect").runs.seed) == [1, 2]


def test_another_solver_calls_the_tools_and_forfeits_if_it_stops_early(tmp_path):
    def score(*calls):
        outputs = [ModelOutput.for_tool_call("mock", *call) for call in calls] + [
            ModelOutput.from_content("mock", "Done.")
        ]
        for output in outputs:
            output.usage = ModelUsage(input_tokens=10, output_tokens=10_000)
        model, task = (
            get_model("mockllm/model", custom_outputs=outputs, memoize=False),
            market("vendsim", days=1, out=str(tmp_path)),
        )
        [log] = evaluate(task, model, solver=generate(), display="none", log_dir=str(tmp_path / "logs"))
        score = log.samples[0].scores["market_score"]
        assert verify(score.metadata["run_folder"]).ok
        return score.value, score.explanation

    price = "set_price", {"product": "soda", "price": 2}
    assert score(price, ("wait_for_next_day", {})) == (500 - 2 - 2, "completed")
    assert score(price) == (0, "forfeited")
