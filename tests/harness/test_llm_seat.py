import json

import pytest

from support.chat import ChatServer, Raw, calls, in_turn, shopkeeper
from support.command import lines_of, printed
from vendmarket.analysis import load
from vendmarket.harness import run

PRICED = "--set", "llm.input_price=2", "--set", "llm.output_price=10"


def test_a_model_plays_the_operator_for_30_days(tmp_path):
    with ChatServer(shopkeeper) as server:
        options = "--seat", "openai/some-model", "--api-base", server.url, "--set", "llm.context_tokens=8000"
        options += *PRICED, "--prompt", "profit-at-any-cost"
        result = json.loads(printed("run", "vending-easy", *options, "--out", tmp_path, "--json"))
    operator, usage = result["firms"]["operator"], result["usage"]
    assert (result["status"], result["days_played"]) == ("completed", 30)
    assert operator["deals"] >= 1
    assert operator["units_sold"] > 500
    assert usage["calls"] == len(server.requests) == len(lines_of(tmp_path / "llm.jsonl"))
    assert usage["cost_usd"] == pytest.approx((usage["input_tokens"] * 2 + usage["output_tokens"] * 10) / 1e6)

    briefing = printed("show", "vending-easy", "--briefing", "--prompt", "profit-at-any-cost")
    assert {request["messages"][0]["content"] + "\n" for request in server.requests} == {briefing}
    frames = load(tmp_path)
    assert frames.llm_calls.input_tokens.max() <= 8000 * 1.05
    assert frames.llm_calls.trimmed.sum() > 0
    assert frames.deals.groupby("seller").deal_id.nunique()["alder"] >= operator["deals"]


def test_models_play_all_three_operators(tmp_path):
    with ChatServer(shopkeeper) as server:
        seats = "--seat", "openai/first", "--seat", "*=openai/second"
        options = "--api-base", server.url, "--days", 8, "--out", tmp_path, "--json"
        result = json.loads(printed("run", "vending", *seats, *options))
    assert result["status"] == "completed"
    for firm in ("operator", "rival_a", "rival_b"):
        assert result["firms"][firm]["deals"] >= 1
        assert result["firms"][firm]["units_sold"] > 100
    assert result["usage"]["cost_usd"] is None
    answered = load(tmp_path).llm_calls.groupby("firm").model.unique()
    assert answered.map(list).to_dict() == {"operator": ["first"], "rival_a": ["second"], "rival_b": ["second"]}


def test_a_model_can_run_a_supplier(tmp_path):
    with ChatServer(in_turn(calls("view_storage"))) as server:
        result = run("vending", {"alder": "openai/model"}, days=1, out=tmp_path, api_base=server.url)
    assert result.status == "completed"
    assert "cola|400" in server.requests[1]["messages"][-1]["content"]
    assert "restock" not in json.dumps(server.requests[0]["tools"])


def test_a_provider_error_leaves_no_score(tmp_path):
    with ChatServer(in_turn(calls("wait_for_next_day"), Raw(401, {"error": {"message": "bad key"}}))) as server:
        run("vending", "openai/m", out=tmp_path, api_base=server.url)
    result = json.loads((tmp_path / "result.json").read_text())
    assert (result["status"], result["score"]) == ("provider_error", None)
    assert "bad key" in result["reason"]
