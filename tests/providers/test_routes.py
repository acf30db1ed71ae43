"""Which API a model is asked through, and what each route needs."""

import json
import sys

import pytest

from support.chat import ChatServer, Raw, calls, completion, in_turn, said
from support.models import go_on, play
from support.wires import AnthropicServer, MistralServer, OpenRouterServer, ResponsesServer
from support.wires.base import assistant
from vendmarket.harness import InputError, verify


def routes_of(folder):
    return json.loads((folder / "run.json").read_text())["routes"]


@pytest.mark.parametrize("settings", [{}, {"llm.reasoning_effort": "low"}])
@pytest.mark.parametrize("seat", ["openai/gpt-5", "gpt-5.4", "openai/o3", "openai/responses/gpt-5.5", "azure/gpt-5.6"])
def test_openais_reasoning_models_use_responses_and_have_a_price(seat, settings, tmp_path):
    with ResponsesServer(in_turn(calls("get_status")), seat) as server:
        result = play(server, tmp_path, settings=settings, budget=5)
    assert (result.status, server.refused, result.usage.cost_usd > 0) == ("completed", [], True)
    assert routes_of(tmp_path) == {seat: "azure/responses" if "azure" in seat else "openai/responses"}
    assert server.requests[1]["store"] is False
    assert "encrypted_content" in json.dumps(server.requests[1]["input"])
    assert {tool["strict"] for tool in server.requests[0]["tools"]} == {False}


@pytest.mark.parametrize(
    ("seat", "settings", "route"),
    [
        ("openai/gpt-4o", {}, "openai/chat"),
        ("openai/gpt-5-chat-latest", {}, "openai/chat"),
        ("openai/gpt-oss-20b", {}, "openai/chat"),
        ("openai/gpt-5.9-house", {"llm.reasoning_effort": "low"}, "openai/chat"),
        ("hosted_vllm/gpt-5.6", {}, "hosted_vllm/chat"),
    ],
)
def test_other_names_keep_chat_completions(seat, settings, route, tmp_path):
    with ChatServer(in_turn()) as server:
        assert play(server, tmp_path, seat=seat, settings=settings).status == "completed"
    assert ("messages" in server.requests[0], routes_of(tmp_path)) == (True, {seat: route})
    assert not any(name.startswith("_") for name in server.requests[0])


def test_the_users_extra_body_is_sent_beside_ours(tmp_path):
    with ResponsesServer(in_turn()) as server:
        play(server, tmp_path, settings={"llm.extra.extra_body.prompt_cache_key": "shop"})
    assert (server.requests[0]["prompt_cache_key"], server.requests[0]["store"]) == ("shop", False)


def test_an_azure_deployment_with_a_name_of_its_own_is_not_sent_max_tokens_or_strict_tools(tmp_path):
    with ChatServer(in_turn()) as server:
        assert play(server, tmp_path, seat="azure/shopkeeper").status == "completed"
    [request] = server.requests
    assert ("max_tokens" in request, "max_completion_tokens" in request) == (False, True)
    assert {tool["function"]["strict"] for tool in request["tools"]} == {False}


def test_a_base_model_gives_a_deployment_its_route_and_price(tmp_path):
    with ResponsesServer(in_turn(), "azure/shopkeeper") as server:
        result = play(server, tmp_path, settings={"llm.extra.base_model": "azure/gpt-5.6"}, budget=5)
    assert (result.status, result.usage.cost_usd > 0) == ("completed", True)
    assert server.requests[0]["model"] == "shopkeeper"


@pytest.mark.parametrize("seat", ["ollama/house", "ollama_chat/shop"])
def test_ollama_gets_real_tools_and_only_at_the_address_given(seat, tmp_path):
    def ollama(request):
        tool_calls = [{"function": {"name": "wait_for_next_day", "arguments": {}}}]
        message = {"role": "assistant", "content": "", "tool_calls": tool_calls}
        return {"model": "m", "message": message, "done": True, "prompt_eval_count": 3_000, "eval_count": 30}

    with ChatServer(ollama) as server:
        result = play(server, tmp_path, seat=seat)
    assert (result.status, result.usage.cost_usd, routes_of(tmp_path)) == (
        "completed",
        None,
        {seat: "ollama_chat/chat"},
    )
    assert "restock" in json.dumps(server.requests[-1]["tools"])


@pytest.mark.parametrize(
    ("wire", "seat"),
    [
        (AnthropicServer, "azure_ai/claude-opus-5-5"),
        (OpenRouterServer, "openrouter/anthropic/claude-opus-5.5"),
        (ChatServer, "litellm_proxy/claude-opus-5-5"),
        (ChatServer, "openai/anthropic/claude-opus-5.5"),
    ],
)
def test_every_route_to_claude_gets_cache_marks(wire, seat, tmp_path, monkeypatch):
    monkeypatch.setenv("LITELLM_PROXY_API_KEY", "none")
    with wire(in_turn(calls("get_status"))) as server:
        assert play(server, tmp_path, seat=seat).status == "completed"
    assert json.dumps(server.requests[1]).count('"cache_control"') == 2


def test_claude_on_bedrock_gets_cache_marks_and_is_asked_for_summaries(tmp_path, monkeypatch):
    monkeypatch.setenv("BEDROCK_KEY", "none")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    seat = "bedrock/us.anthropic.claude-opus-5-5"

    class Bedrock(ChatServer):
        def answer(self, path, request):
            return Raw(403, {"message": "Seen."})

    with Bedrock(None) as server:
        play(server, tmp_path, seat=seat, api_key_env={seat: "BEDROCK_KEY"})
    sent = json.dumps(server.requests[0])
    assert sent.count('"cachePoint"') + sent.count('"cache_control"') == 2
    assert "summarized" in sent


def test_a_local_model_that_is_named_after_claude_gets_no_marks(tmp_path):
    with ChatServer(in_turn()) as server:
        play(server, tmp_path, seat="hosted_vllm/qwen-claude-distilled")
    assert "cache_control" not in json.dumps(server.requests)


@pytest.mark.parametrize(
    ("seat", "module", "package"),
    [
        ("vertex_ai/gemini-3.5-flash", "google.auth", "google-auth"),
        ("bedrock/us.amazon.nova-pro-v1:0", "boto3", "boto3"),
    ],
)
def test_a_provider_whose_package_is_missing_is_refused_before_the_run(seat, module, package, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with ChatServer(in_turn()) as server, pytest.raises(InputError, match=f"pip install {package}"):
        play(server, tmp_path / "run", seat=seat)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("seat", [MistralServer.model, "openrouter/mistralai/mistral-large", "hosted_vllm/Devstral-2"])
def test_no_notice_follows_a_tool_result_for_mistral(seat, tmp_path):
    """A cut reply and a forced day each add a user turn after results. So does a summary, after a resume too."""

    class Mistral(MistralServer):
        def reply(self, request, turn):
            return completion(request, *next(scripted, (assistant(turn.text, turn.calls),)))

    def respond(request):
        if not request["tools"]:
            return said("Looked around.")
        return Raw(401, {}) if len(server.requests) == 12 else calls("list_products", "wait_for_next_day")

    scripted = iter([(calls("get_status"), "length"), *[(calls(("get_status", "{")),) for _ in range(3)]])
    settings = {"llm.memory": "summary", "llm.context_tokens": 5_000, "llm.keep_first": 2, "llm.keep_last": 2}
    with Mistral(respond, seat) as server:
        assert play(server, tmp_path, days=12, settings=settings).status == "provider_error"
        result = go_on(server, tmp_path)
    assert (result.status, server.refused) == ("completed", [])
    sent = json.dumps(server.requests)
    assert all(words in sent for words in ("cut off", "so you waited", "Summary of earlier turns"))
    assert verify(tmp_path).ok
