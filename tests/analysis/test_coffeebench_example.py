import runpy
import sys

import pytest

from support.chat import ChatServer, calls
from support.command import ROOT, in_process
from vendmarket.analysis import load
from vendmarket.harness.sweeps.processes import Processes

pytestmark = pytest.mark.slow


def test_the_example_takes_scripted_seats_and_models_alike(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Processes, "call", lambda _, task, stop_token: task())
    with ChatServer(lambda request: calls("wait_for_next_day")) as server:
        (tmp_path / "short.toml").write_text(
            f'days = 10\napi_base = "{server.url}"\n'
            + (ROOT / "examples/coffeebench.toml").read_text().replace('"1-3"', '"1-2"')
            + 'priced = { seat = "openai/gpt-4o-mini", set = { "llm.input_price" = 1, "llm.output_price" = 1 } }\n'
            + 'unpriced.seat = "openai/mock"\n'
        )
        in_process("sweep", "short.toml", "--out", "runs", "--workers", 1)
    (tmp_path / "runs/heuristic/seed-2/result.json").unlink()
    monkeypatch.setattr(sys, "argv", ["coffeebench.py", "runs"])
    made = runpy.run_path(str(ROOT / "examples/coffeebench.py"))
    table, frames = made["table"], load("runs")

    assert table.runs.to_dict() == {
        **{"reference (scripted)": 2, "heuristic (scripted)": 1, "idle (scripted)": 2},
        **{"priced": 2, "unpriced": 2},
    }
    reference = table.loc["reference (scripted)"]
    assert reference["net income"] == pytest.approx(frames.runs.query("arm == 'reference'").score.mean(), abs=0.01)
    for rows, column, total in [
        (made["income"].query("day == 10"), "net income", "net income"),
        (made["mail"], "messages", "messages"),
        (made["tools"], "calls", "tool calls"),
    ]:
        drawn = rows.groupby("seat")[column].sum().reindex(table.index, fill_value=0)
        assert drawn.to_dict() == pytest.approx(table[total].to_dict(), abs=0.01)
    assert list(table.loc["priced", ["idle days", "runs that drift", "drift from day"]]) == [10, 2, 1]
    assert reference["runs that drift"] == reference["cost (USD)"] == reference["all firms' cost"] == 0
    assert table["cost (USD)"]["priced"] == round(frames.runs.query("arm == 'priced'").cost_usd.mean(), 2) > 0
    assert list(table.index[table["cost (USD)"].isna()]) == ["unpriced"]
    assert (tmp_path / "coffeebench.html").read_text().count('class="plotly-graph-div"') == len(made["figures"]) == 5
